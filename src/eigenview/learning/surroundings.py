"""Learning where there is no plain backdrop: survey the room, or refuse and say why."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from eigenview.core.errors import SurroundingsError
from eigenview.imaging.rooms.pixels import reduced
from eigenview.imaging.rooms.room import Room
from eigenview.imaging.rooms.survey import FEWEST_PICTURES, Failure, surveyed
from eigenview.imaging.scene import Picture
from eigenview.imaging.segmentation.detected import pasted
from eigenview.imaging.segmentation.finders import Finder
from eigenview.imaging.segmentation.plain import has_plain_backdrop
from eigenview.sources.views import View

NOTE = "what turns is the object, and what stays is a room, which the model remembers"

_SURVEYED = 40  # pictures, at most
_SIDE = 1280  # pixels along the longer side of the pictures that are surveyed
_TURNING = ("pose", "rotation")  # along these axes, the camera and the lamp stay where they are
_CAUSES: dict[Failure, str] = {
    "few": f"it takes {FEWEST_PICTURES} pictures or more to see what turns",
    "sizes": "the pictures differ in size or in colour",
    "still": "nothing turns in front of it",
    "moving": "the camera moves, or the whole scene changes",
    "lost": "what changes is not one object that stays in view, or the camera shakes",
}
_REMEDIES = (
    "Turn the object before a still camera, or use a plain backdrop. Or say where it is: with "
    "--mask or a manifest's mask column, --background (a picture of the empty scene), --roi round "
    "a plain part, boxes= in Python, or --cropped if the pictures are already cut out."
)


def is_bare(picture: Picture) -> bool:
    """Whether the user has said nothing of where a picture's object is."""
    return picture.mask is None and picture.background is None and picture.detection is None


def in_a_room(samples: Iterable[Picture]) -> bool:
    """Whether none of a few pictures of an object has a plain backdrop. One that has settles it."""
    return all(is_bare(each) and not has_plain_backdrop(each) for each in samples)


def setup_of(view: View) -> tuple[Any, ...]:
    """What is equal for views that were taken with the camera and the lamp in one place."""
    others = (each for each in view.parameters.items() if each[0] not in _TURNING)
    return view.key, view.turn, *sorted(others)


def setups(views: Sequence[View]) -> list[Sequence[View]]:
    """One source's views of a stance, apart for each light or height if those have enough."""
    groups = defaultdict(list)
    for view in views:
        groups[setup_of(view)].append(view)
    return [*groups.values()] if min(map(len, groups.values())) >= FEWEST_PICTURES else [views]


def spread(views: Sequence[View]) -> Sequence[View]:
    """As many of some views as a survey takes, evenly spaced."""
    return views[:: -(-len(views) // _SURVEYED)]


def room_in(pictures: Iterable[Picture], name: str, usual: Finder, *, platter: bool) -> Room:
    """The room in some pictures, which a message calls by this name.

    Raises:
        SurroundingsError: None can be told from the object. It shows what ``usual`` would cut out.
    """
    small, frames, stride = [], set(), 1
    for i, picture in enumerate(pictures):
        if i % stride == 0:
            small.append(reduced(picture.pixels, _SIDE))
            frames.add((picture.shape, picture.pixels.shape))
        if len(small) > _SURVEYED:
            small, stride = small[::2], 2 * stride
    height, width = picture.shape
    area = *picture.origin, *picture.size
    found: Room | Failure = "sizes"
    if len(frames) == 1:
        found = surveyed(small, area, (width, height), platter=platter)
    if isinstance(found, Room):
        return found
    matte = np.zeros((*picture.pixels.shape[:2], 1), np.uint8)
    for outline in usual(picture).outlines[:1]:
        matte = pasted(outline, (0, 0, *picture.size))
    raise SurroundingsError(
        f"Cannot tell the object from its surroundings in {name}: the backdrop is not plain, and "
        f"{_CAUSES[found]}. {_REMEDIES}",
        picture.pixels,
        matte,
    )
