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
from eigenview.recognition.allowance import Allowance, local_excess
from eigenview.recognition.matching import Calibrate, Values
from eigenview.recognition.observation import Fit, Observation
from eigenview.recognition.pipeline import Pipeline
from eigenview.recognition.reasons import Reason

# These were chosen on the odd objects of COIL-100 and on the second shoots.
_STILL = 0.015  # a roll of half a degree gives this distance; under it, nothing is tested
_DRIFT, _DRIFT_IN_GAPS = 0.01, 0.25  # chance gives no more, with a share of what gaps add
# A lesser drift widens the error bars: by so many times its share of the distance, if that is more
# than chance gives.
_WIDENING, _CHANCE_SHARE = 6.5, 0.2
# Where the gaps between views add this distance, a plain fit that is known is the better one, and
# an aligned fit's error bar grows by as much again.
_WIDE_GAP = 0.12
_NINE_IN_TEN = 1.645  # standard deviations
# What could go to a rival: a share of the squared distance, and what resampling and blur add.
_NOISE_SHARE, _LEAST_NOISE = 0.6, 0.03
_CLEARLY = 1.5  # times the limit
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
    undecided: Values
    change: Values
    affine: Values
    misfit: Values


class SecondShoot:
    """An aligner for one model. ``calibrate`` gives its plain fits their error bars."""

    def __init__(self, cache: Cache, cell: Cell, calibrate: Calibrate, *, flat: bool) -> None:
        self._drift, self._calibrate = cache.index.drift, calibrate
        self._index = StructureIndex(cache.structures, [a.samples for a in cache.appearances])
        self._reaches = [cell.factors("plain", a.object).reach for a in cache.appearances]
        self._allowances = [Allowance.of(each, flat=flat) for each in cache.structures]
        self._dense = [each.is_dense for each in cache.structures]
        expectations = cache.calibration.expectations
        self._close = [each.close.tolist() for each in expectations]
        self._gaps = [each.gaps.tolist() for each in expectations]
        self._by_chance = [
            np.hypot(_DRIFT, _DRIFT_IN_GAPS * each.gaps).tolist() for each in expectations
        ]

    def __call__(
        self, pipeline: Pipeline, found: Found, which: int, plain: Observation
    ) -> Observation:
        """The plain observation if it will do, or else the aligned one."""
        best, description = plain.fits[0], plain.description
        if best.distance < _STILL or description is None or not plain.geometry.area:
            return plain
        number, sample, distance = best.appearance, best.sample, best.distance
        gap = self._gaps[number][sample]
        sparse = gap > _WIDE_GAP or not self._dense[number]
        if best.normalised_distance <= 1 and (sparse or distance <= self._close[number][sample]):
            drift = self._drift(number, best.place, description.for_pose, plain.row)
            if drift < self._by_chance[number][sample] or sparse:
                # Between sparse views, what the spline gets wrong looks like a drift too.
                share = drift / hypot(distance, gap)
                if share < _CHANCE_SHARE:
                    return plain
                return plain.but(fits=[_widened(fit, _WIDENING * share) for fit in plain.fits])
        return self._aligned(found.regions.patches[which], plain, sparse=sparse)

    def _aligned(self, patch: np.ndarray, plain: Observation, *, sparse: bool) -> Observation:
        best = plain.fits[0]
        candidates = list(dict.fromkeys(fit.appearance for fit in plain.fits))
        records = self._index.align(candidates, patch)
        aligned = sorted(map(_Aligned._make, _read_aligned(records)), key=attrgetter("distance"))
        if not aligned:
            return plain
        fits = [self._fit(each, plain) for each in aligned]
        cause = self._cause(aligned[0])
        before, after = best.normalised_distance, fits[0].normalised_distance
        if min(before, after) > 1 and (sparse or before < after):
            return plain.but(cause=cause)
        return _moved(plain, aligned[0].affine).but(fits=fits, cause=cause, description=None)

    def _fit(self, aligned: _Aligned, observation: Observation) -> Fit:
        plain = observation.fits[0]
        number, sample, distance, place, sensitivity, overrun, *_ = aligned
        gap, misfit = self._gaps[number][sample], Misfit(*aligned.misfit)
        whole, detail = self._allowances[number].excess(
            distance, Change(*aligned.change), misfit, gap
        )
        if number == plain.appearance:  # what was known stays so, unless its print clearly differs
            whole = min(whole, plain.normalised_distance * self._reaches[number])
            if plain.normalised_distance <= 1:  # a cropped picture has no inside to hold print
                detail = 0.0 if observation.outline.matte is None else detail / _CLEARLY
        normalised = max(whole, detail, local_excess(misfit, gap)) / self._reaches[number]
        variance = _NOISE_SHARE * distance**2 + _LEAST_NOISE**2
        fit = self._calibrate(0, number, sample, distance, variance, place, sensitivity, overrun)
        factor = hypot(1, gap / _WIDE_GAP)
        widths = [
            hypot(factor * width, _NINE_IN_TEN * undecided)
            for width, undecided in zip(fit.half_widths, aligned.undecided, strict=False)
        ]
        return fit.but(normalised_distance=normalised, half_widths=widths)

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
