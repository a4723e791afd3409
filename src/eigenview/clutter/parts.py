"""The parts that clutter and occlusion add to a pipeline.

The rest of this package loads OpenCV and makes a bank of pictures, so both wait until needed.
"""

from functools import cached_property
from typing import TYPE_CHECKING

from eigenview.imaging.regions import Box, clipped
from eigenview.imaging.scene import Picture
from eigenview.imaging.segmentation.detected import surroundings
from eigenview.learning.cache import Cache
from eigenview.learning.record import Record
from eigenview.learning.settings import Settings
from eigenview.recognition.decision import Decision
from eigenview.recognition.pipeline import Attempt, Pipeline
from eigenview.recognition.request import Request

if TYPE_CHECKING:
    from eigenview.clutter.fitting import Fitter

_SAME_OBJECT = 0.3  # the least intersection over union of a user's box and a match that answers it


class Clutter:
    """A retry for objects that are partly hidden, and a search."""

    def __init__(self, record: Record, cache: Cache, settings: Settings) -> None:
        self._record, self._cache, self._settings = record, cache, settings

    @cached_property
    def _fitter(self) -> "Fitter":
        from eigenview.clutter.fitting import Fitter

        return Fitter(self._record, self._cache, self._settings)

    def retry(self, pipeline: Pipeline, attempt: Attempt, request: Request) -> Attempt:
        """If the request allows for occlusion, try that for each region that is not "ok"."""
        if not request.occlusion:
            return attempt
        from eigenview.clutter.occlusion import as_partly_hidden, better_of

        picture, decisions = attempt.found.picture, dict(attempt.decisions)
        for i, plain in attempt.decisions.items():
            if plain.status != "ok" and plain.observation.geometry.area:
                hidden = as_partly_hidden(
                    self._fitter, picture, attempt.observations[i], cropped=self._settings.cropped
                )
                decisions[i] = better_of(plain, pipeline.decide(hidden, request))
        return attempt._replace(decisions=decisions)

    def search(self, pipeline: Pipeline, picture: Picture, request: Request) -> list[Decision]:
        """The learned objects in a picture, largest first; or the one in its detection's box."""
        from eigenview.clutter.search import search

        if detection := picture.detection:
            box = detection.moved(*picture.origin).box
            around = picture.within(surroundings(detection.box, picture.size))
            found = {
                each.observation.geometry.box: each
                for each in self.search(pipeline, around, request)
            }
            likest = max(found, key=lambda each: _overlap(each, box), default=None)
            return [found[likest]] if likest and _overlap(likest, box) > _SAME_OBJECT else []
        decisions = (
            pipeline.decide(each, request) for each in search(self._fitter, picture, request)
        )
        known = [each for each in decisions if each.status != "unknown"]
        return sorted(known, key=lambda each: -_area(each.observation.geometry.box))


def _area(box: Box) -> int:
    return box[2] * box[3]


def _overlap(first: Box, second: Box) -> float:
    """The intersection of two boxes over their union."""
    left, top, width, height = first
    shared = _area(clipped((left - second[0], top - second[1], width, height), second[2:]))
    return shared / max(_area(first) + _area(second) - shared, 1)
