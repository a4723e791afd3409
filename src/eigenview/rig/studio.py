"""A virtual turntable, lamp and camera."""

from dataclasses import dataclass, field

import numpy as np

from eigenview.core.compiled import compiled
from eigenview.rig.sensor import Sensor, roll_matrix
from eigenview.rig.solids import Colour, Solid, prism, union

_FINE = 3  # samples a pixel, each way
_DISTANCE = 8.0  # from the camera to the turntable's axis
_AMBIENT = 0.45
_PLATTER_RADIUS, _PLATTER_HEIGHT = 1.3, 0.12


@dataclass(frozen=True, kw_only=True)
class Studio:
    """Where the pictures are taken.

    Attributes:
        size: The frame's width and height.
        zoom: Pixels for each unit of the solids, as a share of the frame's height.
        elevation: How far the camera looks down, in degrees.
        roll: How far the picture is turned about its middle, in degrees counter-clockwise.
        backdrop: The colour behind the object.
        platter: The colour of the turntable's platter, or None to leave it out of view.
        noise: The sensor's, in grey levels.
        sensor: Its colour balance, tone, slope of light, blur and compression.
    """

    size: tuple[int, int] = (240, 180)
    zoom: float = 0.4
    elevation: float = 20.0
    roll: float = 0.0
    backdrop: Colour = (22, 24, 28)
    platter: Colour | None = None
    noise: float = 1.0
    sensor: Sensor = field(default_factory=Sensor)

    def shoot(
        self,
        solid: Solid | None,
        pose: float = 0.0,
        light: float = 0.0,
        seed: int = 0,
        at: tuple[float, float] = (0, 0),
    ) -> np.ndarray:
        """An RGB picture of a solid at ``pose``, with the lamp ``light`` degrees to the right.

        It stands ``at`` a place on the table: to the right, and away from the camera.
        """
        import cv2

        width, height = self.size
        fine = np.empty((height * _FINE, width * _FINE, 3), np.uint8)
        fine[0], parts = (
            self.backdrop,
            [] if solid is None else [solid.turned(pose).moved((at[0], 0, -at[1]))],
        )
        fine[1:] = fine[0]
        if self.platter is not None:
            platter = prism(_PLATTER_RADIUS, _PLATTER_HEIGHT, self.platter, 96)
            parts.append(platter.moved((0, -_PLATTER_HEIGHT, 0)))
        if parts:
            seen = self._seen(union(*parts))
            corners = self._projected(seen.triangles, _FINE)
            _rasterise(corners, _shaded(seen, light), fine)
        picture = cv2.resize(fine, self.size, interpolation=cv2.INTER_AREA)
        noise = np.random.default_rng(seed).standard_normal(picture.shape, np.float32)
        noisy = np.rint(picture + self.noise * noise).clip(0, 255).astype(np.uint8)
        return self.sensor.record(noisy)

    def pixels(self, places: np.ndarray) -> np.ndarray:
        """Where places on the table, a row each, appear in the picture."""
        points = np.insert(np.asarray(places, float) * (1, -1), 1, 0, axis=1)
        return self._projected(self._seen(Solid(points, points)).triangles, 1)[:, :2] - 0.5

    def _seen(self, solid: Solid) -> Solid:
        return solid.moved((0, -0.6, 0)).turned(self.elevation, axis=0)

    def _projected(self, points: np.ndarray, fine: int) -> np.ndarray:
        """Points as x and y from the picture's corner, and their nearness."""
        (x, y, z), (width, height) = np.moveaxis(points, -1, 0), np.multiply(self.size, fine)
        nearness = _DISTANCE / (_DISTANCE - z)
        scale = self.zoom * height * nearness
        right, down = np.tensordot(roll_matrix(self.roll), [x * scale, -y * scale], 1)
        return np.stack([width / 2 + right, height / 2 + down, nearness], -1)


# What a webcam might make of the scene that ``Studio()`` shows: askew, higher, further off,
# warmer, lighter, lit from one side and softer.
SECOND_CAMERA = Studio(
    zoom=0.36,
    elevation=26.0,
    roll=4.0,
    sensor=Sensor(gains=(1.1, 1.0, 0.88), slope=(0.15, 0.0), gamma=0.85, blur=0.7, jpeg=80),
)


def _shaded(solid: Solid, light: float) -> np.ndarray:
    """Each triangle's colour under ambient light and one distant lamp."""
    a, b, c = np.moveaxis(solid.triangles, 1, 0)
    normals = np.cross(b - a, c - a)
    normals *= np.sign(np.sum(normals * ([0, 0, _DISTANCE] - a), axis=1, keepdims=True))
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12
    lamp = np.array([np.sin(np.radians(light)), 0.5, np.cos(np.radians(light))]) / 1.25**0.5
    brightness = _AMBIENT + (1 - _AMBIENT) * np.maximum(normals @ lamp, 0)
    return (solid.colours * brightness[:, None]).astype(np.uint8)


@compiled
def _rasterise(corners: np.ndarray, colours: np.ndarray, picture: np.ndarray) -> None:
    """Paint triangles of (x, y, nearness) corners, the nearest on top."""
    height, width, _ = picture.shape
    nearest = np.zeros((height, width), np.float32)
    for t in range(len(corners)):
        ax, ay, az = corners[t, 0, 0], corners[t, 0, 1], corners[t, 0, 2]
        bx, by, bz = corners[t, 1, 0], corners[t, 1, 1], corners[t, 1, 2]
        cx, cy, cz = corners[t, 2, 0], corners[t, 2, 1], corners[t, 2, 2]
        area = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)
        if abs(area) < 1e-9:
            continue
        for y in range(max(int(min(ay, by, cy)), 0), min(int(max(ay, by, cy)) + 1, height)):
            for x in range(max(int(min(ax, bx, cx)), 0), min(int(max(ax, bx, cx)) + 1, width)):
                dx, dy = x + 0.5 - ax, y + 0.5 - ay
                u = (dx * (cy - ay) - dy * (cx - ax)) / area
                v = (dy * (bx - ax) - dx * (by - ay)) / area
                z = az + u * (bz - az) + v * (cz - az)
                if min(u, v, 1 - u - v) >= -1e-9 and z > nearest[y, x]:
                    nearest[y, x] = z
                    for c in range(3):
                        picture[y, x, c] = colours[t, c]
