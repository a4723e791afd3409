"""Advice at learning time: what to expect of a model, and what would make it better."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from eigenview.model.appearance import Appearance
from eigenview.model.cache import Cache
from eigenview.model.record import Record
from eigenview.model.sizes import twins_of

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
    alike: list[tuple[str, str]]
    sparse: list[Stretch]
    assumed: dict[str, list[str]]
    twins: list[list[str]]
    symmetric: dict[str, int]
    likely_symmetric: dict[str, int]
    centred: list[str]

    @classmethod
    def of(cls, record: Record, cache: Cache) -> Self:
        """Read the advice off a model's calibration."""
        errors: dict[str, dict[str, float]] = defaultdict(dict)
        assumed: dict[str, list[str]] = defaultdict(list)
        sparse = []
        for each, views in zip(cache.appearances, record.stances(), strict=True):
            own = errors[each.object]
            for axis, error in zip(each.manifold.axes, each.expected.errors.tolist(), strict=True):
                if error:
                    own[axis.name] = max(own.get(axis.name, 0), error)
            sparse += _sparse_stretches(each, cache.calibration.limits(each))
            for note in record.assumed.get(each.object, []) + (
                [] if cache.face_space else _assumptions(each, views.stop - views.start)
            ):
                if each.object not in assumed[note]:
                    assumed[note].append(each.object)
        names = [each.object for each in cache.appearances]
        pairs = sorted(cache.calibration.alike, key=lambda pair: -pair[2])
        twins = twins_of(cache.appearances, cache.calibration)
        alike = dict.fromkeys(
            (names[min(a, b)], names[max(a, b)]) for a, b, *_ in pairs if b not in twins.get(a, ())
        )
        groups = dict.fromkeys(tuple(names[i] for i in sorted(group)) for group in twins.values())
        orders = [(each.object, *each.symmetry) for each in cache.appearances]
        centred = [each.object for each in cache.appearances if not len(each.footing.placing)]
        return cls(
            dict(errors),
            list(alike),
            sparse,
            dict(assumed),
            [list(group) for group in groups],
            {name: order for name, order, _ in orders if order != 1},
            {name: likely for name, order, likely in orders if order == 1 != likely},
            [] if cache.face_space else list(dict.fromkeys(centred)),
        )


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


def _sparse_stretches(appearance: Appearance, limits: np.ndarray) -> list[Stretch]:
    """Runs along the first axis where interpolation alone uses up most of the threshold."""
    if not appearance.manifold.axes:
        return []
    axis = appearance.manifold.axes[0]
    stops = np.unique(appearance.manifold.places[:, 0])
    stops = np.append(stops, axis.high) if axis.loop else stops
    widths = np.diff(stops)
    cells = np.clip(
        np.searchsorted(stops, appearance.places[:, 0], "right") - 1, 0, len(widths) - 1
    )
    totals = np.bincount(cells, appearance.expected.gaps / limits, len(widths))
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
