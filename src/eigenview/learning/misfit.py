"""Where a residual lies: a stranger and a changed view may be equally far off, but not alike."""

from typing import NamedTuple

import numpy as np

from eigenview.core.compiled import f32, inner, leaf
from eigenview.imaging.features.structure import (
    BLUE,
    BRIGHTNESS,
    CHROMA,
    EDGE_CELLS,
    EDGES,
    OUTLINE,
    PLANES,
    RED,
    TONE_CELLS,
    TONE_WEIGHTS,
    interpolated,
    products,
    smoothed,
)

# These were chosen on the odd objects of COIL-100 and on the second shoots.
_HAS_EDGES = 0.5 / EDGE_CELLS**2  # of a cell's energy
_RIM, _INSIDE = 0.7, 0.95  # shares of a cell that the object covers
_VIVID = 0.6  # of chroma
_STIFFNESS = 0.2  # against a slip of the strongest edges


class Misfit(NamedTuple):
    """The parts of an aligned region's residual.

    Attributes:
        worst: The distance that the worst spot would give, were all of the view like it.
        usual: The same, of the median spot.
        detail: The worst spot among the learned edges inside the outline, such as a label's.
        chroma: The residual in colour,
        shading: and in coarse brightness.
        tint: How far the mean chromaticity is from the view's, before any change is undone.
    """

    worst: float
    usual: float
    detail: float
    chroma: float
    shading: float
    tint: float


@inner
def misfit(view: np.ndarray, residual: np.ndarray, described: np.ndarray) -> Misfit:
    """Sum up a region's residual from a view. ``described`` is its vector and two slopes."""
    down = described[2]
    own, misses = products(view, view), products(residual, residual)
    worst, usual = _spots(smoothed(own), smoothed(misses))
    detail = _detail(view, own, misses, products(down, residual), products(down, down))
    chroma, shading = _tones(view[EDGES:], residual[EDGES:])
    return Misfit(worst, usual, detail, chroma, shading, _tint(view[EDGES:], described[0, EDGES:]))


@leaf
def _tint(view: np.ndarray, seen: np.ndarray) -> float:
    red = blue = total = 0.0
    for row in range(TONE_CELLS):
        for column in range(TONE_CELLS):
            first = row * PLANES * TONE_CELLS + column
            i, j, k = (
                first + RED * TONE_CELLS,
                first + BLUE * TONE_CELLS,
                first + OUTLINE * TONE_CELLS,
            )
            # Each is times its own cover, so this weighs a cell by both covers.
            red += view[i] * seen[k] - seen[i] * view[k]
            blue += view[j] * seen[k] - seen[j] * view[k]
            total += view[k] * seen[k]
    unit = CHROMA * TONE_WEIGHTS[RED] / TONE_WEIGHTS[OUTLINE]
    return np.hypot(red, blue) / (unit * total + 1e-9)


@leaf
def _tones(view: np.ndarray, residual: np.ndarray) -> tuple[float, float]:
    """Colours are compared where both show the object. Shade and gloss alter vivid ones most."""
    chroma = shading = 0.0
    for row in range(TONE_CELLS):
        for column in range(TONE_CELLS):
            first = row * PLANES * TONE_CELLS + column
            cover = view[first + OUTLINE * TONE_CELLS] / TONE_WEIGHTS[OUTLINE] + 1e-4
            other = cover - residual[first + OUTLINE * TONE_CELLS] / TONE_WEIGHTS[OUTLINE]
            apart = vivid = 0.0
            for i in (first + RED * TONE_CELLS, first + BLUE * TONE_CELLS):
                learned, seen = view[i] / cover, (view[i] - residual[i]) / max(other, 1e-4)
                apart, vivid = apart + (learned - seen) ** 2, vivid + (learned + seen) ** 2 / 4
            chroma += max(min(cover, other), 0.0) ** 2 * apart / (1 + vivid / _VIVID**2)
            shading += residual[first + BRIGHTNESS * TONE_CELLS] ** 2
    return np.sqrt(chroma), np.sqrt(shading)


@inner
def _spots(own: np.ndarray, misses: np.ndarray) -> tuple[float, float]:
    ordered, count = np.zeros(EDGE_CELLS**2), 0
    for y in range(EDGE_CELLS):
        for x in range(EDGE_CELLS):
            if own[y, x] > _HAS_EDGES:  # an insertion sort: NumPy's takes seconds to compile
                i, count = count, count + 1
                while i and ordered[i - 1] > misses[y, x]:
                    ordered[i], i = ordered[i - 1], i - 1
                ordered[i] = misses[y, x]
    return np.sqrt(count * ordered[count - 1]), np.sqrt(count * ordered[count // 2])


@inner
def _detail(
    view: np.ndarray, own: np.ndarray, misses: np.ndarray, pulls: np.ndarray, slips: np.ndarray
) -> float:
    """Each spot may slip up or down a little, as it does when the camera's height changes."""
    cover, fullest = np.empty((TONE_CELLS, TONE_CELLS), np.float32), f32(1e-9)
    for y in range(TONE_CELLS):
        for x in range(TONE_CELLS):
            cover[y, x] = view[EDGES + (y * PLANES + OUTLINE) * TONE_CELLS + x]
            fullest = max(fullest, cover[y, x])
    energy = squares = f32(1e-12)
    for y in range(EDGE_CELLS):
        for x in range(EDGE_CELLS):
            u, v = f32((2 * x + 1) / EDGE_CELLS - 1), f32((2 * y + 1) / EDGE_CELLS - 1)
            inside = (interpolated(cover, u, v) / fullest - _RIM) / (_INSIDE - _RIM)
            weight = own[y, x] * f32(min(max(inside, 0.0), 1.0))
            misses[y, x], pulls[y, x] = weight * misses[y, x], weight * pulls[y, x]
            slips[y, x] *= weight
            energy, squares = energy + own[y, x], squares + own[y, x] ** 2
    misses, pulls, slips = smoothed(misses), smoothed(pulls), smoothed(slips)
    stiffness, worst = 1e-12, 0.0
    for y in range(EDGE_CELLS):
        for x in range(EDGE_CELLS):
            stiffness = max(stiffness, _STIFFNESS * slips[y, x])
    for y in range(EDGE_CELLS):
        for x in range(EDGE_CELLS):
            worst = max(worst, misses[y, x] - pulls[y, x] ** 2 / (slips[y, x] + stiffness))
    return np.sqrt(worst) * energy / squares
