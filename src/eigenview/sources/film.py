"""Find one steady turn in a film, and give its frames their angles."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from eigenview.core.axes import TURN
from eigenview.core.errors import SourceError

_STEP = 10.0  # degrees between the views that are kept
_WAYPOINTS = 400  # at most, for the search for the period
_NOISIEST = 0.14  # of the typical distance between views
_STEADY = 0.003  # turns whose lengths differ by less than this share were equally quick
_JUMP = 0.012  # a step this long is no noise
_LEAST_CHANGE = 0.04  # an object that changes less than this as it turns shows no turn
_SPAN = "Give the degrees from where it starts moving to where it stops with --span"


class Turn(NamedTuple):
    """Which frames to learn, their angles, and a note of what was assumed."""

    frames: np.ndarray
    angles: np.ndarray
    note: str


def find_turn(
    name: str, times: np.ndarray, vectors: np.ndarray, sharpness: np.ndarray, span: float | None
) -> Turn:
    """The turn in a film whose frames look like ``vectors``. ``name`` is for messages."""
    if len(times) < 2:
        raise SourceError(f"{name} has only one frame with an object in it. Film a whole turn.")
    frames, times = _moving(times, vectors)
    vectors = vectors[frames]
    if span is not None:
        if len(frames) < 2:
            raise SourceError(f"Nothing moves in {name}. Film the object turning.")
        angles = times * span / max(times[-1], 1e-9)
        pace = abs(span) / max(times[-1], 1e-9)
        kept = np.abs(angles - angles[-1]) < TURN - 1e-6
        note = f"angles spread over {span:g} degrees of a film, taken to be steady"
    else:
        start, period, end, steady = _period(name, times, vectors)
        pace = TURN / period
        angles = (times - start) * pace % TURN
        # The first frame of the turn would repeat the last, so start just after it.
        kept = (times <= end) & (times > end - period + 0.4 * _STEP / pace)
        note = (
            "angles inferred from a film: 0 is its first frame, and the turn is taken to be steady"
        )
        if not steady:
            note += " (its speed was still changing, so film a longer run for exact angles)"
    frames, angles = frames[kept], angles[kept]
    chosen = _sharpest(
        times[kept] * pace, sharpness[frames], 1 if span is None else abs(span) / TURN
    )
    return Turn(frames[chosen], angles[chosen], note)


def _sharpest(degrees: np.ndarray, sharpness: np.ndarray, turns: float) -> list[int]:
    """The first and last frame, and about a step apart the least blurred ones between them."""
    step = _STEP * min(1, 2 * turns)
    chosen = [0]
    while degrees[-1] - degrees[chosen[-1]] > 1.3 * step:
        first, last = np.searchsorted(degrees - degrees[chosen[-1]], (0.55 * step, 1.25 * step))
        chosen.append(int(first + np.argmax(sharpness[first : max(last, first + 1)])))
    return list(dict.fromkeys([*chosen, len(degrees) - 1]))


def _distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.linalg.norm(first - second, axis=-1)


def _spaced(vectors: np.ndarray, gap: float) -> np.ndarray:
    """The first frame, and then each that is ``gap`` from the one last taken."""
    taken = [0]
    for i in range(1, len(vectors)):
        if _distances(vectors[i], vectors[taken[-1]]) >= gap:
            taken.append(i)
    return np.array(taken)


def _moving(times: np.ndarray, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The frames that move on, and their times on a clock that stops whenever the object does."""
    from scipy.ndimage import median_filter

    # A step is measured along the path, between frames well apart, where noise hardly shows.
    marks = _spaced(vectors, _LEAST_CHANGE)
    steps = np.diff(vectors, axis=0)
    moves = np.zeros(len(steps), bool)
    for start, stop in pairwise(marks):
        heading = vectors[stop] - vectors[start]
        last = len(steps) if stop == marks[-1] else stop
        progress = steps[start:last] @ heading / np.linalg.norm(heading)
        speed = np.sum(progress.clip(0) ** 2) / progress.clip(0).sum()
        # A pause is several short steps together; a held frame is a short step before a jump.
        paused = (median_filter(progress, 7, mode="reflect") < 0.1 * speed) & (
            progress < 0.5 * speed
        )
        held = (speed > _JUMP) & (np.linalg.norm(steps[start:last], axis=1) < 0.2 * speed)
        moves[start:last] = ~(paused | held)
    moves |= np.linalg.norm(steps, axis=1) > _LEAST_CHANGE
    return np.flatnonzero(np.r_[True, moves]), np.r_[0, np.cumsum(np.diff(times)[moves])]


