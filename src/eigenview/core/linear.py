"""Small linear systems, inside compiled code."""

import numpy as np

from eigenview.core.compiled import leaf


@leaf
def solve(system: np.ndarray) -> None:
    """Solve positive definite equations in place. The last column is the right-hand side."""
    count = len(system)
    for a in range(count):
        for b in range(count):
            share = system[b, a] / system[a, a] if b != a else 0.0
            for k in range(count + 1):
                system[b, k] -= share * system[a, k]
    for a in range(count):
        system[a, count] /= system[a, a]
