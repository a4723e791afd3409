"""The model: learned objects, and the questions that it answers."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property, partial
from itertools import groupby
from os import PathLike
from types import MappingProxyType
from typing import Any, TypeVar, Unpack

import numpy as np

from eigenview.core.axes import Axis
from eigenview.core.eigenspace import Eigenspace
from eigenview.core.errors import EigenviewError, OptionError, listed
from eigenview.core.manifold import Manifold
from eigenview.core.threads import Progress, in_batches, silent
from eigenview.files.images import Image
from eigenview.files.video import pictures_of
from eigenview.imaging.finders import Found
from eigenview.imaging.regions import Regions
from eigenview.imaging.scene import Box
from eigenview.model import storage
from eigenview.model.advice import Advice
from eigenview.model.appearance import Appearance, describe
from eigenview.model.cache import Cache
from eigenview.model.cell import order_of
from eigenview.model.face_recogniser import FaceRecogniser
from eigenview.model.intake import SourceOptions, read_source
from eigenview.model.match import Match
from eigenview.model.recogniser import Recogniser
from eigenview.model.record import Record, axis_order
from eigenview.model.request import Request
from eigenview.model.settings import Settings
from eigenview.model.sizes import twins_of
from eigenview.model.tracker import Tracker
from eigenview.sources.gather import Source, resolve_repeats
from eigenview.sources.views import clean_name

OnError = Callable[[Image, EigenviewError], object]
Result = TypeVar("Result")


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
        settings: Every value that it was learned with.
        record: The learned views.
        notes: What was skipped in the source that was read last. They are not saved.
    """

    def __init__(
        self, settings: Settings, record: Record, cache: Cache, notes: Sequence[str] = ()
    ) -> None:
        self.settings = settings
        self.record = record
        self.notes = tuple(notes)
        self._cache = cache
        self._usual = Request.of(settings)

    @property
    def universal(self) -> Eigenspace:
        """The eigenspace of all views of all objects."""
        return self._cache.universal

    @cached_property
    def objects(self) -> Mapping[str, LearnedObject]:
        """The learned objects by name."""
        pairs = zip(self._cache.appearances, self.record.stances(), strict=True)
        objects = {}
        for name, group in groupby(pairs, key=lambda pair: pair[0].object):
            appearances, views = zip(*group, strict=True)
            stances = MappingProxyType({each.stance: each for each in appearances})
            objects[name] = LearnedObject(name, views[-1].stop - views[0].start, stances)
        return MappingProxyType(objects)

    @property
    def axes(self) -> list[str]:
        """The names of the axes that any object has."""
        names = {axis.name for each in self._cache.appearances for axis in each.axes}
        return sorted(names, key=axis_order)

    @cached_property
    def advice(self) -> Advice:
        """The errors to expect, the objects that look alike, and where more views would help."""
        return Advice.of(self.record, self._cache)

    @cached_property
    def _recogniser(self) -> Recogniser:
        kind = FaceRecogniser if self.settings.faces else Recogniser
        twins = twins_of(self._cache.appearances, self._cache.calibration)
        if twins or self.settings.fixed or self.record.cell.zeros:
            from eigenview.model.cell_recogniser import CellRecogniser

            kind = kind if self.settings.faces else CellRecogniser
        return kind(self.record, self._cache, self.settings)

    def recognize(
        self,
        image: Image,
        *,
        cropped: bool | None = None,
        background: "Image | None" = None,
        mask: "Image | None" = None,
        roi: Box | None = None,
        bgr: bool = False,
        tolerance: float | None = None,
        occlusion: bool = False,
        search: bool = False,
        scales: tuple[float, float] | None = None,
    ) -> list[Match]:
        """Name each object in a picture and give its pose, largest first; ``[]`` if there is none.

        Args:
            image: A path, a Pillow image, or a grey, RGB or RGBA array of any depth.
            cropped: Whether the picture is already cut out. By default, as the learned ones were.
            background: A picture of the empty scene.
            mask: A picture that is bright where the objects are. An alpha channel serves too.
            roi: ``(x, y, width, height)``: look only here.
            bgr: Arrays are in OpenCV's order.
            tolerance: Multiplies the threshold for "unknown", in place of the model's own value.
            occlusion: Objects may be partly hidden.
            search: There is no usable backdrop: look for the learned objects all over the picture.
            scales: Their sizes in that search, against the learned ones. By default, 0.6 to 1.7.
        """
        request, recogniser = self._usual, self._recogniser
        usual = cropped is background is mask is roi is tolerance is scales is None
        if not usual or bgr or occlusion or search:
            scene: dict[str, Any] = {"background": background, "mask": mask, "roi": roi, "bgr": bgr}
            request = Request.of(
                self.settings,
                cropped=cropped,
                tolerance=tolerance,
                occlusion=occlusion,
                search=search,
                scales=scales,
                **scene,
            )
        return recogniser.identify([recogniser.find(image, request)], request)[0]

    def recognize_many(
        self,
        images: Iterable[Image],
        *,
        on_error: OnError | None = None,
        executor: Executor | None = None,
        **options: Any,
    ) -> Iterator[list[Match]]:
        """``recognize`` for many pictures, on all cores: lazily, in order, a list for each.

        A bad picture raises when its turn comes. With ``on_error``, that is called with the
        picture and the error instead, and the picture gives ``[]``. With an ``executor``, the work
        is done there; its workers must be able to open any paths.
        """
        if isinstance(images, str | PathLike):
            raise OptionError(
                f"recognize_many takes a list of pictures. Use recognize for {images}."
            )
        work = partial(self._batch, Request.of(self.settings, **options))
        if executor is None:
            self._recogniser  # noqa: B018 - made once, before the threads would each make one
        if not isinstance(images, Sequence | np.ndarray):  # a camera may reuse its buffer
            images = (each.copy() if isinstance(each, np.ndarray) else each for each in images)
        return _reported(in_batches(work, images, executor), on_error)

    def _batch(self, request: Request, images: list[Image]) -> list[list[Match] | EigenviewError]:
        recogniser = self._recogniser
        found = [_attempt(partial(recogniser.find, request=request), each) for each in images]
        good = [each for each in found if isinstance(each, Found)]
        answers = iter(recogniser.identify(good, request) if good else ())
        return [next(answers) if isinstance(each, Found) else each for each in found]

    def track(
        self,
        frames: "Iterable[Image] | str | PathLike[str] | int",
        *,
        on_error: OnError | None = None,
        **options: Any,
    ) -> Iterator[list[Match]]:
        """``recognize_many`` for consecutive frames, each making the next quicker and steadier.

        ``frames`` is an iterable of pictures, the path of a film, or the number of a camera.
        Each answer comes before the next frame is read; a camera's older frames are dropped.
        """
        if isinstance(frames, str | PathLike | int):
            frames, options = pictures_of(frames), options | {"bgr": False}
        tracker = Tracker(
            self._recogniser, Request.of(self.settings, **options), self.record.periods
        )
        return _reported(((frame, _attempt(tracker.follow, frame)) for frame in frames), on_error)

    def regions(self, image: Image, **options: Any) -> Regions:
        """What ``recognize`` cuts out of a picture and normalises, largest first."""
        found = self._recogniser.find(image, Request.of(self.settings, **options))
        return self._recogniser.normalised(found.regions)

    def describe(self, regions: Regions) -> tuple[np.ndarray, np.ndarray]:
        """The vectors of some regions: for the universal eigenspace, and for the objects' own."""
        for_name, for_pose = describe(regions, self.settings)
        if faces := self._cache.face_space:
            for_name = for_pose = faces.whitening(for_name)
        return for_name, for_pose

    def add(
        self, source: Source, *, progress: Progress = silent, **options: Unpack[SourceOptions]
    ) -> "Model":
        """A new model that also knows the views of ``source``. The options are those of ``learn``.

        A name that is already learned is an error, unless ``repeated`` is "replace", "extend"
        (more views of it) or "stance" (it lies another way).
        """
        old, repeated = self.record, options.get("repeated")
        new, notes = read_source(source, self.settings, progress, old.periods, None, **options)
        keys = {label[:2] for label in new.labels}
        stances = resolve_repeats(
            keys, {label[:2] for label in old.labels}, repeated, "it is already learned"
        )
        if repeated == "replace":
            old = old.take([i for i, label in enumerate(old.labels) if label[:2] not in keys])
        for labels in (new.labels, new.left_out):
            labels[:] = [label._replace(stance=stances[label[:2]]) for label in labels]
        return self._changed(old.joined(new), {name for name, _ in keys}, progress, notes)

    def remove(self, *names: str | Iterable[str], progress: Progress = silent) -> "Model":
        """A new model without these objects."""
        gone = {self._name(n) for each in names for n in ([each] if np.isscalar(each) else each)}
        if len(gone) == len(self.objects):
            raise EigenviewError("That would leave the model empty. Add another object first.")
        kept = [i for i, label in enumerate(self.record.labels) if label.object not in gone]
        return self._changed(self.record.take(kept), gone, progress)

    def _changed(
        self, record: Record, names: set[str], progress: Progress, notes: Sequence[str] = ()
    ) -> "Model":
        """The model of a record that differs from this one's only in these objects."""
        views = max(
            sum(label.object in names for label in each.labels) for each in (record, self.record)
        )
        return Model(
            self.settings,
            record,
            self._cache.updated(record, names, views, self.settings, progress),
            notes,
        )

    def symmetric(self, orders: Mapping[str, int | str]) -> "Model":
        """A new model with these orders of symmetry, such as 6, "round" or "none"."""
        declared = {self._name(name): order_of(order) for name, order in orders.items()}
        cell = replace(self.record.cell, symmetries=self.record.cell.symmetries | declared)
        return self._changed(replace(self.record, cell=cell), set(declared), silent, self.notes)

    def with_cell(self, settings: Settings | None = None, **changes: Any) -> "Model":
        """A new model with other adjustments. ``zero``, ``calibrate`` and ``tune`` work by this."""
        record = replace(self.record, cell=replace(self.record.cell, **changes))
        return Model(settings or self.settings, record, self._cache)

    def _name(self, given: object) -> str:
        if (name := clean_name(given)) not in self.objects:
            known = get_close_matches(name, self.objects) or list(self.objects)
            raise EigenviewError(f"The model has no object named {name!r}. It has {listed(known)}.")
        return name

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model to one file. An old file there stays whole until the new one is."""
        storage.save(path, self.settings, self.record, self._cache)

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.settings, self.record, self._cache, self.notes)

    def _repr_html_(self) -> str:
        from eigenview.reporting.notebook import of_model

        return of_model(self)

    def __repr__(self) -> str:
        return f"Model({listed(list(self.objects))}; {len(self.record.labels)} views)"


def _attempt(work: Callable[[Image], Result], image: Image) -> Result | EigenviewError:
    try:
        return work(image)
    except EigenviewError as error:
        return error


def _reported(
    results: Iterable[tuple[Image, list[Match] | EigenviewError]], on_error: OnError | None
) -> Iterator[list[Match]]:
    for image, result in results:
        if isinstance(result, EigenviewError):
            if on_error is None:
                raise result
            on_error(image, result)
            result = []
        yield result


def built(
    settings: Settings,
    record: Record,
    progress: Progress,
    notes: Sequence[str] = (),
    executor: Executor | None = None,
) -> Model:
    """The model of a record."""
    settings = settings.but(colour=record.regions.patches.shape[1] == 4)
    return Model(settings, record, Cache.build(record, settings, progress, executor), notes)


def learned(source: Source, preset: Settings, progress: Progress, **options: Any) -> Model:
    """The model of a source. The options say how to read it, or override the preset."""
    reading = {name: options.pop(name) for name in SourceOptions.__annotations__ if name in options}
    symmetry, executor = options.pop("symmetry", None), options.pop("executor", None)
    settings = preset.but(**options)
    record, notes = read_source(source, settings, progress, {}, executor, **reading)
    model = built(settings, record, progress, notes, executor)
    return model.symmetric(symmetry) if symmetry else model


def load(path: str | PathLike[str], *, progress: Progress = silent) -> Model:
    """Open a model file. One from an older release may take as long to open as it took to learn."""
    settings, record, cache = storage.load(path)
    return built(settings, record, progress) if cache is None else Model(settings, record, cache)
