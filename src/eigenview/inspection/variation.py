"""The variation model of one stance: what its good views do at each place, and how they differ.

It is built from the views' crops, a place at a time, as each is first needed. A part is
compared in several *grids* of tiles: one for each level of its pyramid, and a last one for its
plain areas alone. Beside an edge, which may be a little off, that still sees a faint mark.
"""

from collections.abc import Sequence
from functools import cache, cached_property, lru_cache
from math import ceil, prod, radians
from typing import NamedTuple

import numpy as np

from eigenview.inspection import spreads
from eigenview.inspection.comparison import Comparison, Grid
from eigenview.inspection.good_views import GoodViews
from eigenview.inspection.novelty import FEWEST_VIEWS, Describe, Novelty, on_tiles
from eigenview.inspection.template import Play, Template
from eigenview.inspection.tiles import nearest_tiles, strips
from eigenview.inspection.windows import Shot, Window, pyramid

_MOST_REACH = 3  # pixels of its level by which a tile may be shifted
_PROPOSED = (1, 8, 16)  # views that a tile hands on, from the finest level up
_HARMLESS = 0.35  # of a tile's limit; a match this good is not improved on
# A view that is left out of a turn has twice the gap to bridge that a new one has. With more axes,
# it can lean on the others. This was chosen on COIL-20, COIL-100 and the virtual toys.
_NEARER = 0.8
_PLACES_LEFT_OUT = 24  # for the thresholds
_FEWEST_KEPT = 32  # places in memory; a comparison and its neighbours' take up to so many
_BYTES_PER_PIXEL = 32  # of a place in memory


class _Place(NamedTuple):
    template: Template
    windows: list[Window]
    strips: list[np.ndarray]  # of all its views, for each level
    novelty: Novelty | None


