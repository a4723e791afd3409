"""Dot products and small linear systems, inside compiled code."""

import numpy as np

from eigenview.core.compiled import f32, leaf


@leaf
def dot(first: np.ndarray, second: np.ndarray) -> float:
    """The dot product in single precision, over the length of the first."""
    total = f32(0)
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@leaf
def solve(system: np.ndarray) -> None:
    """Solve positive definite equations in place. Columns past the square are right-hand sides."""
    count, columns = system.shape
    for a in range(count):
        for b in range(count):
            share = system[b, a] / system[a, a] if b != a else 0.0
            for k in range(columns):
                system[b, k] -= share * system[a, k]
    for a in range(count):
        for k in range(count, columns):
            system[a, k] /= system[a, a]
