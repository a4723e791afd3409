"""What all figures share."""

import io
import warnings
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure as PlainFigure

from eigenview.core.axes import ANGLES

# Okabe and Ito's palette, which colour-blind readers can tell apart.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
BLUE, ORANGE, GREEN = PALETTE[:3]


class Figure(PlainFigure):
    """A figure that shows itself in a notebook, and needs no window or pyplot."""

    def __init__(self, width: float = 5, height: float = 3.2) -> None:
        super().__init__((width, height), layout="constrained")

    def encoded(self, kind: str, dpi: int = 110) -> bytes:
        """As a file of this kind, such as "png" or "svg"."""
        file = io.BytesIO()
        with warnings.catch_warnings(), matplotlib.rc_context({"svg.fonttype": "none"}):
            warnings.filterwarnings("ignore", "Glyph .* missing")  # a name may be in any script
            self.savefig(file, format=kind, dpi=dpi)
        return file.getvalue()

    def pixels(self) -> np.ndarray:
        """As an RGB picture."""
        from PIL import Image

        return np.array(Image.open(io.BytesIO(self.encoded("png"))).convert("RGB"))

    def _repr_png_(self) -> bytes:
        return self.encoded("png")


def plot(x: str, y: str, within: Any = None) -> tuple[Figure, Any]:
    """A figure of one plot with labelled axes; or that plot ``within`` some existing axes."""
    axes: Any = Figure().subplots() if within is None else within
    axes.set(xlabel=x, ylabel=y)
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_prop_cycle(color=PALETTE)
    return axes.figure, axes


def show(axes: Any, picture: np.ndarray, title: str = "", **options: Any) -> Any:
    """A picture with no axes. Grey ones run from 0 to 255 unless told otherwise."""
    axes.set_axis_off()
    axes.set_title(title, fontsize=9)
    flat = picture[:, :, 0] if picture.shape[2:] == (1,) else picture
    return axes.imshow(flat, **{"cmap": "gray", "vmin": 0, "vmax": 255} | options)


def text(name: object, most: int = 24) -> str:
    """A user's text, short enough, and with nothing that Matplotlib would take for a formula."""
    plain = "".join(each if each.isprintable() else " " for each in str(name))
    return (plain if len(plain) <= most else plain[: most - 1] + "…").replace("$", r"\$")


def with_unit(axis: str, what: str = "") -> str:
    """The label of an axis of parameters."""
    return f"{text(axis)} {what}".strip() + " (degrees)" * (axis in ANGLES)
