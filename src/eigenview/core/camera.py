"""A camera over a flat table, with OpenCV's model of its lens. The table is in millimetres."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np


@dataclass(frozen=True)
class TableCamera:
    """One calibrated camera.

    Attributes:
        frame: The width and height of its pictures.
        focal: Its focal length in pixels.
        centre: The pixel that its axis passes through.
        distortion: OpenCV's k1, k2, p1, p2, k3, k4, k5 and k6.
        rotation: From the table's axes to the camera's, row by row.
        translation: The table's origin, in the camera's axes.
        error: How far off the points were placed while they were left out, on average, in mm.
        area: The corners, in pixels, of the convex area where it is known to place things. None
            if that was not recorded.
    """

    frame: tuple[int, int]
    focal: float
    centre: tuple[float, float]
    distortion: tuple[float, ...]
    rotation: tuple[float, ...]
    translation: tuple[float, ...]
    error: float = 0.0
    area: tuple[tuple[float, float], ...] | None = None

    def is_sound(self) -> bool:
        """Whether a calibration could have given these values."""
        return (
            (len(self.distortion), len(self.rotation), len(self.translation)) == (8, 9, 3)
            and np.allclose(self._turn @ self._turn.T, np.eye(3), atol=1e-3)
            and all(0 < side < 1e9 for side in self.frame)
            and 1 < self.focal < 1e9
            and all(abs(each) < 1e30 for each in (*self.centre, *self.distortion))
            and 1e-6 < abs(self.eye[2]) < 1e12
            and (self.area is None or (len(self.area) >= 3 and np.abs(self.area).max() < 1e9))
        )

    @cached_property
    def _turn(self) -> np.ndarray:
        return np.reshape(self.rotation, (3, 3))

    @cached_property
    def eye(self) -> np.ndarray:
        """Where the camera is. Its z is negative if the table's y axis is clockwise of its x."""
        return -self._turn.T @ self.translation

    @cached_property
    def _lens(self) -> tuple[np.ndarray, np.ndarray]:
        (x, y), focal = self.centre, self.focal
        return np.array([[focal, 0, x], [0, focal, y], [0, 0, 1]]), np.array(self.distortion)

    def seen(self, points: np.ndarray) -> np.ndarray:
        """Points in space, ``(..., 3)``, in the camera's axes. Those before it have z above 0."""
        return points @ self._turn.T + self.translation

    def pixels(self, points: np.ndarray) -> np.ndarray:
        """Where points in space, ``(..., 3)``, appear."""
        import cv2

        seen, still = self.seen(points), np.zeros(3)
        pixels = cv2.projectPoints(seen.reshape(-1, 3), still, still, *self._lens)[0]
        return pixels.reshape(*seen.shape[:-1], 2)

    def pixel_size(self, pixel: Any) -> float:
        """The side, in millimetres, of a square with the area that a pixel covers of the table."""
        here, *beside = self.on_table(np.add(pixel, [(0.0, 0.0), (1.0, 0.0), (0.0, 1.0)]))
        return float(abs(np.linalg.det(beside - here)) ** 0.5)

    def on_table(self, pixels: Any) -> np.ndarray:
        """The table's points, ``(..., 2)``, that appear at some pixels."""
        import cv2

        # Its usual five steps leave a wide lens pixels off. OpenCV 4 takes more under another name.
        undistort: Any = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)
        until, bent = (
            (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 100, 1e-6),
            np.array(pixels, float),
        )
        flat = undistort(bent.reshape(-1, 1, 2), *self._lens, R=None, P=None, criteria=until)
        rays = flat.reshape(bent.shape) @ self._turn[:2] + self._turn[2]
        return self.eye[:2] - self.eye[2] * rays[..., :2] / rays[..., 2:]

    def covers(self, pixel: tuple[float, float]) -> bool:
        """Whether the calibration says where on the table a pixel is."""
        import cv2

        return (
            self.area is None
            or cv2.pointPolygonTest(np.array(self.area, np.float32), pixel, False) >= 0
        )

    @property
    def coverage(self) -> float:
        """The share of the frame that it covers, roughly."""
        xs, ys = ((np.arange(40) + 0.5) / 40 * side for side in self.frame)
        return float(np.mean([self.covers((x, y)) for x in xs.tolist() for y in ys.tolist()]))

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
