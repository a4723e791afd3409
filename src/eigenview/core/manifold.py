"""The manifold of an object: its views in an eigenspace, joined by cubic splines."""

from dataclasses import dataclass, replace
from functools import lru_cache
from math import prod
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from eigenview.core.axes import MOST_AXES, Axis, embed
from eigenview.core.errors import OptionError
from eigenview.core.spline import Spline, points_at

_MOST_SAMPLES = 20_000  # of one manifold, unless its own grid is larger
_NEIGHBOURS = 100  # scattered views beyond a thousand are interpolated locally


@dataclass(frozen=True, eq=False, repr=False)
class Manifold:
    """A smooth curve or surface through the learned views, over up to three axes.

    Call it with a value for each axis, or arrays of values, to get points:
    ``manifold(pose=30, light=-10)``.

    Attributes:
        axes: The parameters that vary.
        places: Where the views lie along those axes, shape ``(views, axes)``; repeats are merged.
        points: The views in the eigenspace, shape ``(views, dimensions)``.
        spline: What joins them, or None if the manifold is only the views themselves.
    """

    axes: tuple[Axis, ...]
    places: np.ndarray
    points: np.ndarray
    spline: Spline | None

    @classmethod
    def fit(
        cls, axes: tuple[Axis, ...], places: np.ndarray, points: np.ndarray, *, smooth: bool = True
    ) -> Self:
        """Interpolate ``points``, whose ``places`` are already unwrapped onto ``axes``.

        Views on a grid are joined exactly. Holes in a grid, and a grid laid over scattered
        views, are first filled by radial basis functions.
        """
        points = points.astype(np.float32)
        if not (smooth and axes):
            return cls(axes, places, points, None)
        places, points = _merge_repeats(places, points)
        axes = tuple(
            replace(axis, low=low, high=low + axis.period if axis.loop else high)
            for axis, low, high in zip(
                axes, places.min(0).tolist(), places.max(0).tolist(), strict=True
            )
        )
        stops = _stops(axes, places)
        control = _on_grid(axes, stops, places, points)
        knots = np.zeros((MOST_AXES, max(map(len, stops)) + 7))
        degrees = np.zeros(MOST_AXES, np.int64)
        for i, (axis, values) in enumerate(zip(axes, stops, strict=True)):
            own, degrees[i], to_control = _interpolator(tuple(values), axis.period * axis.loop)
            knots[i, : len(own)] = own
            control = np.moveaxis(np.tensordot(to_control, control, (1, i)), 0, i)
        control = np.expand_dims(control, tuple(range(len(axes), MOST_AXES)))
        return cls(axes, places, points, Spline(knots, degrees, control.astype(np.float32, "C")))

    def __call__(self, **values: ArrayLike) -> np.ndarray:
        """The point at these values, or a point for each."""
        names = [axis.name for axis in self.axes]
        if not names or sorted(values) != sorted(names):
            raise OptionError(f"This manifold's axes are {names}: give a value for each.")
        stated = np.broadcast_arrays(*(np.asarray(values[name], float) for name in names))
        places = np.column_stack(
            [axis.unwrap(value.ravel()) for axis, value in zip(self.axes, stated, strict=True)]
        )
        for axis, column in zip(self.axes, places.T, strict=True):
            if not np.all((column >= axis.low - 1e-6) & (column <= axis.high + 1e-6)):
                raise OptionError(f"{axis.name}={values[axis.name]!s} is outside '{axis}'.")
        return self.at(places).reshape(*stated[0].shape, -1)

    def at(self, places: np.ndarray) -> np.ndarray:
        """The points at ``places``, shape ``(n, axes)``; without a spline, the nearest views."""
        if self.spline is None:
            return self.points[self._neighbours(places, 1)[1][:, 0]]
        return points_at(self.spline, padded(places))

    def blend(self, values: np.ndarray, places: np.ndarray) -> np.ndarray:
        """From a value for each view, one for each place: the mean of the views round it."""
        if not self.axes:
            return values.mean(axis=-1, keepdims=True).repeat(len(places), axis=-1)
        gaps, nearest = self._neighbours(places, 2 ** len(self.axes))
        weights = 1 / (gaps + 1e-9)
        return np.sum(weights * values[..., nearest], axis=-1) / weights.sum(axis=1)

    def _neighbours(self, places: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        from scipy.spatial import KDTree

        ranks = list(range(1, min(count, len(self.places)) + 1))
        return KDTree(embed(self.axes, self.places)).query(embed(self.axes, places), ranks)

    def sample(self, step: float) -> tuple[np.ndarray, float]:
        """Places that cover the manifold, about ``step`` apart in the eigenspace.

        Also returns how far a point of the manifold may lie from the nearest of them.
        """
        if self.spline is None:
            return self.places, 0.0
        stops = [
            np.append(values, axis.high) if axis.loop else values
            for axis, values in zip(self.axes, _stops(self.axes, self.places), strict=True)
        ]
        most = min(16, max(1, int((_MOST_SAMPLES / prod(map(len, stops))) ** (1 / len(stops)))))
        corners = self.at(_mesh(stops)).reshape(*map(len, stops), self.points.shape[1])
        diagonal = 0.0
        for i, (axis, values) in enumerate(zip(self.axes, stops, strict=True)):
            chords = np.linalg.norm(np.diff(corners, axis=i), axis=-1)
            chords = np.moveaxis(chords, i, 0).reshape(len(values) - 1, -1).mean(axis=1)
            cuts = np.clip(np.ceil(chords / step), 1, most)
            diagonal = np.hypot(diagonal, np.max(chords / cuts))
            stops[i] = np.interp(
                np.arange(cuts.sum() + (not axis.loop)), np.r_[0, cuts.cumsum()], values
            )
        return _mesh(stops), float(diagonal / 2)

    def __repr__(self) -> str:
        return f"Manifold({', '.join([f'{len(self.points)} views', *map(str, self.axes)])})"


def padded(places: np.ndarray) -> np.ndarray:
    """Places with zeros for the axes that are not used."""
    full = np.zeros((len(places), MOST_AXES))
    full[:, : places.shape[1]] = places
    return full


def is_grid(places: np.ndarray) -> bool:
    """Whether the views fill at least half of the grid that their values span."""
    return prod(len(np.unique(column)) for column in places.T) <= 2 * len(places)


def _merge_repeats(places: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    order = np.lexsort(places.T[::-1])
    places, points = places[order], points[order]
    starts = np.flatnonzero(np.r_[True, np.diff(places, axis=0).any(axis=1)])
    counts = np.diff(starts, append=len(places)).astype(np.float32)
    return places[starts], np.add.reduceat(points, starts) / counts[:, None]


def _stops(axes: tuple[Axis, ...], places: np.ndarray) -> list[np.ndarray]:
    """The grid's values along each axis: the views' own, or even steps if they are scattered."""
    stops = [np.unique(column) for column in places.T]
    if is_grid(places):
        return stops
    for i, axis in enumerate(axes):
        count = round((4 if axis.loop else 2) * len(places) ** (1 / len(axes)))
        if len(stops[i]) > count // 2:
            stops[i] = np.linspace(axis.low, axis.high, count, endpoint=not axis.loop)
    return stops


def _mesh(stops: list[np.ndarray]) -> np.ndarray:
    return np.stack(np.meshgrid(*stops, indexing="ij"), axis=-1).reshape(-1, len(stops))


def _on_grid(
    axes: tuple[Axis, ...], stops: list[np.ndarray], places: np.ndarray, points: np.ndarray
) -> np.ndarray:
    """A point for every node of the grid, shape ``(*stops, dimensions)``."""
    nodes = _mesh(stops)
    if points.size == 0:
        points = np.empty((len(nodes), 0))
    elif not np.array_equal(nodes, places):
        from scipy.interpolate import RBFInterpolator

        known = embed(axes, places)
        flat = np.linalg.matrix_rank(known - known[0]) < known.shape[1]
        points = RBFInterpolator(
            known,
            points,
            kernel="linear" if flat else "cubic",  # a cubic needs views that span the axes
            neighbors=_NEIGHBOURS if len(places) > 10 * _NEIGHBOURS else None,
            smoothing=1e-9,
        )(embed(axes, nodes))
    return points.reshape(*map(len, stops), points.shape[1])


@lru_cache(maxsize=16)
def _interpolator(stops: tuple[float, ...], period: float) -> tuple[np.ndarray, int, np.ndarray]:
    """Knots, degree, and the matrix that turns points at ``stops`` into control points."""
    from scipy.interpolate import make_interp_spline

    identity = np.eye(len(stops))
    if period:
        closed = np.vstack([identity, identity[:1]])
        spline = make_interp_spline([*stops, stops[0] + period], closed, bc_type="periodic")
    else:
        spline = make_interp_spline(stops, identity, bc_type="natural")
    return spline.t, spline.k, spline.c
