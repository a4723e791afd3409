"""The threshold for "unknown", from leaving views out and leaving objects out."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple, Self

import numpy as np

from eigenview.core.chart import DISTANCE, SAMPLE
from eigenview.core.threads import in_order
from eigenview.imaging.regions import SIDE
from eigenview.model.appearance import Appearance, Lesson
from eigenview.model.index import APPEARANCE, REGION, Index

_REACH = 1.8  # a view is the object's own up to this many times the distance to expect
_LEAST_REACH = 1.4  # the same, of the camera's part alone, however near the strangers come
_USUAL_CEILING = 0.25  # unrelated objects seldom come nearer than this
_ALIKE = 0.2  # objects are twins if one would claim this share of the views of the other
_TRIED = 24  # views of each stance that play the stranger


class Calibration(NamedTuple):
    """What the objects show of each other.

    Attributes:
        ceiling: The distance within which hardly any view of an unlearned object falls.
        alike: Rows of two appearances and the share of the first's views that the second
            would claim, were the first not learned; and the logarithm of the ratio of their sizes.
        everywhere: The ceiling is itself the threshold, at every view.
    """

    ceiling: float
    alike: list[tuple[int, int, float, float]]
    everywhere: bool = False

    @classmethod
    def of(cls, index: Index, appearances: Sequence[Appearance], lessons: Sequence[Lesson]) -> Self:
        """Show each object to the others, as a stranger."""
        count = len({each.object for each in appearances})
        if count == 1:
            return cls(_USUAL_CEILING, [])
        found, alike = shown_as_strangers(index, appearances, dict(enumerate(lessons)))
        measured = 0.85 * float(np.quantile(found, 0.01)) if len(found) else _USUAL_CEILING
        # A few objects that differ greatly are no proof that all strangers will.
        trust = max(count - 5, 0) / (count + 20)
        return cls(min(measured, trust * measured + (1 - trust) * _USUAL_CEILING), alike)

    def limits(self, appearance: Appearance) -> np.ndarray:
        """At each sample of an appearance, the distance beyond which a view is unknown."""
        if self.everywhere:
            return np.full(len(appearance.places), max(self.ceiling, 0.01))
        noise, gaps = appearance.expected.noise, appearance.expected.gaps
        wanted = np.minimum(_REACH * np.hypot(noise, gaps), self.ceiling)
        return np.maximum(wanted, np.minimum(_LEAST_REACH * noise, noise + 0.1)).clip(0.01, 0.9)


def shown_as_strangers(
    index: Index, appearances: Sequence[Appearance], lessons: dict[int, Lesson]
) -> tuple[np.ndarray, list[tuple[int, int, float, float]]]:
    """Show some appearances' views to the other objects: their distances, and who is alike."""
    limits = cache(lambda i: Calibration(_USUAL_CEILING, []).limits(appearances[i]))
    owned = defaultdict(list)
    for i, each in enumerate(appearances):
        owned[each.object].append(i)

    def search(i: int) -> np.ndarray:
        own = owned[appearances[i].object]
        return _as_stranger(index, lessons[i], own[0], own[-1] + 1)

    distances, alike = [np.empty(0)], []
    for (i, lesson), fits in zip(lessons.items(), in_order(search, lessons), strict=True):
        takers, samples = fits[:, [APPEARANCE, SAMPLE]].astype(int).T
        claimed = fits[:, DISTANCE] < [limits(j)[k] for j, k in zip(takers, samples, strict=True)]
        shares = np.bincount(takers[claimed]) / len(fits)
        for j in np.flatnonzero(shares >= _ALIKE).tolist():
            sides = lesson.regions.geometry[_tried(lesson)[takers == j], SIDE]
            ratio = np.median(np.log(sides / appearances[j].sides[samples[takers == j]]))
            alike.append((i, j, float(shares[j]), float(ratio)))
        # Twins are "ambiguous"; they must not make every other object a stranger too.
        if claimed.mean() < _ALIKE:
            distances.append(fits[:, DISTANCE])
    return np.concatenate(distances), alike


def _tried(lesson: Lesson) -> np.ndarray:
    count = len(lesson.places)
    return np.arange(min(count, _TRIED)) * count // min(count, _TRIED)


def _as_stranger(index: Index, lesson: Lesson, start: int, stop: int) -> np.ndarray:
    """The best fit of some of a lesson's views, with appearances ``start`` to ``stop`` barred."""
    tried = _tried(lesson)
    barred = np.tile([start, stop], (len(tried), 1))
    fits = index.search(lesson.name_vectors[tried], lesson.pose_vectors[tried], barred)
    fits = fits[np.lexsort([fits[:, DISTANCE], fits[:, REGION]])]
    return fits[np.unique(fits[:, REGION], return_index=True)[1]]
