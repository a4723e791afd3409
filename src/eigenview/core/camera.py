"""A pinhole camera over a flat table. Table points are x and y in millimetres."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np


@dataclass(frozen=True)
class TableCamera:
    """The camera's axis passes through the middle of its frame.

    Attributes:
        frame: The width and height of its pictures.
        focal: Its focal length in pixels.
        distortion: Radial, as OpenCV's k1.
        rotation: From the table's axes to the camera's, row by row.
        translation: The table's origin, in the camera's axes.
        error: How far the points that it was found from lie from where it puts them, in mm.
    """

    frame: tuple[int, int]
    focal: float
    distortion: float
    rotation: tuple[float, ...]
    translation: tuple[float, ...]
    error: float = 0.0

    def is_sound(self) -> bool:
        """Whether a calibration could have given these values."""
        return (
            (len(self.rotation), len(self.translation)) == (9, 3)
            and np.allclose(self._turn @ self._turn.T, np.eye(3), atol=1e-3)
            and all(0 < side < 1e9 for side in self.frame)
            and 1 < self.focal < 1e9
            and abs(self.distortion) < 1e4
            and 1e-6 < abs(self.eye[2]) < 1e12
        )

    @cached_property
    def _turn(self) -> np.ndarray:
        return np.reshape(self.rotation, (3, 3))

    @cached_property
    def eye(self) -> np.ndarray:
        """Where the camera is. Its z is negative if the table's y axis is clockwise of its x."""
        return -self._turn.T @ self.translation

    def pixels(self, points: np.ndarray) -> np.ndarray:
        """Where points in space, ``(..., 3)``, appear."""
        seen = points @ self._turn.T + self.translation
        flat = seen[..., :2] / seen[..., 2:]
        flat = flat * (1 + self.distortion * np.sum(flat**2, axis=-1, keepdims=True))
        return self.focal * flat + (np.array(self.frame) - 1) / 2

    def on_table(self, pixels: Any) -> np.ndarray:
        """The table's points, ``(..., 2)``, that appear at some pixels."""
        flat = bent = (np.asarray(pixels) - (np.array(self.frame) - 1) / 2) / self.focal
        for _ in range(8 if self.distortion else 0):
            flat = bent / (1 + self.distortion * np.sum(flat**2, axis=-1, keepdims=True))
        rays = flat @ self._turn[:2] + self._turn[2]
        return self.eye[:2] - self.eye[2] * rays[..., :2] / rays[..., 2:]

    def bearing(self, place: np.ndarray) -> float:
        """The direction from the camera to a place, in degrees counter-clockwise from above."""
        x, y = place - self.eye[:2]
        return float(np.degrees(np.arctan2(y, x)) * np.sign(self.eye[2]))

    def foreshortening(self, place: np.ndarray, bearing: float, lean: float) -> np.ndarray:
        """The 2 x 2 map into the picture of a small plane that stands at a place.

        The plane runs across the ``bearing``, and ``lean`` degrees up from lying flat.
        """
        side = np.sign(self.eye[2])
        bearing, lean = np.radians(bearing * side), np.radians(lean)
        away, across = (np.array([np.cos(a), np.sin(a), 0]) for a in (bearing, bearing - np.pi / 2))
        steps = np.array([across, np.cos(lean) * away + (0, 0, side * np.sin(lean))])
        size, centre = 1e-4 * abs(self.eye[2]), np.append(place, 0)
        return (self.pixels(centre + size * steps) - self.pixels(centre)).T / size
