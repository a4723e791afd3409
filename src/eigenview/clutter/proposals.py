"""First guesses for the robust fit in a frame: which views might lie where, and how large."""

from typing import Any, NamedTuple

import numpy as np

from eigenview.clutter.cues import Cues
from eigenview.clutter.edges import edges_of
from eigenview.clutter.overlay import OVERLAY, overlays_of
from eigenview.clutter.responses import colours_of, responses
from eigenview.clutter.sweep import HIDDEN_SCORE, Templates, best_cells, sweep
from eigenview.clutter.view_bank import ViewBank
from eigenview.core.records import concatenated
from eigenview.imaging.registration.pyramid import Layer, Pyramid

_SIZE_STEP, _SIZES_A_LEVEL = 1.13, 3  # so many sizes share their response maps
_CELLS, _FINER_CELLS = 16, 20  # along the middle one's side: in a whole frame, and round one place
_BLUR = 0.3  # cells
_MARGIN = 12  # cells, which is half of the largest side
_SMALLEST_SIDE = 24  # pixels
_REACH = 3  # cells by which a rival's centre may lie off


class Sizes(NamedTuple):
    """What is sought: squares with sides in a range, and at these scales of their own view's."""

    smallest: float
    largest: float
    scales: tuple[float, float] = (0.0, np.inf)

    def allow(self, scale: Any) -> Any:
        """Whether a scale, or each of some, is within a step of those that are sought."""
        return (scale * _SIZE_STEP > self.scales[0]) & (scale < self.scales[1] * _SIZE_STEP)


class _Level(NamedTuple):
    """The response maps of a picture, or of a part, at one size of cell."""

    maps: np.ndarray
    cell: float
    corner: np.ndarray  # the pixel in the middle of the first cell, which is in the margin
    occluded: bool

    def templates(self, cues: Cues, side: float) -> Templates:
        """Some cues at one size."""
        _, rows, columns = self.maps.shape
        x, y = np.rint(cues.points * np.float32(side / self.cell)).astype(np.int32)
        starts = (cues.planes * np.int64(rows) + y) * columns + x
        return Templates(self.maps.ravel(), starts, HIDDEN_SCORE * self.occluded)

    def overlays(self, peaks: np.ndarray, views: np.ndarray, side: float) -> np.ndarray:
        """Of peaks, whose templates are those of these views."""
        y, x = np.divmod(peaks["cell"], self.maps.shape[2])
        centres = self.corner + self.cell * np.column_stack([x, y])
        overlays = overlays_of(views[peaks["template"]], centres, side)
        overlays["score"] = peaks["score"]
        return overlays


class Proposer:
    """Makes overlays of a bank's views, best first. With ``occluded``, a third may be hidden."""

    def __init__(self, learned: ViewBank) -> None:
        self._learned, self._views = learned, learned.representatives()
        self._cues = Cues.of(learned.thumbnails.middle[self._views])

    def anywhere(self, picture: Pyramid, sizes: Sizes, most: int, *, occluded: bool) -> np.ndarray:
        """The ``most`` best peaks of each appearance in a picture."""
        low, high = max(sizes.smallest, _SMALLEST_SIDE), max(sizes.largest, 1)
        sides = np.exp(np.arange(np.log(low), np.log(high) + 0.05, np.log(_SIZE_STEP)))
        found = [np.empty(0, OVERLAY)]
        for first in range(0, len(sides), _SIZES_A_LEVEL):
            cell = sides[first] * _SIZE_STEP / _CELLS
            level = self._level(picture.blurred(_BLUR * cell), cell, occluded)
            for side in sides[first : first + _SIZES_A_LEVEL]:
                found.append(self._peaks(level, side, sizes, most))
        return self._best_of_each(concatenated(found), most)

    def _peaks(self, level: _Level, side: float, sizes: Sizes, most: int) -> np.ndarray:
        sized = sizes.allow(side / self._learned.sides[self._views])
        views, (_, rows, columns) = self._views[sized], level.maps.shape
        cells = _MARGIN * columns + _MARGIN, (rows - _MARGIN - 1) * columns
        groups = np.unique(np.searchsorted(views, self._learned.starts))
        peaks = sweep(level.templates(self._cues.take(sized), side), groups, cells, columns, most)
        return level.overlays(peaks[peaks["score"] > 0], views, side)

    def beside(self, picture: Pyramid, other: Any, most: int, *, occluded: bool) -> np.ndarray:
        """The ``most`` best views of each appearance, near the place and size of an overlay."""
        centre, side = other["centre"], other["side"]
        cell, box = side / _FINER_CELLS, np.add.outer((-0.75 * side, 0.75 * side), centre)
        level = self._level(picture.blurred(_BLUR * cell, box), cell, occluded)
        _, rows, columns = level.maps.shape
        near = np.rint((centre - level.corner) / cell)[:, None] + np.arange(-_REACH, _REACH + 1)
        x, y = np.clip(near, _MARGIN, [[columns - 1], [rows - _MARGIN - 2]]).astype(int)
        cells, found = np.unique(np.add.outer(y * columns, x)), []
        for each in side * _SIZE_STEP ** np.array([-1, 0, 1]):
            peaks = best_cells(level.templates(self._cues, each), cells)
            found.append(level.overlays(peaks, self._views, each))
        best = np.argmax([each["score"] for each in found], axis=0)
        return self._best_of_each(
            concatenated(found)[best * len(best) + np.arange(len(best))], most
        )

    def _level(self, layer: Layer, cell: float, occluded: bool) -> _Level:
        planes = layer.on_grid(cell / 2, 2)
        colours = colours_of(planes[:, 2:-1:2, 2:-1:2])
        maps = responses(edges_of(planes), colours, self._cues.palette, _MARGIN)
        return _Level(maps, cell, np.array([layer.left, layer.top]) - _MARGIN * cell, occluded)

    def _best_of_each(self, overlays: np.ndarray, most: int) -> np.ndarray:
        overlays = best_first(overlays)
        return overlays[first_of_each(self._learned.owners[overlays["anchor"]], most)]


def first_of_each(groups: np.ndarray, most: int) -> np.ndarray:
    """A mask of the first ``most`` members of each group."""
    order = np.argsort(groups, kind="stable")
    ranks = np.empty(len(groups), int)
    ranks[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return ranks < most


def best_first(overlays: np.ndarray) -> np.ndarray:
    """In the order of their scores."""
    return overlays.take(np.argsort(-overlays["score"], kind="stable"))
