"""Follow a film's path of appearances: where it moves on, and where it repeats itself."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from eigenview.core.errors import SourceError

_WAYPOINTS = 400  # at most, for the search for the period
_NOISIEST = 0.14  # of the typical distance between views
_JUMP = 0.012  # a step this long is no noise
_LEAST_CHANGE = 0.04  # an object that changes less than this as it turns shows no turn
_CLOSED = (
    1.3  # steps from the last frame to the first: the toys had under 1.15, or over 1.3 for two
)
_AWAY = 1.5  # steps that typically lie between frames; in mere noise it is one
_WANDER = 0.15  # of the lag, by which a frame's twin may lie sooner or later
_ROUGHER = 1.4  # crops were up to 1.3 times as rough as windows, and 1.5 with a room in them
_AS_NEAR = 1.3  # times the least distance; noise alone varies it so much
_MERE_NOISE = 0.8  # a smooth path has a roughness of a third, and noise of 1
SPAN = "Give the degrees from where it starts moving to where it stops with --span"


class Repeat(NamedTuple):
    """Pairs of places in a film that look the same, and the place that looks like its start.

    A place is a frame's index, with a fraction. It may be one past the last frame.
    """

    earlier: np.ndarray
    later: np.ndarray
    start: float
    starts: tuple[float, float]  # the first and last place that look nearly as much like it


def _distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.linalg.norm(first - second, axis=-1)


def _spaced(vectors: np.ndarray, gap: float) -> np.ndarray:
    """The first frame, and then each that is ``gap`` from the one last taken."""
    taken = [0]
    for i in range(1, len(vectors)):
        if _distances(vectors[i], vectors[taken[-1]]) >= gap:
            taken.append(i)
    return np.array(taken)


def smoothest_first(looks: Sequence[np.ndarray]) -> list[np.ndarray]:
    """The ways to describe a film, in the order to try them. The first is last if it flickers."""

    def roughness(vectors: np.ndarray) -> float:
        near, far = (np.sum((vectors[lag:] - vectors[:-lag]) ** 2) for lag in (1, 3))
        return float(np.sqrt(near / (far + 1e-12)))

    first, *others = looks
    others = [each for each in others if roughness(each) < _MERE_NOISE]
    flickers = any(roughness(first) > _ROUGHER * roughness(each) for each in others)
    return [*others, first] if flickers else [first, *others]


def moving(
    times: np.ndarray, vectors: np.ndarray, blank: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The frames that move on, and their times on a clock that stops whenever the object does.

    In the steps marked ``blank`` it shows nothing that could be seen to move, so it has not paused.
    """
    moves = _moves(vectors)
    moves |= blank & np.maximum.accumulate(moves) & np.maximum.accumulate(moves[::-1])[::-1]
    return np.flatnonzero(np.r_[True, moves]), np.r_[0, np.cumsum(np.diff(times)[moves])]


def _moves(vectors: np.ndarray) -> np.ndarray:
    """Whether each step moves on."""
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
    return moves | (np.linalg.norm(steps, axis=1) > _LEAST_CHANGE)


def repeat_of(name: str, vectors: np.ndarray) -> Repeat:
    """Where a film that keeps moving shows the same again. ``name`` is for messages."""
    typical = float(np.median(_distances(vectors, vectors.mean(axis=0)))) * 2**0.5
    if typical < _LEAST_CHANGE or len(vectors) < 8:
        raise SourceError(
            f"The object in {name} hardly changes, so its turn cannot be told. {SPAN}."
        )
    # Waypoints lie evenly along the path of appearances, whatever the speed was.
    length = _distances(vectors[1:], vectors[:-1]).sum()
    marks = _spaced(vectors, max(0.08 * typical, min(length / _WAYPOINTS, 0.2 * typical)))
    points = vectors[marks].astype(np.float64)
    if _reverses(points):
        raise SourceError(
            f"The object in {name} turns back. Trim the film to one direction. {SPAN}."
        )
    misses, fractions = _to_segments(points)
    # Where the frames are further apart than the waypoints, an uneven pace makes the lag wander.
    dips = (_deepest_dip(name, points, misses, typical, len(points) // each) for each in (30, 12))
    if (lag := next(filter(None, dips), None)) is None:
        return _just_closed(name, vectors, typical)
    band = max(2 * (len(points) // 30), round(_WANDER * lag), 2)

    later = np.arange(lag, len(points))
    near = (later[:, None] - lag + np.arange(-band, band + 1)).clip(0, len(points) - 2)
    twins = near[np.arange(len(later)), misses[later[:, None], near].argmin(axis=1)]
    again = np.arange(max(lag - band - 1, 0), min(lag + band + 1, len(points) - 1))
    segment = again[misses[0, again].argmin()]
    places = np.r_[twins + fractions[later, twins], segment + fractions[0, segment]]
    *earlier, start = np.interp(places, np.arange(len(marks)), marks)
    alike = marks[again[misses[0, again] <= _AS_NEAR * misses[0, segment]]]
    return Repeat(np.array(earlier), marks[later], start, (alike[0], alike[-1]))


def _just_closed(name: str, vectors: np.ndarray, typical: float) -> Repeat:
    """The repeat of a film of one turn and no more, whose next frame would be its first."""
    step = _distances(vectors[[0, -2]], vectors[[1, -1]]).mean() + 1e-12
    gaps = _distances(vectors[:-5:-1], vectors[0]) / step  # from the last frame backwards
    back = int(gaps.argmin())
    if gaps[back] > (0.5 if back else _CLOSED) or typical < _AWAY * step:
        raise SourceError(
            f"{name} does not visibly pass its start again. Film a turn and a quarter. Or: {SPAN}."
        )
    again = float(len(vectors) - 1 - back + (gaps[back] > 0.5))
    return Repeat(np.zeros(1), np.array([again]), again, (again, again))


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
    name: str, points: np.ndarray, misses: np.ndarray, typical: float, band: int
) -> int | None:
    """The lag, in waypoints, at which the path retraces itself, give or take ``band``.

    It is the deepest dip and not the first: a nearly symmetric object dips at half a turn too.
    """
    from scipy.ndimage import minimum_filter1d

    count, band = len(points), max(1, band)
    nearby = minimum_filter1d(misses, 2 * band + 1, axis=1)
    lags = np.arange(2 * band + 4, count - 2)
    depths = np.array([np.diagonal(nearby, -lag).mean() for lag in lags])
    # A true repeat misses by the bend of the path between waypoints, or by the film's own noise.
    bend, wide = (_bend(points, reach) for reach in (1, 2))
    noise = np.sqrt(max(16 * bend**2 - wide**2, 0) / 15)  # a bend grows as the square of the reach
    # Most views of a bottle with a small label are alike, so there the furthest set the scale.
    noisiest = _NOISIEST * max(typical, 0.85 * depths.max(initial=0))
    closed = max(0.35 * bend, 0.07 * typical, min(2 * noise, noisiest), 0.01)
    left = np.maximum.accumulate(depths) > 2 * closed  # it must first have gone away
    if not np.any(left & (depths < closed)):
        return None
    depths[~left] = np.inf
    best = int(np.argmin(depths))
    rivals = (depths < 1.5 * depths[best] + 0.002) & (
        np.abs(lags - lags[best]) > max(3 * band, 0.12 * lags[best])
    )
    if rivals.any():
        raise SourceError(
            f"{name} repeats equally well at more than one period: the object is symmetric, or "
            f"it turns twice or more. {SPAN}."
        )
    bottom = lags[(depths < 1.2 * depths[best] + 1e-4)]
    return int(np.median(bottom))
