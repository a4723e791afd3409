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

_MOST_SAMPLES = 20_000  # of one manifold, unless its views lie on a larger grid
_FEW_STOPS = 8  # an axis with no more keeps them all
_MOST_AT_ONCE = 1000  # scattered views; one system for more takes too long, so the grid is tiled
_NEIGHBOURS = 32  # views that a tile takes in for each of its nodes, at the least
_MOST_IN_TILE = 500  # views
_MOST_BY_MATRIX = 400  # stops along an axis; the matrix grows with their square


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
            own, degrees[i], control = _joined(values, axis.period * axis.loop, control, i)
            knots[i, : len(own)] = own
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
        if not is_grid(self.places):
            stops = _thinned(stops)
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


def _thinned(stops: list[np.ndarray]) -> list[np.ndarray]:
    """Few enough stops to start searches from. Each view left out is compared with all of them."""
    long = [len(values) > _FEW_STOPS for values in stops]
    share = (_MOST_SAMPLES / prod(map(len, stops))) ** (1 / max(sum(long), 1))
    return [
        np.linspace(values[0], values[-1], max(_FEW_STOPS, int(share * len(values))))
        if is_long and share < 1
        else values
        for values, is_long in zip(stops, long, strict=True)
    ]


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
        fill = _filled if len(places) <= _MOST_AT_ONCE else _filled_by_tiles
        points = fill(embed(axes, places), points, embed(axes, nodes))
    return points.reshape(*map(len, stops), points.shape[1])


def _filled(known: np.ndarray, points: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    """The points at ``nodes``, by radial basis functions through those at ``known``."""
    from scipy.interpolate import RBFInterpolator

    flat = np.linalg.matrix_rank(known - known[0]) < known.shape[1]
    kernel = "linear" if flat else "cubic"  # a cubic needs views that span the axes
    return RBFInterpolator(known, points, kernel=kernel, smoothing=1e-9)(nodes)


def _filled_by_tiles(known: np.ndarray, points: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    """The same in linear time: nodes that lie together share one system, of the views near them."""
    from scipy.spatial import KDTree

    nearest = KDTree(known).query(nodes, _NEIGHBOURS)[1]
    filled, tiles = np.empty((len(nodes), points.shape[1])), [np.arange(len(nodes))]
    while tiles:
        tile = tiles.pop()
        views = np.flatnonzero(np.bincount(nearest[tile].ravel()))
        if len(views) <= _MOST_IN_TILE:
            filled[tile] = _filled(known[views], points[views], nodes[tile])
        else:
            longest = np.ptp(nodes[tile], axis=0).argmax()
            tiles += np.array_split(tile[np.argsort(nodes[tile, longest], kind="stable")], 2)
    return filled


def _joined(
    stops: np.ndarray, period: float, points: np.ndarray, axis: int
) -> tuple[np.ndarray, int, np.ndarray]:
    """Knots, degree and control points of the spline along one axis of a grid of points."""
    if len(stops) > _MOST_BY_MATRIX and points.size:
        knots, degree, control = _through(stops, period, np.moveaxis(points, axis, 0))
    else:
        knots, degree, to_control = _interpolator(tuple(stops), period)
        control = np.tensordot(to_control, points, (1, axis))
    return knots, degree, np.moveaxis(control, 0, axis)


@lru_cache(maxsize=16)
def _interpolator(stops: tuple[float, ...], period: float) -> tuple[np.ndarray, int, np.ndarray]:
    """Knots, degree, and the matrix that turns points at ``stops`` into control points."""
    return _through(np.array(stops), period, np.eye(len(stops)))


def _through(
    stops: np.ndarray, period: float, points: np.ndarray
) -> tuple[np.ndarray, int, np.ndarray]:
    from scipy.interpolate import make_interp_spline

    if period:
        closed = np.concatenate([points, points[:1]])
        spline = make_interp_spline([*stops, stops[0] + period], closed, bc_type="periodic")
    else:
        spline = make_interp_spline(stops, points, bc_type="natural")
    return spline.t, spline.k, spline.c
