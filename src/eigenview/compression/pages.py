"""An archive holds one picture under each name, so it cannot take a file of several."""

import struct
from collections.abc import Mapping
from os import PathLike
from typing import Any

import PIL.Image

from eigenview.core.errors import ImageError, listed
from eigenview.files.images import Image

_PAGED = ("PNG", "JPEG", "TIFF", "GIF", "WEBP", "AVIF", "HEIF")
_MP_ENTRIES = 0xB002
_NEW_SUBFILE_TYPE, _REDUCED = 254, 1  # how a TIFF marks a smaller copy of its picture


def refuse_further_pages(named: Mapping[str, Image]) -> None:
    """Stop if any of these pictures, which are known to be readable, has more than one page."""
    if several := [name for name, image in named.items() if _has_further_pages(image)]:
        raise ImageError(
            f"There are several pages or frames in {listed(several, 100)}, and an archive would "
            "keep only the first. Save each as a file of its own."
        )


def _has_further_pages(image: Image) -> bool:
    # The caller chose the page of a picture that is open already, and keeps the file.
    if not isinstance(image, str | PathLike):
        return False
    PIL.Image.init()
    try:
        opened = PIL.Image.open(image, formats=[each for each in _PAGED if each in PIL.Image.OPEN])
    except PIL.UnidentifiedImageError:
        return False  # it is of another format
    with opened:
        try:
            return _goes_on(opened)
        except OSError, ValueError, SyntaxError, EOFError, TypeError, LookupError, struct.error:
            return True  # something follows the first page, though it cannot be read


def _goes_on(opened: Any) -> bool:
    if opened.format == "MPO":  # a camera's previews and gain maps are not pages; stereo views are
        entries = opened.mpinfo[_MP_ENTRIES][1:]
        return any(each["Attribute"]["MPType"].startswith("Multi-Frame") for each in entries)
    if opened.format == "TIFF":
        for page in range(1, opened.n_frames):
            opened.seek(page)
            if not opened.tag_v2.get(_NEW_SUBFILE_TYPE, 0) & _REDUCED:
                return True
        return False
    return bool(getattr(opened, "is_animated", False))
