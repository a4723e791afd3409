"""The view bank: all of a model's views as pictures, for the robust fit."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from eigenview.clutter import overlay
from eigenview.clutter.agreement import Comparison, Conditions
from eigenview.clutter.overlay import MIXED, overlays_of
from eigenview.clutter.thumbnails import BLURS, FINE, Thumbnails, grid
from eigenview.core.axes import MOST_AXES, difference, neighbours, steps_of
from eigenview.core.manifold import Manifold, padded
from eigenview.imaging.registration.pyramid import Layer, Pyramid
from eigenview.learning.appearance import Appearance
from eigenview.learning.record import MARGIN, Record
from eigenview.learning.settings import Settings
from eigenview.learning.training import StanceViews

_USUAL_MISFIT = 0.5  # of a view that is left out, where there are no others to measure it by


class ViewBank:
    """Every view of every appearance, in one list.

    Attributes:
        thumbnails: The pictures.
        owners: Each view's appearance.
        starts: Each appearance's first view, and then the count of all.
        places: Where each view lies along its axes, padded to three.
        sides: The side of its square in the learned picture.
        mixed: Each view, its neighbours, and the view again to fill the row.
    """

    def __init__(
        self, record: Record, appearances: Sequence[Appearance], settings: Settings
    ) -> None:
        self.appearances, self._movable = appearances, not settings.cropped
        thumbnails, places, geometry, mixed, start = [], [], [], [], 0
        for views, appearance in zip(record.stances().values(), appearances, strict=True):
            regions, _, own = StanceViews.of(record, views, rotations=settings.rotations)
            thumbnails.append(Thumbnails.of(regions.trimmed(MARGIN)))
            places.append(padded(own))
            geometry.append(regions.geometry)
            mixed.append(start + _mixed(appearance.manifold, own, thumbnails[-1]))
            start += len(own)
        self.thumbnails = Thumbnails(*map(np.concatenate, zip(*thumbnails, strict=True)))
        self.starts = np.cumsum([0, *map(len, places)])
        self.owners = np.repeat(np.arange(len(places)), np.diff(self.starts))
        self.places, self.mixed, self._geometry = map(np.concatenate, (places, mixed, geometry))
        self.sides = self._geometry["side"]

    def fit(
        self,
        picture: Pyramid,
        overlays: np.ndarray,
        size: int,
        conditions: Conditions,
        leniencies: Sequence[float],
    ) -> Comparison:
        """Improve some overlays in place. Returns the comparison for one of them."""
        bands = np.rint(np.log(overlays["side"]) / 0.2)
        for band in np.unique(bands):
            some = overlays[bands == band]
            centres, reach = some["centre"], 0.8 * some["side"].max()
            box = np.array([centres.min(axis=0) - reach, centres.max(axis=0) + reach])
            layer = picture.blurred(BLURS[size] * some["side"].mean() / size, box)
            views, steps = self.thumbnails.sized(size), np.array(leniencies, float)
            work = overlay.fit(views, self.mixed, grid(size), layer, conditions, steps, some)
            overlays[bands == band] = some
        return work

    def place(self, fitted: Any) -> np.ndarray:
        """Where an overlay's mixture of views lies along its axes."""
        view = fitted["anchor"]
        gaps = self.places[self.mixed[view]] - self.places[view]
        for i, axis in enumerate(self.appearances[self.owners[view]].manifold.axes):
            gaps[:, i] = difference(gaps[:, i], np.zeros(MIXED), axis.period * axis.loop)
        return self.places[view] + fitted["weights"] @ gaps

    @cached_property
    def steps(self) -> np.ndarray:
        """For each appearance, the gap between its views along each of three axes."""
        steps = np.zeros((len(self.appearances), MOST_AXES))
        for row, each in zip(steps, self.appearances, strict=True):
            axes = each.manifold.axes
            row[: len(axes)] = steps_of(axes, each.manifold.places)
        return steps

    def expected(self, view: int) -> float:
        """The misfit of views like this one when they are left out, and fitted by the others."""
        return float(np.exp(np.mean([self._left_out(each) for each in set(self.mixed[view])])))

    @cached_property
    def _log_misfits(self) -> np.ndarray:
        return np.full(len(self.owners), np.nan)

    def _left_out(self, view: int) -> float:
        if np.isnan(self._log_misfits[view]):
            others = [each for each in self.mixed[view] if each != view]
            self._log_misfits[view] = np.log(
                self._misfit(view, others) if others else _USUAL_MISFIT
            )
        return self._log_misfits[view]

    def _misfit(self, view: int, others: list[int]) -> float:
        planes = self.thumbnails.fine[view].astype(np.float32)
        backdrop = self._geometry["backdrop"][view].copy()
        seen = planes[:-1] + backdrop[: len(planes) - 1, None] * (1 - planes[-1] / 255)
        picture = np.ascontiguousarray(seen.T.reshape(FINE, FINE, -1), np.float32)
        # Each of the others mixes with the rest of them.
        order = (np.arange(len(others))[:, None] + np.arange(MIXED)) % len(others)
        order[:, len(others) :] = order[:, :1]
        fitted = overlays_of(np.zeros(1), np.array([[(FINE - 1) / 2, (FINE - 1) / 2, FINE]]), 1)
        fitted["weights"][0, : len(others)] = 1 / len(others)
        conditions, steps = Conditions(backdrop, False, self._movable, True), np.array([2.0, 1, 1])
        views, layer = self.thumbnails.fine[others], Layer(picture, 1.0, 0.0, 0.0)
        overlay.fit(views, order, grid(FINE), layer, conditions, steps, fitted)
        return fitted["half"][0]


def _mixed(manifold: Manifold, places: np.ndarray, thumbnails: Thumbnails) -> np.ndarray:
    count = min(2 if len(manifold.axes) == 1 else MIXED - 1, len(places) - 1)
    mixed = np.tile(np.arange(len(places))[:, None], MIXED)
    if manifold.axes:
        mixed[:, 1 : count + 1] = neighbours(manifold.axes, places, count)
    elif count:
        from scipy.spatial import KDTree

        pictures = thumbnails.coarse.reshape(len(places), -1)
        mixed[:, 1 : count + 1] = KDTree(pictures).query(pictures, list(range(2, count + 2)))[1]
    return mixed
