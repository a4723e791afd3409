"""What a model is of, rigid objects or faces, and so which parts it learns and answers with."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, ClassVar, Protocol, Self

from eigenview.core.eigenspace import Eigenspace
from eigenview.core.errors import OptionError
from eigenview.imaging.features.builtin import Describe
from eigenview.imaging.features.plug_in import Features, label_of
from eigenview.imaging.segmentation.finders import Finder, WholeImage, in_frame
from eigenview.learning.advice import Advice
from eigenview.learning.appearance import Appearance
from eigenview.learning.cache import Job
from eigenview.learning.cutting import Cut, Cutter
from eigenview.learning.extractor import Extractor
from eigenview.learning.intake import Listing, SourceOptions, take_in
from eigenview.learning.record import MARGIN, Record
from eigenview.learning.screening import screened
from eigenview.learning.settings import Settings
from eigenview.model.cache_file import Stored
from eigenview.recognition.pipeline import Pipeline
from eigenview.sources.gather import Source


class Spaces(Protocol):
    """What the cache of every domain has."""

    @property
    def universal(self) -> Eigenspace: ...  # noqa: D102
    @property
    def appearances(self) -> list[Appearance]: ...  # noqa: D102


@dataclass(frozen=True)
class Domain[Learned: Spaces](ABC):
    """The recipe of a model.

    Attributes:
        settings: The model's.
        own_features: The user's features that those name.
        offers: Which of "search", "occlusion", "inspect" and "calibrate" it has parts for.
    """

    settings: Settings
    own_features: tuple[Features, ...] = ()
    offers: ClassVar[frozenset[str]] = frozenset()

    def __post_init__(self) -> None:
        known = [*self.built_in_features(), *map(label_of, self.own_features)]
        for name in (self.settings.name_features, self.settings.pose_features):
            if name not in known:
                raise OptionError(f"Unknown features {name!r}: use {' or '.join(known)}.")

    def but(self, **changes: Any) -> Self:
        """The same, with some settings changed."""
        settings = self.settings.but(**changes)
        return self if settings == self.settings else replace(self, settings=settings)

    @cached_property
    def extractor(self) -> Extractor:
        """The features of both stages."""
        return Extractor.of(self.settings, self.built_in_features(), self.own_features)

    def read(
        self, source: Source, known: Record | None, options: SourceOptions, job: Job
    ) -> tuple[Record, list[str], Job]:
        """The record of a source, notes on what was skipped, and the job of learning it.

        ``known`` is the record that it is to join.
        """
        listing = self.listing(source, known, options).without_faulty().of_one_depth()
        settings = self.settings
        earlier = known.angles_to_keep(options.get("repeated")) if known else {}
        cutter = self.cutter(listing, settings.cropped, job)
        record = take_in(
            listing,
            cutter,
            settings.colour,
            lambda cuts: self.usable(cuts, listing, cutter),
            earlier,
        )
        if settings.screen:
            record, gradients = screened(record, cropped=settings.cropped)
            job = replace(job, gradients=gradients)
        return record, listing.notes, job

    def cutter(self, listing: Listing, cropped: bool, job: Job) -> Cutter:
        """What cuts the views of a listing out, for the record."""
        finder = WholeImage(self.settings.size, MARGIN) if cropped else self.learning_finder()
        settings = self.settings.but(cropped=cropped)
        return Cutter(
            listing.scene, partial(in_frame, finder), settings, job.progress, job.executor
        )

    def listing(self, source: Source, known: Record | None, options: SourceOptions) -> Listing:
        """The labelled views of a source. ``known`` is the record that they are to join or test."""
        return Listing.of(source, known, **options)

    def updated(
        self, cache: Learned, record: Record, changed: Mapping[str, int], job: Job
    ) -> Learned:
        """The cache of a record in which some objects, of so many views each, have changed."""
        return self.build(record, job)

    def completed(self, cache: Learned, record: Record, job: Job) -> Learned:
        """A restored cache, with whatever its file did not hold."""
        return cache

    @abstractmethod
    def built_in_features(self) -> Mapping[str, Describe]:
        """The features that settings may name."""

    @abstractmethod
    def learning_finder(self) -> Finder:
        """What finds a learning view's subject in a whole frame, and cuts it out with a margin."""

    @abstractmethod
    def usable(self, cuts: list[Cut], listing: Listing, cutter: Cutter) -> list[Cut]:
        """The views in which a subject was found. The others are noted, or are an error."""

    @abstractmethod
    def build(self, record: Record, job: Job) -> Learned:
        """Learn all that recognition needs."""

    @abstractmethod
    def pipeline(self, record: Record, cache: Learned) -> Pipeline:
        """Compose the parts that answer."""

    @abstractmethod
    def advice(self, record: Record, cache: Learned) -> Advice:
        """What to expect of the model."""

    @abstractmethod
    def stored(self, cache: Learned) -> Stored:
        """A cache, as a model file holds it."""

    @abstractmethod
    def restored(self, stored: Stored, record: Record, lengths: tuple[int, int]) -> Learned:
        """The reverse, for features of these lengths. A damaged cache raises a ValueError."""
