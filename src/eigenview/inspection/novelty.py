"""A second opinion from a backbone: how unlike any good view's each patch of a window is.

Grey levels differ wherever a glint has moved. Tokens hardly do, but they miss small defects. So
novelty only adds weight to a tile's residual, and never takes any away.
"""

from collections.abc import Callable

import cv2
import numpy as np

from eigenview.inspection.windows import Window

# From a window's pixels to its patch tokens, of length 1: float32, (rows, columns, width).
Describe = Callable[[np.ndarray], np.ndarray]

FEWEST_VIEWS = 12  # of one place; fewer cannot show how tokens vary
_LEAST_USUAL = 0.1  # of a distance; pictures of one and the same part show less than another does
_POOLED = 0.64  # of the median patch's distance is added to each; chosen on the real screws


class Novelty:
    """The tokens of some good ``windows`` of one place.

    Attributes:
        left_out: For each of those, its weights against all the others.
    """

    def __init__(self, describe: Describe, windows: list[Window]) -> None:
        self._describe = describe
        self._tokens = np.stack([describe(each.pixels) for each in windows], axis=2)
        own = self._tokens.transpose(2, 0, 1, 3)
        distances = np.array([self._distances(each, i) for i, each in enumerate(own)])
        usual, size = distances.mean(axis=0), distances.shape[:0:-1]
        inside = cv2.resize(windows[0].matte, size, interpolation=cv2.INTER_AREA) > 0
        pooled = np.median(usual[inside] if inside.any() else usual)
        self._usual = np.maximum(usual + _POOLED * pooled, _LEAST_USUAL)
        self.left_out = list(map(self._weights, distances))

    def __call__(self, window: Window) -> np.ndarray:
        """A weight for each patch of a window. It is 1 where that looks as good parts do."""
        return self._weights(self._distances(self._describe(window.pixels)))

    def _distances(self, tokens: np.ndarray, without: int | None = None) -> np.ndarray:
        """Each token's cosine distance from the nearest good one, at its place or next to that."""
        rows, columns, views, _ = self._tokens.shape
        padded = np.pad(tokens, [(1, 1), (1, 1), (0, 0)])
        nearest, others = np.full(padded.shape[:2], -1, np.float32), np.arange(views) != without
        for y, x in np.ndindex(3, 3):
            moved = np.s_[y : y + rows, x : x + columns]
            # Not by BLAS, whose threads would go on spinning and slow the network's.
            cosines = np.einsum("rcvw,rcw->rcv", self._tokens, padded[moved])
            np.maximum(nearest[moved], cosines[:, :, others].max(axis=2), out=nearest[moved])
        return 1 - nearest[1:-1, 1:-1]

    def _weights(self, distances: np.ndarray) -> np.ndarray:
        return np.maximum(distances / self._usual, 1)


def on_tiles(weights: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The weights of a window's patches, at the middles of so many rows and columns of tiles."""
    return cv2.resize(weights, (2 * shape[1] + 2, 2 * shape[0] + 2))[2::2, 2::2]
