"""Learning where there is no plain backdrop: survey the room, or refuse and say why."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product
from typing import Any, Literal

import numpy as np

from eigenview.core.errors import SurroundingsError
from eigenview.imaging.regions import Outline
from eigenview.imaging.rooms.finder import marked
from eigenview.imaging.rooms.pixels import reduced
from eigenview.imaging.rooms.room import Room
from eigenview.imaging.rooms.survey import FEWEST_PICTURES, Failure, surveyed
from eigenview.imaging.scene import Picture
from eigenview.imaging.segmentation.detected import pasted
from eigenview.imaging.segmentation.finders import Finder, Found
from eigenview.imaging.segmentation.plain import has_plain_backdrop
from eigenview.sources.views import View

NOTE = "what turns is the object, and what stays is a room, which the model remembers"

Backdrop = Literal["plain", "doubtful", "busy"]

_JUDGED = 3  # samples of a backdrop that seems plain; as many are read to look for a platter
_SURVEYED = 40  # pictures, at most
_SIDE = 1280  # pixels along the longer side of the pictures that are surveyed
_TURNING = ("pose", "rotation")  # along these axes, the camera and the lamp stay where they are
# Of the frame's border. COIL's objects cover up to 0.25, shoulders 0.35, and a desk 0.5.
_MOST_COVERED = 0.4
_SIDES_COVERED = 0.12  # the same of its top and sides, by a subject that reaches in from below
_WHOLE_EDGE = 0.9  # a region that covers this share of an edge runs from corner to corner
_RIVAL = 0.05  # a second region with this share of the largest one's area may be the object
_SAME_OUTLINE = 0.6  # the overlap at which a room adds nothing to what a plain backdrop gives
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


@dataclass
class Sample:
    """One of a few pictures by which the surroundings of an object are judged."""

    picture: Picture
    finder: Finder

    @cached_property
    def found(self) -> Found:
        """What stands out in all of it, if its backdrop is taken to be plain."""
        return self.finder(self.picture.but(detection=None))

    @cached_property
    def contacts(self) -> list[float]:
        """The share of its left, top, right and bottom edge that the largest region covers."""
        if not self.found.outlines:
            return [0.0] * 4
        largest, (width, height) = self.found.regions.geometry[0], self.picture.size
        return (largest["contacts"] * largest["side"] / (height, width, height, width)).tolist()

    def covered(self, edges: slice = slice(4)) -> float:
        """The share of its whole border that the largest region covers on some of those edges."""
        lengths = [*self.picture.size[::-1]] * 2
        pairs = zip(self.contacts[edges], lengths[edges], strict=True)
        return sum(share * length for share, length in pairs) / sum(lengths)

    def matte(self, outline: Outline | None = None) -> np.ndarray:
        """The largest region, or another outline, over all of the picture."""
        nothing = Outline(np.zeros((0, 0, 1), np.uint8))
        return pasted(
            outline or next(iter(self.found.outlines), nothing), (0, 0, *self.picture.size)
        )


def is_bare(picture: Picture) -> bool:
    """Whether the user has said nothing of where a picture's object is."""
    return picture.mask is None and picture.background is None and picture.detection is None


def backdrop_of(samples: Iterable[Sample]) -> Backdrop:
    """What is behind an object. It is busy only if it is so in every sample.

    It is doubtful if it seems plain, but the largest region may hold a part of a room; or if it
    does not seem plain, but one region stands clear of it all the same.
    """
    seen: list[Sample] = []
    busy = True
    for sample in samples:
        if not is_bare(sample.picture):
            return "plain"
        seen.append(sample)
        busy = busy and (sample.covered() > _MOST_COVERED or not has_plain_backdrop(sample.picture))
        if not busy and len(seen) >= _JUDGED:
            break
    if not seen:
        return "plain"
    if busy:
        return "doubtful" if all(map(_stands_clear, seen)) else "busy"
    stays = any(
        max(abs(a - b) for a, b in zip(box, other, strict=True)) <= 1
        for one, another in combinations([_fixtures(each.found) for each in seen], 2)
        for box, other in product(one, another)
    )
    return "doubtful" if stays or all(map(_spans_an_edge, seen)) else "plain"


