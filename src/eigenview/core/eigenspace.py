"""The eigenspace of a set of vectors: their mean and principal axes."""

from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from eigenview.core import solvers
from eigenview.core.errors import OptionError
from eigenview.core.options import checked
from eigenview.core.robust import inliers


@dataclass(frozen=True, eq=False, repr=False)
class Eigenspace:
    """The few directions along which a set of vectors varies most.

    Attributes:
        mean: The mean vector, shape ``(length,)``.
        basis: One orthonormal row per dimension, shape ``(dimensions, length)``. The
            largest entry of each row is positive.
        variances: The variance along each row of ``basis``, over ``n - 1``, largest first.
        outliers: The rows that a robust fit left out.

    Example:
        >>> images = np.outer([1, 2, 4, 3, 5, 6], [1, 2, 3])
        >>> space = Eigenspace.fit(images, dimensions=3)
        >>> space.dimensions
        1
        >>> space.reconstruct(space.project([2, 4, 6])).round(9)
        array([2., 4., 6.])
    """

    mean: np.ndarray
    basis: np.ndarray
    variances: np.ndarray
    outliers: tuple[int, ...] = ()

    @classmethod
    @checked
    def fit(
        cls,
        vectors: ArrayLike,
        dimensions: int | None = None,
        *,
        variance: float | None = None,
        solver: str | None = None,
        robust: bool = False,
    ) -> Self:
        """Find the eigenspace of ``vectors``, one sample a row.

        The basis is cut at the numerical rank, so it may have fewer rows than asked for.
        Results are float32 for float32 and 8- or 16-bit input, and float64 otherwise.

        Args:
            vectors: Shape ``(samples, length)``.
            dimensions: How many axes to keep. By default, all.
            variance: Instead, keep the fewest axes that hold this share (0 to 1) of the variance.
            solver: ``"gram"`` (extra memory: samples squared), ``"svd"`` (a float64 copy) or
                ``"iterative"`` (about ten times the basis; variances to 0.1%). By default,
                the quickest for the shape.
            robust: Leave out the samples that do not belong, up to a quarter of them.
        """
        rows = _as_rows(vectors)
        if dimensions is not None and variance is not None:
            raise OptionError("Give dimensions or variance, not both.")
        if dimensions is not None and not (isinstance(dimensions, Integral) and dimensions > 0):
            raise OptionError(f"dimensions must be a whole number from 1, not {dimensions!r}.")
        if variance is not None and not 0 < variance <= 1:
            raise OptionError(f"variance must be above 0 and at most 1, not {variance!r}.")
        if solver is not None and solver not in solvers.SOLVERS:
            raise OptionError(f"Unknown solver {solver!r}: use {', '.join(solvers.SOLVERS)}.")

        mean = _mean(rows)
        if robust:
            if dimensions is None and variance is None:
                raise OptionError("With every axis kept, nothing is an outlier: give dimensions.")
            fit = partial(cls.fit, dimensions=dimensions, variance=variance, solver=solver)
            kept_rows = inliers(rows, fit)
            return replace(
                fit(rows[kept_rows]), outliers=tuple(np.flatnonzero(~kept_rows).tolist())
            )
        count = min(dimensions or len(rows), *rows.shape)
        solve = solvers.SOLVERS[solver or solvers.choose(len(rows), len(mean), count)]
        singular, basis = solve(rows, mean, count)

        kept = min(_rank(singular, rows, mean), len(rows) - 1)
        if variance is not None and kept:
            shares = np.cumsum(singular[:kept] ** 2) / np.sum(singular[:kept] ** 2)
            kept = min(kept, int(np.searchsorted(shares, variance)) + 1)
        variances = singular[:kept] ** 2 / max(len(rows) - 1, 1)
        return cls(mean, _fix_signs(basis[:kept].astype(rows.dtype)), variances.astype(rows.dtype))

    @property
    def dimensions(self) -> int:
        """The number of axes."""
        return len(self.basis)

    def project(self, vectors: ArrayLike) -> np.ndarray:
        """Coordinates in this space of one vector, or of a row each."""
        return (_of_length(vectors, len(self.mean), "Vectors") - self.mean) @ self.basis.T

    def reconstruct(self, points: ArrayLike) -> np.ndarray:
        """The vector that one point of this space stands for, or a row for each."""
        return _of_length(points, self.dimensions, "Points") @ self.basis + self.mean

    def __repr__(self) -> str:
        return f"Eigenspace({self.dimensions} dimensions of {len(self.mean)})"


def _as_rows(vectors: ArrayLike) -> np.ndarray:
    try:
        rows = np.asarray(vectors)
    except ValueError:
        raise OptionError("The vectors differ in length: give rows of one length.") from None
    if rows.ndim != 2 or rows.size == 0 or rows.dtype.kind not in "biuf":
        raise OptionError(
            f"Expected real numbers of shape (samples, length), not {rows.dtype} {rows.shape}. "
            "Flatten images with images.reshape(len(images), -1)."
        )
    return rows.astype(np.result_type(rows.dtype, np.float32), copy=False)


def _mean(rows: np.ndarray) -> np.ndarray:
    # Short sums in the rows' own precision are quick; adding those in float64 keeps them exact.
    total = np.zeros(rows.shape[1])
    with np.errstate(invalid="ignore", over="ignore"):
        for start in range(0, len(rows), 64):
            strip = rows[start : start + 64]
            total += np.ones(len(strip), rows.dtype) @ strip
    if not np.isfinite(total).all():
        raise OptionError("The vectors hold NaN or infinity: replace or drop those values.")
    return (total / len(rows)).astype(rows.dtype)


def _rank(singular: np.ndarray, rows: np.ndarray, mean: np.ndarray) -> int:
    """How many singular values stand clear of the rounding in the rows themselves."""
    size = np.sqrt(np.sum(singular**2) + len(rows) * np.sum(mean.astype(np.float64) ** 2))
    return int(np.sum(singular > 16 * np.finfo(rows.dtype).eps * size))


def _fix_signs(basis: np.ndarray) -> np.ndarray:
    # Among entries that tie for largest, the first decides, so that rounding cannot flip a sign.
    sizes = np.abs(basis)
    largest = np.argmax(sizes >= 0.999 * sizes.max(axis=1, keepdims=True), axis=1)
    return basis * np.sign(basis[np.arange(len(basis)), largest])[:, None]


def _of_length(values: ArrayLike, length: int, what: str) -> np.ndarray:
    array = np.asarray(values)
    if array.shape[-1:] != (length,):
        raise OptionError(f"{what} of this space have length {length}, not shape {array.shape}.")
    return array
