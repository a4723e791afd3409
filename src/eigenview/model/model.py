"""The model: learned objects, and the questions that it answers."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import groupby
from os import PathLike
from types import MappingProxyType
from typing import Any, Unpack

import numpy as np

from eigenview.core.axes import Axis
from eigenview.core.eigenspace import Eigenspace
from eigenview.core.errors import EigenviewError, OptionError, listed
from eigenview.core.manifold import Manifold
from eigenview.core.options import checked
from eigenview.core.threads import Progress, in_batches, silent
from eigenview.files.frames import pictures_of
from eigenview.files.html import card
from eigenview.files.images import Image
from eigenview.imaging.detections import detections_of
from eigenview.imaging.regions import Regions, joined
from eigenview.learning.adjustments import Cell
from eigenview.learning.advice import Advice
from eigenview.learning.appearance import Appearance
from eigenview.learning.cache import Job
from eigenview.learning.carry_over import carried_over
from eigenview.learning.intake import SourceOptions
from eigenview.learning.record import MARGIN, Record, axis_order
from eigenview.learning.settings import Settings
from eigenview.model import storage
from eigenview.model.domain import Domain, Spaces
from eigenview.recognition.decision import Decision
from eigenview.recognition.findings import check_inspection
from eigenview.recognition.match import Match
from eigenview.recognition.pipeline import Pipeline
from eigenview.recognition.request import (
    BatchOptions,
    LookOptions,
    Query,
    RecognizeOptions,
    Request,
    queries_of,
)
from eigenview.recognition.tracker import Tracker
from eigenview.sources.gather import Source, resolve_repeats

OnError = Callable[[Image, EigenviewError], object]
Answer = list[Match] | EigenviewError

_SHOWN_OBJECTS, _SHOWN_EIGENIMAGES = 12, 5  # in a notebook


@dataclass(frozen=True)
class LearnedObject:
    """One object. Its ``space``, ``manifold`` and ``axes`` are those of its first stance."""

    name: str
    views: int
    stances: Mapping[str | None, Appearance]

    @property
    def space(self) -> Eigenspace:
        """The object eigenspace."""
        return next(iter(self.stances.values())).space

    @property
    def manifold(self) -> Manifold:
        """The manifold in that space: ``manifold(pose=30)`` is a point."""
        return next(iter(self.stances.values())).manifold

    @property
    def axes(self) -> tuple[Axis, ...]:
        """The parameters and their ranges."""
        return next(iter(self.stances.values())).axes


class Model:
    """Learned objects. Get one from ``eigenview.learn`` or ``eigenview.load``.

    A model never changes, and any number of threads may use it at once.

    Attributes:
        domain: What it is of, with the parts that go with that.
        record: The learned views.
        notes: What the change that made it skipped or could not do. They are not saved.
    """

    def __init__(
        self, domain: Domain[Any], record: Record, cache: Spaces, notes: Sequence[str] = ()
    ) -> None:
        self.domain, self.record, self.notes = domain, record, tuple(notes)
        self._cache = cache
        self._usual = self.request({})

    @property
    def settings(self) -> Settings:
        """Every value that it was learned with."""
        return self.domain.settings

    @property
    def universal(self) -> Eigenspace:
        """The eigenspace of all views of all objects."""
        return self._cache.universal

    @property
    def appearances(self) -> Sequence[Appearance]:
        """Every stance of every object."""
        return self._cache.appearances

    @cached_property
    def objects(self) -> Mapping[str, LearnedObject]:
        """The learned objects by name."""
        views, objects = Counter(label.object for label in self.record.labels), {}
        for name, group in groupby(self.appearances, key=lambda each: each.object):
            stances = MappingProxyType({each.stance: each for each in group})
            objects[name] = LearnedObject(name, views[name], stances)
        return MappingProxyType(objects)

    @property
    def axes(self) -> list[str]:
        """The names of the axes that any object has."""
        names = {axis.name for each in self.appearances for axis in each.axes}
        return sorted(names, key=axis_order)

    @cached_property
    def advice(self) -> Advice:
        """The errors to expect, the objects that look alike, and where more views would help."""
        return self.domain.advice(self.record, self._cache)

    @cached_property
    def pipeline(self) -> Pipeline:
        """The parts that answer. They are composed once, for the first picture."""
        return self.domain.pipeline(self.record, self._cache)

    def request(self, options: LookOptions) -> Request:
        """Check some options of ``recognize``, for its pipeline."""
        for name in ("search", "occlusion", "inspect"):
            if options.get(name) and name not in self.domain.offers:
                raise OptionError(f"{name} is for rigid objects, and this model is not of those.")
        request = Request.of(self.settings, options, self.record.bits)
        if options.get("inspect") or request.min_defect:
            check_inspection(self.record, self.settings, request.min_defect)
        return request

    @checked
    def recognize(self, image: Image, **options: Unpack[RecognizeOptions]) -> list[Match]:
        """Name each object in a picture and give its pose.

        Args:
            image: A path, a Pillow image, or a grey, RGB or RGBA array of any depth.

        Keyword Args:
            boxes: ``(x, y, width, height)`` of each object, from your own detector.
            masks: Instead, a mask of each, or one picture with a number for each and 0 between.
            cropped: Whether the picture is already cut out. By default, as the learned ones were.
            background: A picture of the empty scene.
            mask: A picture that is bright where the objects are. An alpha channel serves too.
            roi: ``(x, y, width, height)``: look only here.
            bgr: Arrays are in OpenCV's order.
            tolerance: Multiplies the threshold for "unknown", in place of the model's own value.
            occlusion: Objects may be partly hidden.
            search: Whether to look for the learned objects all over the picture. By default, only
                if it has no usable backdrop. False also leaves parts that touch as one region.
            scales: Their sizes in a search, against the learned ones. By default, at least 0.6
                to 1.7.
            inspect: Whether to look for defects. By default, only under a fixed camera.
            min_defect: The length of the smallest defect that matters: in pixels, or as text
                such as ``"0.5mm"`` if the camera is calibrated. It turns inspection on.

        Returns:
            A match for each object, largest first, or ``[]`` if there is none. With ``boxes`` or
            ``masks``, exactly one for each of those, in their order.
        """
        query, request = self._asked(image, options) if options else (Query(image), self._usual)
        return list(map(Decision.match, self.pipeline.recognise(query, request)))

    def _asked(self, image: Image, options: RecognizeOptions) -> tuple[Query, Request]:
        detections = detections_of(options.get("boxes"), options.get("masks"))
        return Query(image, detections), self.request(options)

    @checked
    def recognize_many(
        self,
        images: Iterable[Image],
        *,
        on_error: OnError | None = None,
        executor: Executor | None = None,
        **options: Unpack[BatchOptions],
    ) -> Iterator[list[Match]]:
        """``recognize`` for many pictures, on all cores: lazily, in order, a list for each.

        Args:
            images: The pictures.
            on_error: Called with a bad picture and its error, and that picture gives ``[]``.
                Without this, a bad picture raises when its turn comes.
            executor: Where to do the work. Its workers must be able to open any paths.
            **options: Those of ``recognize``. ``boxes`` and ``masks`` have an entry for each
                picture. A plain list of boxes, or one label picture, is for every picture.
        """
        if isinstance(images, str | PathLike):
            raise OptionError(
                f"recognize_many takes a list of pictures. Use recognize for {images}."
            )
        if not isinstance(images, Sequence | np.ndarray):  # a camera may reuse its buffer
            images = (each.copy() if isinstance(each, np.ndarray) else each for each in images)
        answers = self.answers(queries_of(images, options), self.request(options), executor)
        return _reported(answers, on_error)

    def answers(
        self, queries: Iterable[Query], request: Request, executor: Executor | None = None
    ) -> Iterator[tuple[Query, Answer]]:
        """Each query with its matches or its error, from all cores."""
        if executor is None:
            self.pipeline  # noqa: B018 - made once, before the threads would each make one
        return in_batches(partial(self._batch, request), queries, executor)

    def _batch(self, request: Request, queries: list[Query]) -> list[Answer]:
        return [
            list(map(Decision.match, each)) if isinstance(each, list) else each
            for each in self.pipeline.recognise_many(queries, request)
        ]

    @checked
    def track(
        self,
        frames: Iterable[Image] | str | PathLike[str] | int,
        *,
        camera_size: tuple[int, int] | None = None,
        on_error: OnError | None = None,
        **options: Unpack[BatchOptions],
    ) -> Iterator[list[Match]]:
        """``recognize_many`` for consecutive frames, each making the next quicker and steadier.

        ``frames`` is an iterable of pictures, the path of a film, or a camera: its number, a
        device such as ``/dev/video0``, or the URL of a stream. ``camera_size`` is the width and
        height that the camera must give.
        Each answer comes before the next frame is read; a camera's older frames are dropped.
        """
        if isinstance(frames, str | PathLike | int):
            frames, options["bgr"] = pictures_of(frames, camera_size), False
        elif camera_size is not None:
            raise OptionError("These frames are no camera, so leave out camera_size.")
        tracker = Tracker(self.pipeline, self.request(options), self.record.periods)

        def follow(query: Query) -> tuple[Query, Answer]:
            try:
                return query, list(map(Decision.match, tracker.follow(query)))
            except EigenviewError as error:
                return query, error

        return _reported(map(follow, queries_of(frames, options)), on_error)

    @checked
    def regions(self, image: Image, **options: Unpack[RecognizeOptions]) -> Regions:
        """What ``recognize`` cuts out of a picture and normalises."""
        found = self.pipeline.find(*self._asked(image, options))
        none = self.record.regions.take(slice(0)).trimmed(MARGIN)
        return joined([each.regions for each in found] or [none])

    def describe(self, regions: Regions) -> tuple[np.ndarray, np.ndarray]:
        """The vectors of some regions: for the universal eigenspace, and for the objects' own."""
        description = self.pipeline.describe(regions)
        return description.for_name, description.for_pose

    @checked
    def add(
        self, source: Source, *, progress: Progress = silent, **options: Unpack[SourceOptions]
    ) -> Model:
        """A new model that also knows the views of ``source``. The options are those of ``learn``.

        A name that is already learned is an error, unless ``repeated`` is "replace", "extend"
        (more views of it) or "stance" (it lies another way).
        """
        old, repeated = self.record, options.get("repeated")
        new, notes, job = self.domain.read(source, old, options, Job(progress))
        keys = set(new.stances())
        stances = resolve_repeats(keys, set(old.stances()), repeated, "it is already learned")
        if repeated == "replace":
            old = old.take([i for i, label in enumerate(old.labels) if label.key not in keys])
        for labels in (new.labels, new.left_out):
            labels[:] = [label._replace(stance=stances[label.key]) for label in labels]
        renamed = {key._replace(stance=stances[key]): each for key, each in job.gradients.items()}
        # Those of a stance that is extended are of only some of its views.
        job = replace(job, gradients={key: renamed[key] for key in renamed.keys() - old.stances()})
        record, names = old.joined(new), {key.object for key in keys}
        cell, more = carried_over(self.record, record, names)
        return self._changed(replace(record, cell=cell), names, job, [*notes, *more])

    @checked
    def remove(self, *names: str | Iterable[str], progress: Progress = silent) -> Model:
        """A new model without these objects."""
        given = (name for each in names for name in ([each] if np.isscalar(each) else each))
        gone = {
            name if name in self.objects else self.record.name_of(name) for name in map(str, given)
        }
        if len(gone) == len(self.objects):
            raise EigenviewError("That would leave the model empty. Add another object first.")
        kept = [i for i, label in enumerate(self.record.labels) if label.object not in gone]
        return self._changed(self.record.take(kept), gone, Job(progress))

    @checked
    def symmetric(self, orders: Mapping[str, int | str]) -> Model:
        """A new model with these orders of symmetry, such as 6, "round" or "none"."""
        names = set(map(self.record.name_of, orders))
        return self._changed(self.record.with_symmetries(orders), names, Job(), self.notes)

    def _changed(
        self, record: Record, names: set[str], job: Job, notes: Sequence[str] = ()
    ) -> Model:
        """The model of a record that differs from this one's only in these objects."""
        old, new = (
            Counter(label.object for label in each.labels) for each in (self.record, record)
        )
        changed = {name: max(old[name], new[name]) for name in names}
        cache = self.domain.updated(self._cache, record, changed, job)
        return Model(self.domain, record, cache, notes)

    def with_cell(self, cell: Cell, notes: Sequence[str] = ()) -> Model:
        """A new model with other adjustments. ``zero``, ``calibrate`` and ``tune`` work by this."""
        domain = self.domain.but(fixed=True) if cell.camera else self.domain
        return Model(domain, replace(self.record, cell=cell), self._cache, notes)

    @checked
    def save(self, path: str | PathLike[str]) -> None:
        """Write the model to one file. An old file there stays whole until the new one is."""
        storage.write(path, self.settings, self.record, self.domain.stored(self._cache))

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.domain, self.record, self._cache, self.notes)

    def _repr_html_(self) -> str:
        from eigenview.learning.pixel_space import PixelSpace

        title = f"A model of {len(self.objects)} object(s); method: {self.settings.method}"
        rows = [
            (name, f"{learned.views} views", ", ".join(map(str, learned.axes)))
            for name, learned in list(self.objects.items())[:_SHOWN_OBJECTS]
        ]
        pixels = PixelSpace.of(self.record.regions, self.settings, _SHOWN_EIGENIMAGES)
        return card(title, rows, pixels.captioned(_SHOWN_EIGENIMAGES, height=96))

    def __repr__(self) -> str:
        return f"Model({listed(list(self.objects))}; {len(self.record.labels)} views)"


def _reported(
    answers: Iterable[tuple[Query, Answer]], on_error: OnError | None
) -> Iterator[list[Match]]:
    for query, answer in answers:
        if isinstance(answer, EigenviewError):
            if on_error is None:
                raise answer
            on_error(query.image, answer)
            answer = []
        yield answer
