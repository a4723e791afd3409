"""Outlines as a cue, for a smooth object with no point to track.

The two planes through two viewpoints that just touch the object are tangent to its outline in both
pictures. These are the outer epipolar tangents.
"""

import numpy as np

from eigenview.sources.motion.adjustment import CAMERA, Linear, with_camera

_NOISE = 0.003  # of a tangent, in rendered films of the toys
_RAGGED = 0.007  # their median miss is at most 0.006, unless the segmenter loses parts
_WILD = 30  # times the noise; such a tangent tells nothing
_LAGS = 14  # how many later frames the first is paired with
_NUDGE = 1e-4


class Outlines:
    """The convex hull of the object in each frame, a row of points each."""

    def __init__(self, hulls: np.ndarray) -> None:
        count = len(hulls)
        lags = np.unique(np.linspace(0, count, _LAGS + 2)[1:-1].astype(int).clip(1))
        self._pairs = np.array([(i, i + lag) for lag in lags for i in range(count - lag)])
        self._hulls = hulls
        self._share = count / len(self._pairs)  # a frame's error comes back in each of its pairs

    def misses(self, state: np.ndarray, further: float = 0) -> np.ndarray:
        """How far apart each pair's upper and lower tangents are, were it turned ``further``."""
        roll, offset, elevation, nearness = state[-CAMERA:]
        hulls = self._hulls * np.exp(-1j * roll) - offset
        half = (state[self._pairs[:, 1:]] - state[self._pairs[:, :1]] + further) / 2
        ends = []
        for side, frames in zip((1, -1), self._pairs.T, strict=True):
            # The line between the two viewpoints: across this picture, and out of it.
            across = np.cos(half) - 1j * side * np.sin(half) * np.sin(elevation)
            out, length = side * np.sin(half) * np.cos(elevation), np.abs(across) + 1e-9
            turned = hulls[frames] * (across.conj() / length)
            planes = turned.imag / np.maximum(1 + nearness * out / length * turned.real, 0.05)
            ends.append(np.column_stack([planes.min(axis=1), planes.max(axis=1)]))
        return ends[0] - ends[1]

    def fit(self, state: np.ndarray) -> bool:
        """Whether these can be the outlines of a rigid object at all."""
        return bool(np.median(np.abs(self.misses(state))) < _RAGGED)

    def cost(self, state: np.ndarray, blur: float) -> float:
        """Cauchy's loss, because a shadow or a lost part moves some tangents far."""
        misses = np.abs(self.misses(state)) / (blur * _NOISE)
        return self._share * float(np.log1p(misses.clip(0, _WILD) ** 2).sum())

    def linear(self, state: np.ndarray, blur: float) -> Linear:
        """The problem near a state, by finite differences."""
        misses, noise = self.misses(state), blur * _NOISE
        turning = self.misses(state, _NUDGE) - misses
        nudges = _NUDGE * np.eye(CAMERA, len(state), len(state) - CAMERA)
        changes = [-turning, turning, *(self.misses(state + each) - misses for each in nudges)]
        weights = np.sqrt(self._share / (noise**2 + misses**2)) * (np.abs(misses) < _WILD * noise)
        return Linear(
            with_camera(self._pairs, len(state)),
            np.stack(changes, -1) * weights[..., None] / _NUDGE,
            -misses * weights,
        )
