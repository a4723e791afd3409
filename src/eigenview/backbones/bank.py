"""The token bank: every stance's tokens, and how near to them come things that are not it."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import NamedTuple, Self

import numpy as np

from eigenview.backbones.network import Backbone
from eigenview.backbones.tokens import Tokens, ViewTokens, described
from eigenview.backbones.windows import Framing, Window
from eigenview.core.errors import EigenviewError, listed
from eigenview.core.threads import Progress
from eigenview.imaging.regions import Regions, geometries
from eigenview.imaging.strangers import made_strangers
from eigenview.learning.record import Record
from eigenview.learning.settings import Settings

_DISGUISED = (0.0, 0.38)  # how far through its views lie those that strangers are made from
_TRIED = 8  # views of each stance that play the stranger,
_SHOWN_TO = 3  # before so many other stances
# Of the made strangers' distance, and of the nearest other object's. It was fitted on the odd
# objects of COIL-100 and on the second shoots.
_UNDER_STRANGERS = 0.75


class Stance(NamedTuple):
    """What the network makes of one stance, whatever else is learned.

    Attributes:
        views: Their tokens.
        made: The mean distance of the strangers that were made from them.
        fingerprint: Of all that these rest on.
    """

    views: ViewTokens
    made: float
    fingerprint: bytes


@dataclass(frozen=True, eq=False)
class TokenBank:
    """One entry for each appearance, and the name of the object that it belongs to."""

    stances: list[Stance]
    objects: list[str]

    @classmethod
    def of(
        cls,
        record: Record,
        settings: Settings,
        backbone: Backbone,
        progress: Progress,
        known: Iterable[Stance] = (),
    ) -> Self:
        """Learn a record. The network is not run again on the views of a ``known`` stance."""
        if lacking := record.without_crops():
            raise EigenviewError(
                f"A backbone needs larger crops than this model kept of {listed(lacking)}. Learn "
                "it again from the pictures, with the default method."
            )
        kept, stances, keys = {each.fingerprint: each for each in known}, [], record.stances()
        for part in parts_of(record):
            stances.append(kept.get(fingerprint(part)) or _learned(part, settings, backbone))
            progress("Running the backbone", len(stances), len(keys))
        return cls(stances, [key.object for key in keys])

    def proposed(self, query: Tokens, count: int, barred: str | None = None) -> list[int]:
        """The appearances with the views whose summaries are nearest, but for one object's."""
        summaries, starts = self._summaries
        likeness = np.maximum.reduceat(summaries @ query.summary, starts)
        order = np.argsort(-likeness, kind="stable").tolist()
        return [i for i in order if self.objects[i] != barred][:count]

    def ceiling(self, number: int) -> float:
        """The distance from an appearance within which hardly any stranger comes."""
        made, learned = self.stances[number].made, self._nearest_other(number)
        return max(_UNDER_STRANGERS * min(made, learned), 1e-6)

    def _nearest_other(self, number: int) -> float:
        """How near an appearance's views come to another object; infinite if there is none."""
        if number not in self._nearest_others:
            views, distances = self.stances[number].views, [inf]
            for i in np.unique(np.arange(_TRIED) * len(views.codes) // _TRIED).tolist():
                query = views.view(i)
                others = self.proposed(query, _SHOWN_TO, self.objects[number])
                distances += [self.stances[j].views.compare(query).distance for j in others]
            self._nearest_others[number] = float(min(distances))
        return self._nearest_others[number]

    @cached_property
    def _nearest_others(self) -> dict[int, float]:
        return {}

    @cached_property
    def _summaries(self) -> tuple[np.ndarray, np.ndarray]:
        each = [stance.views.summaries for stance in self.stances]
        return np.vstack(each), np.cumsum([0, *map(len, each[:-1])])


def parts_of(record: Record) -> Iterator[Record]:
    """The record of each stance."""
    return (record.take(range(views.start, views.stop)) for views in record.stances().values())


def fingerprint(part: Record) -> bytes:
    """What changes whenever a stance's windows do."""
    digest = hashlib.sha256()
    for label, crop in zip(part.labels, filter(None, part.crops), strict=True):
        digest.update(crop.jpeg + crop.bits + repr(label.parameters.get("rotation")).encode())
    return digest.digest()


def _learned(part: Record, settings: Settings, backbone: Backbone) -> Stance:
    framing, geometry = Framing(settings, backbone.size), part.regions.geometry
    turns = [each.parameters.get("rotation", 0) * settings.rotations for each in part.labels]
    windows = list(
        map(framing.of_view, filter(None, part.crops), geometries(geometry), turns, strict=True)
    )
    views = ViewTokens.of(described(backbone, windows))
    chosen = sorted({int(share * len(windows)) for share in _DISGUISED})
    strangers = described(backbone, _disguised([windows[i] for i in chosen], geometry[chosen]))
    made = np.mean([views.compare(each).distance for each in strangers])
    return Stance(views, float(made), fingerprint(part))


def _disguised(windows: list[Window], geometry: np.ndarray) -> list[Window]:
    patches = np.array([np.dstack(each[:2]).transpose(2, 0, 1) for each in windows], order="C")
    return [
        Window(each[:-1].transpose(1, 2, 0), each[-1], np.zeros_like(each[-1]))
        for each in made_strangers(Regions(patches, geometry))
    ]
