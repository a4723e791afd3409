"""Tracked points as a cue: each is fixed on the object, so it circles the axis."""

from typing import NamedTuple

import numpy as np

from eigenview.sources.motion.adjustment import CAMERA, Linear, with_camera

_NOISE = 0.004  # of a well tracked corner, in rendered films of the toys
_DRIFT = 0.2  # the weight of a step; a track drifts, so its errors are not independent


class _Triangulated(NamedTuple):
    seen: np.ndarray  # (tracks, steps, 2): each point, with the camera's roll and offset undone
    places: np.ndarray  # (tracks, steps, 3): where it is, before the camera
    depths: np.ndarray  # (tracks, steps, 1), over the axis's
    equations: np.ndarray  # (tracks, 2 * steps, 3): linear in its place on the object
    solver: np.ndarray  # their pseudo-inverse
    residuals: np.ndarray  # like ``seen``
    variances: np.ndarray  # (tracks,)


class Points:
    """Tracks that start at the frames ``starts``; ``paths`` has a row each, NaN after its end."""

    def __init__(self, starts: np.ndarray, paths: np.ndarray) -> None:
        self._known = ~np.isnan(paths)[..., None]
        self._paths = np.nan_to_num(paths)
        self._frames = (starts[:, None] + np.arange(paths.shape[1])) * self._known[..., 0]
        self._freedom = 2 * self._known.sum(axis=(1, 2)) - 3

    def _triangulated(self, state: np.ndarray) -> _Triangulated:
        roll, offset, elevation, nearness = state[-CAMERA:]
        upright = self._paths * np.exp(-1j * roll) - offset
        seen = np.stack([upright.real, upright.imag], -1) * self._known
        cos, sin = np.cos(state[:-CAMERA]), np.sin(state[:-CAMERA])
        level, down, zero = np.cos(elevation), np.sin(elevation), 0 * cos
        rotations = np.array(
            [
                [cos, zero, sin],
                [down * sin, zero + level, -down * cos],
                [-level * sin, zero + down, level * cos],
            ]
        ).transpose(2, 0, 1)[self._frames]
        rotations *= self._known[..., None]
        count = len(seen)
        equations = rotations[..., :2, :] + nearness * seen[..., None] * rotations[..., 2:, :]
        equations = equations.reshape(count, -1, 3)
        across = equations.transpose(0, 2, 1)
        solver = np.linalg.inv(across @ equations + _NOISE**2 * np.eye(3)) @ across
        places = rotations.reshape(count, -1, 3) @ (solver @ seen.reshape(count, -1, 1))
        places = places.reshape(count, -1, 3)
        depths = np.maximum(1 - nearness * places[..., 2:], 0.3)
        residuals = seen - places[..., :2] / depths
        variances = np.sum(residuals**2, axis=(1, 2)) / self._freedom
        return _Triangulated(seen, places, depths, equations, solver, residuals, variances)

    def cost(self, state: np.ndarray, blur: float) -> float:
        """Cauchy's loss of whole tracks: a highlight or a crossing of edges is wrong throughout."""
        variances = self._triangulated(state).variances
        return _DRIFT * float(self._freedom @ np.log1p(variances / (blur * _NOISE) ** 2))

    def linear(self, state: np.ndarray, blur: float) -> Linear:
        """The problem with the points' own places eliminated."""
        seen, places, depths, equations, solver, residuals, variances = self._triangulated(state)
        _, offset, elevation, nearness = state[-CAMERA:]
        level, down = np.cos(elevation), np.sin(elevation)
        (x, y, z), (count, steps, _) = np.moveaxis(places, -1, 0), places.shape

        def shift(dx: np.ndarray, dy: np.ndarray, dz: np.ndarray) -> np.ndarray:
            return np.stack([dx, dy], -1) + nearness * seen * dz[..., None]

        slopes, each = np.zeros((count, steps, 2, steps + CAMERA)), np.arange(steps)
        slopes[:, each, :, each] = shift(level * z - down * y, down * x, -level * x).swapaxes(0, 1)
        slopes[..., -4] = np.stack([-seen[..., 1], seen[..., 0] + offset], -1) * depths
        slopes[..., :1, -3] = depths
        slopes[..., -2] = shift(0 * x, -z, y)
        slopes[..., -1] = seen * z[..., None]
        slopes = (slopes * self._known[..., None]).reshape(count, 2 * steps, -1)
        slopes = (slopes - equations @ (solver @ slopes)) / np.repeat(depths, 2, axis=1)
        weights = np.sqrt(_DRIFT / ((blur * _NOISE) ** 2 + variances))[:, None]
        return Linear(
            with_camera(self._frames, len(state)),
            slopes * weights[..., None],
            residuals.reshape(count, -1) * weights,
        )
