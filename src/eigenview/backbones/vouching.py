"""How much further off an aligned region may be, where the network takes it for the object.

The network alone cannot be the judge: to it, a look-alike is nearer than the object itself under
another lamp. So it only widens the allowance, and only for a change that the region shows.
"""

from math import inf
from typing import NamedTuple

import numpy as np

from eigenview.backbones.tokens import Comparison
from eigenview.learning.cache import Cache
from eigenview.learning.changes import Change
from eigenview.learning.misfit import Misfit
from eigenview.learning.structure_space import StructureIndex
from eigenview.recognition.allowance import Allowance

# These were fitted on the odd objects of COIL-100, the cars, the look-alike toys and all of the
# second shoots. The even objects and COIL-20 were kept to check them.
_CHANGE_GAIN = 2.0  # a measured change of height or lamp counts so many times,
_CHANCE_HEIGHT = 0.5  # but for this much height, which a look-alike shows too,
_CEILING_GAIN = 1.25  # and strangers are taken to begin so much further off
# Where the network's worst spot is under this share of the made strangers' distance, it sees no
# other print. A difference in detail then counts for less, down to the second share.
_PLAIN_SPOT, _LEAST_DETAIL = 0.92, 0.75
# Beyond this distance, alignment can no longer measure a change of height. The most is assumed, if
# the colours are as learned and no spot is so many times worse than the mean. This rests on the
# dinosaur of the Middlebury set alone.
_UNMEASURABLE, _SAME_CHROMA, _EVEN = 0.33, 0.015, 2.0
_MOST_HEIGHT = 3.0  # standard deviations, which are about 24°


class Vouched(NamedTuple):
    """A region's distance over its widened limits, and whether what changed was measured."""

    excess: float
    measured: bool = True


class Voucher:
    """The widened allowances of a model. One that does not align, or of flat parts, has none."""

    def __init__(self, cache: Cache, *, flat: bool) -> None:
        structures = [] if flat else cache.structures
        self._index = StructureIndex(structures, [each.samples for each in cache.appearances])
        self._allowances = [Allowance.of(each, flat=False) for each in structures]
        self._gaps = [each.gaps for each in cache.calibration.expectations]

    def __call__(self, number: int, patch: np.ndarray, seen: Comparison, made: float) -> Vouched:
        """Align a patch with an appearance, whose made strangers lie at the distance ``made``."""
        if not self._allowances or not len(fits := self._index.align([number], patch)):
            return Vouched(inf)
        fit = fits[fits["distance"].argmin()]
        distance, gap = float(fit["distance"]), float(self._gaps[number][fit["sample"]])
        change, misfit = Change(*fit["change"].tolist()), Misfit(*fit["misfit"].tolist())
        allowance = self._allowances[number]
        allowance = allowance._replace(ceiling=_CEILING_GAIN * allowance.ceiling)

        def excess(change: Change) -> float:
            shaded = misfit._replace(shading=_CHANGE_GAIN * misfit.shading)
            whole, detail = allowance.excess(distance, _amplified(change), shaded, gap)
            if allowance.turned:  # from one side only, detail may be gloss and shade
                share = min(max(seen.spot / made / _PLAIN_SPOT, _LEAST_DETAIL), 1)
                detail = share * allowance.excess(distance, change, misfit, gap)[1]
            return max(whole, detail)

        even = misfit.chroma < _SAME_CHROMA and seen.spot < _EVEN * seen.distance
        if (measured := excess(change)) > 1 and distance > _UNMEASURABLE and even:
            return Vouched(excess(change._replace(height=_MOST_HEIGHT)), measured=False)
        return Vouched(measured)


def _amplified(change: Change) -> Change:
    height, names = abs(change.height), ("contrast", "slope_across", "slope_down")
    height += (_CHANGE_GAIN - 1) * max(height - _CHANCE_HEIGHT, 0)
    return change._replace(height=height, **{n: _CHANGE_GAIN * getattr(change, n) for n in names})
