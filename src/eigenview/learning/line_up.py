"""Line a further turn of an object up with the one that is known, which it need not start like."""

from typing import NamedTuple

import numpy as np

from eigenview.core.axes import TURN, difference
from eigenview.core.eigenspace import Eigenspace
from eigenview.core.errors import SourceError
from eigenview.core.manifold import Manifold
from eigenview.imaging.features.builtin import gradients
from eigenview.learning.record import MARGIN, Record
from eigenview.learning.symmetry import turning
from eigenview.learning.training import StanceViews

_FEWEST = 4  # views, on either side, that can show an offset
_MOST_COMPARED, _DIMENSIONS, _STEP = 200, 64, 0.03  # views; and of the known turn's manifold
_OFFSETS = np.arange(0, TURN, 0.25)
# These are of mean squared distances. They were chosen on the rendered toys.
_NOISE = 0.005  # less than this does not count
_SAME_VIEWS = 0.02  # up to this, two turns show the same views
_BETTER, _FAR_BETTER = 0.7, 0.25  # shares of it that an offset must leave: with many views, and few
_SAME_ANGLE = 1.0  # degrees


class Offset(NamedTuple):
    """What turns the angles of a further turn into those of the known one."""

    axis: str
    direction: int
    degrees: float
    known: np.ndarray  # the known turn's angles

    def applied(self, parameters: dict[str, float]) -> dict[str, float]:
        """A view's parameters, restated."""
        if self.axis not in parameters:
            return parameters
        angle = (self.direction * parameters[self.axis] + self.degrees) % TURN
        # A spline through two views that all but coincide would swing wildly between the others.
        gaps = np.abs(difference(self.known, np.array(angle), TURN))
        snapped = float(self.known[gaps.argmin()]) if gaps.min() < _SAME_ANGLE else round(angle, 2)
        return parameters | {self.axis: snapped}

    def __str__(self) -> str:
        other_way = ", and ran the other way" * (self.direction < 0)
        return (
            f"a further turn started at {self.axis} {self.degrees:.1f}{other_way}; it was lined up"
        )


def offset_between(known: Record, further: Record, *, inferred: bool) -> Offset | None:
    """How a further turn of a stance lies against the known one; None if its angles stand.

    Stated angles stand unless the pictures contradict them. ``inferred`` ones start anywhere, so
    it is an error if the pictures do not show where.
    """
    views, name = StanceViews.of(known, slice(None), rotations=False), known.labels[0].object
    which, same_axes = (
        turning(views.varying),
        known.labels[0].parameters.keys() == further.labels[0].parameters.keys(),
    )
    if which is None or not same_axes or len(np.unique(views.places[:, which])) < _FEWEST:
        return None
    axis = views.varying[which].name
    further = further.take(range(0, len(further.labels), 1 + len(further.labels) // _MOST_COMPARED))
    angles = np.array([label.parameters[axis] for label in further.labels])
    profiles = _profiles(views, which, gradients(further.regions.trimmed(MARGIN)))
    # Only a stated angle that lies among the known ones can be contradicted.
    tried = (
        np.arange(len(angles))
        if inferred
        else np.flatnonzero(np.isfinite(_at(profiles, angles[:, None])))
    )
    if not len(tried):
        return None
    costs = np.array(
        [_mean(_at(profiles[tried], way * angles[tried, None] + _OFFSETS)) for way in (1, -1)]
    )
    way, step = np.unravel_index(
        np.nanargmin(costs) if np.isfinite(costs).any() else 0, costs.shape
    )
    best, stated = costs[way, step] + _NOISE, costs[0, 0] + _NOISE
    learned = np.unique([label.parameters[axis] for label in known.labels])
    offset = Offset(axis, 1 - 2 * int(way), float(_OFFSETS[step]), learned)
    if inferred:
        if best < _SAME_VIEWS or best < _BETTER**2 * np.median(
            costs[np.isfinite(costs)].tolist() or 0
        ):
            return offset
        raise SourceError(
            f"The new views of {name!r} cannot be lined up with its earlier ones, so their angles "
            "are not known. State the angles, or use --repeated stance if it lies another way."
        )
    if len(tried) >= _FEWEST:
        return offset if best < _BETTER * stated else None
    if best < _FAR_BETTER * stated and best < _SAME_VIEWS:
        raise SourceError(
            f"{further.labels[tried[0]].source} looks like {name!r} at another {axis} than is "
            f"stated. Give its {axis} as that object was learned."
        )
    return None


def _profiles(views: StanceViews, which: int, vectors: np.ndarray) -> np.ndarray:
    """Each vector's least squared distance from the views at each angle of the offsets."""
    from scipy.interpolate import CubicSpline

    space = Eigenspace.fit(own := gradients(views.regions.trimmed(MARGIN)), _DIMENSIONS)
    manifold = Manifold.fit(views.varying, views.places, space.project(own))
    samples, axis = manifold.sample(_STEP)[0], manifold.axes[which]
    points, theirs = manifold.at(samples), space.project(vectors)
    squares = (
        np.sum((vectors - space.mean) ** 2, axis=1)[:, None]
        - 2 * theirs @ points.T
        + np.sum(points**2, axis=1)
    )
    stops, at = np.unique(samples[:, which], return_inverse=True)
    least = np.column_stack([squares[:, at == i].min(axis=1) for i in range(len(stops))])
    if axis.loop:
        stops, least = np.append(stops, axis.high), np.column_stack([least, least[:, 0]])
    return CubicSpline(stops, least, axis=1, extrapolate=False)(axis.unwrap(_OFFSETS))


def _at(profiles: np.ndarray, angles: np.ndarray) -> np.ndarray:
    """Each profile at its own row of angles; NaN outside a known arc."""
    steps = np.rint(angles / _OFFSETS[1]).astype(int) % len(_OFFSETS)
    return np.take_along_axis(profiles, steps, axis=1)


def _mean(costs: np.ndarray) -> np.ndarray:
    """Of each column; NaN where too few of its views lie within a known arc."""
    counts = np.isfinite(costs).sum(axis=0)
    enough = counts >= max(min(_FEWEST, len(costs)), counts.max() / 2)
    return np.where(enough, np.nansum(costs, axis=0) / np.maximum(counts, 1), np.nan)
