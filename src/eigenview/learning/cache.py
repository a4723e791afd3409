"""The cache: spaces, manifolds and thresholds, all built from the record."""

from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

import numpy as np

from eigenview.core.eigenspace import Eigenspace
from eigenview.core.threads import Progress, each_of, in_order, silent
from eigenview.learning.appearance import Appearance, learn_stance
from eigenview.learning.calibration import Calibration, Shown, shown_as_strangers
from eigenview.learning.ceilings import with_ceilings
from eigenview.learning.expectation import Expectation
from eigenview.learning.extractor import Extractor
from eigenview.learning.index import Index
from eigenview.learning.record import Record
from eigenview.learning.settings import Settings
from eigenview.learning.structure_space import StructureIndex, StructureSpace
from eigenview.learning.training import TrainingSet
from eigenview.sources.views import StanceKey

_LARGE, _DRIFT = 50, 0.05  # stances; and a share of the views
_MOST_UNIVERSAL = 200_000_000  # numbers; past this, the universal space is fitted on a sample


@dataclass(frozen=True)
class Job:
    """How some learning is to be done, which makes no difference to its result.

    Attributes:
        progress: Told of each step.
        executor: Where the work runs. By default, on this machine's cores.
        gradients: Of some stances' views, where screening has taken them already.
    """

    progress: Progress = silent
    executor: Executor | None = None
    gradients: Mapping[StanceKey, np.ndarray] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Cache:
    """All that recognising rigid objects needs."""

    universal: Eigenspace
    appearances: list[Appearance]
    index: Index
    calibration: Calibration
    structures: list[StructureSpace]  # one for each appearance if the model aligns, or else none
    drift: int = 0  # views that were added or removed since the universal space was fitted

    @classmethod
    def build(cls, record: Record, settings: Settings, extractor: Extractor, job: Job) -> Self:
        """Learn. This is the one path for learning, adding, removing and opening an older file."""
        training = _training_sets(record, record.stances(), settings, extractor, job)
        stride = 1 + sum(each.name_vectors.size for each in training) // _MOST_UNIVERSAL
        vectors = np.vstack([each.name_vectors[::stride] for each in training])
        universal = Eigenspace.fit(vectors, settings.dimensions)
        del vectors
        appearances, expectations = _unzipped(_learned(training, universal, settings, job))
        index = index_of(universal, appearances, expectations, settings)
        new = dict(enumerate(training))
        shown = shown_as_strangers(index, appearances, expectations, new)
        calibration = Calibration.of(appearances, expectations, shown)
        structures = _structures({}, new, appearances, shown, settings)
        return cls(universal, appearances, index, calibration, structures)

    def updated(
        self,
        record: Record,
        changed: Mapping[str, int],
        settings: Settings,
        extractor: Extractor,
        job: Job,
    ) -> Self:
        """The cache of a record in which some objects, of so many views each, have changed.

        A few views hardly move the universal space of a large model, so that is kept, and only
        those objects are learned, until such changes add up.
        """
        drift = self.drift + sum(changed.values())
        if len(self.appearances) < _LARGE or drift > _DRIFT * len(record.labels):
            return self.build(record, settings, extractor, job)
        stances = record.stances()
        fresh = {key: views for key, views in stances.items() if key.object in changed}
        training = _training_sets(record, fresh, settings, extractor, job)
        old = zip(self.appearances, self.calibration.expectations, strict=True)
        by_key = {
            appearance.key: (appearance, expectation)
            for appearance, expectation in (
                *old,
                *_learned(training, self.universal, settings, job),
            )
        }
        appearances, expectations = _unzipped(by_key[key] for key in stances)
        index = index_of(self.universal, appearances, expectations, settings)

        numbers = {key: i for i, key in enumerate(stances)}
        moved = {
            i: numbers[a.key] for i, a in enumerate(self.appearances) if a.object not in changed
        }
        alike = [
            pair._replace(first=moved[pair.first], second=moved[pair.second])
            for pair in self.calibration.alike
            if pair.first in moved and pair.second in moved
        ]
        new = {numbers[each.key]: each for each in training}
        shown = shown_as_strangers(index, appearances, expectations, new)
        calibration = Calibration(expectations, self.calibration.ceiling, alike + shown.alike)
        kept = {moved[i]: each for i, each in enumerate(self.structures) if i in moved}
        structures = _structures(kept, new, appearances, shown, settings)
        return type(self)(self.universal, appearances, index, calibration, structures, drift)


def index_of(
    universal: Eigenspace,
    appearances: list[Appearance],
    expectations: list[Expectation],
    settings: Settings,
) -> Index:
    """The index of some appearances."""
    return Index(universal, appearances, settings, [each.residual for each in expectations])


def _structures(
    kept: dict[int, StructureSpace],
    new: dict[int, TrainingSet],
    appearances: list[Appearance],
    shown: Shown,
    settings: Settings,
) -> list[StructureSpace]:
    """A structure space for each appearance, if the model aligns: those kept, and the new ones."""
    if not settings.aligns:
        return []
    spaces = kept | {
        i: StructureSpace.of(
            each.structure_vectors, each.views.varying, each.views.places, settings
        )
        for i, each in new.items()
        if each.structure_vectors is not None
    }
    samples = [each.samples for each in appearances]
    return with_ceilings(StructureIndex([spaces[i] for i in sorted(spaces)], samples), new, shown)


def _training_sets(
    record: Record,
    stances: Mapping[StanceKey, slice],
    settings: Settings,
    extractor: Extractor,
    job: Job,
) -> list[TrainingSet]:
    parts = (
        (record.take(range(views.start, views.stop)), job.gradients.get(key))
        for key, views in stances.items()
    )
    described = []
    for each in in_order(partial(_describe, settings, extractor), parts, job.executor):
        described.append(each)
        job.progress("Describing views", len(described), len(stances))
    return described


def _describe(
    settings: Settings, extractor: Extractor, part: tuple[Record, np.ndarray | None]
) -> TrainingSet:
    return TrainingSet.of(*part, settings, extractor)


def _learned(
    training: list[TrainingSet], universal: Eigenspace, settings: Settings, job: Job
) -> list[tuple[Appearance, Expectation]]:
    learned, learn = [], partial(learn_stance, universal=universal, settings=settings)
    for appearance, expectation in each_of(learn, training, job.executor):
        if not settings.object_dimensions:  # another process has only a copy of the shared space
            appearance = replace(appearance, space=universal)
        learned.append((appearance, expectation))
        job.progress("Learning objects", len(learned), len(training))
    return learned


def _unzipped(
    learned: Iterable[tuple[Appearance, Expectation]],
) -> tuple[list[Appearance], list[Expectation]]:
    appearances, expectations = zip(*learned, strict=True)
    return list(appearances), list(expectations)
