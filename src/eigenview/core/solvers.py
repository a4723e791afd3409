"""Three ways to the principal axes of a set of rows. None forms the columns' covariance.

Each takes ``(rows, mean, count)`` and returns the largest ``count`` singular values of
``rows - mean`` (or fewer, if the rest are lost in rounding) and their right singular vectors.
"""

from collections.abc import Callable, Iterator

import numpy as np

Axes = tuple[np.ndarray, np.ndarray]

_STRIP = 1 << 22  # elements centred at a time, which bounds the extra memory
_SETTLED = 6e-4  # relative error left in a variance when the iterative solver stops


def svd(rows: np.ndarray, mean: np.ndarray, count: int) -> Axes:
    """The most exact solver. It holds a centred copy of the rows in double precision."""
    _, singular, directions = np.linalg.svd(rows - mean.astype(np.float64), full_matrices=False)
    return singular[:count], directions[:count]


def gram(rows: np.ndarray, mean: np.ndarray, count: int) -> Axes:
    """Eigenvectors of the rows-by-rows Gram matrix: quick when rows are few."""
    products = np.zeros((len(rows), len(rows)))
    for strip in _centred_strips(rows, mean):
        products += strip @ strip.T
    singular, mixtures = _leading(products, count, len(rows) * np.finfo(np.float64).eps)
    directions = np.hstack([mixtures @ strip for strip in _centred_strips(rows, mean)])
    return singular, _orthonormal(directions)


def iterative(rows: np.ndarray, mean: np.ndarray, count: int) -> Axes:
    """Block Krylov iteration (Musco and Musco, 2015): a few passes over the rows, for few axes."""
    if _offset_dominates(rows, mean):
        rows, mean = rows - mean, np.zeros_like(mean)
    width = min(8 * (count // 8 + 2), *rows.shape)
    # Starting among the columns makes the result independent of the order of the rows.
    block = np.random.default_rng(0).standard_normal((width, rows.shape[1]), dtype=rows.dtype)
    krylov = np.empty((0, len(rows)))
    blocks: list[np.ndarray] = []
    products = np.empty((0, 0))
    variances, gain = np.zeros(count), np.full(count, np.inf)
    while True:
        fresh = _beyond(krylov, (rows @ block.T).T - (block @ mean)[:, None])
        if len(fresh) == 0:
            break
        krylov = np.vstack([krylov, fresh])
        weights = fresh.astype(rows.dtype)
        block = weights @ rows - np.outer(weights.sum(axis=1), mean)
        blocks.append(block)
        edge = np.hstack([block @ earlier.T for earlier in blocks])
        products = np.vstack([np.pad(products, ((0, 0), (0, len(block)))), edge])
        found = np.zeros(count)
        found[: len(products)] = np.linalg.eigvalsh(products)[::-1][:count]
        gain, last_gain, variances = np.abs(found - variances), gain, found
        # Gains shrink faster than geometrically; the rest of that series is the error left.
        rate = np.minimum(gain / np.maximum(last_gain, np.finfo(float).tiny), 0.95)
        allowed = _SETTLED * variances + 0.01 * np.finfo(rows.dtype).eps * variances[0]
        if len(blocks) > 2 and np.all(gain * np.maximum(rate**1.5 / (1 - rate), 0.01) <= allowed):
            break
    if not blocks:
        return np.empty(0), np.empty((0, rows.shape[1]))
    _, mixtures = _leading(products, count, 0.0)
    # Squaring lost the smallest values in rounding; this small SVD does not square.
    directions = (mixtures.astype(rows.dtype) @ np.vstack(blocks)).astype(np.float64)
    return gram(directions, np.zeros(rows.shape[1]), count)


SOLVERS: dict[str, Callable[[np.ndarray, np.ndarray, int], Axes]] = {
    "gram": gram,
    "svd": svd,
    "iterative": iterative,
}


def choose(samples: int, length: int, count: int) -> str:
    """Name the quickest solver for ``count`` axes of ``samples`` rows."""
    if min(samples, length) >= max(300, 8 * count):
        return "iterative"
    return "gram" if samples <= length else "svd"


def _centred_strips(rows: np.ndarray, mean: np.ndarray) -> Iterator[np.ndarray]:
    step = max(1, _STRIP // len(rows))
    for start in range(0, rows.shape[1], step):
        yield rows[:, start : start + step] - mean[start : start + step].astype(np.float64)


def _leading(products: np.ndarray, count: int, tolerance: float) -> Axes:
    """Roots of the largest eigenvalues of a Gram matrix, and its eigenvectors as rows."""
    values, vectors = np.linalg.eigh(products)
    values, vectors = values[::-1][:count], vectors.T[::-1][:count]
    kept = values > max(tolerance * values[0], 0)
    return np.sqrt(values[kept]), vectors[kept]


def _orthonormal(directions: np.ndarray) -> np.ndarray:
    """Make nearly orthogonal rows orthonormal, moving the earliest ones least."""
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    return np.linalg.inv(np.linalg.cholesky(directions @ directions.T)) @ directions


def _beyond(known: np.ndarray, block: np.ndarray) -> np.ndarray:
    """Orthonormal rows for what ``block`` adds to the span of ``known``."""
    floor = 10 * np.finfo(block.dtype).eps * np.linalg.norm(block.astype(np.float64))
    block = block - (block @ known.T) @ known
    directions, singular, _ = np.linalg.svd(block.T, full_matrices=False)
    fresh = directions.T[singular > floor]
    return _orthonormal(fresh - (fresh @ known.T) @ known)


def _offset_dominates(rows: np.ndarray, mean: np.ndarray) -> bool:
    """Whether subtracting the mean after each product would cancel too many digits."""
    sample = rows[:: max(1, len(rows) // 16)] - mean
    return bool(np.linalg.norm(mean) > 30 * np.linalg.norm(sample) / np.sqrt(len(sample)))
