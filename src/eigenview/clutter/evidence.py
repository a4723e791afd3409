"""What an overlay as a whole says for its object being there, and against it."""

from typing import NamedTuple

import numpy as np

from eigenview.clutter.agreement import Comparison
from eigenview.clutter.planes import slopes_of, smoothed
from eigenview.core.compiled import compiled, f32, inner

# These were chosen on the odd objects of COIL-100 over photographs, and on the real sets.
_FAINT, _FAINT_SHARE = 1.0, 0.015  # an edge counts half at so many grey levels a pixel,
_FAINT_INSIDE = 4.0  # or inside the outline at so many times the square of that
_LEAST_AREA = 0.01  # of the square; the means of a smaller part are drawn towards a poor fit's
_SOLID = 0.85  # of the matte's most, for a thin object is nowhere opaque


class Evidence(NamedTuple):
    """Each is over the part that is in view.

    Attributes:
        edges: The root of the share of the square where edges inside the outline agree.
        texture: The share of the inside that has edges, in the view or in the picture.
        disagreement: The logarithm of its mean over the inside.
        outline: The share of the outline that lies along edges, in its worst of four directions.
        elongation: 1 if the outline runs all one way, as much clutter does; 0 if it runs every way.
        visible: The share of the object that all this is.
    """

    edges: float
    texture: float
    disagreement: float
    outline: float
    elongation: float
    visible: float


@compiled
def evidence_of(work: Comparison, size: int) -> Evidence:
    """Sum a comparison up."""
    channels, count = work.seen.shape
    slopes, faint = np.zeros_like(work.slopes), np.zeros(count, np.float32)
    slopes_of(work.seen, size, slopes)
    for c in range(channels):
        for i in range(count):
            faint[i] += work.seen[c, i]
    whole = shown = f32(1e-6)
    for i in range(count):
        faint[i] = f32(channels) * (f32(_FAINT) + f32(_FAINT_SHARE / channels) * faint[i]) ** 2
        whole, shown = whole + work.expected[-1, i], shown + work.expected[-1, i] * work.visible[i]
    edges, texture, disagreement = _inside(work, slopes, faint, size)
    outline, elongation = _outline(work, slopes, faint, size)
    return Evidence(edges, texture, disagreement, outline, elongation, np.float64(shown / whole))


@inner
def _inside(
    work: Comparison, theirs: np.ndarray, faint: np.ndarray, size: int
) -> tuple[float, float, float]:
    matte, own, count = work.expected[-1], work.slopes, len(faint)
    sums = np.zeros((2, count), np.float32)
    products, squares = sums[0], sums[1]
    for axis in range(2):
        for c in range(own.shape[1]):
            for i in range(count):
                products[i] += own[axis, c, i] * theirs[axis, c, i]
                squares[i] += own[axis, c, i] ** 2 + theirs[axis, c, i] ** 2
    covers, solid = smoothed(matte, size, 1), f32(9 * _SOLID) * matte.max()
    agreed = tested = area = against = f32(0)
    for i in range(count):
        inside = work.visible[i] * f32(covers[i] > solid)
        share = inside / (squares[i] + f32(_FAINT_INSIDE) * faint[i])
        agreed, tested = agreed + f32(2) * share * products[i], tested + share * squares[i]
        area, against = area + inside, against + inside * work.disagreement[i]
    least = _LEAST_AREA * count
    edges = np.sqrt(max(agreed / count, 0.0))
    return edges, tested / (area + least), np.log((against + 0.3 * least) / (area + least))


@inner
def _outline(
    work: Comparison, theirs: np.ndarray, faint: np.ndarray, size: int
) -> tuple[float, float]:
    count = len(faint)
    normals, sums = np.zeros((2, 1, count), np.float32), np.zeros((2, count), np.float32)
    slopes_of(work.expected[-1:], size, normals)
    x, y, across, strengths = normals[0, 0], normals[1, 0], sums[0], sums[1]
    for c in range(theirs.shape[1]):
        for i in range(count):
            across[i] += (theirs[0, c, i] * x[i] + theirs[1, c, i] * y[i]) ** 2
            strengths[i] += theirs[0, c, i] ** 2 + theirs[1, c, i] ** 2
    worst, lengths = 1.0, np.empty(4)
    for k in range(4):
        cosine, sine = f32(np.cos(k * np.pi / 2)), f32(np.sin(k * np.pi / 2))
        along = length = f32(0)
        for i in range(count):
            steep = x[i] ** 2 + y[i] ** 2 + f32(1e-9)
            facing = (cosine * (x[i] ** 2 - y[i] ** 2) + sine * f32(2) * x[i] * y[i]) / steep
            rim = work.visible[i] * (min(f32(6) * steep, f32(1)) * max(facing, f32(0))) ** 2
            along, length = (
                along + rim * across[i] / (steep * (strengths[i] + faint[i])),
                length + rim,
            )
        worst, lengths[k] = min(worst, (along + 1) / (length + 2)), length
    uneven = np.hypot(lengths[0] - lengths[2], lengths[1] - lengths[3])
    return worst, uneven / (lengths[0] + lengths[1] + lengths[2] + lengths[3] + 1)
