"""First guesses for the robust fit in a frame: which views might lie where, and how large."""

from typing import Any, NamedTuple

import numpy as np

from eigenview.clutter.cues import Cues
from eigenview.clutter.edges import edges_of
from eigenview.clutter.overlay import OVERLAY, overlays_of
from eigenview.clutter.responses import colours_of, responses
from eigenview.clutter.sweep import best_cells, sweep
from eigenview.clutter.view_bank import ViewBank
from eigenview.imaging.registration.pyramid import Layer, Pyramid

_SIZE_STEP, _SIZES_A_LEVEL = 1.13, 3  # so many sizes share their response maps
_CELLS, _FINER_CELLS = 16, 20  # along the middle one's side: in a whole frame, and round one place
_BLUR = 0.3  # cells
_MARGIN = 12  # cells, which is half of the largest side
_SMALLEST_SIDE = 24  # pixels
_PEAKS = 24  # of one appearance at one size
_REACH = 3  # cells by which a rival's centre may lie off


class Sizes(NamedTuple):
    """What is sought: squares with sides in a range, and at these scales of their own view's."""

    smallest: float
    largest: float
    scales: tuple[float, float] = (0.0, np.inf)


class _Level(NamedTuple):
    """The response maps of a picture, or of a part, at one size of cell."""

    maps: np.ndarray
    cell: float
    corner: np.ndarray  # the pixel in the middle of the first cell, which is in the margin

    def starts(self, cues: Cues, side: float) -> np.ndarray:
        """How far along the flattened maps each cue lies from its template's centre."""
        _, rows, columns = self.maps.shape
        x, y = np.rint(cues.points * (side / self.cell)).astype(int).transpose(1, 0, 2)
        return (cues.planes * rows + y) * columns + x

    def overlays(self, peaks: np.ndarray, views: np.ndarray, side: float) -> np.ndarray:
        """Of peaks, whose templates are those of these views."""
        y, x = np.divmod(peaks["cell"], self.maps.shape[2])
        centres = self.corner + self.cell * np.column_stack([x, y])
        overlays = overlays_of(views[peaks["view"]], centres, side)
        overlays["score"] = peaks["score"]
        return overlays


class Proposer:
    """Makes overlays of a bank's views, best first."""

    def __init__(self, learned: ViewBank) -> None:
        self._learned, self._cues = learned, Cues.of(learned.thumbnails.middle)
        self._swept = learned.representatives()

    def anywhere(self, picture: Pyramid, sizes: Sizes) -> np.ndarray:
        """The peaks of each appearance in a picture, at each size."""
        low, high, scales = max(sizes.smallest, _SMALLEST_SIDE), sizes.largest, sizes.scales
        sides = np.exp(np.arange(np.log(low), np.log(high) + 0.05, np.log(_SIZE_STEP)))
        found = [np.empty(0, OVERLAY)]
        for first in range(0, len(sides), _SIZES_A_LEVEL):
            cell = sides[first] * _SIZE_STEP / _CELLS
            level = self._level(picture.blurred(_BLUR * cell), cell)
            for side in sides[first : first + _SIZES_A_LEVEL]:
                found.append(self._peaks(level, side, scales))
        return best_first(np.concatenate(found))

    def _peaks(self, level: _Level, side: float, scales: tuple[float, float]) -> np.ndarray:
        ratios = side / self._learned.sides[self._swept]
        views = self._swept[(ratios * _SIZE_STEP > scales[0]) & (ratios < scales[1] * _SIZE_STEP)]
        starts, (_, rows, columns) = level.starts(self._cues.take(views), side), level.maps.shape
        cells = _MARGIN * columns + _MARGIN, (rows - _MARGIN - 1) * columns
        bounds = np.unique(np.searchsorted(views, self._learned.starts))
        peaks = sweep(level.maps.ravel(), starts, bounds, cells, columns, _PEAKS)
        return level.overlays(peaks[peaks["score"] > 0], views, side)

    def beside(self, picture: Pyramid, other: Any) -> np.ndarray:
        """Every view, at its best place and size near those of another overlay."""
        centre, side = other["centre"], other["side"]
        cell, box = side / _FINER_CELLS, np.add.outer((-0.75 * side, 0.75 * side), centre)
        level = self._level(picture.blurred(_BLUR * cell, box), cell)
        _, rows, columns = level.maps.shape
        last = columns - 1, rows - _MARGIN - 2
        x, y = np.clip(np.rint((centre - level.corner) / cell), _MARGIN, last).astype(int).tolist()
        down = np.arange(max(y - _REACH, _MARGIN), min(y + _REACH, last[1]) + 1)
        firsts, views = down * columns + max(x - _REACH, _MARGIN), np.arange(len(self._cues.planes))
        found = np.array(
            [
                level.overlays(
                    best_cells(
                        level.maps.ravel(), level.starts(self._cues, each), firsts, 2 * _REACH + 1
                    ),
                    views,
                    each,
                )
                for each in side * _SIZE_STEP ** np.array([-1, 0, 1])
            ]
        )
        return best_first(found[found["score"].argmax(axis=0), views])

    def _level(self, layer: Layer, cell: float) -> _Level:
        planes = layer.on_grid(cell / 2, 2)
        colours = colours_of(planes[:, 2:-1:2, 2:-1:2])
        maps = responses(edges_of(planes), colours, self._cues.palette, _MARGIN)
        return _Level(maps, cell, np.array([layer.left, layer.top]) - _MARGIN * cell)


def first_of_each(groups: np.ndarray, most: int) -> np.ndarray:
    """A mask of the first ``most`` members of each group."""
    order = np.argsort(groups, kind="stable")
    ranks = np.empty(len(groups), int)
    ranks[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return ranks < most


def best_first(overlays: np.ndarray) -> np.ndarray:
    """In the order of their scores."""
    return overlays[np.argsort(-overlays["score"], kind="stable")]
