"""The record: all that a model keeps of its views. Everything else can be rebuilt from it."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import NamedTuple, Self

from eigenview.core.axes import ANGLES, MOST_AXES
from eigenview.core.errors import SourceError
from eigenview.imaging.regions import Regions, joined
from eigenview.model.cell import Cell
from eigenview.sources.views import natural

MARGIN = 8  # pixels kept round each side of a view's square


class Label(NamedTuple):
    """What is known of a view besides its picture."""

    object: str
    stance: str
    source: str
    parameters: dict[str, float]


@dataclass(frozen=True, eq=False)
class Record:
    """The learned views.

    Attributes:
        regions: Their crops, with a margin.
        labels: One for each.
        periods: For each axis, after how much it repeats; 0 if it does not.
        assumed: For each object, what was assumed in reading its source.
        left_out: The views that were blank or spoiled. Their gaps do not open a turn into an arc.
        cell: What the user set after learning.
    """

    regions: Regions
    labels: list[Label]
    periods: dict[str, float]
    assumed: dict[str, list[str]]
    left_out: list[Label]
    cell: Cell = field(default_factory=Cell)

    def take(self, which: list[int]) -> Self:
        """The record of some of the views."""
        labels = [self.labels[i] for i in which]
        names = {label.object for label in labels}
        stances = {label[:2] for label in labels}
        axes = {name for label in labels for name in label.parameters}
        return replace(
            self,
            regions=self.regions
            if which == list(range(len(self.labels)))
            else self.regions.take(which),
            labels=labels,
            periods={name: self.periods[name] for name in sorted(axes, key=axis_order)},
            assumed={name: self.assumed[name] for name in sorted(names & self.assumed.keys())},
            left_out=[label for label in self.left_out if label[:2] in stances],
            cell=self.cell.of_stances(stances),
        )

    def in_order(self) -> Self:
        """The views in one fixed order, so that their order in the source does not matter."""
        names = {label.object: natural(label.object) for label in self.labels}

        def key(i: int) -> tuple[object, ...]:
            name, stance, _, parameters = self.labels[i]
            values = sorted(parameters.items(), key=lambda item: axis_order(item[0]))
            return names[name], stance, values, zlib.crc32(self.regions.patches[i].tobytes())

        ordered = replace(self, left_out=sorted(self.left_out, key=str))
        return ordered.take(sorted(range(len(self.labels)), key=key))

    def joined(self, other: "Record") -> "Record":
        """This record and another, in order."""
        periods = other.periods | self.periods
        if len(periods) > MOST_AXES:
            raise SourceError(
                f"That makes {len(periods)} axes ({', '.join(periods)}); keep {MOST_AXES}."
            )
        axes = {label[:2]: label.parameters.keys() for label in self.labels}
        for label in other.labels:
            if (learned := axes.get(label[:2], label.parameters.keys())) != label.parameters.keys():
                raise SourceError(
                    f"{label.object!r} was learned over {list(learned)}, but {label.source} has "
                    f"{list(label.parameters)}. Give the same axes, or use --repeated replace."
                )
        assumed = {
            name: list(dict.fromkeys(self.assumed.get(name, []) + other.assumed.get(name, [])))
            for name in self.assumed | other.assumed
        }
        regions = joined([self.regions, other.regions])
        labels, left_out = self.labels + other.labels, self.left_out + other.left_out
        return Record(regions, labels, periods, assumed, left_out, self.cell).in_order()

    def stances(self) -> Iterator[slice]:
        """The views of each stance of each object, in a record that is in order."""
        start = 0
        for _, group in groupby(self.labels, key=lambda label: label[:2]):
            stop = start + len(list(group))
            yield slice(start, stop)
            start = stop


def axis_order(name: str) -> tuple[int, str]:
    """A sort key that puts pose first, and the user's own axes last."""
    return ANGLES.index(name) if name in ANGLES else len(ANGLES), name
