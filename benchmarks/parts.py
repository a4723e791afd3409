"""Drawn flat parts under an overhead camera. None is its own mirror image or turns onto itself."""

import cv2
import numpy as np

_FINE = 4


def outline(seed):
    """A part's polygon and its holes, as (x, y, radius), in pixels round the origin."""
    random = np.random.default_rng(seed)
    corners = random.integers(5, 10)
    angles = (np.arange(corners) + random.uniform(-0.35, 0.35, corners)) * 2 * np.pi / corners
    radii = random.uniform(35, 80, corners)
    polygon = np.column_stack(
        [radii * np.cos(angles), radii * np.sin(angles) * random.uniform(0.6, 1)]
    )
    holes = [(*(0.45 * polygon[2 * i]), random.uniform(4, 8)) for i in range(seed % 3)]
    return polygon, holes


def shoot(seed, rotation=0.0, place=(160, 120), *, upside_down=False, shot=0):
    """A 320 x 240 picture of a part, turned counter-clockwise as displayed."""
    polygon, holes = outline(seed)
    cos, sin = np.cos(np.radians(rotation)), np.sin(np.radians(rotation))
    turn = np.array([[cos, -sin], [sin, cos]]) * [[-1 if upside_down else 1], [1]]

    def fixed_point(points):
        return np.rint(((np.array(points) @ turn + place) * _FINE) * 16).astype(np.int32)

    fine = np.full((240 * _FINE, 320 * _FINE), 30, np.uint8)
    cv2.fillPoly(fine, [fixed_point(polygon)], 190, shift=4)
    for x, y, radius in holes:
        cv2.circle(fine, fixed_point((x, y)).tolist(), round(radius * _FINE * 16), 30, -1, shift=4)
    sharp = cv2.resize(fine, (320, 240), interpolation=cv2.INTER_AREA)
    noise = np.random.default_rng([seed, shot]).normal(0, 2, sharp.shape)
    return np.rint(sharp + noise).clip(0, 255).astype(np.uint8)
