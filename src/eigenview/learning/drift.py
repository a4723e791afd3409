"""A quick test of whether a fit's residual is that of a camera that has moved.

A roll of two degrees hardly raises the distance, since another pose explains most of it. So the
residual is measured along what a roll or a squash would leave after the pose has taken its share.
"""

from typing import Any

import numpy as np

from eigenview.core.axes import MOST_AXES
from eigenview.core.compiled import brief
from eigenview.core.linear import dot
from eigenview.core.packed import project, quantise
from eigenview.core.spline import evaluate
from eigenview.imaging.features.builtin import EDGES, drift_tangent
from eigenview.imaging.features.pooling import rescale

_LEAST_APART = 0.2  # of a tangent, squared; less than this beside the axes is mostly its own error


@brief
def drift(
    manifolds: Any, number: int, place: tuple[float, ...], vectors: np.ndarray, row: int
) -> float:
    """The length of that part of the residual of one vector of gradients, at a manifold's place."""
    packed, vector = manifolds[number], vectors[row]
    if not len(packed.spline.control):
        return 0.0
    at, points = np.empty(MOST_AXES), np.empty((1 + MOST_AXES, len(packed.basis)), np.float32)
    for a in range(MOST_AXES):
        at[a] = place[a]
    evaluate(packed.spline, at, np.empty((3, 2, 4)), points)
    for each in range(len(points)):
        rescale(points[each], 1.0)
    tangent, whole = np.zeros(EDGES, np.float32), np.empty(EDGES, np.int16)
    total = 0.0
    for which in range(2):
        drift_tangent(vector, which, tangent)
        rescale(tangent, 1.0)
        quantise(tangent, whole)
        inside, apart = project(packed.basis, whole), 1.0
        along = dot(tangent, vector) - dot(inside, points[0])
        for each in range(len(points)):
            apart -= dot(inside, points[each]) ** 2
        total += along**2 / max(apart, _LEAST_APART)
    return np.sqrt(total)
