"""What an overlay as a whole says for its object being there, and against it."""

from typing import NamedTuple

import numpy as np

from eigenview.clutter.agreement import Comparison
from eigenview.clutter.planes import slopes_of, smoothed
from eigenview.core.compiled import compiled, f32

_FAINT, _FAINT_SHARE = 1.0, 0.015  # an edge counts half at so many grey levels a pixel
_FAINT_INSIDE = 4.0  # times the square of that
_LEAST_AREA = 0.01  # of the square; the means of a smaller part are drawn towards 0
_SOLID = 0.85  # of the matte's most, for a thin object is nowhere opaque


class Evidence(NamedTuple):
    """Each is over the part that is in view.

    Attributes:
        edges: How well the edges inside the outline agree, from -1 to 1.
        texture: The share of the inside that has edges, in the view or in the picture.
        outline: The share of the outline that lies along an edge of the picture.
        disagreement: The logarithm of its mean over the inside.
        visible: The share of the object that all this is.
    """

    edges: float
    texture: float
    outline: float
    disagreement: float
    visible: float


@compiled
def evidence_of(work: Comparison, size: int) -> Evidence:
    """Sum a comparison up."""
    seen, matte, own, visible = work.seen, work.expected[-1], work.slopes, work.visible
    channels, count = seen.shape
    theirs, normals = np.zeros_like(own), np.zeros((2, 1, count), np.float32)
    slopes_of(seen, size, theirs)
    slopes_of(work.expected[channels:], size, normals)
    sums = np.zeros((5, count), np.float32)
    products, squares, strengths, across, levels = sums[0], sums[1], sums[2], sums[3], sums[4]
    for c in range(channels):
        for axis in range(2):
            for i in range(count):
                products[i] += own[axis, c, i] * theirs[axis, c, i]
                squares[i] += own[axis, c, i] ** 2
                strengths[i] += theirs[axis, c, i] ** 2
        for i in range(count):
            across[i] += (theirs[0, c, i] * normals[0, 0, i] + theirs[1, c, i] * normals[1, 0, i]) ** 2
            levels[i] += seen[c, i]

    covers, solid = smoothed(matte, size, 1), f32(9 * _SOLID) * matte.max()
    least = f32(_LEAST_AREA * count)
    agreed = tested = area = against = along = length = whole = shown = f32(1e-6)
    for i in range(count):
        faint = f32(channels) * (f32(_FAINT) + f32(_FAINT_SHARE / channels) * levels[i]) ** 2
        inside, both = visible[i] * f32(covers[i] > solid), squares[i] + strengths[i]
        share = inside / (both + f32(_FAINT_INSIDE) * faint)
        agreed, tested = agreed + f32(2) * share * products[i], tested + share * both
        area, against = area + inside, against + inside * work.disagreement[i]
        steep = normals[0, 0, i] ** 2 + normals[1, 0, i] ** 2
        rim = visible[i] * min(f32(6) * steep, f32(1)) ** 2
        along += rim * across[i] / ((steep + f32(1e-9)) * (strengths[i] + faint))
        length, whole, shown = length + rim, whole + matte[i], shown + matte[i] * visible[i]
    return Evidence(
        agreed / (tested + least),
        tested / (area + least),
        along / (length + f32(1)),
        np.log((against + f32(0.3) * least) / (area + least)),
        shown / whole,
    )