def _period(name: str, times: np.ndarray, vectors: np.ndarray) -> tuple[float, float, float, bool]:
    """When the start comes round again, the period, when the best turn ends, and if steady."""
    typical = float(np.median(_distances(vectors, vectors.mean(axis=0)))) * 2**0.5
    if typical < _LEAST_CHANGE or len(vectors) < 8:
        raise SourceError(
            f"The object in {name} hardly changes, so its turn cannot be told. {_SPAN}."
        )
    # Waypoints lie evenly along the path of appearances, whatever the speed was.
    length = _distances(vectors[1:], vectors[:-1]).sum()
    marks = _spaced(vectors, max(0.08 * typical, min(length / _WAYPOINTS, 0.2 * typical)))
    times, points = times[marks], vectors[marks].astype(np.float64)
    if _reverses(points):
        raise SourceError(
            f"The object in {name} turns back. Trim the film to one direction. {_SPAN}."
        )
    misses, fractions = _to_segments(points)
    lag, band = _deepest_dip(name, points, misses, typical)

    later = np.arange(lag, len(points))
    near = (later[:, None] - lag + np.arange(-band, band + 1)).clip(0, len(points) - 2)
    twins = near[np.arange(len(later)), misses[later[:, None], near].argmin(axis=1)]
    periods = times[later] - np.interp(
        twins + fractions[later, twins], np.arange(len(times)), times
    )
    # A slow start or stop gives each turn another length; steady ones agree.
    agreeing = np.abs(periods[:, None] - periods) < _STEADY * np.median(periods)
    plateau = np.flatnonzero(agreeing[np.lexsort([periods, -agreeing.sum(axis=1)])[0]])
    period = float(np.median(periods[plateau]))
    end = float(times[later[plateau[len(plateau) // 2]]])

    again = np.arange(max(lag - band - 1, 0), min(lag + band + 1, len(points) - 1))
    segment = again[misses[0, again].argmin()]
    start = np.interp(segment + fractions[0, segment], np.arange(len(times)), times)
    return float(start), period, end, len(plateau) >= min(4, len(later))


def _reverses(points: np.ndarray) -> bool:
    """Whether the path anywhere folds back along itself."""
    reach = max(2, len(points) // 40)
    before, fold, after = points[: -2 * reach], points[reach:-reach], points[2 * reach :]
    return bool(np.any(_distances(before, after) < 0.35 * _distances(before, fold)))


def _to_segments(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From each point to each segment of the path: the distance, and where along it is nearest."""
    starts, steps = points[:-1], np.diff(points, axis=0)
    lengths = np.sum(steps**2, axis=1)
    along = points @ steps.T - np.sum(starts * steps, axis=1)
    fractions = (along / lengths).clip(0, 1)
    to_starts = (
        np.sum(points**2, axis=1)[:, None] - 2 * points @ starts.T + np.sum(starts**2, axis=1)
    )
    squares = to_starts - 2 * fractions * along + fractions**2 * lengths
    return np.sqrt(squares.clip(0)), fractions


def _bend(points: np.ndarray, reach: int) -> float:
    """How far a point typically lies from the middle of the two that are ``reach`` away."""
    middles = (points[: -2 * reach] + points[2 * reach :]) / 2
    return float(np.median(_distances(points[reach:-reach], middles))) if len(middles) else 0.0


def _deepest_dip(
    name: str, points: np.ndarray, misses: np.ndarray, typical: float
) -> tuple[int, int]:
    """The lag, in waypoints, at which the path retraces itself, and how far it may wander.

    It is the deepest dip and not the first: a nearly symmetric object dips at half a turn too.
    """
    from scipy.ndimage import minimum_filter1d

    count = len(points)
    band = max(1, count // 30)
    nearby = minimum_filter1d(misses, 2 * band + 1, axis=1)
    lags = np.arange(2 * band + 4, count - 2)
    depths = np.array([np.diagonal(nearby, -lag).mean() for lag in lags])
    # A true repeat misses by the bend of the path between waypoints, or by the film's own noise.
    bend, wide = (_bend(points, reach) for reach in (1, 2))
    noise = np.sqrt(max(16 * bend**2 - wide**2, 0) / 15)  # a bend grows as the square of the reach
    closed = max(0.35 * bend, 0.07 * typical, min(2 * noise, _NOISIEST * typical), 0.01)
    left = np.maximum.accumulate(depths) > 2 * closed  # it must first have gone away
    if not np.any(left & (depths < closed)):
        raise SourceError(
            f"{name} does not visibly pass its start again. Film a turn and a quarter. Or: {_SPAN}."
        )
    depths[~left] = np.inf
    best = int(np.argmin(depths))
    rivals = (depths < 1.5 * depths[best] + 0.002) & (
        np.abs(lags - lags[best]) > max(3 * band, 0.12 * lags[best])
    )
    if rivals.any():
        raise SourceError(
            f"{name} repeats equally well at more than one period: the object is symmetric, or "
            f"it turns twice or more. {_SPAN}."
        )
    bottom = lags[(depths < 1.2 * depths[best] + 1e-4)]
    return int(np.median(bottom)), 2 * band
