"""The stage that allows for a second shoot: another camera, lamp or height.

A region that fits as it is pays only for a test that nothing drifted. Any other is fitted again,
on features of structure and together with what changed.
"""

from math import hypot
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from eigenview.core.records import reader
from eigenview.imaging.segmentation.finders import Found
from eigenview.learning.adjustments import Cell
from eigenview.learning.alignment import ALIGNED
from eigenview.learning.cache import Cache
from eigenview.learning.changes import Change
from eigenview.learning.misfit import Misfit
from eigenview.learning.structure_space import StructureIndex
from eigenview.recognition.allowance import Allowance
from eigenview.recognition.matching import Calibrate, Values
from eigenview.recognition.observation import Fit, Observation
from eigenview.recognition.pipeline import Pipeline
from eigenview.recognition.reasons import Reason

# These were chosen on the odd objects of COIL-100 and on the second shoots.
_DRIFT_IN_NOISE, _DRIFT_IN_GAPS = 0.2, 0.3  # of the distances to expect; chance explains no more
# What could go to a rival: a share of the squared distance, and what resampling and blur add.
_NOISE_SHARE, _LEAST_NOISE = 0.6, 0.03
_MOSTLY_DRIFT = 0.55  # of a distance; a real roll shows about so much in that test
_SPARSE, _DRIFTED_WIDTH = 0.1, 1.5  # the distance that gaps add; and times an error bar
_RESEMBLES = 1.2  # times the ceiling; few unrelated objects come so near
_OTHER_HEIGHT = 1.0  # standard deviations, which are about 8°

_read_aligned = reader(ALIGNED)


class _Aligned(NamedTuple):
    """An ``ALIGNED`` record, as plain values."""

    appearance: int
    sample: int
    distance: float
    place: Values
    sensitivity: Values
    overrun: Values
    change: Values
    affine: Values
    misfit: Values


class SecondShoot:
    """An aligner for one model. ``calibrate`` gives its plain fits their error bars."""

    def __init__(self, cache: Cache, cell: Cell, calibrate: Calibrate, *, flat: bool) -> None:
        self._plain, self._calibrate = cache.index, calibrate
        self._index = StructureIndex(cache.structures, [a.samples for a in cache.appearances])
        self._reaches = [cell.factors("plain", a.object).reach for a in cache.appearances]
        self._allowances = [Allowance.of(each, flat=flat) for each in cache.structures]
        expectations = cache.calibration.expectations
        self._close = [each.close.tolist() for each in expectations]
        self._gaps = [each.gaps.tolist() for each in expectations]
        self._drifts = [
            np.hypot(_DRIFT_IN_NOISE * each.noise, _DRIFT_IN_GAPS * each.gaps).tolist()
            for each in expectations
        ]

    def __call__(
        self, pipeline: Pipeline, found: Found, which: int, plain: Observation
    ) -> Observation:
        """The plain observation if it will do, or else the aligned one."""
        best = plain.fits[0]
        if self._fits_as_it_is(plain) or not plain.geometry.area:
            return plain
        # Far from any learned view, the structure's spline is poorer than that of the gradients.
        sparse = self._gaps[best.appearance][best.sample] > _SPARSE
        if sparse and best.normalised_distance <= 1:
            return plain.but(fits=[_widened(fit, _DRIFTED_WIDTH) for fit in plain.fits])
        candidates = list(dict.fromkeys(fit.appearance for fit in plain.fits))
        records = self._index.align(candidates, found.regions.patches[which])
        aligned = sorted(map(_Aligned._make, _read_aligned(records)), key=attrgetter("distance"))
        fits = [self._fit(each, best) for each in aligned]
        cause = self._cause(aligned[0])
        before, after = best.normalised_distance, fits[0].normalised_distance
        if min(before, after) > 1 and (sparse or before < after):
            return plain.but(cause=cause)
        return _moved(plain, aligned[0].affine).but(fits=fits, cause=cause, description=None)

    def _fits_as_it_is(self, plain: Observation) -> bool:
        fit, description = plain.fits[0], plain.description
        number, most = fit.appearance, self._drifts[fit.appearance][fit.sample]
        if fit.normalised_distance > 1 or fit.distance > self._close[number][fit.sample]:
            return False
        if _MOSTLY_DRIFT * fit.distance < most or description is None:
            return True
        return self._plain.drift(number, fit.place, description.for_pose, plain.row) < most

    def _fit(self, aligned: _Aligned, plain: Fit) -> Fit:
        number, sample, distance, place, sensitivity, overrun, *_ = aligned
        gap, change, misfit = (
            self._gaps[number][sample],
            Change(*aligned.change),
            Misfit(*aligned.misfit),
        )
        whole, detail = self._allowances[number].excess(distance, change, misfit, gap)
        if number == plain.appearance:  # what was known stays so, unless its print differs
            whole = min(whole, plain.normalised_distance * self._reaches[number])
        normalised = max(whole, detail) / self._reaches[number]
        variance = _NOISE_SHARE * distance**2 + _LEAST_NOISE**2
        fit = self._calibrate(0, number, sample, distance, variance, place, sensitivity, overrun)
        return _widened(fit, hypot(1, gap / _SPARSE)).but(normalised_distance=normalised)

    def _cause(self, best: _Aligned) -> Reason | None:
        """Why a region would be unknown, if it resembles its nearest object at all."""
        if best.distance > _RESEMBLES * self._allowances[best.appearance].ceiling:
            return None
        return "camera_height" if abs(Change(*best.change).height) > _OTHER_HEIGHT else "differs"


def _widened(fit: Fit, factor: float) -> Fit:
    return fit.but(half_widths=[factor * each for each in fit.half_widths])


def _moved(plain: Observation, affine: Values) -> Observation:
    """An observation whose square is the one that the learned view would have."""
    a, b, across, c, d, down = affine
    (x, y), side, scale = plain.geometry.centre, plain.geometry.side, max((a + d) / 2, 0.1)
    centre = x + across * side / 2, y + down * side / 2
    geometry = plain.geometry.but(centre=centre, side=side * scale)
    return plain.but(geometry=geometry, unwarp=np.array([[a, b], [c, d]]) / scale)
