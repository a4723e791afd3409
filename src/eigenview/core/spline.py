"""Evaluate a tensor-product B-spline over up to three axes, with its derivatives."""

from typing import NamedTuple

import numpy as np

from eigenview.core.compiled import compiled, f32, i64, leaf


class Spline(NamedTuple):
    """Always three axes: one that is not used has degree 0 and a single control point."""

    knots: np.ndarray  # (3, most knots) float64, each row padded at its end
    degrees: np.ndarray  # (3,) int64, at most 3
    control: np.ndarray  # (n0, n1, n2, dimensions) float32


@leaf
def _basis(spline: Spline, axis: int, place: float, weights: np.ndarray) -> int:
    """Cox-de Boor: write the non-zero basis functions and slopes; return the first's index."""
    knots, degree = spline.knots, spline.degrees[axis]
    span, last = degree, spline.control.shape[axis] - 1
    while span < last:
        middle = (span + last + 1) // 2
        if place >= knots[axis, middle]:
            span = middle
        else:
            last = middle - 1
    weights[axis, 0, 0], weights[axis, 1, 0] = 1.0, 0.0
    for order in range(1, degree + 1):
        value, slope = 0.0, 0.0
        for i in range(order):
            left, right = knots[axis, span + i + 1 - order], knots[axis, span + i + 1]
            share = weights[axis, 0, i] / (right - left)
            weights[axis, 0, i] = value + (right - place) * share
            weights[axis, 1, i] = slope - order * share
            value, slope = (place - left) * share, order * share
        weights[axis, 0, order], weights[axis, 1, order] = value, slope
    return span - degree


@leaf
def evaluate(spline: Spline, place: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    """Write the point at ``place`` to ``out[0]``, and its slope along each axis to ``out[1:4]``.

    ``weights`` is scratch space of shape ``(3, 2, 4)``.
    """
    first0 = _basis(spline, i64(0), place[0], weights)
    first1 = _basis(spline, i64(1), place[1], weights)
    first2 = _basis(spline, i64(2), place[2], weights)
    for row in range(4):
        for d in range(out.shape[1]):
            out[row, d] = 0
    for i in range(spline.degrees[0] + 1):
        for j in range(spline.degrees[1] + 1):
            for k in range(spline.degrees[2] + 1):
                a, b, c = weights[0, 0, i], weights[1, 0, j], weights[2, 0, k]
                value = f32(a * b * c)
                slope0 = f32(weights[0, 1, i] * b * c)
                slope1 = f32(a * weights[1, 1, j] * c)
                slope2 = f32(a * b * weights[2, 1, k])
                for d in range(out.shape[1]):
                    control = spline.control[first0 + i, first1 + j, first2 + k, d]
                    out[0, d] += value * control
                    out[1, d] += slope0 * control
                    out[2, d] += slope1 * control
                    out[3, d] += slope2 * control


@compiled
def points_at(spline: Spline, places: np.ndarray) -> np.ndarray:
    """The spline's points at ``places``, shape ``(n, 3)``."""
    dimensions = spline.control.shape[3]
    points = np.empty((len(places), dimensions), np.float32)
    weights, out = np.empty((3, 2, 4)), np.empty((4, dimensions), np.float32)
    for i in range(len(places)):
        evaluate(spline, places[i], weights, out)
        for d in range(dimensions):
            points[i, d] = out[0, d]
    return points
