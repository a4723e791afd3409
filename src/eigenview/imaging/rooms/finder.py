"""Tell whether a picture shows a remembered room, and mark the object in it."""

from collections.abc import Sequence

import numpy as np

from eigenview.imaging.detections import Detection
from eigenview.imaging.regions import Box, clipped
from eigenview.imaging.rooms.pixels import BLACK, exposed, grown, resized
from eigenview.imaging.rooms.room import CLEAR, HIDDEN, Room
from eigenview.imaging.scene import Picture
from eigenview.imaging.segmentation.finders import Finder, Found

_SAME_SHAPE = 0.01  # by how much the frames' aspect ratios may differ
_GAINS = (0.3, 3.0)  # of the exposure
_AGREES = 12.0, 0.08  # a probe may be off by so many grey levels, and this share of its level
_SAME_ROOM = 0.7  # the share of the probes that must agree: somebody may stand behind the rig
_SPARSE, _WORTH_A_LOOK = 4, 0.55  # the same share of every so many of them, which are tried first
_FEWEST_PROBES = 16  # in view; with fewer, as inside a roi, the plate alone decides
_DISTURBED = 0.35  # with more of the plate's clear part changed, the camera has moved
_LEAST_IN_VIEW = 0.7  # of the place where the object turned
_SMALLEST = 0.02  # of that place; a smaller region is noise
_BEYOND_THE_CORE = 0.1  # of an outline; with less, it may be only what the object used to hide
_FAINT = 20  # grey levels, over all channels; a rim that differs less from the plate stays opaque

_Part = tuple[slice, slice]

NOTHING = Detection((0, 0, 0, 0), np.zeros((0, 0, 1), np.uint8))


class Rooms:
    """The rooms of a model, with their probes side by side for one quick test of them all."""

    def __init__(self, rooms: Sequence[Room]) -> None:
        probes = np.array([each.probes for each in rooms])
        self._rooms, self._aspects = rooms, np.array([np.divide(*each.frame) for each in rooms])
        self._places, self._colours = probes[:, :, :2], probes[:, :, 2:] + BLACK
        self._first = self._places[:, ::_SPARSE].copy(), self._colours[:, ::_SPARSE].copy()

    def shown(self, picture: Picture) -> list[Room]:
        """Those that a picture may show, at any size and exposure."""
        height, width = picture.shape
        frame, likely = np.array((width, height), np.float32), np.ones(len(self._rooms), bool)
        if picture.size == (width, height):  # a few probes turn most pictures away
            at = (self._first[0] * frame).astype(np.intp)
            seen = picture.pixels[at[..., 1], at[..., 0]]
            if not (likely := _agreement(seen, self._first[1]) > _WORTH_A_LOOK).any():
                return []
        likely &= np.abs(self._aspects * height / width - 1) < _SAME_SHAPE
        numbers = np.flatnonzero(likely).tolist()
        return [self._rooms[i] for i in numbers if self._agrees(i, picture, frame)]

    def _agrees(self, room: int, picture: Picture, frame: np.ndarray) -> bool:
        at = (self._places[room] * frame).astype(np.intp) - picture.origin
        inside = ((at >= 0) & (at < picture.size)).all(axis=1)
        seen, colours = picture.pixels[at[inside, 1], at[inside, 0]], self._colours[room, inside]
        return len(seen) < _FEWEST_PROBES or bool(_agreement(seen, colours) > _SAME_ROOM)


def _agreement(seen: np.ndarray, colours: np.ndarray) -> np.ndarray:
    """The share of each room's probes that have their colour, but for a gain of each channel."""
    ratios = (seen + BLACK) / colours
    middle = ratios.shape[-2] // 2
    gains = np.partition(ratios, middle, axis=-2)[..., middle : middle + 1, :]
    gains = np.minimum(np.maximum(gains, _GAINS[0]), _GAINS[1])
    off = np.abs(ratios / gains - 1) > _AGREES[0] / colours + _AGREES[1]
    return 1 - (off[..., 0] | off[..., 1] | off[..., 2]).sum(axis=-1) / off.shape[-2]


