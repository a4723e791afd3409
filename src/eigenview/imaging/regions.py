"""Regions: objects cut out of a picture at one size, with a note of where each came from."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from eigenview.core.compiled import compiled
from eigenview.imaging.resample import crop

# The columns of ``Regions.geometry``. They are part of the model file's format.
X, Y, SIDE = 0, 1, 2  # the square that was cut, margin excluded: its centre and side
LEFT, TOP, WIDTH, HEIGHT = 3, 4, 5, 6  # the object's box
FRAME_WIDTH, FRAME_HEIGHT = 7, 8
CONTACT = 9  # four: how much of the left, top, right and bottom edges it touches, over SIDE
BACKDROP = 13  # three: the backdrop's red, green and blue
AREA = 16
COLUMNS = 17

_RADII = 4.2  # the side of a crop by moments, in radii of gyration


class Regions(NamedTuple):
    """Any number of regions, from one picture or from many.

    Attributes:
        patches: uint8, shape ``(regions, channels + 1, size, size)``. The last plane is the matte.
        geometry: float64, shape ``(regions, COLUMNS)``, in pixels of the picture.
    """

    patches: np.ndarray
    geometry: np.ndarray

    def take(self, which: slice | np.ndarray | list[int]) -> "Regions":
        """Some of the regions."""
        return Regions(np.ascontiguousarray(self.patches[which]), self.geometry[which])

    def has_colour(self) -> bool:
        """Whether any pixel is further from grey than a video codec leaves a grey one."""
        colours = self.patches[:, :-1]
        return colours.shape[1] > 1 and bool(np.ptp(colours, axis=1).max(initial=0) > 8)

    def trimmed(self, margin: int) -> "Regions":
        """The same regions with ``margin`` pixels taken off each side."""
        inside = slice(margin, self.patches.shape[-1] - margin)
        return Regions(np.ascontiguousarray(self.patches[:, :, inside, inside]), self.geometry)


def joined(many: Sequence[Regions]) -> Regions:
    """All of these regions, in order."""
    if len(many) == 1:
        return Regions(*map(np.ascontiguousarray, many[0]))
    return Regions(
        *(np.ascontiguousarray(np.concatenate(part)) for part in zip(*many, strict=True))
    )


@lru_cache(maxsize=64)
def whole(shape: tuple[int, ...]) -> np.ndarray:
    """The geometry of a region that is all of its picture. It is shared: do not change it."""
    height, width, _ = shape
    geometry = np.zeros((1, COLUMNS))
    geometry[0, [X, Y, SIDE]] = (width - 1) / 2, (height - 1) / 2, max(width, height)
    geometry[0, [WIDTH, HEIGHT, FRAME_WIDTH, FRAME_HEIGHT]] = width, height, width, height
    geometry[0, AREA] = width * height
    return geometry


@compiled
def measure(matte: np.ndarray, left: int, top: int, by_moments: bool, geometry: np.ndarray) -> None:
    """Write the square, box, contacts and area of a matte that lies at ``left``, ``top``.

    The frame's size must be in ``geometry`` already. An empty matte gets an area of 0.
    """
    height, width, _ = matte.shape
    flat = matte.reshape(height, width)
    sums = np.zeros((2, max(width, height)), np.uint32)  # of the matte, onto x and onto y
    solid = np.zeros((2, max(width, height)), np.uint32)  # the same, of its opaque pixels
    for y in range(height):
        total = opaque = np.uint32(0)
        for x in range(width):
            sums[0, x] += flat[y, x]
            solid[0, x] += flat[y, x] >> 7
            total, opaque = np.uint32(total + flat[y, x]), np.uint32(opaque + (flat[y, x] >> 7))
        sums[1, y], solid[1, y] = total, opaque

    spread = 0.0
    for axis in range(2):
        length, origin = (width, left) if axis == 0 else (height, top)
        mass = first = second = 0.0
        low, high = length, -1
        for i in range(length):
            weight = float(sums[axis, i])
            mass, first, second = mass + weight, first + weight * i, second + weight * i * i
            if solid[axis, i]:
                low, high = min(low, i), i
        if high < 0:
            geometry[AREA] = 0
            return
        spread += second / mass - (first / mass) ** 2 + 1 / 12
        geometry[AREA] = mass / 255
        geometry[X + axis] = origin + (first / mass if by_moments else (low + high) / 2)
        geometry[LEFT + axis], geometry[WIDTH + axis] = origin + low, high - low + 1
        at_end = origin + length == geometry[FRAME_WIDTH + axis]
        geometry[CONTACT + axis] = solid[axis, 0] if origin == 0 else 0
        geometry[CONTACT + 2 + axis] = solid[axis, length - 1] if at_end else 0
    longer = max(geometry[WIDTH], geometry[HEIGHT])
    geometry[SIDE] = _RADII * np.sqrt(spread) if by_moments else longer
    for edge in range(4):
        geometry[CONTACT + edge] /= geometry[SIDE]


@compiled
def cut(
    picture: np.ndarray,
    matte: np.ndarray,
    left: int,
    top: int,
    geometry: np.ndarray,
    size: int,
    blur: float,
    patch: np.ndarray,
) -> None:
    """Resample a measured region into ``patch``, whose middle ``size`` pixels are its square."""
    x, y, side = geometry[X], geometry[Y], geometry[SIDE] * patch.shape[1] / size
    crop(picture, (x, y, side), blur, geometry[BACKDROP:], patch[:-1])
    crop(matte, (x - left, y - top, side), blur, np.zeros(1), patch[-1:])
