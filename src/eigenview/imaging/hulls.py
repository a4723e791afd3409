"""The convex hulls of regions, finer than a pixel."""

import numpy as np

from eigenview.imaging.regions import Regions

_DIRECTIONS = np.exp(2j * np.pi * np.arange(48) / 48)


def hulls(regions: Regions, margin: int) -> np.ndarray:
    """Each region's outermost point in many directions, as x + iy in pixels of its picture."""
    size = regions.patches.shape[-1]
    found = np.zeros((len(regions.patches), len(_DIRECTIONS)), complex)
    for row, matte in zip(found, regions.patches[:, -1], strict=True):
        level = np.pad(matte, 1) - 127.5
        (y, x), (v, u) = _crossings(level), _crossings(level.T)
        edge = np.r_[x + 1j * y, v + 1j * u] - (size + 1) / 2 * (1 + 1j)
        if len(edge):
            row[:] = edge[(_DIRECTIONS[:, None] * edge).real.argmax(axis=1)]
    scales = regions.geometry["side"] / (size - 2 * margin)
    return found * scales[:, None] + (regions.geometry["centre"] @ [1, 1j])[:, None]


def _crossings(level: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows, and the places along them, at which the level passes through 0."""
    y, x = np.nonzero(level[:, :-1] * level[:, 1:] < 0)
    return y, x + level[y, x] / (level[y, x] - level[y, x + 1])
