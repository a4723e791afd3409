"""Where strangers begin, once they are aligned: other learned objects, and ones that are made."""

from collections.abc import Mapping

import numpy as np

from eigenview.core.threads import in_order
from eigenview.imaging.strangers import made_strangers
from eigenview.learning.calibration import Shown
from eigenview.learning.record import MARGIN
from eigenview.learning.structure_space import StructureIndex, StructureSpace
from eigenview.learning.training import TrainingSet

_DISGUISED = (0.0, 0.38)  # how far through its views lie those that strangers are made from
# Of the mean distance of the made ones, and of the nearest other object's. They were chosen on the
# odd objects of COIL-100, which were shown views of all the other sets.
_UNDER_MADE, _UNDER_LEARNED = 0.66, 0.85


def with_ceilings(
    index: StructureIndex, new: Mapping[int, TrainingSet], shown: Shown
) -> list[StructureSpace]:
    """The spaces of an index with their ceilings, given which appearances are new."""

    def made(number: int) -> float:
        views = new[number].views.regions
        chosen = sorted({int(share * len(views.patches)) for share in _DISGUISED})
        strangers = made_strangers(views.take(chosen).trimmed(MARGIN))
        return float(np.mean([index.distance(number, each) for each in strangers]))

    ceilings = [each.ceiling for each in index.spaces]
    for number, distance in zip(new, in_order(made, new), strict=True):
        ceilings[number] = _UNDER_MADE * distance
    distances = in_order(lambda each: index.distance(*each[1:]), shown.closest)
    for (first, second, _), distance in zip(shown.closest, distances, strict=True):
        for number in (first, second):
            ceilings[number] = min(ceilings[number], _UNDER_LEARNED * distance)
    return [each._replace(ceiling=c) for each, c in zip(index.spaces, ceilings, strict=True)]
