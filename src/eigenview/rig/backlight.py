"""Flat parts on a backlight, under a virtual overhead camera."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from eigenview.imaging.warps import turn

_FINE, _SHIFT = 4, 4  # samples a pixel, each way; bits of a corner's fraction


def disc(radius: float, x: float = 0, y: float = 0, corners: int = 72) -> np.ndarray:
    """The corners of a regular polygon, which with many is a circle."""
    angles = np.linspace(0, 2 * np.pi, corners, endpoint=False)
    return np.column_stack([x + radius * np.cos(angles), y + radius * np.sin(angles)])


class FlatPart(NamedTuple):
    """Polygons in millimetres, with y up: its metal, and what is cut out of that."""

    metal: tuple[np.ndarray, ...]
    holes: tuple[np.ndarray, ...] = ()

    def with_burr(self, radius: float, x: float, y: float) -> FlatPart:
        """The same part, with a disc of metal added."""
        return self._replace(metal=(*self.metal, disc(radius, x, y)))

    def with_hole(self, radius: float, x: float, y: float) -> FlatPart:
        """The same part, with a disc cut out."""
        return self._replace(holes=(*self.holes, disc(radius, x, y)))

    def flipped(self) -> FlatPart:
        """The same part, upside down."""
        return FlatPart(*(tuple(each * (1, -1) for each in polygons) for polygons in self))


PARTS = {
    "plate": FlatPart(
        (np.array([(-14, -8), (14, -8), (14, 3), (9, 8), (-14, 8)]),),
        (disc(3.2, -9, 0), disc(2.5, 9, -3)),
    ),
    "bracket": FlatPart(
        (np.array([(-9, -7), (17, -7), (17, 1), (-1, 1), (-1, 13), (-9, 13)]),),
        (disc(2, -5, -3), disc(2, 13, -3), disc(2, -5, 9)),
    ),
    "nut": FlatPart((disc(7.5, corners=6),), (disc(3.5),)),
    "washer": FlatPart((disc(8),), (disc(4.2),)),
}


class Placed(NamedTuple):
    """A part on the table: millimetres from the middle, and degrees counter-clockwise."""

    part: FlatPart
    x: float = 0.0
    y: float = 0.0
    rotation: float = 0.0


@dataclass(frozen=True, kw_only=True)
class Backlight:
    """A frame of this ``size``, with so many millimetres to a ``pixel``, and a sensor's noise."""

    size: tuple[int, int] = (400, 300)
    pixel: float = 0.3
    noise: float = 1.5

    def pixels(self, points: np.ndarray) -> np.ndarray:
        """Where points of the table appear."""
        return np.asarray(points) * (1, -1) / self.pixel + (np.array(self.size) - 1) / 2

    def on_part(self, placed: Placed, points: np.ndarray) -> np.ndarray:
        """Where points of a part appear."""
        return self.pixels(np.asarray(points) @ turn(placed.rotation) + (placed.x, placed.y))

    def shoot(self, parts: Iterable[Placed], seed: int = 0) -> np.ndarray:
        """A grey picture."""
        dark = np.zeros(np.multiply(self.size[::-1], _FINE), np.uint8)
        for placed in parts:
            own = np.zeros_like(dark)
            for value, polygons in zip((255, 0), placed.part, strict=True):
                for polygon in polygons:
                    corners = (self.on_part(placed, polygon) + 0.5) * _FINE - 0.5
                    corners = np.rint(corners * 2**_SHIFT).astype(np.int32)
                    cv2.fillPoly(own, [corners], value, shift=_SHIFT)
            dark |= own
        shade = cv2.resize(dark, self.size, interpolation=cv2.INTER_AREA) / 255
        noise = np.random.default_rng(seed).normal(0, self.noise, shade.shape)
        light = 230 - 215 * cv2.GaussianBlur(shade, (0, 0), 0.6) + noise
        return np.rint(light).clip(0, 255).astype(np.uint8)
