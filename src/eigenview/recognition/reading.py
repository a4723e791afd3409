"""The stage that reads a picture and finds its regions."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy

from eigenview.core.errors import ImageError
from eigenview.files.images import describe
from eigenview.imaging.detections import Detection, read_mask
from eigenview.imaging.scene import Picture
from eigenview.imaging.segmentation.finders import Finder, Found
from eigenview.learning.record import Record
from eigenview.learning.surroundings import is_bare
from eigenview.recognition.remembered import RememberedRooms, is_boxed
from eigenview.recognition.request import Query, Request

# Raises an ImageError for a picture, of this name, that the model cannot use.
Guard = Callable[[Picture, str], None]


class Reader:
    """Reads pictures as a model's views were read.

    Args:
        record: Those views.
        finders: For pictures that are not cropped (False), and for those that are (True).
    """

    def __init__(self, record: Record, finders: Mapping[bool, Finder]) -> None:
        self._finders, self._guards = finders, list[Guard]()
        self._channels = record.regions.patches.shape[1] - 1
        self._rooms = RememberedRooms(record) if record.rooms else None
        self._takes_grey = any(
            not record.regions.take([views.start]).has_colour()
            for views in record.stances().values()
        )

    def guarded_by(self, guards: Sequence[Guard]) -> Reader:
        """The same reader, with more tests that a picture must pass."""
        guarded = copy(self)
        guarded._guards = [*self._guards, *guards]
        return guarded

    def finder(self, request: Request) -> Finder:
        """The finder for a request."""
        return self._finders[request.cropped]

    def __call__(self, query: Query, request: Request) -> list[Found]:
        """The regions of a picture. With detections, a region for each of those, found apart."""
        image, detections, mask = query.image, query.detections, query.mask
        scene = request.scene if mask is None else request.scene._replace(mask=read_mask(mask))
        picture = given = scene.picture(image)
        for guard in self._guards:
            guard(picture, describe(image))
        if picture.pixels.shape[2] != self._channels:
            picture = picture.with_channels(self._channels)
        seen = self._rooms and self._in_a_room(picture, detections, request)
        if detections is None and seen:
            found = [seen]
        elif detections is None:
            # What a search looks through is all of the picture.
            found = [self._finders[request.cropped or bool(request.search)](picture)]
        else:
            finder, name = self.finder(request), describe(image)
            singled = (picture.showing(each, name) for each in detections)
            found = [seen if seen and is_boxed(seen, each) else finder(each) for each in singled]
        if picture is not given and self._channels == 3:
            self._refuse_grey(found, describe(image))
        return found

    def _in_a_room(
        self, picture: Picture, detections: Sequence[Detection] | None, request: Request
    ) -> Found | None:
        """What the user says of a picture comes before what the model remembers.

        A box says where an object is, but gives no outline, so it still needs the room.
        """
        if detections is not None and all(each.mask is not None for each in detections):
            return None
        if self._rooms is None or request.cropped or request.search or not is_bare(picture):
            return None
        return self._rooms(self._finders[False], picture)

    def _refuse_grey(self, found: list[Found], name: str) -> None:
        if not self._takes_grey and any(each.outlines for each in found):
            raise ImageError(
                f"{name} is grey, but the model was learned in colour. Give it colour pictures, "
                "or learn with colour=False (--no-colour)."
            )
