"""Find one turn in a film, and give its frames their angles.

The looks of the frames tell where the turn closes. A clock spreads the angles between: the film's
own if the turn was steady, and otherwise the degrees that were measured from the motion.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from eigenview.core.axes import TURN
from eigenview.core.errors import SourceError
from eigenview.sources.motion.measure import Motion, measurements
from eigenview.sources.motion.verdict import Trial, measured_clock
from eigenview.sources.repeats import Repeat, moving, repeat_of, smoothest_first

_STEP = 10.0  # degrees between the views that are kept
_STEADY = 0.003  # turns whose lengths differ by less than this share were equally quick
_SLIP = 1.5  # degrees by which a steady film may miss its repeat
_STALL = 4  # times as long as the waits for the key frames before and after
_STEADY_RUN = 25.0  # degrees; a hand does not repeat its own pace for so long
_MOSTLY = 0.6  # of the second pass; steady test films kept pace for 0.67, irregular ones for 0.47
_WORTH_A_NOTE = 2.0  # degrees of doubt


class Turn(NamedTuple):
    """Which frames to learn, their angles, how far off those may be, and what was assumed."""

    frames: np.ndarray
    angles: np.ndarray
    doubt: float  # the half-width of a 90% interval, in degrees
    note: str


class _Spread(NamedTuple):
    """What a clock makes of the frames."""

    degrees: np.ndarray  # of each frame, not wrapped
    kept: np.ndarray  # whether it is of the one turn that is learned
    pace: float  # degrees for each unit of the clock


def find_turn(
    name: str,
    times: np.ndarray,
    looks: Sequence[np.ndarray],
    sharpness: np.ndarray,
    motion: Motion,
    span: float | None,
) -> Turn:
    """The turn in a film.

    Args:
        name: The film, for messages.
        times: Of its frames.
        looks: A vector for each frame, of the object's crop and then of a fixed window.
        sharpness: Of each frame.
        motion: What moves in it.
        span: The degrees from where the motion starts to where it ends, if the user stated them.
    """
    if len(times) < 2:
        raise SourceError(f"{name} has only one frame with an object in it. Film a whole turn.")
    blank = motion.blank(len(times))
    frames, times, repeat = _course(name, times, looks, blank, span)

    def spread(clock: np.ndarray) -> _Spread:
        return _over_turn(clock, repeat) if repeat and span is None else _over(clock, span or 0)

    steady, trials = spread(times), []
    key_times = np.interp(motion.keys, frames, times)
    for degrees, deviation, gain in measurements(motion, key_times * steady.pace):
        clock = np.interp(times, key_times, degrees)
        angles, kept, pace = spread(clock)
        apart = (angles - steady.degrees)[kept | steady.kept if span else steady.kept]
        trials.append(Trial(clock, 1 / pace, deviation * pace, gain, float(np.abs(apart).max())))
    same_pace = None if repeat is None else _same_pace(times, repeat)
    uneven = _stalls(key_times, blank[motion.keys[:-1]]) or same_pace is False
    clock, doubt = measured_clock(name, trials, span, uneven=uneven, repeats=bool(same_pace))
    degrees, kept, _ = steady if clock is None else spread(clock)

    kept &= degrees >= np.maximum.accumulate(degrees)  # a hand may fall back a little
    frames, degrees = frames[kept], degrees[kept]
    chosen = _sharpest(degrees, sharpness[frames], 1 if span is None else abs(span) / TURN)
    how = "taken to be steady" if clock is None else "measured from its motion, which is uneven"
    if doubt >= _WORTH_A_NOTE:
        how += f"; they may be {doubt:.0f} degrees off, and the error bars allow for that"
    if span is None:
        note = f"angles inferred from a film: 0 is its first frame, and the turn is {how}"
        return Turn(frames[chosen], degrees[chosen] % TURN, doubt, note)
    note = f"angles spread over {span:g} degrees of a film, {how}"
    return Turn(frames[chosen], degrees[chosen] * np.sign(span), doubt, note)


def _course(
    name: str, times: np.ndarray, looks: Sequence[np.ndarray], blank: np.ndarray, span: float | None
) -> tuple[np.ndarray, np.ndarray, Repeat | None]:
    """The frames that move on, their times without the pauses, and where they repeat."""
    looks = smoothest_first(looks)
    if span is not None:
        frames, clock = moving(times, looks[0], blank)
        if len(frames) < 2:
            raise SourceError(f"Nothing moves in {name}. Film the object turning.")
        with suppress(SourceError):
            return frames, clock, repeat_of(name, looks[0][frames])
        return frames, clock, None
    errors = []
    for vectors in looks:
        frames, clock = moving(times, vectors, blank)
        try:
            return frames, clock, repeat_of(name, vectors[frames])
        except SourceError as error:
            errors.append(error)
    raise errors[0]


def _over(clock: np.ndarray, span: float) -> _Spread:
    """A stated span, of which the last turn is kept."""
    pace = abs(span) / max(clock[-1] - clock[0], 1e-9)
    degrees = (clock - clock[0]) * pace
    return _Spread(degrees, degrees[-1] - degrees < TURN - 1e-6, pace)


def _read(clock: np.ndarray, places: np.ndarray | float) -> np.ndarray:
    beyond = clock[-1] + np.median(np.diff(clock))
    return np.asarray(np.interp(places, np.arange(len(clock) + 1), np.r_[clock, beyond]))


def _periods(clock: np.ndarray, repeat: Repeat) -> tuple[np.ndarray, np.ndarray]:
    """How long the turn took that ends at each repeat, and the indices of those that agree."""
    periods = _read(clock, repeat.later) - _read(clock, repeat.earlier)
    # A slow start or stop gives each turn another length; steady ones agree.
    agreeing = np.abs(periods[:, None] - periods) <= _STEADY * np.abs(np.median(periods))
    return periods, np.flatnonzero(agreeing[np.lexsort([periods, -agreeing.sum(axis=1)])[0]])


def _over_turn(clock: np.ndarray, repeat: Repeat) -> _Spread:
    """The turn whose length is the surest."""
    periods, plateau = _periods(clock, repeat)
    period = max(float(np.median(periods[plateau])), 1e-9)
    end = _read(clock, repeat.later[plateau[len(plateau) // 2]])
    # The first frame of the turn would repeat the last, so start just after it.
    first = end - period * (1 - 0.4 * _STEP / TURN)
    kept = (clock <= end) & (clock > (first if end <= clock[-1] else -np.inf))
    # A bare back does not show just where the start comes again: then it is a period on.
    soonest, latest = _read(clock, np.array(repeat.starts)) - clock[0]
    start = clock[0] + period if soonest < period < latest else _read(clock, repeat.start)
    return _Spread((clock - start) * TURN / period + TURN, kept, TURN / period)


def _stalls(key_times: np.ndarray, blank: np.ndarray) -> bool:
    """Whether the corners stand still for a while that the looks did not show to be a pause."""
    waits = np.diff(key_times)
    usual = np.maximum(np.maximum(waits[:-2], waits[2:]), np.mean(waits))
    return bool(np.any((waits[1:-1] > _STALL * usual) & ~blank[1:-1]))


def _same_pace(times: np.ndarray, repeat: Repeat) -> bool | None:
    """Whether the film passes the same views again at the same pace; None if it does not show."""
    periods, plateau = _periods(times, repeat)
    pace = TURN / np.median(periods[plateau])
    slips = np.abs(periods * pace - TURN)
    places, agree = _read(times, repeat.later) * pace, slips < _SLIP
    run = np.diff(places)[agree[1:] & agree[:-1]].sum()
    if run < _STEADY_RUN:
        return False if np.median(slips) > _SLIP else None
    return True if run > _MOSTLY * np.ptp(places) else None


def _sharpest(degrees: np.ndarray, sharpness: np.ndarray, turns: float) -> list[int]:
    """The first and last frame, and about a step apart the least blurred ones between them."""
    step = _STEP * min(1, 2 * turns)
    chosen = [0]
    while degrees[-1] - degrees[chosen[-1]] > 1.3 * step:
        first, last = np.searchsorted(degrees - degrees[chosen[-1]], (0.55 * step, 1.25 * step))
        chosen.append(int(first + np.argmax(sharpness[first : max(last, first + 1)])))
    return list(dict.fromkeys([*chosen, len(degrees) - 1]))