class VariationModel:
    """Compares parts with some good ``views``. It keeps about ``memory`` bytes of them.

    ``describe`` gives a backbone's tokens, if there is one.
    """

    def __init__(self, views: GoodViews, memory: int, describe: Describe | None = None) -> None:
        self.views, self._levels, self._describe = views, views.framing.levels, describe
        kept = max(memory // (_BYTES_PER_PIXEL * prod(views.framing.size)), _FEWEST_KEPT)
        self.place = lru_cache(kept)(self._place)
        self._assumed, self._left_out = cache(self._assume), cache(self._leave_out)
        self._limits = cache(self._limits_at)
        # No tile is shifted at full resolution, or it would pass a hole of the wrong size.
        parallax = radians(views.turn) / 2 * views.framing.size[0] / 2
        self._reaches = [0] + [
            min(max(ceil(parallax / 2**level), 1), _MOST_REACH) for level in range(1, self._levels)
        ]

    def compare(self, place: int, shot: Shot, play: Play, reach: float = 1.0) -> Comparison:
        """A part against the views of a place and its neighbours. ``reach`` raises the limits."""
        template, *_, novelty = self.place(place)
        window, to_pixels, rescaled = template.aligned(shot, play)
        counted, views = template.counted(window), self._strips_round(place)
        planes = self._planes(template, counted)
        limits = [reach * each for each in self._limits(place)]
        limits = _lowered(limits, novelty(window)) if novelty else limits
        found = self._matched(window, planes, views, [_HARMLESS * each for each in limits])
        grids = [
            Grid(nearest, nearest["residual"] / own, len(counted) // len(plane))
            for nearest, own, plane in zip(found, limits, planes, strict=True)
        ]
        return Comparison(grids, window, counted, views[0][:, 0], to_pixels, rescaled)

    def _place(self, place: int) -> _Place:
        template, windows = self.views.windows(place)
        levels = zip(*(pyramid(each.pixels, self._levels) for each in windows), strict=True)
        stacks = [
            np.array([strips(each, reach) for each in level])
            for level, reach in zip(levels, self._reaches, strict=True)
        ]
        describe = self._describe if len(windows) >= FEWEST_VIEWS else None
        return _Place(template, windows, stacks, describe and Novelty(describe, windows))

    def _round(self, place: int) -> list[int]:
        return [place, *self.views.neighbours[place]]

    def _strips_round(self, place: int) -> list[np.ndarray]:
        places = [self.place(each).strips for each in self._round(place)]
        return (
            places[0] if len(places) == 1 else list(map(np.concatenate, zip(*places, strict=True)))
        )

    def _planes(self, template: Template, counted: np.ndarray) -> list[np.ndarray]:
        """For each grid, the pixels that it compares. With parallax, no area stays plain."""
        plain = template.plain if len(self.views.places) == 1 else np.uint8(0)
        return [*pyramid(counted, self._levels), counted & plain]

    def _matched(
        self,
        window: Window,
        planes: list[np.ndarray],
        views: list[np.ndarray],
        enough: list[np.ndarray],
        without: Sequence[int] = (),
    ) -> list[np.ndarray]:
        """Coarse to fine: each tile tries only the views that were nearest one level up."""
        pixels = pyramid(window.pixels, self._levels)

        def match(grid: int, level: int, proposed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            most = _PROPOSED[min(level, len(_PROPOSED) - 1)]
            return nearest_tiles(
                pixels[level], planes[grid], views[level], proposed, most, enough[grid]
            )

        numbers = np.arange(len(views[0]), dtype=np.int32)
        proposed, coarse = np.delete(numbers, list(without)).reshape(1, 1, -1), list[np.ndarray]()
        for level in range(self._levels - 1, 0, -1):
            nearest, proposed = match(level, level, proposed)
            coarse.insert(0, nearest)
        return [match(0, 0, proposed)[0], *coarse, match(-1, 0, proposed)[0]]

    def _leave_out(self, place: int) -> list[list[np.ndarray]]:
        """The residuals of each view of a place from the others, grid by grid."""
        (template, windows, *_), views = self.place(place), self._strips_round(place)
        exact = [np.zeros_like(each) for each in self._assumed(place)]
        left_out = []
        for i, window in enumerate(windows if len(views[0]) > 1 else []):
            planes = self._planes(template, template.counted(window))
            # A new picture may lie between the places, so it has no twin at its own.
            without = range(len(windows)) if self.views.neighbours[place] else [i]
            found = self._matched(window, planes, views, exact, without)
            left_out.append([each["residual"].copy() for each in found])
        return left_out

    def _spreads(self, place: int, without: int = -1, nearer: float = 1.0) -> list[np.ndarray]:
        left_out = [view for each in self._round(place) for view in self._left_out(each)]
        others = [view for i, view in enumerate(left_out) if i != without]
        parallax = bool(self.views.turn)
        return [
            spreads.spread(each, [nearer * view[grid] for view in others], parallax=parallax)
            for grid, each in enumerate(self._assumed(place))
        ]

    def _assume(self, place: int) -> list[np.ndarray]:
        template, windows, *_ = self.place(place)
        return spreads.assumed_variances(template, self._levels, len(windows))

    @cached_property
    def _thresholds(self) -> list[float]:
        count, peaks = len(self.views.places), []
        for place in range(0, count, ceil(count / _PLACES_LEFT_OUT)):
            for i, residuals in enumerate(self._left_out(place)):
                expected, novelty = self._spreads(place, i), self.place(place).novelty
                expected = _lowered(expected, novelty.left_out[i]) if novelty else expected
                pairs = zip(residuals, expected, strict=True)
                peaks.append([np.max(residual / spread) for residual, spread in pairs])
        return spreads.thresholds(np.reshape(peaks, (-1, self._levels + 1)))

    def _limits_at(self, place: int) -> list[np.ndarray]:
        """For each grid, the residual of each tile at which a defect begins."""
        nearer = _NEARER if len(self.views.axes) == 1 else 1.0
        pairs = zip(self._thresholds, self._spreads(place, nearer=nearer), strict=True)
        return [threshold * spread for threshold, spread in pairs]


def _lowered(limits: list[np.ndarray], weights: np.ndarray) -> list[np.ndarray]:
    return [each / on_tiles(weights, each.shape) for each in limits]
