"""What to expect of a new view of an object, from cross-validation of its learned views."""

from typing import NamedTuple, Self

import numpy as np

from eigenview.core.axes import TURN
from eigenview.core.eigenspace import Eigenspace
from eigenview.core.manifold import Manifold
from eigenview.core.packed import JITTER, far_along
from eigenview.learning.cross_validation import HeldOut

# These were chosen on the odd objects of COIL-100, on COIL-20 and on the rendered cars.
_USUAL_SPREAD = 0.38  # stands in where an object has few views to leave out,
_USUAL_SPREAD_WEIGHT = 24  # and counts as so many of them
_POOLING = 3  # a figure of one view is blended with its object's mean, at this ratio
_FEW_STOPS, _UNEVENNESS = 3, 0.12  # so few cannot show an uneven change; add this share of a step
_CLOSE_IN_NOISE, _CLOSE_IN_GAPS = 0.7, 1.5
# Halfway between views that lie further apart than so many degrees, a fit errs more than its
# distance suggests. This was fitted on COIL-100 and ETH-80, both learned every 45°.
_SMOOTH_STEP, _SPARSE_POWER = 20.0, 0.37
_NEAREST_VIEW_WIDTH = 0.7  # without a spline, the half-width over the gap between views


class Expectation(NamedTuple):
    """The distances and errors of new views of one stance.

    Attributes:
        residual: At each sample, the distance of even a learned view, because the basis is cut.
        noise: At each sample, that distance together with what the camera adds.
        gaps: At each sample, the distance that lying between the learned views adds.
        spreads: For each axis, the half-width of a 90% interval over distance times sensitivity.
        floors: For each axis, the part of the half-width that does not depend on the view.
        errors: For each axis, the mean error to expect; 0 if no view could be left out.
    """

    residual: np.ndarray
    noise: np.ndarray
    gaps: np.ndarray
    spreads: np.ndarray
    floors: np.ndarray
    errors: np.ndarray

    @property
    def close(self) -> np.ndarray:
        """At each sample, the distance within which nearly all views of the same shoot fall."""
        return np.hypot(_CLOSE_IN_NOISE * self.noise, _CLOSE_IN_GAPS * self.gaps)

    @classmethod
    def of(
        cls,
        held_out: HeldOut,
        views: Manifold,
        disturbed: np.ndarray,
        space: Eigenspace,
        manifold: Manifold,
        samples: np.ndarray,
    ) -> Self:
        """Sum up the views left out. ``views`` has whole vectors, and ``manifold`` their points."""
        vectors = views.points
        fitted = manifold.at(views.places) if manifold.spline else manifold.points
        cut_off = np.sum((vectors - space.reconstruct(fitted)) ** 2, axis=1)
        shaken = np.sum((disturbed - vectors) ** 2, axis=1)
        # A view was disturbed only once, so its own figure is blended with the object's.
        noise = cut_off + (shaken + _POOLING * shaken.mean()) / (_POOLING + 1)

        gaps = np.zeros(len(vectors))
        shrinks = {axis: _shrink(manifold, axis) for axis in np.unique(held_out.axis).tolist()}
        for axis, shrink in shrinks.items():
            tried = (held_out.axis == axis) & ~held_out.disturbed
            which = held_out.view[tried]
            excess = np.maximum(held_out.distance[tried] ** 2 - cut_off[which], 0)
            along = np.full(len(vectors), excess.mean())
            along[which] = (_POOLING * excess + excess.mean()) / (_POOLING + 1)
            gaps += shrink**2 * along

        summaries = [
            _axis_summary(held_out, manifold, i, shrinks) for i in range(len(manifold.axes))
        ]
        spreads, floors, errors = np.array(summaries).reshape(-1, 3).T
        residual, noise, gaps = np.sqrt(views.blend(np.stack([cut_off, noise, gaps]), samples))
        return cls(residual, noise, gaps, spreads, floors, errors)


def _shrink(manifold: Manifold, axis: int) -> float:
    """How much nearer a new view is than one left out, which had twice the gap to bridge.

    It is measured as one step along the axis against two: a half where the views change
    smoothly, and 1 where they differ only by chance.
    """
    if axis < 0:
        return 1.0
    others = np.delete(manifold.places, axis, axis=1)
    order = np.lexsort([manifold.places[:, axis], *others.T])
    others, points = others[order], manifold.points[order]
    chords = []
    for lag in (1, 2):
        in_line = np.all(others[lag:] == others[:-lag], axis=1)
        lengths = np.linalg.norm(points[lag:] - points[:-lag], axis=1)[in_line]
        chords.append(lengths.mean() if len(lengths) else 0.0)
    return float(np.clip(chords[0] / max(chords[1], 1e-9), 0.5, 1.0))


def _axis_summary(
    held_out: HeldOut, manifold: Manifold, i: int, shrinks: dict[int, float]
) -> tuple[float, float, float]:
    """The spread, floor and mean error along one axis."""
    axis = manifold.axes[i]
    stops = len(np.unique(manifold.places[:, i]))
    step = (axis.high - axis.low) / (stops - (not axis.loop))
    tried = (held_out.axis == i) | (held_out.axis < 0)
    shrink = shrinks.get(i, shrinks.get(-1, 1.0))
    errors = held_out.errors[tried, i]
    if manifold.spline is None:  # the answer is a learned view, half a step off at best
        floor = max(step, np.quantile(errors, 0.9) * shrink**0.5) if len(errors) else step
        mean = float(np.median(errors) * shrink) if len(errors) else 0.0
        return 0.0, floor * _NEAREST_VIEW_WIDTH, mean

    # A jump to a far-off pose is for the rival fits to report, not for the interval. Within
    # the gap that a view left, it is no jump.
    near = errors < max(far_along(axis), step)
    reach = np.hypot(held_out.distance[tried], JITTER) * held_out.sensitivity[tried, i]
    ratios = errors[near] / reach[near]
    own = np.quantile(ratios, 0.9) if len(ratios) else 0.0
    weight = len(ratios) / (len(ratios) + _USUAL_SPREAD_WEIGHT)
    spread = np.sqrt(weight * own**2 + (1 - weight) * _USUAL_SPREAD**2)
    if axis.period and axis.name != "light":
        spread *= max(step * TURN / axis.period / _SMOOTH_STEP, 1) ** _SPARSE_POWER
    floor = _UNEVENNESS * step if stops <= _FEW_STOPS else 0.0
    clean = reach[~held_out.disturbed[tried]]
    if not len(clean):
        return spread, floor, 0.0
    # The mean of a half-normal error is about half of its 90th percentile.
    width = spread * shrink * float(np.median(clean)) + floor
    return spread, floor, min(width / 2, (axis.high - axis.low) / 4)
