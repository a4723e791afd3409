"""The two-stage search: the universal eigenspace proposes objects, and their own spaces check."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from eigenview.core.axes import MOST_AXES
from eigenview.core.compiled import compiled, f32, inner, leaf, specialised, typed_list
from eigenview.core.eigenspace import Eigenspace
from eigenview.core.packed import (
    MOST_PLACES,
    NEAREST,
    RIVAL,
    PackedManifold,
    PackedSpace,
    locate,
    nearest_points,
    project,
    quantise,
    squared_distance,
)
from eigenview.learning.appearance import Appearance
from eigenview.learning.drift import drift
from eigenview.learning.settings import Settings

_NOTHING_BARRED = np.empty((0, 2), np.int64)


class Universal(NamedTuple):
    """Every object's manifold in the universal eigenspace, as samples."""

    basis: np.ndarray
    samples: np.ndarray
    starts: np.ndarray  # (appearances + 1,) each one's first sample
    boxes: np.ndarray  # (2, coordinates, appearances) the corners of the box round each
    comparable: bool  # both stages have the same features, so distances here bound those there
    squared_radii: np.ndarray  # (appearances,) how much nearer than its samples each may be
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
            bounds[i], exact[i] = lowest - universal.squared_radii[i], True
        if bounds[i] < limit:
            nearest, limit = i, bounds[i]
    return nearest


@compiled
def _search(
    packed: Any, name_vectors: np.ndarray, pose_vectors: np.ndarray, barred: np.ndarray
) -> np.ndarray:
    universal, manifolds = packed[0]
    found = np.empty(len(name_vectors) * universal.candidates * MOST_PLACES, NEAREST)
    for_name = np.empty(name_vectors.shape[1], np.int16)
    for_pose = np.empty(pose_vectors.shape[1], np.int16)
    count = 0
    for row in range(len(name_vectors)):
        quantise(name_vectors[row], for_name)
        quantise(pose_vectors[row], for_pose)
        point = project(universal.basis, for_name)
        bounds, exact = _to_boxes(universal.boxes, point), np.zeros(len(manifolds), np.bool_)
        if len(barred):
            bounds[barred[row, 0] : barred[row, 1]] = np.inf
        limit = bar = np.inf
        for _ in range(universal.candidates):
            chosen = _next_nearest(universal, point, bounds, exact, limit)
            if chosen < 0:
                break
            within, bounds[chosen] = bounds[chosen] + universal.squared_radii[chosen], np.inf
            manifold = manifolds[chosen]
            own = point if universal.shared else project(manifold.basis, for_pose)
            for _ in range(locate(manifold, own, bar, found[count:])):
                nearest = found[count]
                nearest.manifold, nearest.vector = chosen, row
                # A rival is further off in this space too, by about as much as in all.
                lead = (RIVAL**2 - 1) * nearest.noise_variance
                bar = min(bar, nearest.distance**2 + lead)
                if universal.comparable:
                    limit = min(limit, within + lead)
                count += 1
    return found[:count]


class Index:
    """Finds the nearest points of many manifolds. They are packed once, for the first search.

    Args:
        space: The universal eigenspace.
        appearances: Their order gives the manifolds their numbers.
        settings: Of the model.
        residuals: At each sample of each, the distance of even a learned view. By default, 0.
    """

    def __init__(
        self,
        space: Eigenspace,
        appearances: Sequence[Appearance],
        settings: Settings,
        residuals: Sequence[np.ndarray] | None = None,
    ) -> None:
        self._space, self._appearances, self._settings = space, appearances, settings
        self._residuals = residuals

    def __reduce__(self) -> tuple[Any, ...]:
        return Index, (self._space, self._appearances, self._settings, self._residuals)

    def search(
        self,
        name_vectors: np.ndarray,
        pose_vectors: np.ndarray,
        barred: np.ndarray = _NOTHING_BARRED,
    ) -> np.ndarray:
        """``NEAREST`` records of each vector and of its rivals, the nearest candidate's first.

        ``barred`` has, for each vector, a range of appearances to leave out.
        """
        return self._search(name_vectors, pose_vectors, barred)

    def nearest_on(self, appearance: int, pose_vectors: np.ndarray) -> np.ndarray:
        """The ``NEAREST`` record of each vector on one appearance's manifold."""
        nearest = nearest_points(self._manifolds[appearance], pose_vectors)
        nearest["manifold"] = appearance
        return nearest

    @cached_property
    def drift(self) -> Callable[[int, Sequence[float], np.ndarray, int], float]:
        """The function of ``drift.py``, for an appearance, a place, some vectors and a row."""
        sample = self._typed, 0, (0.0,) * MOST_AXES, np.empty((0, 0), np.float32), 0
        return partial(specialised(drift, sample), self._typed)

    @cached_property
    def _typed(self) -> Any:
        return typed_list(self._manifolds)

    @cached_property
    def _universal(self) -> PackedSpace:
        return PackedSpace.of(self._space)

    @cached_property
    def _manifolds(self) -> list[PackedManifold]:
        return [
            PackedManifold.of(
                self._universal if each.space is self._space else PackedSpace.of(each.space),
                each.manifold,
                each.samples,
                each.sampling_radius,
                self._residuals[i] if self._residuals else None,
                spherical=self._settings.spherical,
            )
            for i, each in enumerate(self._appearances)
        ]

    @cached_property
    def _search(self) -> Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]:
        settings, appearances = self._settings, self._appearances
        samples = [self._universal.lift(each.name_points) for each in appearances]
        corners = [[each.min(axis=0) for each in samples], [each.max(axis=0) for each in samples]]
        universal = Universal(
            self._universal.basis,
            np.vstack(samples),
            np.cumsum([0, *map(len, samples)]),
            np.array(corners).transpose(0, 2, 1).copy(),
            settings.name_features == settings.pose_features,
            np.array([a.sampling_radius**2 * settings.rerank for a in appearances], np.float32),
            settings.candidates,
            not settings.object_dimensions,
        )
        packed = typed_list([(universal, self._typed)])
        # The types never change, and working them out would take longer than most searches.
        rows = np.empty((0, 0), np.float32)
        return partial(specialised(_search, (packed, rows, rows, _NOTHING_BARRED)), packed)
