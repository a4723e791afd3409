"""The parts that clutter and occlusion add to a pipeline.

The rest of this package loads OpenCV and makes a bank of pictures, so both wait until needed.
"""

from functools import cached_property
from typing import TYPE_CHECKING

from eigenview.core.errors import OptionError
from eigenview.imaging.scene import Picture
from eigenview.imaging.segmentation.plain import has_plain_backdrop, has_smooth_backdrop
from eigenview.learning.cache import Cache
from eigenview.learning.record import Record
from eigenview.learning.settings import Settings
from eigenview.recognition.decision import Decision
from eigenview.recognition.pipeline import Attempt, Pipeline
from eigenview.recognition.request import Request

if TYPE_CHECKING:
    from eigenview.clutter.fitting import Fitter

_TWO_PARTS, _MOST_PARTS = 1.3, 24  # times the smallest learned area, and the largest
_LARGER = 1.15  # than its nearest object; this spares a turntable's strangers the time
_SWOLLEN = 1.04  # a defective part of this scale may have a small neighbour for its defect


class Clutter:
    """A search, and a retry for objects that stand in clutter or are partly hidden.

    ``slack`` is the log odds that an overlay may lack, where an aligner can make up for them.
    """

    def __init__(
        self, record: Record, cache: Cache, settings: Settings, slack: float = 0.0
    ) -> None:
        self._record, self._cache, self._settings, self._slack = record, cache, settings, slack

    @cached_property
    def _fitter(self) -> Fitter:
        from eigenview.clutter.fitting import Fitter

        return Fitter(self._record, self._cache, self._settings, self._slack)

    @cached_property
    def _has_outlines(self) -> bool:
        return bool(self._record.regions.patches[:, -1].min() < 255)

    def search(self, pipeline: Pipeline, picture: Picture, request: Request) -> list[Decision]:
        """The learned objects in a picture, largest first."""
        from eigenview.clutter.frames import searched

        self._need_outlines()
        plain = []
        if has_smooth_backdrop(picture):
            found = pipeline.find.finder(request)(picture)
            as_it_is = request._replace(search=False, occlusion=False)
            plain = pipeline.cascade(found, pipeline.observe([found])[0], as_it_is)
        return searched(self._fitter, pipeline, picture, request, plain)

    def retry(self, pipeline: Pipeline, attempt: Attempt, request: Request) -> Attempt:
        """Search a picture that has no usable backdrop, or else allow for hidden parts if asked."""
        picture, plain = attempt.found.picture, list(attempt.decisions.values())
        possible = request.search is None and not request.cropped and self._has_outlines
        unnamed = any(each.object is None and each.status != "ambiguous" for each in plain)
        if unnamed and (request.search or (possible and not has_smooth_backdrop(picture))):
            from eigenview.clutter.frames import with_a_search

            self._need_outlines()
            if found := with_a_search(self._fitter, pipeline, picture, request, plain):
                return attempt._replace(decisions=dict(enumerate(found)))
            if not has_plain_backdrop(picture):
                return attempt
        return self._as_hidden(pipeline, attempt, request) if request.occlusion else attempt

    def apart(self, pipeline: Pipeline, attempt: Attempt, request: Request) -> Attempt:
        """A retry that takes regions apart, where they may be several objects that touch."""
        if request.search is False:
            return attempt
        picture, decisions = attempt.found.picture, dict(attempt.decisions)
        for i, whole in attempt.decisions.items():
            if self._may_be_several(whole, picture):
                from eigenview.clutter.touching import as_several

                region = attempt.observations[i]
                parts = as_several(self._fitter, pipeline, picture, region, request, self._settings)
                if parts:
                    del decisions[i]
                    free = max([len(attempt.observations), *decisions]) + 1
                    decisions |= dict(enumerate(parts, free))
        if decisions.keys() == attempt.decisions.keys():
            return attempt
        by_area = sorted(decisions.items(), key=lambda each: -each[1].observation.geometry.area)
        return attempt._replace(decisions=dict(by_area))

    def _may_be_several(self, whole: Decision, picture: Picture) -> bool:
        """Only at about the learned size, which cropped views do not have."""
        outline, area = whole.observation.outline, whole.observation.geometry.area
        swollen = whole.status == "defective" and whole.scale > _SWOLLEN
        if not (swollen or whole.object is None) or outline.matte is None or picture.detection:
            return False
        if whole.scale < _LARGER and not (self._settings.fixed or self._settings.rotations):
            return False
        least, most = self._areas
        return _TWO_PARTS * least < area < _MOST_PARTS * most and has_plain_backdrop(picture)

    @cached_property
    def _areas(self) -> tuple[float, float]:
        frames = [each.frame for each in self._cache.appearances]
        framed = self._has_outlines and 2 * frames.count(None) < len(frames)
        areas = self._record.regions.geometry["area"] * framed
        return float(areas.min()), float(areas.max())

    def _as_hidden(self, pipeline: Pipeline, attempt: Attempt, request: Request) -> Attempt:
        from eigenview.clutter.occlusion import as_partly_hidden
        from eigenview.clutter.precedence import better_of

        picture, decisions = attempt.found.picture, dict(attempt.decisions)
        for i, plain in attempt.decisions.items():
            whole = i < len(attempt.observations)  # and not a piece that was taken apart
            if whole and plain.status != "ok" and plain.observation.geometry.area:
                region, cropped = attempt.observations[i], self._settings.cropped
                if hidden := as_partly_hidden(
                    self._fitter, pipeline, picture, region, request, cropped=cropped
                ):
                    decisions[i] = better_of(plain, hidden, picture)
        return attempt._replace(decisions=decisions)

    def _need_outlines(self) -> None:
        if not self._has_outlines:
            raise OptionError(
                "A search needs the objects' outlines, and this model was learned from cropped "
                "pictures. Learn it without cropped, or with masks."
            )
