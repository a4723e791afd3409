"""The cache: spaces, manifolds and thresholds, all built from the record."""

from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from eigenview.core.eigenspace import Eigenspace
from eigenview.core.threads import Progress, each_of, in_order
from eigenview.model.appearance import Appearance, Lesson
from eigenview.model.calibration import Calibration, shown_as_strangers
from eigenview.model.face_space import FaceSpace
from eigenview.model.index import Index
from eigenview.model.record import Record
from eigenview.model.settings import Settings

# Raise this whenever the same record would give another cache; saved ones are then rebuilt.
STAMP = 2

_LARGE, _DRIFT = 50, 0.05  # stances; and a share of the views
_MOST_UNIVERSAL = 200_000_000  # numbers; past this, the universal space is fitted on a sample


class Cache(NamedTuple):
    """All that recognition needs."""

    universal: Eigenspace
    appearances: list[Appearance]
    calibration: Calibration
    face_space: FaceSpace | None = None
    drift: int = 0  # views that were added or removed since the universal space was fitted

    @classmethod
    def build(
        cls,
        record: Record,
        settings: Settings,
        progress: Progress,
        executor: Executor | None = None,
    ) -> Self:
        """Learn. This is the one path for learning, adding, removing and opening an older file."""
        if settings.faces:
            return cls._of_faces(record, settings)
        lessons = _lessons(record, list(record.stances()), settings, progress, executor)
        stride = 1 + sum(each.name_vectors.size for each in lessons) // _MOST_UNIVERSAL
        vectors = np.vstack([each.name_vectors[::stride] for each in lessons])
        universal = Eigenspace.fit(vectors, settings.dimensions)
        del vectors
        appearances = _appearances(lessons, universal, settings, progress, executor)
        index = Index(universal, appearances, settings)
        return cls(universal, appearances, Calibration.of(index, appearances, lessons))

    def updated(
        self, record: Record, changed: set[str], views: int, settings: Settings, progress: Progress
    ) -> Self:
        """The cache of a record in which some objects, of so many views, have changed.

        A few views hardly move the universal space of a large model, so that is kept, and only
        those objects are learned, until such changes add up.
        """
        drift = self.drift + views
        if settings.faces or len(self.appearances) < _LARGE or drift > _DRIFT * len(record.labels):
            return self.build(record, settings, progress)
        stances = [each for each in record.stances() if record.labels[each.start].object in changed]
        lessons = _lessons(record, stances, settings, progress, None)
        fresh = _appearances(lessons, self.universal, settings, progress, None)
        by_key = {(each.object, each.stance or ""): each for each in self.appearances + fresh}
        appearances = [by_key[record.labels[each.start][:2]] for each in record.stances()]
        numbers = {id(each): i for i, each in enumerate(appearances)}
        moved = [numbers.get(id(each)) for each in self.appearances]
        alike = [
            (first, second, share, ratio)
            for a, b, share, ratio in self.calibration.alike
            if (first := moved[a]) is not None and (second := moved[b]) is not None
        ]
        if lessons and len({each.object for each in appearances}) > 1:
            shown = {numbers[id(each)]: lesson for each, lesson in zip(fresh, lessons, strict=True)}
            alike += shown_as_strangers(
                Index(self.universal, appearances, settings), appearances, shown
            )[1]
        return type(self)(
            self.universal, appearances, self.calibration._replace(alike=alike), None, drift
        )

    @classmethod
    def _of_faces(cls, record: Record, settings: Settings) -> Self:
        face_space, vectors, limit = FaceSpace.learn(record, settings)
        universal = Eigenspace.fit(vectors, settings.dimensions)
        points, geometry = universal.project(vectors), record.regions.geometry
        appearances = [
            Appearance.of_points(
                record.labels[views.start], universal, points[views], geometry[views]
            )
            for views in record.stances()
        ]
        return cls(universal, appearances, Calibration(limit, [], everywhere=True), face_space)


def _lessons(
    record: Record,
    stances: list[slice],
    settings: Settings,
    progress: Progress,
    executor: Executor | None,
) -> list[Lesson]:
    lessons, parts = [], (record.take(range(each.start, each.stop)) for each in stances)
    for lesson in in_order(partial(Lesson.of, settings=settings), parts, executor):
        lessons.append(lesson)
        progress("Describing views", len(lessons), len(stances))
    return lessons


def _appearances(
    lessons: list[Lesson],
    universal: Eigenspace,
    settings: Settings,
    progress: Progress,
    executor: Executor | None,
) -> list[Appearance]:
    appearances = []
    for each in each_of(
        partial(Appearance.learn, universal=universal, settings=settings), lessons, executor
    ):
        # One that comes back from another process has a copy of the space that all should share.
        appearances.append(each if settings.object_dimensions else replace(each, space=universal))
        progress("Learning objects", len(appearances), len(lessons))
    return appearances
