"""Score every upright placement of a template."""

from collections.abc import Callable
from functools import partial

import numpy as np

from eigenview.core.compiled import compiled
from eigenview.core.errors import OptionError
from eigenview.core.options import checked
from eigenview.core.threads import cores, in_order
from eigenview.files.images import Image
from eigenview.templates import correlation, inputs

MEASURES = ("ssd", "sad", "cc", "ncc", "max")

_TILE = 200  # placements each way, at least; a tile's transforms should stay in the cache
_THREADED = 150_000  # pixels


@checked
def score_map(
    template: Image,
    image: Image,
    measure: str = "ncc",
    *,
    mask: Image | None = None,
    bgr: bool = False,
) -> np.ndarray:
    """The score of each whole placement, as float64 indexed by its ``[top, left]``.

    Pixel values are used as they are, and the sums run over all channels. If only one of the two
    pictures has colour, it is turned to grey.

    Args:
        template: A path, a Pillow image, or a grey, RGB or RGBA array of any depth.
        image: The same. It is at least as large.
        measure: ``"ssd"``, ``"sad"`` or ``"max"``: the sum of squared differences, the sum of
            absolute ones, or the largest one; lowest is best. ``"cc"``: the sum of products.
            ``"ncc"``: that sum, with each channel's mean taken off, over both lengths; it runs
            from -1 to 1, and is 0 where the image is flat.
        mask: A picture that is bright where the template counts. By default, its alpha channel.
        bgr: Arrays are in OpenCV's order.

    Example:
        >>> score_map([[1, 2]], [[5, 1, 2, 4]], "ssd")
        array([[17.,  0.,  5.]])
    """
    if measure not in MEASURES:
        raise OptionError(f"Unknown measure {measure!r}: use {', '.join(MEASURES)}.")
    patch, counted = inputs.read_template(template, mask, bgr=bgr)
    pixels = inputs.read_image(image, bgr=bgr)
    if patch.shape[2] != pixels.shape[2]:
        patch, pixels = (
            a if a.shape[2] == 1 else a @ inputs.LUMA[:, None] for a in (patch, pixels)
        )
    shape = pixels.shape[0] - patch.shape[0] + 1, pixels.shape[1] - patch.shape[1] + 1
    if min(shape) < 1:
        raise inputs.too_large(patch, pixels)
    if measure == "ncc":
        inputs.refuse_flat(patch[counted])

    down, across = map(_step, shape, counted.shape, strict=True)
    score: Callable[[np.ndarray, np.ndarray], None]
    if measure in ("sad", "max"):
        down, across = min(down, 32), shape[1]
        score = partial(_by_differences, patch, counted, measure)
    else:
        size = down + patch.shape[0] - 1, across + patch.shape[1] - 1
        score = correlation.Correlator(patch, counted, measure, size)
    scores = np.empty(shape)

    def fill(corner: tuple[int, int]) -> None:
        top, left = corner
        tile = pixels[top : top + down + len(patch) - 1, left : left + across + patch.shape[1] - 1]
        score(tile, scores[top : top + down, left : left + across])

    corners = [(y, x) for y in range(0, shape[0], down) for x in range(0, shape[1], across)]
    list((in_order if pixels.size > _THREADED and cores() > 1 else map)(fill, corners))
    return scores


def _step(placements: int, side: int) -> int:
    """Placements to a tile along one axis, so that the tiles are about equal."""
    return -(-placements // max(1, round(placements / max(_TILE, 3 * side))))


def _by_differences(
    template: np.ndarray, mask: np.ndarray, measure: str, tile: np.ndarray, out: np.ndarray
) -> None:
    """The measures that need every difference."""
    narrow = template.dtype == tile.dtype == np.uint8
    values, planes = (
        np.array(np.moveaxis(each, -1, 0), np.uint8 if narrow else float, order="C")
        for each in (template, tile)
    )
    # 16 bits hold 257 differences of bytes, and twice as many of them fit a vector.
    partial_sums = np.empty(out.shape[1], np.uint16 if narrow else float)
    _differences(values, np.ascontiguousarray(mask), planes, measure == "max", partial_sums, out)


@compiled
def _differences(
    template: np.ndarray,
    mask: np.ndarray,
    planes: np.ndarray,
    largest: bool,
    part: np.ndarray,
    out: np.ndarray,
) -> None:
    channels, height, width = template.shape
    gap = np.empty_like(part)  # storing a difference keeps it narrow
    for top in range(len(out)):
        for x in range(len(part)):
            out[top, x] = 0
        for row in range(channels * height):
            c, y = divmod(row, height)
            for start in range(0, width, 256):
                for x in range(len(part)):
                    part[x] = 0
                for column in range(start, min(start + 256, width)):
                    value, line = template[c, y, column], planes[c, top + y, column:]
                    if mask[y, column] and largest:
                        for x in range(len(part)):
                            gap[x] = max(line[x], value) - min(line[x], value)
                            part[x] = max(part[x], gap[x])
                    elif mask[y, column]:
                        for x in range(len(part)):
                            part[x] += max(line[x], value) - min(line[x], value)
                for x in range(len(part)):
                    out[top, x] = max(out[top, x], part[x]) if largest else out[top, x] + part[x]
