"""Decide between a steady turn, the measured one, and a refusal."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eigenview.core.axes import TURN
from eigenview.core.errors import SourceError
from eigenview.sources.repeats import SPAN

# All were fitted on rendered films of the toys and of symmetric solids, seen from 0 to 85 degrees.
_SCALE_DOUBT = 25.0  # degrees of doubt for each unit by which the measured total is off
_SURE = 2.4  # degrees of doubt up to which the measured angles are learned
ROUGH = 7.0  # degrees of deviation up to which the measured total means something
_FOLD = 0.58  # tracks on a smooth object fall short of the total, but not by this factor
_WOBBLE = 4.0  # degrees; a steady film of blended frames seems to wobble, with a small gain
_AGREED = 2.5  # degrees; a measurement does not come so near to a steady turn by chance
_BETTER = 1.08  # the gain from which sure angles are preferred to steady ones
_REFUTED = 1.15  # steady films had gains up to 1.12 by both cues,
_REFUTED_ALONE = 1.3  # and up to 1.26 by one
_BELIED = 1.6  # films that turned half as far as they seemed to had gains from 1.8
_DOUBTS = 2.5  # how many times its doubt a measurement of a steady turn may stray
_NINE_IN_TEN = 1.5  # and how many times its doubt holds nine in ten of the measured angles
# Not fitted: the share of a turn by which one that nothing vouches for may be off, if made by hand.
_BY_HAND = 0.07


class Trial(NamedTuple):
    """One measurement, scaled to the total that the film is taken to have."""

    clock: np.ndarray  # the measured degrees of each frame
    scale: float  # the measured total, over that total
    deviation: float  # the degrees by which it expects to be off
    gain: float  # the cost of a steady turn, over its own
    unevenness: float  # the most degrees by which it differs from a steady turn

    @property
    def doubt(self) -> float:
        """The degrees by which it may be off: one that misses the total has been misled."""
        return self.deviation + _SCALE_DOUBT * abs(self.scale - 1)


def measured_clock(
    name: str, trials: Sequence[Trial], span: float | None, *, uneven: bool, repeats: bool
) -> tuple[np.ndarray | None, float]:
    """The degrees to go by, or None for a steady turn; and how far off the angles may then be.

    The turn may be known to be ``uneven``, or to be one that ``repeats`` its own pace.
    """
    usable = [each for each in trials if each.deviation < ROUGH]
    check_total(name, usable, span)
    apart = min((each.unevenness for each in usable), default=np.inf)
    if _AGREED <= apart < np.inf:
        best, fullest = min(usable, key=lambda each: each.doubt), usable[-1]
        if best.doubt < _SURE:
            slack = 1 if fullest.gain > _REFUTED_ALONE else _WOBBLE
            strays = best.unevenness > slack + _DOUBTS * best.doubt
            if uneven or (strays and fullest.gain > _BETTER):
                return best.clock, _NINE_IN_TEN * best.doubt
        else:
            strays = fullest.unevenness > 1 + _DOUBTS * fullest.deviation
            uneven |= strays and fullest.gain > (_REFUTED if len(trials) > 1 else _REFUTED_ALONE)
    if uneven and apart >= _AGREED:
        raise SourceError(
            f"The object in {name} does not turn at a steady speed, and shows too little detail "
            "to measure its angles. Film it on a motorised turntable, or from higher up, or learn "
            "it from pictures at known angles."
        )
    if repeats:
        return None, 0.0
    return None, apart if usable else _BY_HAND * min(abs(span or TURN), TURN)


def check_total(name: str, trials: Sequence[Trial], span: float | None) -> None:
    """Refuse a turn that is far from as long as it seems, or as the user says."""
    best = min(trials, key=lambda each: each.deviation, default=None)
    if best is None or _FOLD < best.scale < 1 / _FOLD or best.gain < _BELIED:
        return
    scale = best.scale
    if span is not None:
        raise SourceError(
            f"The object in {name} turns by about {scale * abs(span):.0f} degrees, not by "
            f"{abs(span):g}. Check --span."
        )
    why = "it is symmetric" if scale < 1 else "it turns more than once"
    raise SourceError(
        f"The object in {name} looks the same again after about {scale * TURN:.0f} degrees, not "
        f"after a turn: {why}. {SPAN}."
    )
