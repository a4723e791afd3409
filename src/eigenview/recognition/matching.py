"""The stage that matches vectors with the manifolds, and gives calibrated fits."""

from collections.abc import Callable, Sequence
from math import hypot
from operator import attrgetter

import numpy as np

from eigenview.core.packed import JITTER, NEAREST
from eigenview.core.records import reader
from eigenview.learning.adjustments import Cell
from eigenview.learning.cache import Cache
from eigenview.learning.index import Index
from eigenview.recognition.observation import Description, Fit

Values = Sequence[float]
# Makes a fit of the fields of a NEAREST record.
Calibrate = Callable[[int, int, int, float, float, Values, Values, Values], Fit]

_read_nearest = reader(NEAREST)
_by_distance, _appearance_of = attrgetter("distance"), attrgetter("appearance")


class Matcher:
    """Finds the fits of vectors. Without ``rerank``, the first object proposed is the best."""

    def __init__(self, index: Index, calibrate: Calibrate, *, rerank: bool) -> None:
        self._index, self._calibrate, self._rerank = index, calibrate, rerank

    def __call__(self, description: Description) -> list[list[Fit]]:
        """The fits of each row, the best first."""
        return self._fits(self._index.search(description.for_name, description.for_pose))

    def to(self, appearance: int, description: Description, row: int) -> Fit:
        """The best fit of one row to one appearance."""
        nearest = self._index.nearest_on(appearance, description.for_pose[row : row + 1])
        return self._fits(nearest)[0][0]

    def ranked(self, fits: list[Fit]) -> list[Fit]:
        """Fits that are in the order of their proposal, with the best first."""
        if len(fits) == 1:
            return fits
        if self._rerank:
            return sorted(fits, key=_by_distance)
        proposed = list(map(_appearance_of, fits))
        if len(set(proposed)) == len(fits):
            return fits
        return sorted(fits, key=lambda fit: (proposed.index(fit.appearance), fit.distance))

    def _fits(self, nearest: np.ndarray) -> list[list[Fit]]:
        fits: list[list[Fit]] = []
        for record in _read_nearest(nearest):  # row by row, and every row has one
            if record[0] == len(fits):
                fits.append([])
            fits[-1].append(self._calibrate(*record))
        return fits if len(fits) == len(nearest) else list(map(self.ranked, fits))


def calibrated(cache: Cache, cell: Cell) -> Calibrate:
    """Thresholds and intervals as cross-validation found them, and as tuning then changed them."""
    thresholds, intervals = [], []
    for i, appearance in enumerate(cache.appearances):
        expected, axes = cache.calibration.expectations[i], appearance.manifold.axes
        tuned = cell.factors("plain", appearance.object)
        widths = np.array([tuned.widths.get(axis.name, 1.0) for axis in axes])
        spreads, floors = ((widths * each).tolist() for each in (expected.spreads, expected.floors))
        thresholds.append((tuned.reach * cache.calibration.thresholds(i)).tolist())
        intervals.append(list(zip(range(len(axes)), spreads, floors, strict=True)))

    def calibrate(
        _: int,
        appearance: int,
        sample: int,
        distance: float,
        variance: float,
        place: Values,
        sensitivity: Values,
        overrun: Values,
    ) -> Fit:
        noise, widths = hypot(distance, JITTER), []
        for axis, spread, floor in intervals[appearance]:
            widths.append(spread * noise * sensitivity[axis] + floor)
        normalised = distance / thresholds[appearance][sample]
        return Fit(
            appearance, sample, distance, normalised, variance, variance, place, overrun, widths
        )

    return calibrate
