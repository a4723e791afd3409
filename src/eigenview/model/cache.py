"""The cache: spaces, manifolds and thresholds, all built from the record."""

from typing import NamedTuple, Self

import numpy as np

from eigenview.core.eigenspace import Eigenspace
from eigenview.core.threads import Progress
from eigenview.model.appearance import Appearance, Lesson
from eigenview.model.calibration import Calibration
from eigenview.model.face_space import FaceSpace
from eigenview.model.index import Index
from eigenview.model.record import Record
from eigenview.model.settings import Settings

# Raise this whenever the same record would give another cache; saved ones are then rebuilt.
STAMP = 2

_MOST_UNIVERSAL = 200_000_000  # numbers; past this, the universal space is fitted on a sample


class Cache(NamedTuple):
    """All that recognition needs."""

    universal: Eigenspace
    appearances: list[Appearance]
    calibration: Calibration
    face_space: FaceSpace | None = None

    @classmethod
    def build(cls, record: Record, settings: Settings, progress: Progress) -> Self:
        """Learn. This is the one path for learning, adding, removing and opening an older file."""
        if settings.faces:
            return cls._of_faces(record, settings)
        stances = list(record.stances())
        lessons = []
        for views in stances:
            lessons.append(Lesson.of(record, views, settings))
            progress("Describing views", len(lessons), len(stances))

        stride = 1 + sum(each.name_vectors.size for each in lessons) // _MOST_UNIVERSAL
        vectors = np.vstack([each.name_vectors[::stride] for each in lessons])
        universal = Eigenspace.fit(vectors, settings.dimensions)
        del vectors

        appearances = []
        for lesson in lessons:
            appearances.append(Appearance.learn(lesson, universal, settings))
            progress("Learning objects", len(appearances), len(lessons))
        index = Index(universal, appearances, settings)
        return cls(universal, appearances, Calibration.of(index, appearances, lessons))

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
