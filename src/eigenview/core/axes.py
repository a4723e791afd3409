"""The parameters that a manifold runs over, and whether each closes into a loop."""

from dataclasses import dataclass
from typing import Self

import numpy as np

ANGLES = ("pose", "light", "elevation", "pan", "tilt", "rotation")
MOST_AXES = 3
TURN = 360.0
_DECIMALS = 6  # values that agree this far are the same value


@dataclass(frozen=True)
class Axis:
    """The range of one parameter of one object.

    Attributes:
        name: Such as ``"pose"``.
        low: Where the range starts.
        high: Where it ends. A loop ends one period after it starts, and an arc may pass 360.
        period: After how much the parameter repeats: 360 for an angle, 0 for a plain number.
        loop: Whether the views go all the way round.
        origin: Values are reported from here up to one period on; None if they never wrap.
    """

    name: str
    low: float
    high: float
    period: float = 0.0
    loop: bool = False
    origin: float | None = None

    @classmethod
    def spanning(cls, name: str, values: np.ndarray, period: float) -> Self:
        """The axis that these stated values cover.

        On the circle, it is a loop if the largest gap is at most about twice the usual one,
        and otherwise an arc that starts after that gap.

        Example:
            >>> str(Axis.spanning("pose", np.arange(-180, 181, 30), 360))
            'pose: full turn'
            >>> str(Axis.spanning("pose", np.array([315, 345, 15, 45]), 360))
            'pose: 315 to 45'
        """
        values = np.round(np.asarray(values, dtype=float), _DECIMALS)
        low, high = float(values.min()), float(values.max())
        if not period:
            return cls(name, low, high)
        circle = np.unique(np.round(values % period, _DECIMALS) % period)
        gaps = np.diff(circle, append=circle[0] + period)
        widest = int(np.argmax(gaps))
        if len(circle) > 1:
            others = np.delete(gaps, widest)
            # Half a turn with no view is never bridged, however few the views.
            bridged = (2.1 if gaps[widest] < period / 2 else 1.05) * np.median(others)
            # Scattered views leave many wide gaps; one more like them is no end of an arc.
            scattered = min(2.1 * np.sort(others)[-min(3, len(others))], period / 6)
            if gaps[widest] <= max(bridged, scattered):
                start = float(circle[0])
                return cls(name, start, start + period, period, loop=True, origin=0.0)
        length = round(period - float(gaps[widest]), _DECIMALS)
        if np.isclose(high - low, length):
            return cls(name, low, high, period)
        origin = -period / 2 if low < 0 else 0.0
        start = float(circle[(widest + 1) % len(circle)] - origin) % period + origin
        return cls(name, start, start + length, period, origin=origin)

    @property
    def varies(self) -> bool:
        """Whether the views differ along this axis at all."""
        return self.high > self.low

    def unwrap(self, values: np.ndarray) -> np.ndarray:
        """Stated values as places between ``low`` and ``high``, or the nearest equivalent."""
        if self.period:
            spare = (self.period - (self.high - self.low)) / 2 + 10.0**-_DECIMALS / 2
            values = (values - self.low + spare) % self.period - spare + self.low
        return np.round(values, _DECIMALS)

    def report(self, place: float) -> float:
        """A place on this axis, in the way that the user stated the values."""
        if self.origin is None:
            return place
        # Twice, because a tiny negative number modulo 360 rounds to 360.
        return (place - self.origin) % self.period % self.period + self.origin

    def __str__(self) -> str:
        if self.loop:
            return f"{self.name}: full turn"
        end = f" to {self.report(self.high):g}" if self.varies else ""
        return f"{self.name}: {self.report(self.low):g}{end}"


def difference[Values: (float, np.ndarray)](first: Values, second: Values, period: float) -> Values:
    """``first - second``, the short way round if there is a period."""
    plain = first - second
    return (plain + period / 2) % period - period / 2 if period else plain


def embed(axes: tuple[Axis, ...], places: np.ndarray) -> np.ndarray:
    """Places as points whose straight distances say how far apart they are, in radians."""
    columns = [np.zeros(len(places))]
    for axis, values in zip(axes, places.T, strict=True):
        # A plain number has no natural scale; its whole range counts as a quarter turn.
        radians = 2 * np.pi * values / (axis.period or 4 * (axis.high - axis.low))
        columns += [np.cos(radians), np.sin(radians)] if axis.loop else [radians]
    return np.column_stack(columns[1:] or columns)


def steps_of(axes: tuple[Axis, ...], places: np.ndarray) -> np.ndarray:
    """The usual gap between views along each axis, as if scattered ones lay on a grid."""
    counts = np.array([len(np.unique(column)) for column in places.T], float)
    counts /= max(counts.prod() / len(places), 1) ** (1 / max(len(axes), 1))
    return np.array(
        [(a.high - a.low) / max(n - (not a.loop), 1) for a, n in zip(axes, counts, strict=True)]
    )


def neighbours(axes: tuple[Axis, ...], places: np.ndarray, count: int) -> np.ndarray:
    """For each view, the ``count`` nearest others, with a step along any axis counting alike."""
    from scipy.spatial import KDTree

    steps = steps_of(axes, places)
    sizes = [axis.period * axis.loop for axis in axes] / steps
    points = np.maximum(places - [axis.low for axis in axes], 0) / steps
    points = np.where(sizes > 0, points % np.maximum(sizes, 1), points)
    tree = KDTree(points, boxsize=np.where(sizes > 0, sizes, 1e9))
    found = tree.query(points, list(range(1, count + 2)))[1]
    # Among repeats, a view need not come first in its own list.
    others = np.argsort(found == np.arange(len(places))[:, None], axis=1, kind="stable")[:, :count]
    return np.take_along_axis(found, others, axis=1)
