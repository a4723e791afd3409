"""Find the object in a picture of a room that the model was learned in."""

from collections import defaultdict

import numpy as np

from eigenview.imaging.regions import Regions, clipped
from eigenview.imaging.rooms.finder import Rooms, cut_out, marked
from eigenview.imaging.rooms.room import Room
from eigenview.imaging.scene import Picture
from eigenview.imaging.segmentation.finders import Finder, Found
from eigenview.learning.record import MARGIN, Record

_MOST_TRIED = 4  # rooms that a picture is outlined in, where many objects shared one scene
_SKETCH = 3  # every so many pixels of a patch are compared
_SOLID = 200  # a pixel of a matte is wholly of the object above this
_IN_THE_BOX = 0.6  # of the object's own box, for a tight one to be meant for it
_OF_THE_BOX = 0.25  # and of a loose one


class RememberedRooms:
    """The rooms of a record. Each object has its own, since each hid another part of the scene."""

    def __init__(self, record: Record) -> None:
        views = defaultdict(list)
        for i, room in enumerate(record.rooms):
            if room is not None:
                views[room].append(i)
        self._rooms, self._views, self._regions = Rooms(list(views)), views, record.regions

    def __call__(self, finder: Finder, picture: Picture) -> Found | None:
        """The region on the turntable, or no region. None if the picture is of somewhere else."""
        rooms = self._rooms.shown(picture)
        if len(rooms) > _MOST_TRIED:
            rooms = sorted(rooms, key=lambda room: self._glance(room, picture))[:_MOST_TRIED]
        marks = {room: marked(room, picture) for room in rooms}
        found = {room: cut_out(finder, picture, mark) for room, mark in marks.items() if mark}
        if len(found) < 2:
            return next(iter(found.values()), None)
        return found[min(found, key=lambda room: self._distance(room, found[room].regions))]

    def _distance(self, room: Room, regions: Regions) -> float:
        """How unlike a region is to the nearest view that was learned in a room."""
        if not len(regions.patches):
            return np.inf
        inside = slice(MARGIN, -MARGIN, _SKETCH)
        views = self._regions.patches[self._views[room], :, inside, inside]
        return _least_distance(views, regions.patches[:1, :, ::_SKETCH, ::_SKETCH])

    def _glance(self, room: Room, picture: Picture) -> float:
        """The same without an outline: each view against what the picture has where that stood."""
        views, full = self._views[room], self._regions.patches.shape[-1]
        steps = np.arange(MARGIN, full - MARGIN, 2 * _SKETCH)
        geometry, scale = self._regions.geometry[views], picture.shape[1] / room.frame[0]
        offsets = (steps - (full - 1) / 2) / (full - 2 * MARGIN) * geometry["side"][:, None]
        x, y = (
            np.rint((geometry["centre"][:, i, None] + offsets) * scale - picture.origin[i])
            .clip(0, picture.size[i] - 1)
            .astype(np.intp)
            for i in (0, 1)
        )
        inside = slice(MARGIN, -MARGIN, 2 * _SKETCH)
        patches = self._regions.patches[views, :, inside, inside]
        solid = patches[:, -1:] > _SOLID
        seen = picture.pixels[y[:, :, None], x[:, None]].transpose(0, 3, 1, 2)
        return _least_distance(patches[:, :-1] * solid, seen * solid)


def is_boxed(found: Found, picture: Picture) -> bool:
    """Whether a picture's detection is a mere box, drawn round what was found in a room."""
    if picture.detection is None or picture.detection.mask is not None or not found.outlines:
        return False
    left, top, width, height = picture.detection.box
    x, y, across, down = found.regions.geometry["box"][0].tolist()
    *_, wide, high = clipped((x - left, y - top, across, down), (width, height))
    return wide * high >= max(_IN_THE_BOX * across * down, _OF_THE_BOX * width * height)


def _least_distance(first: np.ndarray, second: np.ndarray) -> float:
    """One less the greatest cosine between patches that correspond."""
    a, b = (each.reshape(len(each), -1).astype(np.float32) for each in (first, second))
    lengths = np.linalg.norm(a, axis=1) * np.linalg.norm(b, axis=1)
    return 1 - float(((a * b).sum(axis=1) / (lengths + 1)).max())
