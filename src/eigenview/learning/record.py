"""The record: all that a model keeps of its views. Everything else can be rebuilt from it."""

import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple, Self

import numpy as np

from eigenview.core.axes import ANGLES, MOST_AXES
from eigenview.core.errors import EigenviewError, SourceError, listed
from eigenview.core.records import concatenated
from eigenview.imaging.crops import Crop
from eigenview.imaging.regions import Regions
from eigenview.imaging.rooms.room import Room
from eigenview.learning.adjustments import Cell, order_of
from eigenview.sources.views import StanceKey, clean_name, natural

MARGIN = 8  # pixels kept round each side of a view's square


class Label(NamedTuple):
    """What is known of a view besides its picture."""

    object: str
    stance: str
    source: str
    parameters: dict[str, float]
    doubt: float = 0.0  # the degrees by which its pose may be off, if that came from a film

    @property
    def key(self) -> StanceKey:
        """The stance that it shows."""
        return StanceKey(self.object, self.stance)


@dataclass(frozen=True, eq=False)
class Record:
    """The learned views.

    Attributes:
        regions: Their patches, with a margin.
        labels: One for each.
        periods: For each axis, after how much it repeats; 0 if it does not.
        assumed: For each object, what was assumed in reading its source.
        left_out: The views that were blank or spoiled. Their gaps do not open a turn into an arc.
        cell: What the user set after learning.
        bits: The depth of the pictures, if their type could hold more than 8; otherwise 0.
        crops: Each view's larger crop, or None if it has none. Empty if no view has one.
        rooms: The same for the room that each was taken in. The views of one turn share theirs.
    """

    regions: Regions
    labels: list[Label]
    periods: dict[str, float]
    assumed: dict[str, list[str]]
    left_out: list[Label]
    cell: Cell = field(default_factory=Cell)
    bits: int = 0
    crops: list[Crop | None] = field(default_factory=list)
    rooms: list[Room | None] = field(default_factory=list)

    def take(self, which: Sequence[int]) -> Self:
        """The record of some of the views. A run of them shares its pictures with this one."""
        labels = [self.labels[i] for i in which]
        run = len(which) and list(which) == list(range(which[0], which[0] + len(which)))
        names = {label.object for label in labels}
        stances = {label.key for label in labels}
        axes = {name for label in labels for name in label.parameters}
        return replace(
            self,
            regions=self.regions.take(slice(which[0], which[-1] + 1) if run else list(which)),
            labels=labels,
            periods={name: self.periods[name] for name in sorted(axes, key=axis_order)},
            assumed={name: self.assumed[name] for name in sorted(names & self.assumed.keys())},
            left_out=[label for label in self.left_out if label.key in stances],
            cell=self.cell.of_stances(stances),
            crops=_taken(self.crops, which),
            rooms=_taken(self.rooms, which),
        )

    def name_of(self, given: object) -> str:
        """An object's name as the record spells it. It is an error if there is no such object."""
        names = list(dict.fromkeys(label.object for label in self.labels))
        if (name := clean_name(given)) not in names:
            known = get_close_matches(name, names) or names
            raise EigenviewError(f"The model has no object named {name!r}. It has {listed(known)}.")
        return name

    def with_symmetries(self, orders: Mapping[str, int | str]) -> Self:
        """The same record, with these orders of symmetry declared."""
        declared = {self.name_of(name): order_of(order) for name, order in orders.items()}
        return replace(self, cell=replace(self.cell, symmetries=self.cell.symmetries | declared))

    def angles_to_keep(self, repeated: str | None) -> dict[StanceKey, Self]:
        """The views of each stance that new ones of the same name must be lined up with.

        One that is replaced starts afresh, unless a zero was set in its angles.
        """
        zeroed = {zero.key for zero in self.cell.zeros}
        return {
            key: self.take(range(views.start, views.stop))
            for key, views in self.stances().items()
            if repeated == "extend" or (repeated == "replace" and key in zeroed)
        }

    def in_order(self) -> Self:
        """The views in one fixed order, so that their order in the source does not matter."""
        ordered = replace(self, left_out=sorted(self.left_out, key=str))
        return ordered.take(_order(self.labels, self.regions.patches))

    def joined(self, other: Record) -> Record:
        """This record and another, in order."""
        periods = other.periods | self.periods
        if len(periods) > MOST_AXES:
            raise SourceError(
                f"That makes {len(periods)} axes ({', '.join(periods)}); keep {MOST_AXES}."
            )
        axes = {label.key: label.parameters.keys() for label in self.labels}
        for label in other.labels:
            if (learned := axes.get(label.key, label.parameters.keys())) != label.parameters.keys():
                raise SourceError(
                    f"{label.object!r} was learned over {list(learned)}, but {label.source} has "
                    f"{list(label.parameters)}. Give the same axes, or use --repeated replace."
                )
        assumed = {
            name: list(dict.fromkeys(self.assumed.get(name, []) + other.assumed.get(name, [])))
            for name in self.assumed | other.assumed
        }
        labels, left_out = (
            self.labels + other.labels,
            sorted(self.left_out + other.left_out, key=str),
        )
        patches = [*self.regions.patches, *other.regions.patches]
        order = _order(labels, patches)
        geometry = concatenated([self.regions.geometry, other.regions.geometry])
        regions = Regions(np.array([patches[i] for i in order]), geometry[order])
        periods = {name: periods[name] for name in sorted(periods, key=axis_order)}
        labels, assumed = [labels[i] for i in order], dict(sorted(assumed.items()))
        crops, rooms, bits = [], [], max(self.bits, other.bits)
        for each in (self, other):
            crops += each.crops or [None] * len(each.labels)
            rooms += each.rooms or [None] * len(each.labels)
        extras = _taken(crops, order), _taken(rooms, order)
        return Record(regions, labels, periods, assumed, left_out, self.cell, bits, *extras)

    def without_crops(self) -> list[str]:
        """The objects of which some view has no larger crop."""
        crops = self.crops or [None] * len(self.labels)
        pairs = zip(self.labels, crops, strict=True)
        return list(dict.fromkeys(label.object for label, crop in pairs if crop is None))

    def stances(self) -> dict[StanceKey, slice]:
        """The views of each stance of each object, in a record that is in order."""
        stances, start = {}, 0
        for key, group in groupby(self.labels, key=attrgetter("object", "stance")):
            stop = start + len(list(group))
            stances[StanceKey(*key)], start = slice(start, stop), stop
        return stances


