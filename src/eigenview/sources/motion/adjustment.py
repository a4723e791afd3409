"""Bundle adjustment for motion about one fixed axis: an angle for each frame, and one camera.

A state holds the frames' angles in radians, and then the camera. Places in a picture are complex
numbers, measured from the middle of the object in about its radius.
"""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

CAMERA = 4  # its roll, the axis's offset, its elevation, and its nearness: one over its distance
NEARNESS = 0.12  # that of a usual lens
_NEARNESS_SPREAD = 0.06
_JERK = 0.5  # of the mean speed, by which a hand's may well change from one frame to the next
_LENGTHS = (1.5, 0.7, 0.2)  # of a Gauss-Newton step; reweighted ones fall short
_SETTLED = 0.05  # a smaller gain in cost ends the search


class Linear(NamedTuple):
    """Groups of residuals, weighted, and their slopes along some entries of a state."""

    entries: np.ndarray  # (groups, entries)
    slopes: np.ndarray  # (groups, residuals, entries)
    residuals: np.ndarray  # (groups, residuals)


class Cue(Protocol):
    """Something seen in the frames that a state must explain. ``blur`` multiplies its noise."""

    def cost(self, state: np.ndarray, blur: float) -> float:
        """Twice the negative log likelihood."""

    def linear(self, state: np.ndarray, blur: float) -> Linear:
        """The least-squares problem that stands for the cost near a state."""


class Prior:
    """What is likely before any picture is seen: a usual lens, and no sudden change of speed."""

    def __init__(self, steady: np.ndarray) -> None:
        size, steps = len(steady) + CAMERA, np.diff(steady)
        speeds = np.diff(np.eye(len(steady)), axis=0) / steps.clip(0.2 * steps.mean())[:, None]
        frames = np.arange(len(steady) - 2)[:, None] + np.arange(3)
        jerks = np.take_along_axis(np.diff(speeds, axis=0), frames, axis=1) / _JERK
        self._index = np.vstack([frames, [size - 1] * 3])
        self._slopes = np.vstack([jerks, [1 / _NEARNESS_SPREAD, 0, 0]])[:, None]
        self._usual = np.r_[np.zeros(size - 1), NEARNESS]

    def cost(self, state: np.ndarray, blur: float) -> float:
        """The sum of squares."""
        return float(np.sum(self.linear(state, blur).residuals ** 2))

    def linear(self, state: np.ndarray, blur: float) -> Linear:
        """The problem, which is linear as it stands."""
        odd = (self._usual - state)[self._index]
        return Linear(self._index, self._slopes, np.sum(self._slopes * odd[:, None], axis=2))


class Adjusted(NamedTuple):
    """The best state found, its cost, and the inverse of its covariance."""

    cost: float
    state: np.ndarray
    precision: np.ndarray


def adjust(
    cues: Sequence[Cue], state: np.ndarray, rounds: int, blur: float = 1, *, held: bool = False
) -> Adjusted:
    """Improve a state by Gauss-Newton steps. The first frame keeps its angle; all, if ``held``."""
    size = len(state)
    anchor = np.diag(np.where(np.arange(size) < (size - CAMERA if held else 1), 1e9, 0.1))

    def cost_of(state: np.ndarray) -> float:
        return sum(cue.cost(state, blur) for cue in cues)

    cost = cost_of(state)
    for _ in range(rounds):
        precision, pull = anchor.copy(), np.zeros(size)
        for index, slopes, residuals in (cue.linear(state, blur) for cue in cues):
            cells = (index[:, :, None] * size + index[:, None]).ravel()
            blocks = slopes.transpose(0, 2, 1) @ slopes
            precision += np.bincount(cells, blocks.ravel(), size**2).reshape(size, size)
            pull += np.bincount(index.ravel(), (residuals[:, None] @ slopes).ravel(), size)
        step, before = np.linalg.solve(precision, pull), cost
        for length in _LENGTHS:
            if (trial := cost_of(state + length * step)) < cost:
                state, cost = state + length * step, trial
                break
        if before - cost < _SETTLED:
            break
    return Adjusted(cost, state, precision)


def with_camera(frames: np.ndarray, size: int) -> np.ndarray:
    """Rows of frames' indices, each followed by those of the camera in a state of this size."""
    return np.hstack([frames, np.tile(np.arange(size - CAMERA, size), (len(frames), 1))])
