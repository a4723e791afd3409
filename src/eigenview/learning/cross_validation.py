"""Leave views out and recognise them, to see how far off a new view of an object will be."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from eigenview.core.axes import Axis, difference
from eigenview.core.manifold import is_grid
from eigenview.core.packed import NEAREST, PackedManifold, nearest_points
from eigenview.core.records import concatenated

_FOLDS = 3


class HeldOut(NamedTuple):
    """Two rows for each time that a view was left out: as it is, and disturbed."""

    view: np.ndarray
    axis: np.ndarray  # the axis along which its neighbours had to bridge it; -1 for all at once
    disturbed: np.ndarray
    distance: np.ndarray  # from the manifold of the other views
    errors: np.ndarray  # (rows, axes)
    sensitivity: np.ndarray  # (rows, axes)


def cross_validate(
    axes: tuple[Axis, ...],
    places: np.ndarray,
    clean: np.ndarray,
    disturbed: np.ndarray,
    learn: Callable[[np.ndarray], PackedManifold],
    periods: list[float],
) -> HeldOut:
    """Try every view that can be spared. ``learn`` learns from the views that a mask keeps."""
    labels, results = [np.empty((0, 3), int)], [np.empty(0, NEAREST)]
    for axis, out in _folds(axes, places, periods):
        if out.any() and not out.all() and np.ptp(places[~out], axis=0).all():
            results.append(nearest_points(learn(~out), np.vstack([clean[out], disturbed[out]])))
            labels.append(np.array([(i, axis, d) for d in (0, 1) for i in np.flatnonzero(out)]))
    (views, along, shaken), nearest = np.vstack(labels).T, concatenated(results)
    errors, sensitivity = (nearest[field][:, : len(axes)] for field in ("place", "sensitivity"))
    for i, period in enumerate(periods):
        errors[:, i] = np.abs(difference(errors[:, i], places[views, i], period))
    return HeldOut(views, along, shaken == 1, nearest["distance"], errors, sensitivity)


def _folds(
    axes: tuple[Axis, ...], places: np.ndarray, periods: list[float]
) -> Iterator[tuple[int, np.ndarray]]:
    """Masks of views to leave out together: no two are neighbours, and none is an open end."""
    if len(places) < 2:
        return
    if not axes or not is_grid(places):
        ranks = (
            np.unique(places, axis=0, return_inverse=True)[1] if axes else np.arange(len(places))
        )
        for fold in range(2 * _FOLDS + 1):
            yield -1, ranks.ravel() % (2 * _FOLDS + 1) == fold
        return
    for i, axis in enumerate(axes):
        along = np.round(places[:, i] % periods[i], 6) if periods[i] < axis.period else places[:, i]
        values, ranks = np.unique(along, return_inverse=True)
        folds = np.arange(len(values)) % _FOLDS
        if not axis.loop:
            folds[[0, -1]] = -1
        elif folds[-1] == folds[0]:
            folds[-1] = 1
        for fold in range(_FOLDS):
            yield i, folds[ranks] == fold