def _taken[Extra](extras: list[Extra | None], which: Sequence[int]) -> list[Extra | None]:
    """What some views have of an optional part. Nothing, if none of them has it."""
    taken = [extras[i] for i in which] if extras else []
    return taken if any(taken) else []


def sort_keys(labels: Sequence[Label]) -> list[tuple[Any, ...]]:
    """What puts views in the record's order: by name, stance and parameters."""
    names = sorted({label.object for label in labels}, key=natural)
    axes = sorted({axis for label in labels for axis in label.parameters}, key=axis_order)
    ranks = {name: rank for rank, name in enumerate(names)}
    return [
        (ranks[each.object], each.stance, *[each.parameters.get(a, 0) for a in axes])
        for each in labels
    ]


def _order(labels: list[Label], patches: np.ndarray | list[np.ndarray]) -> list[int]:
    """The record's order. Where labels tie, the picture decides."""
    keys = sort_keys(labels)
    counts = Counter(keys)
    ties = [
        zlib.crc32(patches[i].tobytes()) if counts[key] > 1 else 0 for i, key in enumerate(keys)
    ]
    return sorted(range(len(labels)), key=lambda i: (keys[i], ties[i]))


def axis_order(name: str) -> tuple[int, str]:
    """A sort key that puts pose first, and the user's own axes last."""
    return ANGLES.index(name) if name in ANGLES else len(ANGLES), name
