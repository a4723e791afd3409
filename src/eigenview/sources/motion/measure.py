"""The angle of each frame, as the motion shows it."""

from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

import numpy as np

from eigenview.sources.motion.adjustment import CAMERA, NEARNESS, Adjusted, Cue, Prior, adjust
from eigenview.sources.motion.outlines import Outlines
from eigenview.sources.motion.points import Points

_FEWEST_FRAMES, _FEWEST_TRACKS = 6, 12
_MOST_TRACKS, _TRACKS_TO_START = 800, 120
_FOLDS = (1, 2, 4)  # a symmetric object has turned by only such a part of what it seems to
_BARE = 0.2  # of the usual number of tracks; a labelled bottle has fewer from behind
_ELEVATIONS = (0.25, 0.9)  # radians, to start from


class Motion(NamedTuple):
    """What moves in some key frames. Places are as ``adjustment`` has them."""

    keys: np.ndarray  # the index of each key frame among all the frames
    starts: np.ndarray  # for each track, the index into ``keys`` at which it starts
    paths: np.ndarray  # a row of places for each track, NaN after its end
    hulls: np.ndarray | None  # a row of places round the object, for each key frame

    def blank(self, count: int) -> np.ndarray:
        """For each step of ``count`` frames, whether it shows the bare back of a marked object."""
        ends = self.starts + np.sum(~np.isnan(self.paths), axis=1) - 1
        steps = np.arange(len(self.keys))[:, None]
        crossing = np.sum((self.starts <= steps) & (steps < ends), axis=1)
        which = np.searchsorted(self.keys, np.arange(count - 1), side="right") - 1
        return crossing[which] < _BARE * np.quantile(crossing, 0.75)


class Measured(NamedTuple):
    """A turn, as some cues show it."""

    degrees: np.ndarray  # at each key frame
    deviation: float  # their worst standard deviation, once the total is known
    gain: float  # the cost of the best steady turn, over its own


def measurements(motion: Motion, steady: np.ndarray) -> list[Measured]:
    """The turn by the tracks, by the outlines, and last by both, as far as there are any.

    Each may be fooled: tracks by a smooth object, and outlines by a shadow. ``steady`` holds the
    key frames' degrees in a steady turn. It is only a start, and the total is measured too.
    """
    if len(motion.keys) < _FEWEST_FRAMES or not np.ptp(steady):
        return []
    steady = np.radians(steady)
    prior, roll = Prior(steady), 0.0
    cues: list[Cue] = []
    solutions: list[_Solution] = []
    if len(motion.starts) >= _FEWEST_TRACKS:
        moves = np.diff(motion.paths)
        headings = np.angle(moves[~np.isnan(moves)])
        roll = float(np.angle(np.exp(2j * headings).sum())) / 2  # most move across the axis
        starts = _starts([prior, _points(motion, _TRACKS_TO_START)], steady, roll)
        cues.append(_points(motion, _MOST_TRACKS))
        solutions.append(_solved([prior, *cues], starts))
    if motion.hulls is not None:
        outlines = Outlines(motion.hulls)
        starts = _starts([prior, outlines], steady, 0)
        alone = _solved([prior, outlines], starts, [each.free.state for each in solutions])
        if outlines.fit(alone.free.state):
            cues.append(outlines)
            solutions.append(alone)
    if len(cues) == 2:
        starts = [each.steady.state for each in solutions]
        solutions.append(_solved([prior, *cues], starts, [each.free.state for each in solutions]))
    return list(map(_measured, solutions))


class _Solution(NamedTuple):
    steady: Adjusted
    free: Adjusted


def _points(motion: Motion, most: int) -> Points:
    stride = 1 + len(motion.starts) // most
    return Points(motion.starts[::stride], motion.paths[::stride])


def _cheapest(tried: Iterable[Adjusted]) -> Adjusted:
    return min(tried, key=lambda each: each.cost)


def _starts(cues: list[Cue], steady: np.ndarray, roll: float) -> list[np.ndarray]:
    """The steady turn with its best camera; then a part of it, if the cues like that better."""
    best = [
        _cheapest(
            adjust(cues, np.r_[way * steady / fold, roll, 0, height, NEARNESS], 5, 4, held=True)
            for way, height in product((1, -1), _ELEVATIONS)
        )
        for fold in _FOLDS
    ]
    cheapest = _cheapest(best)
    return [best[0].state] if cheapest is best[0] else [best[0].state, cheapest.state]


def _solved(
    cues: list[Cue], steady: list[np.ndarray], others: Iterable[np.ndarray] = ()
) -> _Solution:
    """The best of the steady states as it is, and the best of all once its angles are let go."""
    held = [adjust(cues, each, 8, held=True) for each in steady]
    whole = [
        each for each, start in zip(held, steady, strict=True) if _same_total(start, steady[0])
    ]
    starts = [*(each.state for each in held), *others]
    free = (adjust(cues, adjust(cues, each, 6, blur=2.5).state, 20) for each in starts)
    return _Solution(_cheapest(whole), _cheapest(free))


def _same_total(first: np.ndarray, second: np.ndarray) -> bool:
    return bool(np.isclose(np.ptp(first[:-CAMERA]), np.ptp(second[:-CAMERA]), rtol=0.05))


def _measured(solution: _Solution) -> Measured:
    cost, state, precision = solution.free
    angles, covariance = state[:-CAMERA] - state[0], np.linalg.inv(precision)[:-CAMERA, :-CAMERA]
    shares = angles / (angles[-1] or 1)
    variances = np.diag(covariance) - 2 * shares * covariance[-1] + shares**2 * covariance[-1, -1]
    return Measured(
        np.degrees(angles) * np.sign(angles[-1]),
        float(np.degrees(np.sqrt(variances.max()))),
        (solution.steady.cost + 1) / (cost + 1),
    )
