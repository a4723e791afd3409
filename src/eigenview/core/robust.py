"""Tell which samples belong to the eigenspace that most of them share."""

from collections.abc import Callable
from typing import Any

import numpy as np

_FOLDS = 5
_ROUNDS = 3
_CORE = 0.75  # the share of the samples that is taken to be sound
_SPREADS = 5.0  # robust standard deviations, beyond which a distance is an outlier's


def inliers(rows: np.ndarray, fit: Callable[[np.ndarray], Any]) -> np.ndarray:
    """A mask of the rows that belong. ``fit`` makes an eigenspace of some rows.

    An outlier bends a fit towards itself, so each row is judged by a fit to others. The first fit
    is to the rows nearest to their median, and each later one to those that fitted best.
    """
    if len(rows) < _FOLDS:
        return np.ones(len(rows), bool)
    oddness = np.linalg.norm(rows - np.median(rows, axis=0), axis=1)
    floor, folds = 1e-4 * np.median(oddness) + 1e-30, np.arange(len(rows)) % _FOLDS
    off, within = np.empty((2, len(rows)))
    trusted = oddness <= np.quantile(oddness, _CORE)
    for _ in range(_ROUNDS):
        for fold in range(_FOLDS):
            judged, others = folds == fold, trusted & (folds != fold)
            space = fit(rows[others if others.any() else trusted])
            points = space.project(rows[judged])
            off[judged] = np.linalg.norm(rows[judged] - space.reconstruct(points), axis=1)
            within[judged] = np.linalg.norm(points, axis=1)
        # Far along the space, a sample does less harm than far off it.
        oddness = np.maximum(_oddness(off, floor), _oddness(within, floor) / 2)
        trusted = oddness <= max(np.quantile(oddness, _CORE), 0.6)
    return oddness <= max(np.quantile(oddness, _CORE), 1)


def _oddness(distances: np.ndarray, floor: float) -> np.ndarray:
    """Distances over the largest that is to be expected."""
    middle = np.median(distances)
    spread = 1.48 * np.median(np.abs(distances - middle))
    return distances / (max(middle + _SPREADS * spread, 2 * middle) + floor)
