"""Whether an object looks the same after part of a turn. In doubt, it does not."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from eigenview.core.axes import TURN, Axis
from eigenview.imaging.regions import Regions
from eigenview.learning.adjustments import ROUND

TURNING = ("pose", "rotation")

# These were not fitted. The benchmark "symmetry" checks them, on rendered parts and on COIL-100.
_LIKELY = 0.35  # of the distance between neighbouring views
_ALIKE = 0.03  # or at most this distance, where neighbours hardly differ either
_NOISE, _SHADING, _SLIP = 3.0, 0.015, 0.22  # grey levels, a share of them, and pixels
_MOST_PAIRS = 200


class Symmetry(NamedTuple):
    """Orders: 1 for none, and 0 for round.

    Attributes:
        order: That views one period apart differ by no more than imaging noise, or was declared.
        likely: That they are much alike, as if only a small mark told them apart.
    """

    order: int = 1
    likely: int = 1

    @property
    def period(self) -> float:
        """In degrees; 0 for round."""
        return TURN / self.order if self.order else 0.0

    @classmethod
    def of(
        cls, regions: Regions, vectors: np.ndarray, axes: tuple[Axis, ...], places: np.ndarray
    ) -> Self:
        """From the views of a stance, and the axes that vary."""
        axis = turning(axes)
        if axis is None or not axes[axis].loop:
            return cls()
        count = len(np.unique(places[:, axis]))
        step = _pairs(places, axis, TURN / count)
        near = max(_LIKELY * _distance(vectors, step), _ALIKE) if step is not None else _ALIKE
        likely = 1
        for order, pairs in _orders(places, axis, count):
            if all(_distance(vectors, each) < near for each in pairs):
                likely = order if likely == 1 else likely
                if all(_only_noise(regions, each) for each in pairs):
                    return cls(order, likely)
        # What is nearly alike at every step is nearly round, not of some high order.
        round_ = likely > 6 and step is not None and _distance(vectors, step) < 2 * _ALIKE
        return cls(1, ROUND if round_ else likely)


def turning(axes: tuple[Axis, ...]) -> int | None:
    """Which axis is the object's own turn."""
    return next(
        (i for i, axis in enumerate(axes) if axis.name in TURNING and axis.period == TURN), None
    )


def _orders(places: np.ndarray, axis: int, count: int) -> Iterator[tuple[int, list[np.ndarray]]]:
    """Each order that the views can test, highest first, with pairs that should then be alike."""
    halves = _pairs(places, axis, TURN * (count // 2) / count)
    if (
        count >= 12
        and halves is not None
        and (steps := _pairs(places, axis, TURN / count)) is not None
    ):
        third = _pairs(places, axis, TURN * (count // 3) / count)
        yield ROUND, [steps, halves, steps if third is None else third]
    for order in range(min(count // 3, 24), 1, -1):
        if (pairs := _pairs(places, axis, TURN / order)) is not None:
            yield order, [pairs]


def _pairs(places: np.ndarray, axis: int, gap: float) -> np.ndarray | None:
    """Views ``gap`` apart along one axis and alike on the others, if most have such a twin."""
    keys = np.round(places * 2).astype(np.int64)
    moved = keys.copy()
    keys[:, axis] %= 720
    moved[:, axis] = np.round((places[:, axis] + gap) * 2) % 720
    where = {tuple(key): i for i, key in enumerate(keys.tolist())}
    pairs = [(i, where[key]) for i, key in enumerate(map(tuple, moved.tolist())) if key in where]
    return (
        np.array(pairs[:: 1 + len(pairs) // _MOST_PAIRS])
        if len(pairs) > 0.75 * len(places)
        else None
    )


def _distance(vectors: np.ndarray, pairs: np.ndarray) -> float:
    return float(np.linalg.norm(vectors[pairs[:, 0]] - vectors[pairs[:, 1]], axis=1).mean())


def _only_noise(regions: Regions, pairs: np.ndarray) -> bool:
    """Whether no spot differs by more than noise and a slip of the crop would make it."""
    from scipy.ndimage import maximum_filter, uniform_filter

    channels = regions.patches.shape[1] - 1
    first, second = (
        regions.patches[each, :-1] - regions.geometry["backdrop"][each, :channels, None, None]
        for each in pairs.T
    )
    second *= np.sqrt(
        np.sum(first**2, (1, 2, 3), keepdims=True)
        / (np.sum(second**2, (1, 2, 3), keepdims=True) + 1e-9)
    )
    # An edge that both show may slip a little. One that only one shows is a mark.
    slopes = [
        maximum_filter(np.hypot(*np.gradient(each, axis=(2, 3))), (1, 1, 3, 3))
        for each in (first, second)
    ]
    allowed = _NOISE + _SHADING * np.abs(first) + _SLIP * np.minimum(*slopes)
    excess = uniform_filter(np.abs(first - second) / allowed, (1, 1, 2, 2)).max(axis=(1, 2, 3))
    return bool(np.sum(excess > 1) <= 1)
