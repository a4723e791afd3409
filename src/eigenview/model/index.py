"""The two-stage search: the universal eigenspace proposes objects, and their own spaces check."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numba.typed import List

from eigenview.core.chart import (
    CHANCE,
    DISTANCE,
    FIT_COLUMNS,
    MOST_FITS,
    RIVAL,
    Chart,
    Frame,
    best_fits,
    locate,
    project,
    quantise,
    squared_distance,
)
from eigenview.core.compiled import compiled, f32, inner, leaf, specialised
from eigenview.core.eigenspace import Eigenspace
from eigenview.model.appearance import Appearance
from eigenview.model.settings import Settings

# Columns that follow those of a chart's fit.
APPEARANCE, REGION = FIT_COLUMNS, FIT_COLUMNS + 1

_NOTHING_BARRED = np.empty((0, 2), np.int64)


class Universal(NamedTuple):
    """Every object's manifold in the universal eigenspace, as samples."""

    basis: np.ndarray
    samples: np.ndarray
    starts: np.ndarray  # (appearances + 1,) each one's first sample
    boxes: np.ndarray  # (2, coordinates, appearances) the corners of the box round each
    comparable: bool  # both stages have the same features, so distances here bound those there
    slacks: np.ndarray  # (appearances,) how much nearer than its samples each may be, squared
    candidates: int
    shared: bool  # the objects have no spaces of their own


@inner
def _to_boxes(boxes: np.ndarray, point: np.ndarray) -> np.ndarray:
    """Squared distances that no manifold can beat; most are then never looked at."""
    bounds = np.zeros(boxes.shape[2], np.float32)
    for d in range(len(point)):
        value = point[d]
        for i in range(len(bounds)):
            bounds[i] += max(boxes[0, d, i] - value, value - boxes[1, d, i], f32(0)) ** 2
    return bounds


@leaf
def _next_nearest(
    universal: Universal, point: np.ndarray, bounds: np.ndarray, exact: np.ndarray, limit: float
) -> int:
    """The nearest manifold within ``limit``, or -1. Bounds become exact as they are needed."""
    first = 0
    for i in range(len(bounds)):
        if bounds[i] < bounds[first]:
            first = i
    nearest = -1
    for turn in range(-1, len(bounds)):
        i = first if turn < 0 else turn  # the likeliest goes first, to tighten the limit
        if bounds[i] < limit and not exact[i]:
            lowest = f32(np.inf)
            for sample in range(universal.starts[i], universal.starts[i + 1]):
                lowest = min(lowest, squared_distance(universal.samples, sample, point))
            bounds[i], exact[i] = lowest - universal.slacks[i], True
        if bounds[i] < limit:
            nearest, limit = i, bounds[i]
    return nearest


@compiled
def _search(
    packed: Any, name_vectors: np.ndarray, pose_vectors: np.ndarray, barred: np.ndarray
) -> np.ndarray:
    universal, charts = packed[0]
    fits = np.empty((len(name_vectors) * universal.candidates * MOST_FITS, REGION + 1))
    for_name = np.empty(name_vectors.shape[1], np.int16)
    for_pose = np.empty(pose_vectors.shape[1], np.int16)
    count = 0
    for region in range(len(name_vectors)):
        quantise(name_vectors[region], for_name)
        quantise(pose_vectors[region], for_pose)
        point = project(universal.basis, for_name)
        bounds, exact = _to_boxes(universal.boxes, point), np.zeros(len(charts), np.bool_)
        if len(barred):
            bounds[barred[region, 0] : barred[region, 1]] = np.inf
        limit = bar = np.inf
        for _ in range(universal.candidates):
            nearest = _next_nearest(universal, point, bounds, exact, limit)
            if nearest < 0:
                break
            within, bounds[nearest] = bounds[nearest] + universal.slacks[nearest], np.inf
            chart = charts[nearest]
            own = point if universal.shared else project(chart.basis, for_pose)
            for _ in range(locate(chart, own, bar, fits[count:])):
                fits[count, APPEARANCE], fits[count, REGION] = nearest, region
                # A rival is further off in this space too, by about as much as in all.
                lead = (RIVAL**2 - 1) * fits[count, CHANCE]
                bar = min(bar, fits[count, DISTANCE] ** 2 + lead)
                if universal.comparable:
                    limit = min(limit, within + lead)
                count += 1
    return fits[:count]


@compiled
def _list_of(item: Any) -> Any:
    items = List()
    items.append(item)
    return items


@compiled
def _append(items: Any, item: Any) -> None:
    items.append(item)


class Index:
    """Everything that the search reads, packed so that it is quick to hand to compiled code."""

    def __init__(
        self, space: Eigenspace, appearances: Sequence[Appearance], settings: Settings
    ) -> None:
        frame = Frame.of(space)
        shared = not settings.object_dimensions
        samples = [frame.lift(each.name_points) for each in appearances]
        corners = [[each.min(axis=0) for each in samples], [each.max(axis=0) for each in samples]]
        universal = Universal(
            frame.basis,
            np.vstack(samples),
            np.cumsum([0, *map(len, samples)]),
            np.array(corners).transpose(0, 2, 1).copy(),
            settings.name_features == settings.pose_features,
            np.array([each.slack**2 * settings.rerank for each in appearances], np.float32),
            settings.candidates,
            shared,
        )
        first, *others = (
            Chart.of(
                frame if shared else Frame.of(each.space),
                each.manifold,
                each.places,
                each.slack,
                each.expected.residual,
                spherical=settings.spherical,
            )
            for each in appearances
        )
        self._charts, charts = [first, *others], _list_of(first)
        for chart in others:
            _append(charts, chart)
        self._packed = _list_of((universal, charts))  # a typed list is passed as one pointer
        # The types never change, and working them out would take longer than most searches.
        rows = np.empty((0, 0), np.float32)
        self._search = specialised(_search, (self._packed, rows, rows, _NOTHING_BARRED))

    def fit(self, appearance: int, pose_vectors: np.ndarray) -> list[float]:
        """The best fit of one region to one appearance."""
        return [*best_fits(self._charts[appearance], pose_vectors)[0].tolist(), appearance, 0]

    def search(
        self,
        name_vectors: np.ndarray,
        pose_vectors: np.ndarray,
        barred: np.ndarray = _NOTHING_BARRED,
    ) -> np.ndarray:
        """The best fits of each region and their rivals, a row each, nearest candidate first.

        ``barred`` has, for each region, a range of appearances to leave out.
        """
        return self._search(self._packed, name_vectors, pose_vectors, barred)
