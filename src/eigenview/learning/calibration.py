"""The threshold for "unknown", from leaving views out and leaving objects out."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple, Self

import numpy as np

from eigenview.core.threads import in_order
from eigenview.learning.appearance import Appearance
from eigenview.learning.expectation import Expectation
from eigenview.learning.index import Index
from eigenview.learning.record import MARGIN
from eigenview.learning.training import TrainingSet

# These were chosen on the odd objects of COIL-100, on COIL-20 and on the rendered cars.
_REACH = 1.8  # a view is the object's own up to this many times the distance to expect
_LEAST_REACH = 1.4  # the same, of the camera's part alone, however near the strangers come,
_MOST_EXCESS = 0.1  # but by no more than this distance
LEAST_THRESHOLD, _MOST_THRESHOLD = 0.01, 0.9
_USUAL_CEILING = 0.25  # unrelated objects seldom come nearer than this
_NEAREST_STRANGERS = 0.01  # the ceiling lies under all but this share of the strangers,
_CEILING_MARGIN = 0.85  # by this factor
# So few objects are no proof that all strangers will differ as much; and with so many more, their
# ceiling counts for half against the usual one.
_FEW_OBJECTS, _HALF_TRUSTED = 5, 25
_ALIKE = 0.2  # objects are twins if one would claim this share of the views of the other
_TRIED = 24  # views of each stance that play the stranger,
_ALIGNED = 2  # and of those, the nearest ones that are aligned too


class Likeness(NamedTuple):
    """Two appearances, of which the second would claim the first's views were that not learned."""

    first: int
    second: int
    share: float  # of those views
    size_ratio: float  # its logarithm, of the first's size over the second's


class Calibration(NamedTuple):
    """What each object shows of itself, and what the objects show of each other.

    Attributes:
        expectations: One for each appearance.
        ceiling: The distance within which hardly any view of an unlearned object falls.
        alike: The pairs that look alike.
    """

    expectations: list[Expectation]
    ceiling: float = _USUAL_CEILING
    alike: Sequence[Likeness] = ()

    @classmethod
    def of(
        cls, appearances: Sequence[Appearance], expectations: list[Expectation], shown: Shown
    ) -> Self:
        """From how the objects fared as strangers to each other."""
        found, alike = shown.distances, shown.alike
        if not len(found):
            return cls(expectations, alike=alike)
        measured = _CEILING_MARGIN * float(np.quantile(found, _NEAREST_STRANGERS))
        proven = max(len({each.object for each in appearances}) - _FEW_OBJECTS, 0)
        trust = proven / (proven + _HALF_TRUSTED)
        ceiling = min(measured, trust * measured + (1 - trust) * _USUAL_CEILING)
        return cls(expectations, ceiling, alike)

    def thresholds(self, appearance: int) -> np.ndarray:
        """At each sample of an appearance, the distance beyond which a view is unknown."""
        noise, gaps = self.expectations[appearance].noise, self.expectations[appearance].gaps
        wanted = np.minimum(_REACH * np.hypot(noise, gaps), self.ceiling)
        least = np.minimum(_LEAST_REACH * noise, noise + _MOST_EXCESS)
        return np.maximum(wanted, least).clip(LEAST_THRESHOLD, _MOST_THRESHOLD)


class Shown(NamedTuple):
    """How some appearances fared as strangers to the other objects.

    Attributes:
        distances: Of their views, but for those of twins.
        alike: The pairs that look alike.
        closest: For the nearest few views of each: its appearance, the other one, and its patch.
    """

    distances: np.ndarray
    alike: list[Likeness]
    closest: list[tuple[int, int, np.ndarray]]


def shown_as_strangers(
    index: Index,
    appearances: Sequence[Appearance],
    expectations: list[Expectation],
    shown: dict[int, TrainingSet],
) -> Shown:
    """Show some appearances' views to the other objects."""
    thresholds, owned = cache(Calibration(expectations).thresholds), defaultdict(list)
    for i, each in enumerate(appearances):
        owned[each.object].append(i)
    if len(owned) == 1:
        return Shown(np.empty(0), [], [])

    def search(i: int) -> np.ndarray:
        own = owned[appearances[i].object]
        return _as_stranger(index, shown[i], own[0], own[-1] + 1)

    distances, alike, closest = [np.empty(0)], [], []
    for (i, training), nearest in zip(shown.items(), in_order(search, shown), strict=True):
        takers, samples = nearest["manifold"], nearest["sample"]
        claimed = nearest["distance"] < [
            thresholds(j)[k] for j, k in zip(takers.tolist(), samples.tolist(), strict=True)
        ]
        shares = np.bincount(takers[claimed]) / len(nearest)
        for j in np.flatnonzero(shares >= _ALIKE).tolist():
            sides = training.views.regions.geometry["side"][_tried(training)[takers == j]]
            ratio = np.median(np.log(sides / appearances[j].sides[samples[takers == j]]))
            alike.append(Likeness(i, j, float(shares[j]), float(ratio)))
        # Twins are "ambiguous"; they must not make every other object a stranger too.
        if claimed.mean() < _ALIKE:
            distances.append(nearest["distance"])
        rows = np.argsort(nearest["distance"], kind="stable")[:_ALIGNED]
        patches = training.views.regions.take(_tried(training)[rows]).trimmed(MARGIN).patches
        closest += [(i, int(j), patch) for j, patch in zip(takers[rows], patches, strict=True)]
    return Shown(np.concatenate(distances), alike, closest)


def _tried(training: TrainingSet) -> np.ndarray:
    count = len(training.name_vectors)
    return np.arange(min(count, _TRIED)) * count // min(count, _TRIED)


def _as_stranger(index: Index, training: TrainingSet, start: int, stop: int) -> np.ndarray:
    """The nearest point to each of some views, with appearances ``start`` to ``stop`` barred."""
    tried = _tried(training)
    barred = np.tile([start, stop], (len(tried), 1))
    found = index.search(training.name_vectors[tried], training.pose_vectors[tried], barred)
    found = found[np.lexsort([found["distance"], found["vector"]])]
    return found[np.unique(found["vector"], return_index=True)[1]]
