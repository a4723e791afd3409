"""Toy objects for the virtual turntable, as coloured triangles. y is up; the table is at y = 0."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

Colour = tuple[float, float, float]
Point = tuple[float, float, float]


class Solid(NamedTuple):
    """Triangles, shape ``(n, 3, 3)``, and the colour of each, 0 to 255."""

    triangles: np.ndarray
    colours: np.ndarray

    def moved(self, offset: Point) -> Solid:
        """The same solid somewhere else."""
        return Solid(self.triangles + offset, self.colours)

    def stretched(self, factors: Point) -> Solid:
        """The same solid scaled along x, y and z."""
        return Solid(self.triangles * factors, self.colours)

    def turned(self, degrees: float, axis: int = 1) -> Solid:
        """The same solid turned about x (0), y (1) or z (2)."""
        cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        matrix = np.roll([[1, 0, 0], [0, cos, -sin], [0, sin, cos]], (axis, axis), (0, 1))
        return Solid(self.triangles @ matrix.T, self.colours)


def union(*solids: Solid) -> Solid:
    """Several solids as one."""
    return Solid(*map(np.concatenate, zip(*solids, strict=True)))


def lathe(
    profile: Sequence[tuple[float, float]] | np.ndarray, colour: Colour, sides: int = 48
) -> Solid:
    """Sweep a profile of (radius, height) points round the y axis."""
    radii, heights = np.transpose(profile)[:, :, None]
    angles = (np.arange(sides + 1) + 0.5) * 2 * np.pi / sides
    x, z = radii * np.cos(angles), radii * np.sin(angles)
    grid = np.stack([x, heights + 0 * x, z], axis=-1)
    a, b, c, d = grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]
    triangles = np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3, 3)
    return Solid(triangles, np.tile(np.array(colour, float), (len(triangles), 1)))


def prism(radius: float, height: float, colour: Colour, sides: int = 48) -> Solid:
    """A cylinder or, with few sides, a prism, standing on the table."""
    return lathe([(0, 0), (radius, 0), (radius, height), (0, height)], colour, sides)


def box(size: Point, colour: Colour, at: Point = (0, 0, 0)) -> Solid:
    """A box whose bottom is centred on ``at``."""
    return prism(0.5**0.5, 1, colour, 4).stretched(size).moved(at)


def ball(radii: Point, colour: Colour, at: Point) -> Solid:
    """An ellipsoid centred on ``at``."""
    angles = np.linspace(0, np.pi, 17)
    unit = lathe(np.column_stack([np.sin(angles), np.cos(angles)]), colour, 32)
    return unit.stretched(radii).moved(at)


def _duck() -> Solid:
    yellow = (245, 205, 50)
    return union(
        ball((0.7, 0.42, 0.48), yellow, (0, 0.42, 0)),
        ball((0.32, 0.32, 0.32), yellow, (0.42, 1.02, 0)),
        ball((0.24, 0.07, 0.16), (240, 110, 30), (0.76, 0.98, 0)),
        ball((0.26, 0.22, 0.14), yellow, (-0.62, 0.68, 0)),
        *(ball((0.06, 0.06, 0.06), (70, 60, 60), (0.58, 1.14, z)) for z in (-0.21, 0.21)),
    )


def _house() -> Solid:
    roof = prism(1, 1, (200, 70, 55), 3).moved((-0.5, -0.5, 0)).turned(-90, axis=2)
    return union(
        box((1.2, 0.75, 0.95), (235, 225, 200)),
        roof.stretched((1.35, 0.32, 0.65)).moved((0, 0.75, 0)),
        box((0.2, 0.5, 0.2), (150, 150, 160), (0.35, 0.9, -0.25)),
        box((0.28, 0.52, 0.04), (60, 130, 90), (-0.25, 0, 0.48)),
        box((0.3, 0.25, 0.04), (90, 150, 220), (0.28, 0.32, 0.48)),
        box((0.04, 0.25, 0.4), (90, 150, 220), (0.6, 0.32, 0)),
    )


def _mug() -> Solid:
    teal, angles = (70, 180, 185), np.linspace(0, 2 * np.pi, 13)
    handle = lathe(np.column_stack([0.3 + 0.07 * np.cos(angles), 0.07 * np.sin(angles)]), teal, 24)
    return union(
        lathe([(0, 0), (0.46, 0), (0.52, 1.15), (0.45, 1.15), (0.4, 0.1), (0, 0.1)], teal),
        handle.turned(90, axis=0).moved((0.62, 0.6, 0)),
        ball((0.2, 0.2, 0.08), (250, 245, 235), (0, 0.65, 0.46)),
        ball((0.08, 0.3, 0.12), (245, 150, 60), (-0.46, 0.55, 0)),
    )


def _truck() -> Solid:
    wheel = prism(0.2, 0.9, (110, 110, 115), 24).moved((0, -0.45, 0)).turned(90, axis=0)
    return union(
        box((1.1, 0.75, 0.75), (80, 120, 230), (-0.3, 0.25, 0)),
        box((0.55, 0.55, 0.7), (230, 230, 235), (0.56, 0.22, 0)),
        box((0.3, 0.2, 0.72), (100, 170, 200), (0.7, 0.52, 0)),
        *(wheel.moved((x, 0.2, 0)) for x in (-0.55, 0.55)),
    )


def _pawn() -> Solid:
    violet = (180, 110, 210)
    return union(
        lathe([(0, 0), (0.55, 0), (0.55, 0.15), (0.25, 0.35), (0.16, 1), (0, 1)], violet),
        ball((0.3, 0.3, 0.3), violet, (0, 1.15, 0)),
    )


# The pawn looks the same from all round.
TOYS = {"duck": _duck(), "house": _house(), "mug": _mug(), "truck": _truck(), "pawn": _pawn()}


def _van(length: float, height: float, cab: float) -> Solid:
    grey, wheel = (205, 205, 210), prism(0.18, 0.85, (110, 110, 115), 24)
    wheel = wheel.moved((0, -0.425, 0)).turned(90, axis=0)
    return union(
        box((1.7, 0.35, 0.75), grey, (0, 0.2, 0)),
        box((length, height, 0.7), grey, (cab, 0.55, 0)),
        box((length - 0.15, height - 0.14, 0.72), (100, 150, 190), (cab + 0.1, 0.6, 0)),
        *(wheel.moved((x, 0.18, 0)) for x in (-0.55, 0.55)),
    )


# Four of a kind, as in the published experiment.
LOOK_ALIKES = {
    "van": _van(1.3, 0.45, -0.2),
    "saloon": _van(0.85, 0.35, -0.1),
    "estate": _van(1.15, 0.35, -0.25),
    "pick-up": _van(0.65, 0.42, 0.15),
}