def _fixtures(found: Found) -> list[list[int]]:
    """The boxes of what would be learned, but belongs to a room if it stays where it is.

    That is the largest region if there are others, and any piece of it that is beside the rest.
    """
    if len(found.outlines) < 2:
        return []
    geometry = found.regions.geometry
    boxes = [geometry["box"][0].tolist()] if _has_a_rival(found) else []
    pieces = geometry[[each.cluster == 0 for each in found.outlines]]
    pieces = pieces[pieces["area"] > _RIVAL * geometry["area"][0]]
    for box in pieces["box"].tolist():
        if any(not box[0] <= x < box[0] + box[2] for x in pieces["centre"][:, 0]):
            boxes.append(box)
    return boxes


def _stands_clear(sample: Sample) -> bool:
    """Whether one region stands out, with no rival and away from the frame's edges."""
    found = sample.found
    return bool(found.outlines) and not any(sample.contacts) and not _has_a_rival(found)


def _spans_an_edge(sample: Sample) -> bool:
    """Whether the largest region runs from corner to corner, as a desk does."""
    shares = sample.contacts
    return any(shares[i] > _WHOLE_EDGE and shares[i - 1] and shares[i - 3] for i in range(4))


def _has_a_rival(found: Found) -> bool:
    pairs = zip(found.outlines, found.regions.geometry["area"].tolist(), strict=True)
    areas = [area for outline, area in pairs if outline.cluster < 0]
    return len(areas) > 1 and areas[1] > _RIVAL * areas[0]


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


def room_in(
    pictures: Iterable[Picture], name: str, backdrop: Backdrop, usual: Finder, *, platter: bool
) -> Room | None:
    """The room in some pictures, or None if the ``usual`` finder will do after all.

    Raises:
        SurroundingsError: Neither tells the object from its surroundings. The message calls the
            pictures by their ``name``.
    """
    small, frames, stride = [], set(), 1  # a film's length is not known, so the stride doubles
    for i, picture in enumerate(pictures):
        if i % stride == 0:
            small.append(reduced(picture.pixels, _SIDE))
            frames.add((picture.shape, picture.pixels.shape))
        if len(small) > _SURVEYED:
            small, stride = small[::2], 2 * stride
    (height, width), last = picture.shape, Sample(picture, usual)
    found: Room | Failure = "sizes"
    if len(frames) == 1:
        found = surveyed(small, (*picture.origin, *picture.size), (width, height), platter=platter)
    if isinstance(found, Room):
        return found if backdrop == "busy" or _changes_the_outline(found, last) else None
    if backdrop == "doubtful" or (found == "moving" and _reaches_in_from_below(last)):
        return None
    raise SurroundingsError(
        f"Cannot tell the object from its surroundings in {name}: the backdrop is not plain, and "
        f"{_CAUSES[found]}. {_REMEDIES}",
        picture.pixels,
        last.matte(),
    )


def _changes_the_outline(room: Room, sample: Sample) -> bool:
    if (mark := marked(room, sample.picture, trusted=True)) is None:
        return False
    usual, own = sample.matte() > 127, sample.matte(Outline(mark.mask, *mark.box[:2])) > 127
    return bool((usual & own).sum() < _SAME_OUTLINE * (usual | own).sum())


def _reaches_in_from_below(sample: Sample) -> bool:
    """Whether one subject, such as a bust, covers the lower edge of an otherwise plain backdrop."""
    alone = not _has_a_rival(sample.found)
    return alone and sample.contacts[3] > 0.5 and sample.covered(slice(3)) < _SIDES_COVERED
