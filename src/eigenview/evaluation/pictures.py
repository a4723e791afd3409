"""Labelled pictures to test a model on."""

from typing import NamedTuple, Self

from eigenview.core.errors import SourceError
from eigenview.core.options import only
from eigenview.files.video import is_film
from eigenview.imaging.detections import detections_of
from eigenview.learning.cache import Job
from eigenview.learning.intake import SourceOptions, with_true_angles
from eigenview.model.model import Model
from eigenview.recognition.request import LookOptions, Query, Request
from eigenview.sources.gather import Source
from eigenview.sources.views import View


class EvaluateOptions(SourceOptions, LookOptions, total=False):
    """How to read test pictures, as for ``eigenview.learn``, and to look, as for ``recognize``."""


class LabelledPictures(NamedTuple):
    """Views with their true labels, and how the model is to look at them."""

    views: list[View]
    request: Request

    @classmethod
    def of(cls, model: Model, source: Source, options: EvaluateOptions) -> Self:
        """List a source, and turn any frame numbers into poses."""
        request = model.request(options)
        listing = model.domain.listing(source, model.record, only(SourceOptions, options))
        for view in listing.views:
            if is_film(view.image):
                raise SourceError(f"{view.where} is a film, and has no true angles. Give pictures.")
        cutter = model.domain.cutter(listing, request.cropped, Job())
        return cls(with_true_angles(listing, cutter, model.settings.colour), request)


def query_of(view: View) -> Query:
    """What to ask of a view."""
    return Query(view.image, detections_of(**view.marks) if view.marks else None, view.mask)
