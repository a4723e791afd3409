"""Small pieces of HTML, in which users' text stays text."""

import io
from base64 import b64encode
from collections.abc import Iterable, Mapping
from html import escape
from typing import Any

import numpy as np


def data_url(content: bytes, kind: str) -> str:
    """A picture file as a URL that holds it."""
    return f"data:image/{kind};base64,{b64encode(content).decode()}"


def picture_url(pixels: np.ndarray, kind: str, **options: Any) -> str:
    """uint8 pixels as such a URL. The options are Pillow's, for this kind of file."""
    import PIL.Image

    file, flat = io.BytesIO(), pixels[:, :, 0] if pixels.shape[2] == 1 else pixels
    PIL.Image.fromarray(flat).save(file, kind, **options)
    return data_url(file.getvalue(), kind)


def card(
    title: str, rows: Iterable[Iterable[str]], pictures: Mapping[str, np.ndarray] | None = None
) -> str:
    """What a notebook shows of a thing: a title, pictures by their captions, and a table."""
    figures = "".join(
        '<figure style="display: inline-block; margin: 2px; text-align: center">'
        f'<img src="{picture_url(pixels, "png")}" alt=""><br>{escape(caption)}</figure>'
        for caption, pixels in (pictures or {}).items()
    )
    cells = ([f'<td style="text-align: left">{escape(cell)}</td>' for cell in row] for row in rows)
    table = "".join(f"<tr>{''.join(row)}</tr>" for row in cells)
    return f"<p><b>{escape(title)}</b></p>{figures}<table>{table}</table>"
