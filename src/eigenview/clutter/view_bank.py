"""The view bank: all of a model's views as pictures, for the robust fit."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from eigenview.clutter import robust_fit
from eigenview.clutter.agreement import Comparison, Conditions
from eigenview.clutter.edges import fields_of
from eigenview.clutter.overlay import MIXED, Views, overlays_of
from eigenview.clutter.thumbnails import BLURS, MIDDLE, SIZES, Thumbnails, grid
from eigenview.core.axes import difference, neighbours
from eigenview.core.manifold import Manifold, padded
from eigenview.core.packed import far_along
from eigenview.core.vectors import unit
from eigenview.imaging.registration.pyramid import Pyramid
from eigenview.learning.appearance import Appearance
from eigenview.learning.record import MARGIN, Record
from eigenview.learning.settings import Settings
from eigenview.learning.training import StanceViews

_SAME_ANSWER = 0.6  # of how far apart two answers are, within which one fit finds the other
_ALIKE = 0.92  # the correlation of two views' edges; chosen on the odd objects of COIL-100


class ViewBank:
    """Every view of every appearance, in one list.

    Attributes:
        thumbnails: The pictures.
        owners: Each view's appearance.
        starts: Each appearance's first view, and then the count of all.
        places: Where each view lies along its axes, padded to three.
        geometry: Where it was in the learned picture,
        sides: and the side of its square there.
        mixed: Each view, its neighbours, and the view again to fill the row.
    """

    def __init__(
        self, record: Record, appearances: Sequence[Appearance], settings: Settings
    ) -> None:
        self.appearances = appearances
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
        self.places, self.mixed, self.geometry = map(np.concatenate, (places, mixed, geometry))
        self.sides = self.geometry["side"]
        self._views = {
            size: Views(each, fields_of(each), self.mixed, grid(size))
            for size, each in zip(SIZES, self.thumbnails, strict=True)
        }

    def fit(
        self,
        picture: Pyramid,
        overlays: np.ndarray,
        size: int,
        conditions: Conditions,
        leniencies: Sequence[float],
        visible: np.ndarray | None = None,
    ) -> Comparison:
        """Improve some overlays in place. Returns the comparison for one of them."""
        bands, steps = np.rint(np.log(overlays["side"]) / 0.2), np.array(leniencies, float)
        visible = np.ones(size * size, np.float32) if visible is None else visible
        for band in np.unique(bands):
            some = overlays[bands == band]
            centres, reach = some["centre"], 0.8 * some["side"].max()
            box = np.array([centres.min(axis=0) - reach, centres.max(axis=0) + reach])
            layer = picture.blurred(BLURS[size] * some["side"].mean() / size, box)
            work = robust_fit.fit(self._views[size], layer, conditions, steps, visible, some)
            overlays[bands == band] = some
        return work

    def distinct(self, overlays: np.ndarray, most: int) -> np.ndarray:
        """The first so many overlays that are not much the same answer as one before them."""
        owners, places = self.owners[overlays["anchor"]], self.places[overlays["anchor"]]
        kept, left = list[int](), np.ones(len(overlays), bool)
        while len(kept) < most and left.any():
            kept.append(first := int(left.argmax()))
            same = owners == owners[first]
            for k, axis in enumerate(self.appearances[owners[first]].manifold.axes):
                gaps = difference(places[:, k], places[first, k], axis.period)
                same &= np.abs(gaps) < _SAME_ANSWER * far_along(axis)
            left &= ~same
        return overlays[kept]

    def representatives(self) -> np.ndarray:
        """Views that between them have the edges of all. A sweep need try no others."""
        kept = []
        for start, stop in pairwise(self.starts.tolist()):
            edges = self._edges(start, stop)
            likeness = np.zeros(stop - start)
            for view in range(stop - start):
                if likeness[view] < _ALIKE:
                    kept.append(start + view)
                    likeness = np.maximum(likeness, edges @ edges[view])
        return np.array(kept)

    def lookalikes(self, overlay: Any, most: int) -> np.ndarray:
        """An overlay's object in its place, at the other poses that look most like it."""
        owner = self.owners[anchor := overlay["anchor"]]
        start, stop = self.starts[owner : owner + 2]
        edges = self._edges(start, stop)
        views = start + np.argsort(-np.einsum("ve,e->v", edges, edges[anchor - start]))
        overlays = overlays_of(np.append(anchor, views), overlay["centre"], overlay["side"])
        return self.distinct(overlays, 1 + most)[1:]

    def _edges(self, start: int, stop: int) -> np.ndarray:
        fields = self._views[MIDDLE].fields[start:stop, :2]
        return unit(fields.reshape(stop - start, -1).astype(np.float32))


def _mixed(manifold: Manifold, places: np.ndarray, thumbnails: Thumbnails) -> np.ndarray:
    count = min(2 if len(manifold.axes) == 1 else MIXED - 1, len(places) - 1)
    mixed = np.tile(np.arange(len(places))[:, None], MIXED)
    if manifold.axes:
        mixed[:, 1 : count + 1] = neighbours(manifold.axes, places, count)
    elif count:
        from scipy.spatial import KDTree

        pictures = thumbnails.middle.reshape(len(places), -1)
        mixed[:, 1 : count + 1] = KDTree(pictures).query(pictures, list(range(2, count + 2)))[1]
    return mixed
