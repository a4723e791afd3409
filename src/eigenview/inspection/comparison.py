"""A part against the good views, tile by tile."""

from typing import NamedTuple

import numpy as np

from eigenview.inspection.windows import Window

# Of its finest tiles. In the rendered cell and among the real fasteners, faulty parts differed in
# at most 0.08 of them, and other parts in at least 0.57.
_MOST_DIFFERING = 0.15


class Grid(NamedTuple):
    """Tiles of one size.

    Attributes:
        nearest: A ``NEAREST_TILE`` for each,
        scores: and its residual over the threshold.
        factor: How many of the window's pixels lie along one of theirs.
    """

    nearest: np.ndarray
    scores: np.ndarray
    factor: int


class Comparison(NamedTuple):
    """A part against the good views.

    Attributes:
        grids: The first is of all its pixels, at full resolution.
        window: The part, aligned,
        counted: where it was compared,
        views: and the full-resolution strips of the views that it was compared with.
        to_pixels: The map from the window to the part's picture.
        rescaled: The logarithm of the scale that aligning undid.
    """

    grids: list[Grid]
    window: Window
    counted: np.ndarray
    views: np.ndarray
    to_pixels: np.ndarray
    rescaled: float

    @property
    def anomaly(self) -> float:
        """The worst score."""
        return max(float(grid.scores.max()) for grid in self.grids)

    @property
    def is_alike(self) -> bool:
        """Whether it differs in so few places that it is the same part, if perhaps a faulty one."""
        nearest, scores, _ = self.grids[0]
        compared = np.count_nonzero(nearest["number"] >= 0)
        return bool(np.count_nonzero(scores > 1) < _MOST_DIFFERING * compared)
