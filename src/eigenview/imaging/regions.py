"""Regions: objects cut out of a picture at one size, with a note of where each came from."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import starmap
from typing import Any

import numpy as np
from msgspec.structs import astuple

from eigenview.core.compiled import compiled
from eigenview.core.records import Value, concatenated, reader
from eigenview.imaging.resample import crop

Box = tuple[int, int, int, int]

# ``Geometry`` as a record. Its fields and their order are part of the model file's format.
GEOMETRY = np.dtype(
    [
        ("centre", "f8", 2),
        ("side", "f8"),
        ("box", "i8", 4),
        ("frame", "i8", 2),
        ("contacts", "f8", 4),
        ("backdrop", "f8", 3),
        ("area", "f8"),
    ],
    align=True,
)
_read_geometry = reader(GEOMETRY)

_RADII = 4.2  # the side of a crop by moments, in radii of gyration


class Geometry(Value, frozen=True):
    """Where a region came from, in pixels of its picture."""

    centre: tuple[float, float]  # of the square that was cut
    side: float  # of that square, without any margin
    box: Box  # the object's left, top, width and height
    frame: tuple[int, int]  # the picture's width and height
    contacts: tuple[float, ...]  # with the frame's left, top, right and bottom, over the side
    backdrop: tuple[float, ...]  # its red, green and blue
    area: float  # 0 if there is no object

    def moved(self, dx: int, dy: int) -> Geometry:
        """The same region, in a picture whose origin lies so much further left and up."""
        (x, y), (left, top, width, height) = self.centre, self.box
        return self.but(centre=(x + dx, y + dy), box=(left + dx, top + dy, width, height))


class Outline(Value, frozen=True):
    """An object's pixels, at the picture's own size."""

    matte: np.ndarray | None  # uint8 (height, width, 1); None means all of the region's box
    left: int = 0
    top: int = 0
    cluster: int = -1  # the region that this one is a piece of, if any
    hidden: np.ndarray | None = None  # like the matte: the part of it that something covers

    def moved(self, dx: int, dy: int) -> Outline:
        """The same outline, in a picture whose origin lies so much further left and up."""
        return self.but(left=self.left + dx, top=self.top + dy)


class Regions(Value, frozen=True):
    """Any number of regions, from one picture or from many.

    Attributes:
        patches: uint8, shape ``(regions, channels + 1, size, size)``. The last plane is the matte.
        geometry: A ``GEOMETRY`` record for each.
    """

    patches: np.ndarray
    geometry: np.ndarray

    def take(self, which: slice | np.ndarray | list[int]) -> Regions:
        """Some of the regions."""
        return Regions(*map(np.ascontiguousarray, (self.patches[which], self.geometry[which])))

    def has_colour(self) -> bool:
        """Whether any pixel is further from grey than a video codec leaves a grey one."""
        colours = self.patches[:, :-1]
        return colours.shape[1] > 1 and bool(np.ptp(colours, axis=1).max(initial=0) > 8)

    def trimmed(self, margin: int) -> Regions:
        """The same regions with ``margin`` pixels taken off each side."""
        inside = slice(margin, self.patches.shape[-1] - margin)
        return Regions(np.ascontiguousarray(self.patches[:, :, inside, inside]), self.geometry)


def geometries(records: np.ndarray) -> list[Geometry]:
    """``GEOMETRY`` records as plain values, which are quicker to read one by one."""
    return list(starmap(Geometry, _read_geometry(records)))


def records_of(many: Sequence[Geometry]) -> np.ndarray:
    """The reverse."""
    return np.array(list(map(astuple, many)), GEOMETRY)


def joined(many: Sequence[Regions]) -> Regions:
    """All of these regions, in order."""
    if len(many) == 1:
        return many[0]
    patches = np.ascontiguousarray(np.concatenate([each.patches for each in many]))
    return Regions(patches, concatenated([each.geometry for each in many]))


@lru_cache(maxsize=64)
def of_box(box: Box, frame: tuple[int, int]) -> np.ndarray:
    """The geometry of one region that is all of a box. It is shared: do not change it."""
    left, top, width, height = box
    centre, side = (left + (width - 1) / 2, top + (height - 1) / 2), max(width, height, 1)
    geometry = Geometry(
        centre, side, clipped(box, frame), frame, (0,) * 4, (0,) * 3, width * height
    )
    return records_of([geometry])


def clipped(box: Box, frame: tuple[int, int]) -> Box:
    """The part of a box that lies in a frame of this width and height. It may be empty."""
    (x, y, width, height), (across, down) = box, frame
    left, right = min(max(x, 0), across), min(max(x + width, 0), across)
    top, bottom = min(max(y, 0), down), min(max(y + height, 0), down)
    return left, top, right - left, bottom - top


def area(box: Box) -> int:
    """Of a box, in pixels."""
    return box[2] * box[3]


def overlap(first: Box, second: Box) -> float:
    """The intersection of two boxes over their union."""
    left, top, width, height = first
    shared = area(clipped((left - second[0], top - second[1], width, height), second[2:]))
    return shared / max(area(first) + area(second) - shared, 1)


@compiled
def measure(matte: np.ndarray, left: int, top: int, by_moments: bool, geometry: Any) -> None:
    """Write the square, box, contacts and area of a matte that lies at ``left``, ``top``.

    The frame's size must be in the ``GEOMETRY`` record already. An empty matte gets no area.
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
            geometry.area = 0
            return
        spread += second / mass - (first / mass) ** 2 + 1 / 12
        geometry.area = mass / 255
        geometry.centre[axis] = origin + (first / mass if by_moments else (low + high) / 2)
        geometry.box[axis], geometry.box[2 + axis] = origin + low, high - low + 1
        at_end = origin + length == geometry.frame[axis]
        geometry.contacts[axis] = solid[axis, 0] if origin == 0 else 0
        geometry.contacts[2 + axis] = solid[axis, length - 1] if at_end else 0
    longer = max(geometry.box[2], geometry.box[3])
    geometry.side = _RADII * np.sqrt(spread) if by_moments else longer
    for edge in range(4):
        geometry.contacts[edge] /= geometry.side


@compiled
def cut(
    picture: np.ndarray,
    matte: np.ndarray,
    left: int,
    top: int,
    geometry: Any,
    size: int,
    blur: float,
    patch: np.ndarray,
) -> None:
    """Resample a measured region into ``patch``, whose middle ``size`` pixels are its square."""
    x, y, side = geometry.centre[0], geometry.centre[1], geometry.side * patch.shape[1] / size
    crop(picture, (x, y, side), blur, geometry.backdrop, patch[:-1])
    crop(matte, (x - left, y - top, side), blur, np.zeros(1), patch[-1:])
