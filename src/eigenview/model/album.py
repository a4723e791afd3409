"""The album: a model's views as pictures, for the robust fit. It is made on first use."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from eigenview.core.axes import MOST_AXES, difference, neighbours, steps_of
from eigenview.core.manifold import Manifold, padded
from eigenview.imaging import overlay
from eigenview.imaging import regions as column
from eigenview.imaging.agreement import Comparison, Setting
from eigenview.imaging.gallery import BLURS, FINE, Gallery, grid
from eigenview.imaging.overlay import HALF, MIXED, SIDE, VIEW, WEIGHTS
from eigenview.imaging.pyramid import Layer, Pyramid
from eigenview.model.appearance import Appearance, stance_of
from eigenview.model.record import MARGIN, Record
from eigenview.model.settings import Settings

_USUAL_MISFIT = 0.5  # of a view that is left out


class Album:
    """Every view of every appearance, in one list.

    Attributes:
        gallery: The pictures.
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
        galleries, places, geometry, mixed, start = [], [], [], [], 0
        for views, appearance in zip(record.stances(), appearances, strict=True):
            regions, _, own = stance_of(record, views, settings)
            galleries.append(Gallery.of(regions.trimmed(MARGIN)))
            places.append(padded(own))
            geometry.append(regions.geometry)
            mixed.append(start + _mixed(appearance.manifold, own, galleries[-1]))
            start += len(own)
        self.gallery = Gallery(*map(np.concatenate, zip(*galleries, strict=True)))
        self.starts = np.cumsum([0, *map(len, places)])
        self.owners = np.repeat(np.arange(len(places)), np.diff(self.starts))
        self.places, self.mixed, self._geometry = map(np.vstack, (places, mixed, geometry))
        self.sides = self._geometry[:, column.SIDE]

    def fit(
        self,
        picture: Pyramid,
        overlays: np.ndarray,
        size: int,
        setting: Setting,
        leniencies: Sequence[float],
    ) -> Comparison:
        """Improve some overlays in place. Returns the comparison for one of them."""
        bands = np.rint(np.log(overlays[:, SIDE]) / 0.2)
        for band in np.unique(bands):
            rows = overlays[bands == band]
            centres, reach = rows[:, [overlay.X, overlay.Y]], 0.8 * rows[:, SIDE].max()
            box = np.array([centres.min(axis=0) - reach, centres.max(axis=0) + reach])
            layer = picture.blurred(BLURS[size] * rows[:, SIDE].mean() / size, box)
            views, steps = self.gallery.sized(size), np.array(leniencies, float)
            work = overlay.fit(views, self.mixed, grid(size), layer, setting, steps, rows)
            overlays[bands == band] = rows
        return work

    def place(self, row: np.ndarray) -> np.ndarray:
        """Where an overlay's mixture of views lies along its axes."""
        view = int(row[VIEW])
        gaps = self.places[self.mixed[view]] - self.places[view]
        for i, axis in enumerate(self.appearances[self.owners[view]].manifold.axes):
            gaps[:, i] = difference(gaps[:, i], np.zeros(MIXED), axis.period * axis.loop)
        return self.places[view] + row[WEIGHTS : WEIGHTS + MIXED] @ gaps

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
    def _trials(self) -> np.ndarray:
        return np.full(len(self.owners), np.nan)

    def _left_out(self, view: int) -> float:
        if np.isnan(self._trials[view]):
            others = [each for each in self.mixed[view] if each != view]
            self._trials[view] = np.log(self._misfit(view, others) if others else _USUAL_MISFIT)
        return self._trials[view]

    def _misfit(self, view: int, others: list[int]) -> float:
        planes = self.gallery.fine[view].astype(np.float32)
        backdrop = self._geometry[view, column.BACKDROP : column.BACKDROP + 3].copy()
        seen = planes[:-1] + backdrop[: len(planes) - 1, None] * (1 - planes[-1] / 255)
        picture = np.ascontiguousarray(seen.T.reshape(FINE, FINE, -1), np.float32)
        # Each of the others mixes with the rest of them.
        order = (np.arange(len(others))[:, None] + np.arange(MIXED)) % len(others)
        order[:, len(others) :] = order[:, :1]
        row = np.zeros((1, overlay.COLUMNS))
        row[0, :WEIGHTS] = 0, (FINE - 1) / 2, (FINE - 1) / 2, FINE, 1
        row[0, WEIGHTS : WEIGHTS + len(others)] = 1 / len(others)
        setting, steps = Setting(backdrop, False, self._movable, True), np.array([2.0, 1, 1])
        layer = Layer(picture, 1.0, 0.0, 0.0)
        overlay.fit(self.gallery.fine[others], order, grid(FINE), layer, setting, steps, row)
        return row[0, HALF]


def _mixed(manifold: Manifold, places: np.ndarray, gallery: Gallery) -> np.ndarray:
    count = min(2 if len(manifold.axes) == 1 else MIXED - 1, len(places) - 1)
    mixed = np.tile(np.arange(len(places))[:, None], MIXED)
    if manifold.axes:
        mixed[:, 1 : count + 1] = neighbours(manifold.axes, places, count)
    elif count:
        from scipy.spatial import KDTree

        pictures = gallery.coarse.reshape(len(places), -1)
        mixed[:, 1 : count + 1] = KDTree(pictures).query(pictures, list(range(2, count + 2)))[1]
    return mixed
