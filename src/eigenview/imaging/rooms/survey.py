"""Learn a room from pictures of an object that turns in it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np

from eigenview.imaging.regions import Box, clipped
from eigenview.imaging.rooms import motion
from eigenview.imaging.rooms.core import core_of, mirrored
from eigenview.imaging.rooms.grain import without_grain
from eigenview.imaging.rooms.pixels import grown, noise_at, reduced, resized, spread_of
from eigenview.imaging.rooms.plate import filled, grown_plate
from eigenview.imaging.rooms.room import CLEAR, HIDDEN, LARGEST_PLATE, PROBES, Room, rarities

FEWEST_PICTURES = 4

Failure = Literal["few", "sizes", "still", "moving", "lost"]

_OVERVIEW = 240  # pixels along the longer side of the pictures in which motion is looked for
_SMALLEST = 8  # of those pixels, across what turns
_LARGEST = 0.75  # of the frame; if more of it keeps changing, the camera moves
_RESTLESS = 0.3  # and so it does if this share of the edges round about keep changing
_EDGE = 6.0  # grey levels by which a still pixel may vary, at an edge
_FILLS_THE_WINDOW = 0.95  # what changes in this share of it leaves no room to set the exposure by
_ABSENT, _LEAST_OF_HULL = 0.3, 0.03  # in more of the pictures, an outline may not be smaller
_REACH = 4  # pixels; so far beyond what was seen to change, the object may still come
_PAUSE = 0.05  # of the usual change from one picture to the next
# Round what moves, in its longer side: left, top, right and bottom. A still neck may rise above it.
_SURROUNDINGS = (0.3, 1.2, 0.3, 0.35)
_KEPT_ROUND = 0.2  # the same, of the window that is remembered, once the object is known
_MOST_KEPT = 210 * 210  # pixels of a plate; they must fit into a model's file


def surveyed(
    pictures: Sequence[np.ndarray], area: Box, frame: tuple[int, int], *, platter: bool = True
) -> Room | Failure:
    """The room in some pictures, or why none can be told from the object.

    The pictures show ``area`` of frames of this width and height, and may have been reduced.
    ``platter`` says to leave out a platter even if it is seen to turn.
    """
    if len(pictures) < FEWEST_PICTURES:
        return "few"
    overview = np.array([reduced(each, _OVERVIEW) for each in pictures])
    if min(overview.shape[1:3]) < 2 * _SMALLEST:
        return "lost"
    overview = motion.levelled(overview, np.ones(overview.shape[1:3], bool))
    changes = motion.changes_of(overview)
    turning = motion.turning(changes)
    if turning.sum() < _SMALLEST**2 / 2 or min(_box_of(turning)[2:]) < _SMALLEST / 2:
        return "still"
    # What stands in one place through a pause of a film would pass for the room.
    moves = changes[:, turning].sum(axis=1)
    kept = np.flatnonzero(np.r_[True, moves >= _PAUSE * np.quantile(moves, 0.8)]).tolist()
    hull, usual = motion.hull_of(turning), np.median(overview[kept], axis=0).astype(np.uint8)
    elsewhere, restless = ~grown(hull, _REACH), changes.mean(axis=0)
    edges = elsewhere & (spread_of(usual, 0) > _EDGE)
    if elsewhere.mean() < 1 - _LARGEST or restless[edges].sum() > _RESTLESS * edges.sum():
        return "moving"
    if _is_a_bystander(hull):
        return "still"

    size = pictures[0].shape[1], pictures[0].shape[0]
    hull = resized(hull.astype(np.uint8), size)[:, :, 0] > 0
    window = _padded(hull, _SURROUNDINGS)
    stack = np.array([reduced(_within(pictures[i], window), LARGEST_PLATE) for i in kept])
    hull = resized(_within(hull, window).astype(np.uint8), stack.shape[2:0:-1])[:, :, 0] > 0
    probes = _probes(usual, elsewhere, restless)
    probes[:, :2] = np.minimum((area[:2] + probes[:, :2] * area[2:]) / frame, 0.999)
    zone = grown(hull, _REACH)
    if zone.mean() > _FILLS_THE_WINDOW:
        return "lost"
    stack = motion.levelled(stack, ~zone)
    behind = partial(_behind, frame, _in_area(window, size, area), probes, platter=platter)
    room = behind(stack, hull)
    if room and platter and (plain := without_grain(stack, room)) is not None:
        turning = motion.turning(motion.changes_of(plain)) & hull
        if turning.any():
            room = behind(plain, motion.hull_of(turning)) or room
    return "lost" if room is None else _trimmed(room)


def _is_a_bystander(hull: np.ndarray) -> bool:
    """Whether what changes reaches in from the top or a side, and stays clear of the middle."""
    height, width = hull.shape
    middle = hull[height // 3 : -height // 3, width // 3 : -width // 3]
    return bool((hull[:2].any() or hull[:, [0, 1, -2, -1]].any()) and not middle.any())


def _behind(
    frame: tuple[int, int],
    window: Box,
    probes: np.ndarray,
    stack: np.ndarray,
    hull: np.ndarray,
    *,
    platter: bool,
) -> Room | None:
    """The room in a window of the pictures, in which what moves has this hull."""
    noise = motion.noise_of(stack)
    plate, known = grown_plate(stack, grown(hull, _REACH), noise)
    room = Room(frame, window, noise, plate, hull.astype(np.uint8), np.empty(0), probes)
    moving = np.array([grown(grown(room.changed(each) & known & hull, -1), 1) for each in stack])
    core = core_of(stack, plate, known, moving, hull, platter=platter)
    unknown = grown(core, 1) | ~known
    room = replace(
        room,
        plate=filled(plate, unknown),
        states=np.where(core, HIDDEN, grown(hull | core, 2)).astype(np.uint8),
        colours=rarities(stack[(moving & ~unknown) | grown(core, -2)]),
    )
    # Beside the core, the plate may have taken the object's colour where that was there oftenest.
    # After a whole turn, it is as likely to have done so on the other side of the axis.
    left, _, width, _ = _box_of(hull)
    opposite = mirrored(core, left + (width - 1) / 2) & hull
    wary = replace(room, states=np.where(opposite, HIDDEN, room.states).astype(np.uint8))
    unknown |= grown(core | opposite, 8) & grown(wary.affinity(plate) > 0, 1) & hull
    room = replace(room, plate=filled(plate, unknown))
    for _ in range(2):
        outlines = np.array([grown(room.outline(each), -1) for each in stack])
        room = replace(room, colours=rarities(stack[outlines]))
    # What is there only at times, or reaches in from the side, is not on the turntable.
    areas, sides = outlines.sum(axis=(1, 2)), outlines[:, :, [0, -1]].any(axis=(1, 2))
    stays = np.quantile(areas, _ABSENT) > _LEAST_OF_HULL * hull.sum()
    return room if stays and sides.mean() < 0.5 else None


def _trimmed(room: Room) -> Room:
    """The room with only as much of its plate as recognition needs."""
    box = _padded(room.states != CLEAR, (_KEPT_ROUND,) * 4)
    window = _in_area(box, (room.plate.shape[1], room.plate.shape[0]), room.window)
    plate, states = _within(room.plate, box), _within(room.states, box)
    plate = reduced(plate, int(max(box[2:]) * (_MOST_KEPT / (box[2] * box[3])) ** 0.5))
    states = resized(states, (plate.shape[1], plate.shape[0]))[:, :, 0]
    return replace(room, window=window, plate=plate, states=states)


def _probes(usual: np.ndarray, elsewhere: np.ndarray, restless: np.ndarray) -> np.ndarray:
    """Flat, steady places. Half have unusual colours, which a plain backdrop would not match."""
    y, x = np.nonzero(elsewhere)
    unsteady = spread_of(usual, 0) - noise_at(usual, 0) + 30 * restless
    steady = unsteady[y, x] <= max(np.median(unsteady[y, x]), 2.5)
    y, x = y[steady], x[steady]
    colours = np.broadcast_to(usual[y, x], (len(y), 3)).astype(np.float32)
    oddness = np.abs(colours - np.median(colours, axis=0)).max(axis=1)
    odd = np.flatnonzero(oddness >= np.quantile(oddness, 0.9))
    random = np.random.default_rng(0)
    chosen = np.r_[random.choice(len(y), PROBES // 2), random.choice(odd, PROBES // 2)]
    places = (np.column_stack([x, y]) + 0.5) / usual.shape[1::-1]
    return np.column_stack([places, colours])[chosen].astype(np.float32)


def _box_of(mask: np.ndarray) -> Box:
    import cv2

    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
    return left, top, width, height


def _padded(mask: np.ndarray, shares: Sequence[float]) -> Box:
    """The box of a mask, with shares of its longer side to the left, top, right and bottom."""
    x, y, width, height = _box_of(mask)
    left, top, right, bottom = (round(each * max(width, height)) for each in shares)
    box = x - left, y - top, width + left + right, height + top + bottom
    return clipped(box, (mask.shape[1], mask.shape[0]))


def _within(pixels: np.ndarray, box: Box) -> np.ndarray:
    left, top, width, height = box
    return pixels[top : top + height, left : left + width]


def _in_area(box: Box, size: tuple[int, int], area: Box) -> Box:
    """A box of a picture of this size, in the pixels of the area that the picture shows."""
    corners = np.array([box[:2], np.add(box[:2], box[2:])]) * area[2:] / size + area[:2]
    (left, top), (right, bottom) = np.rint(corners).astype(int).tolist()
    return left, top, right - left, bottom - top