def marked(room: Room, picture: Picture, *, trusted: bool = False) -> Detection | None:
    """The object in a picture of a room, as a detector would mark it. Its mask may be empty.

    None means that the picture does not show the room after all, unless that is ``trusted``.
    """
    import cv2

    if (view := _view(room, picture)) is None:
        return None
    pixels, box, part = view
    if pixels.shape[2] != room.plate.shape[2]:  # a colour model may hold grey views, or the reverse
        code = cv2.COLOR_GRAY2RGB if pixels.shape[2] == 1 else cv2.COLOR_RGB2GRAY
        pixels = np.atleast_3d(cv2.cvtColor(pixels, code))
    clear = np.zeros(room.states.shape, bool)
    clear[part] = room.states[part] == CLEAR
    window, place = room.plate.copy(), room.states != CLEAR
    if place[part].sum() < _LEAST_IN_VIEW * place.sum() or not clear.any():
        return None
    window[part] = pixels
    gains = np.median((window[clear][::7] + BLACK) / (room.plate[clear][::7] + BLACK), axis=0)
    window[part] = exposed(pixels, gains.clip(*_GAINS))
    if not trusted and room.changed(window)[clear].mean() > _DISTURBED:
        return None
    solid = room.outline(window)[part]
    if solid.sum() < _SMALLEST * place.sum() or _only_uncovered(room, window[part], solid, part):
        return NOTHING
    matte = resized(_softened(solid, window[part], room.plate[part], room.states[part]), box[2:])
    left, top, width, height = cv2.boundingRect(matte)
    mask = matte[top : top + height, left : left + width].copy()
    return Detection((box[0] + left, box[1] + top, width, height), mask)


def _only_uncovered(room: Room, pixels: np.ndarray, solid: np.ndarray, part: _Part) -> bool:
    """Whether an outline holds only the room, where the object used to hide it."""
    beyond = solid & ~grown(room.states[part] == HIDDEN, 3)
    within = beyond.sum() < _BEYOND_THE_CORE * solid.sum()
    return bool(within and np.median(room.affinity(pixels[solid])) < 0)


def _view(room: Room, picture: Picture) -> tuple[np.ndarray, Box, _Part] | None:
    """A picture's part of a room's window: at the plate's scale, as a box, and in the plate."""
    scale = np.divide(picture.shape[::-1], room.frame)
    start, length = scale * room.window[:2] - picture.origin, scale * room.window[2:]
    (x, y), (right, bottom) = np.rint([start, start + length]).astype(int).tolist()
    left, top, width, height = box = clipped((x, y, right - x, bottom - y), picture.size)
    corners = (np.array([(left, top), (left + width, top + height)]) - start) / length
    (x, y), (right, bottom) = np.rint(corners.clip(0, 1) * room.states.shape[::-1]).astype(int)
    if min(width, height, right - x, bottom - y) < 4:
        return None
    pixels = picture.pixels[top : top + height, left : left + width]
    return resized(pixels, (right - x, bottom - y)), box, np.s_[y:bottom, x:right]


def _softened(
    solid: np.ndarray, pixels: np.ndarray, plate: np.ndarray, states: np.ndarray
) -> np.ndarray:
    """A matte. A pixel that the object only grazes differs from the plate, but is mostly room."""
    import cv2

    def blurred(values: np.ndarray, sigma: float) -> np.ndarray:
        return cv2.GaussianBlur(values.astype(np.float32), (0, 0), sigma)

    inner = grown(solid, -1)
    gaps = np.atleast_3d(cv2.absdiff(pixels, plate)).sum(axis=2, dtype=np.float32)
    full = blurred(gaps * inner, 1.5) / (blurred(inner, 1.5) + 1e-3)
    rim = solid & ~inner & (states != HIDDEN)
    matte = np.where(rim, np.minimum((gaps + _FAINT) / (full + _FAINT), 1), solid)
    return np.rint(255 * blurred(matte, 0.5)).astype(np.uint8)


def cut_out(finder: Finder, picture: Picture, mark: Detection) -> Found:
    """The region of a mark, or none if it is empty."""
    found = finder(picture.but(detection=mark))
    if found.regions.geometry["area"].any():
        return found
    return Found(found.regions.take(slice(0)), [], picture)
