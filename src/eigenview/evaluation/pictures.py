"""Labelled pictures to test a model on."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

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

    faulty: Source | Sequence[bool] | None


class LabelledPictures(NamedTuple):
    """Views with their true labels, and how the model is to look at them."""

    views: list[View]
    request: Request

    @classmethod
    def of(cls, model: Model, source: Source, options: EvaluateOptions) -> Self:
        """List a source, and turn any frame numbers into poses."""
        request = model.request(options)
        listing = model.domain.listing(source, model.record, only(SourceOptions, options))
        if (faulty := options.get("faulty")) is not None:
            listing = listing._replace(views=_with_faulty(model, listing.views, faulty))
        for view in listing.views:
            if is_film(view.image):
                raise SourceError(f"{view.where} is a film, and has no true angles. Give pictures.")
        cutter = model.domain.cutter(listing, request.cropped, Job())
        return cls(with_true_angles(listing, cutter, model.settings.colour), request)


def _with_faulty(model: Model, views: list[View], faulty: Any) -> list[View]:
    """Some views with a flag for each, or followed by those of a source of faulty parts."""
    several = isinstance(faulty, Iterable) and not isinstance(faulty, str)
    items: list[Any] = list(faulty) if several else [faulty]
    if all(isinstance(each, int | np.bool_ | np.integer) for each in items):
        if len(items) not in (0, len(views)):
            raise SourceError(f"There are {len(views)} images but {len(items)} values of faulty.")
        flags = items or [view.faulty for view in views]
        return [replace(view, faulty=bool(flag)) for view, flag in zip(views, flags, strict=True)]
    # Only that they are faulty counts, so their names and numbers need make no sense.
    reading: SourceOptions = {"numbers": "none", "repeated": "extend"}
    if not all(isinstance(each, str | PathLike) for each in items):
        reading["objects"] = "faulty"
    more = model.domain.listing(items, model.record, reading).views
    paths = {view.image.resolve() for view in more if isinstance(view.image, Path)}
    good = (v for v in views if not (isinstance(v.image, Path) and v.image.resolve() in paths))
    return [*good, *(replace(view, faulty=True, frame=None) for view in more)]


def query_of(view: View) -> Query:
    """What to ask of a view."""
    return Query(view.image, detections_of(**view.marks) if view.marks else None, view.mask)
