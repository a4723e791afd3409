"""Advice at learning time: what to expect of a model, and what would make it better."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from eigenview.learning.appearance import Appearance
from eigenview.learning.cache import Cache
from eigenview.learning.record import Record

_FEWEST_VIEWS = 4  # to leave any out


class Stretch(NamedTuple):
    """Part of an axis where the views are too far apart for a view between them to be known."""

    object: str
    stance: str | None
    axis: str
    start: float
    end: float


@dataclass(frozen=True)
class Advice:
    """What the learned views say of the model's own worth.

    Attributes:
        errors: For each object and axis, the mean error to expect. It comes from leaving views
            out, so an axis with too few of them is missing.
        alike: Pairs of objects that are hard to tell apart, most alike first.
        sparse: Stretches that need more views.
        assumed: What was taken for granted, and for which objects.
        twins: Groups of objects that are told apart by their size.
        symmetric: The order of each object that is symmetric; 0 for round.
        likely_symmetric: The same, of those that are nearly so, and keep their full turn.
        centred: The objects whose views show no axis, so that their position is the centre.
    """

    errors: dict[str, dict[str, float]]
    assumed: dict[str, list[str]]
    alike: list[tuple[str, str]] = field(default_factory=list)
    sparse: list[Stretch] = field(default_factory=list)
    twins: list[list[str]] = field(default_factory=list)
    symmetric: dict[str, int] = field(default_factory=dict)
    likely_symmetric: dict[str, int] = field(default_factory=dict)
    centred: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, record: Record, cache: Cache, twins: dict[int, set[int]]) -> Self:
        """Read the advice off a calibration. ``twins`` has each size twin's group."""
        appearances, calibration, stances = cache.appearances, cache.calibration, record.stances()
        errors: dict[str, dict[str, float]] = defaultdict(dict)
        notes, sparse = [], []
        for i, (each, expected) in enumerate(
            zip(appearances, calibration.expectations, strict=True)
        ):
            own = errors[each.object]
            for axis, error in zip(each.manifold.axes, expected.errors.tolist(), strict=True):
                if error:
                    own[axis.name] = max(own.get(axis.name, 0), error)
            sparse += _sparse_stretches(each, expected.gaps / calibration.thresholds(i))
            views = len(record.labels[stances[each.key]])
            notes.append(
                (each.object, record.assumed.get(each.object, []) + _assumptions(each, views))
            )
        names = [each.object for each in appearances]
        pairs = sorted(calibration.alike, key=lambda pair: -pair.share)
        alike = dict.fromkeys(
            (names[min(a, b)], names[max(a, b)]) for a, b, *_ in pairs if b not in twins.get(a, ())
        )
        groups = dict.fromkeys(tuple(names[i] for i in sorted(group)) for group in twins.values())
        orders = [(each.object, *each.symmetry) for each in appearances]
        centred = [a.object for a in appearances if a.pivot is None or a.pivot.offsets is None]
        return cls(
            errors=dict(errors),
            assumed=by_note(notes),
            alike=list(alike),
            sparse=sparse,
            twins=[list(group) for group in groups],
            symmetric={name: order for name, order, _ in orders if order != 1},
            likely_symmetric={
                name: likely for name, order, likely in orders if order == 1 != likely
            },
            centred=list(dict.fromkeys(centred)),
        )


def by_note(notes: Iterable[tuple[str, list[str]]]) -> dict[str, list[str]]:
    """From each object's notes, each note's objects."""
    objects: dict[str, dict[str, None]] = defaultdict(dict)
    for name, own in notes:
        for note in own:
            objects[note][name] = None
    return {note: list(names) for note, names in objects.items()}


def _assumptions(appearance: Appearance, views: int) -> list[str]:
    notes = []
    manifold = appearance.manifold
    if len(manifold.places) < _FEWEST_VIEWS:
        notes.append(
            "too few views to leave any out, so only pictures much like them will be known"
        )
    if manifold.axes and len(manifold.places) < views:
        notes.append(
            "views with the same parameters were averaged; if they differ, name the axis or stance"
        )
    return notes


def _sparse_stretches(appearance: Appearance, strains: np.ndarray) -> list[Stretch]:
    """Runs along the first axis where interpolation alone uses up most of the threshold.

    ``strains`` has the share of it that is used up at each sample.
    """
    if not appearance.manifold.axes:
        return []
    axis = appearance.manifold.axes[0]
    stops = np.unique(appearance.manifold.places[:, 0])
    stops = np.append(stops, axis.high) if axis.loop else stops
    widths = np.diff(stops)
    cells = np.clip(
        np.searchsorted(stops, appearance.samples[:, 0], "right") - 1, 0, len(widths) - 1
    )
    totals = np.bincount(cells, strains, len(widths))
    strain = totals / np.maximum(np.bincount(cells, minlength=len(widths)), 1)
    needy = (strain > 0.8) | (widths > 2.5 * np.median(widths))
    edges = np.flatnonzero(np.diff(np.r_[False, needy, False])).reshape(-1, 2)
    runs = stops[edges].tolist()
    if axis.loop and len(runs) > 1 and needy[0] and needy[-1]:
        runs[0][0] = runs.pop()[0]
    whole = axis.loop and needy.all()
    return [
        Stretch(
            appearance.object,
            appearance.stance,
            axis.name,
            *((0.0, axis.period) if whole else map(axis.report, run)),
        )
        for run in runs
    ]
