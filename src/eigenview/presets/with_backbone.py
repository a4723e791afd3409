"""The domain of rigid objects, with a pretrained network that names and checks."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from typing import Any, NamedTuple, Self

from eigenview.backbones import bank_file
from eigenview.backbones.bank import TokenBank
from eigenview.backbones.network import Backbone
from eigenview.backbones.overlays import SLACK, OverlayCheck
from eigenview.backbones.verifying import Verifier
from eigenview.core.eigenspace import Eigenspace
from eigenview.core.errors import ModelFileError
from eigenview.imaging.features.builtin import Describe
from eigenview.imaging.segmentation.finders import Finder
from eigenview.inspection.inspector import Inspector
from eigenview.learning.advice import Advice
from eigenview.learning.appearance import Appearance
from eigenview.learning.cache import Cache, Job
from eigenview.learning.cutting import Cut, Cutter, require_extras
from eigenview.learning.intake import Listing
from eigenview.learning.record import Record
from eigenview.model.cache_file import Stored
from eigenview.model.domain import Domain
from eigenview.presets.objects import RigidObjects
from eigenview.recognition.pipeline import Pipeline


class Caches(NamedTuple):
    """The cache of rigid objects, and their tokens."""

    plain: Cache
    bank: TokenBank

    @property
    def universal(self) -> Eigenspace:
        return self.plain.universal

    @property
    def appearances(self) -> list[Appearance]:
        return self.plain.appearances


@dataclass(frozen=True, kw_only=True)
class WithBackbone(Domain[Caches]):
    """It learns and answers as ``RigidObjects`` does, and then asks the network."""

    backbone: Backbone
    offers = RigidObjects.offers

    @classmethod
    def of(cls, plain: Domain[Any], given: str | PathLike[str] | Backbone | None) -> Self:
        """A domain with the given network, or else with the one that its settings name."""
        settings = plain.settings
        require_extras(settings, "a backbone could look at. Leave it out.")
        if not isinstance(given, Backbone):
            given = Backbone((settings.backbone or "") if given is None else given)
        if settings.backbone_digest not in (None, given.digest):
            raise ModelFileError(
                f"The model was learned with the backbone {settings.backbone}, and {given.name} "
                "now holds other weights. Give a copy of the first, or learn the model again."
            )
        settings = settings.but(backbone=given.name, backbone_digest=given.digest)
        return cls(settings, plain.own_features, backbone=given)

    @cached_property
    def _plain(self) -> RigidObjects:
        return RigidObjects(self.settings, self.own_features)

    def pipeline(self, record: Record, cache: Caches) -> Pipeline:
        plain = self._plain.pipeline(record, cache.plain, SLACK)
        verifier = Verifier(plain.aligners, self.backbone, *cache, record.cell, self.settings)
        return replace(
            plain,
            aligners=[verifier, OverlayCheck(self.backbone, *cache, self.settings)],
            inspect=Inspector(record, cache.plain, self.settings, self.backbone.token_grid),
        )

    def build(self, record: Record, job: Job) -> Caches:
        bank = TokenBank.of(record, self.settings, self.backbone, job.progress)
        return Caches(self._plain.build(record, job), bank)

    def updated(
        self, cache: Caches, record: Record, changed: Mapping[str, int], job: Job
    ) -> Caches:
        plain = self._plain.updated(cache.plain, record, changed, job)
        return self.completed(cache._replace(plain=plain), record, job)

    def completed(self, cache: Caches, record: Record, job: Job) -> Caches:
        bank = TokenBank.of(record, self.settings, self.backbone, job.progress, cache.bank.stances)
        return cache._replace(bank=bank)

    def stored(self, cache: Caches) -> Stored:
        stored = self._plain.stored(cache.plain)
        bank_file.store(cache.bank, stored)
        return stored

    def restored(self, stored: Stored, record: Record, lengths: tuple[int, int]) -> Caches:
        bank = bank_file.restore(stored, record, self.backbone.width)
        return Caches(self._plain.restored(stored, record, lengths), bank)

    def advice(self, record: Record, cache: Caches) -> Advice:
        return self._plain.advice(record, cache.plain)

    def built_in_features(self) -> Mapping[str, Describe]:
        return self._plain.built_in_features()

    def learning_finder(self) -> Finder:
        return self._plain.learning_finder()

    def usable(self, cuts: list[Cut], listing: Listing, cutter: Cutter) -> list[Cut]:
        return self._plain.usable(cuts, listing, cutter)
