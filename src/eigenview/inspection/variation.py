"""The variation model of one stance: what its good views do at each place, and how they differ.

It is built from the views' crops, a place at a time, as each is first needed.
"""

from functools import cache, cached_property, lru_cache
from math import ceil, prod, radians
from typing import NamedTuple

import numpy as np

from eigenview.inspection import spreads
from eigenview.inspection.good_views import GoodViews
from eigenview.inspection.novelty import FEWEST_VIEWS, Describe, Novelty, on_tiles
from eigenview.inspection.template import Play, Template
from eigenview.inspection.tiles import nearest_tiles, strips
from eigenview.inspection.windows import Shot, Window, pyramid

_MOST_REACH = 3  # pixels of its level by which a tile may be shifted
_PROPOSED = (1, 8, 16)  # views that a tile hands on, from the finest level up
_HARMLESS = 0.35  # of a tile's limit; a match this good is not improved on
# Of its finest tiles. In the rendered cell and among the real fasteners, faulty parts differed in
# at most 0.08 of them, and other parts in at least 0.57.
_MOST_DIFFERING = 0.15
_PLACES_LEFT_OUT = 24  # for the thresholds
_FEWEST_KEPT = 32  # places in memory; a comparison and its neighbours' take up to so many
_BYTES_PER_PIXEL = 24  # of a place in memory


class Level(NamedTuple):
    """One level of a window's pyramid, compared.

    Attributes:
        nearest: A ``NEAREST_TILE`` for each tile,
        scores: and its residual over the threshold.
    """

    nearest: np.ndarray
    scores: np.ndarray


class Comparison(NamedTuple):
    """A part against the good views.

    Attributes:
        levels: From full resolution up.
        window: The part, aligned,
        counted: where it was compared,
        views: and the full-resolution strips of the views that it was compared with.
        to_pixels: The map from the window to the part's picture.
        rescaled: The logarithm of the scale that aligning undid.
    """

    levels: list[Level]
    window: Window
    counted: np.ndarray
    views: np.ndarray
    to_pixels: np.ndarray
    rescaled: float

    @property
    def anomaly(self) -> float:
        """The worst score."""
        return max(float(level.scores.max()) for level in self.levels)

    @property
    def is_alike(self) -> bool:
        """Whether it differs in so few places that it is the same part, if perhaps a faulty one."""
        nearest, scores = self.levels[0]
        compared = np.count_nonzero(nearest["number"] >= 0)
        return bool(np.count_nonzero(scores > 1) < _MOST_DIFFERING * compared)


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
        limits = [reach * each for each in self._limits(place)]
        limits = _lowered(limits, novelty(window)) if novelty else limits
        found = self._matched(window, counted, views, [_HARMLESS * each for each in limits])
        levels = [Level(a, a["residual"] / b) for a, b in zip(found, limits, strict=True)]
        return Comparison(levels, window, counted, views[0], to_pixels, rescaled)

    def _place(self, place: int) -> _Place:
        template, windows = self.views.windows(place)
        levels = zip(*(pyramid(each.pixels, self._levels) for each in windows), strict=True)
        stacks = [np.concatenate([strips(each, 0) for each in level]) for level in levels]
        describe = self._describe if len(windows) >= FEWEST_VIEWS else None
        return _Place(template, windows, stacks, describe and Novelty(describe, windows))

    def _round(self, place: int) -> list[int]:
        return [place, *self.views.neighbours[place]]

    def _strips_round(self, place: int) -> list[np.ndarray]:
        places = [self.place(each).strips for each in self._round(place)]
        return (
            places[0] if len(places) == 1 else list(map(np.concatenate, zip(*places, strict=True)))
        )

    def _matched(
        self,
        window: Window,
        counted: np.ndarray,
        views: list[np.ndarray],
        enough: list[np.ndarray],
        without: int = -1,
    ) -> list[np.ndarray]:
        """Coarse to fine: each tile tries only the views that were nearest one level up."""
        pixels, planes = pyramid(window.pixels, self._levels), pyramid(counted, self._levels)
        numbers = np.arange(len(views[0]), dtype=np.int32)
        proposed, found = numbers[numbers != without].reshape(1, 1, -1), []
        for i in reversed(range(self._levels)):
            most = _PROPOSED[min(i, len(_PROPOSED) - 1)]
            nearest, proposed = nearest_tiles(
                pixels[i], planes[i], views[i], proposed, self._reaches[i], most, enough[i]
            )
            found.append(nearest)
        return found[::-1]

    def _leave_out(self, place: int) -> list[list[np.ndarray]]:
        """The residuals of each view of a place from all the others, level by level."""
        (template, windows, *_), views = self.place(place), self._strips_round(place)
        exact = [np.zeros_like(each) for each in self._assumed(place)]
        left_out = []
        for i, window in enumerate(windows if len(views[0]) > 1 else []):
            levels = self._matched(window, template.counted(window), views, exact, i)
            left_out.append([each["residual"].copy() for each in levels])
        return left_out

    def _spreads(self, place: int, without: int) -> list[np.ndarray]:
        left_out = [view for each in self._round(place) for view in self._left_out(each)]
        others = [view for i, view in enumerate(left_out) if i != without]
        parallax = bool(self.views.turn)
        return [
            spreads.spread(each, [view[level] for view in others], parallax=parallax)
            for level, each in enumerate(self._assumed(place))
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
        return spreads.thresholds(np.reshape(peaks, (-1, self._levels)))

    def _limits_at(self, place: int) -> list[np.ndarray]:
        """For each level, the residual of each tile at which a defect begins."""
        pairs = zip(self._thresholds, self._spreads(place, -1), strict=True)
        return [threshold * spread for threshold, spread in pairs]


def _lowered(limits: list[np.ndarray], weights: np.ndarray) -> list[np.ndarray]:
    return [each / on_tiles(weights, each.shape) for each in limits]
