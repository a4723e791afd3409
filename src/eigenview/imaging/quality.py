"""Measures of how good a picture each region is."""

import numpy as np

from eigenview.core.compiled import compiled, f32
from eigenview.imaging.regions import Regions

_NOVEL = 20  # grey levels
_GLINT = 240


def sharpness(regions: Regions) -> np.ndarray:
    """How much fine detail each region has for its contrast. Blur and ghosting lower it."""
    grey = regions.patches[:, :-1].mean(axis=1, dtype=np.float32)
    detail = np.mean(np.diff(grey, axis=1) ** 2, axis=(1, 2)) + np.mean(
        np.diff(grey) ** 2, axis=(1, 2)
    )
    return detail / (grey.var(axis=(1, 2)) + 1e-6)


def fineness(regions: Regions) -> np.ndarray:
    """Each region's curvature over its slope, squared. Blur lowers it, and shape barely counts."""
    return _fineness(regions.patches)


@compiled
def _fineness(patches: np.ndarray) -> np.ndarray:
    count, planes, size, _ = patches.shape
    out = np.empty(count)
    for n in range(count):
        slope, curvature = f32(1e-6), f32(0)
        for c in range(planes - 1):
            plane = patches[n, c]
            for y in range(size - 2):
                for x in range(size - 2):
                    across, down = (
                        f32(plane[y, x + 1]) - plane[y, x],
                        f32(plane[y + 1, x]) - plane[y, x],
                    )
                    slope += across * across + down * down
                    across -= f32(plane[y, x + 2]) - plane[y, x + 1]
                    down -= f32(plane[y + 2, x]) - plane[y + 1, x]
                    curvature += across * across + down * down
        out[n] = curvature / slope
    return out


@compiled
def novelty(patches: np.ndarray, view: int, others: np.ndarray) -> float:
    """The share of an object that has a colour which other views lack thereabouts.

    A glint is the object's own, and does not count.
    """
    _, planes, size, _ = patches.shape
    novel = 0
    for y in range(1, size - 1):
        for x in range(1, size - 1):
            beyond = False
            for c in range(planes - 1):
                value, low, high = int(patches[view, c, y, x]), 255, 0
                for other in others:
                    for k in range(9):
                        there = int(patches[other, c, y + k // 3 - 1, x + k % 3 - 1])
                        low, high = min(low, there), max(high, there)
                beyond |= not low - _NOVEL <= value <= high + _NOVEL
            around = patches[view, :-1, max(y - 2, 0) : y + 3, max(x - 2, 0) : x + 3]
            novel += beyond and around.max() < _GLINT
    return 255 * novel / (patches[view, -1].sum() + 1)
