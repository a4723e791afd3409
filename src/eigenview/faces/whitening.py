"""Whitening by the within-class scatter: what varies in one person counts for little."""

from typing import NamedTuple, Self

import numpy as np

from eigenview.core.eigenspace import Eigenspace
from eigenview.core.vectors import unit
from eigenview.learning.settings import Settings

_SHRINKAGE = 0.3  # of the mean variance, added to each so that a few samples cannot mislead
_SMALL_VARIANCE = 0.001  # of vectors of length 1
_MOST_DAMPED = 120
# In draws of up to 30 people from ORL and Yale B, a whitened space of them let more strangers in.
_FEWEST_PEOPLE, _FEWEST_UNWHITENED = 32, 12


class Whitening(NamedTuple):
    """A linear map, after which vectors are scaled to length 1. With no rows, it does nothing."""

    mean: np.ndarray
    matrix: np.ndarray

    @classmethod
    def fit(cls, space: Eigenspace, vectors: np.ndarray, classes: np.ndarray) -> Self:
        """The whitening, within an eigenspace, of ``vectors`` that have a class number each."""
        points = space.project(vectors).astype(float)
        points -= class_means(points, classes)
        variances, axes = np.linalg.eigh(points.T @ points / len(points))
        scales = np.sqrt(variances + _SHRINKAGE * variances.sum() / max(len(variances), 1) + 1e-9)
        return cls(space.mean, (axes / scales).T.astype(np.float32) @ space.basis)

    @classmethod
    def of_few(cls, vectors: np.ndarray, classes: np.ndarray) -> Self:
        """The same for classes too few to span a space, or to show a mean that others would share.

        Every direction is kept, and those in which a class varies are damped.
        """
        own = Eigenspace.fit(vectors - class_means(vectors, classes), _MOST_DAMPED)
        damping = 1 - 1 / np.sqrt(1 + own.variances / _SMALL_VARIANCE)
        matrix = np.eye(vectors.shape[1], dtype=np.float32) - (own.basis.T * damping) @ own.basis
        return cls(vectors.mean(axis=0) / 2, matrix)

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        """Map some vectors, a row each."""
        return unit((vectors - self.mean) @ self.matrix.T) if len(self.matrix) else vectors


def are_few(people: np.ndarray, settings: Settings) -> bool:
    """Whether a face space of these people, a number for each view, would not serve for others."""
    return bool(people.max() + 1 < (_FEWEST_PEOPLE if settings.whiten else _FEWEST_UNWHITENED))


def compared(
    samples: np.ndarray, people: np.ndarray, settings: Settings, *, few: bool
) -> tuple[Whitening, np.ndarray]:
    """The whitening of ``samples``, shape (copies, views, length), and each view's vector."""
    features, rows, classes = samples[0], np.vstack(list(samples)), np.tile(people, len(samples))
    if not settings.whiten:
        return Whitening(features.mean(axis=0), features[:0]), features
    if few:
        whitening = Whitening.of_few(rows, classes)
    else:
        whitening = Whitening.fit(Eigenspace.fit(rows, settings.dimensions), rows, classes)
    vectors = whitening(features)
    # Halfway to the person's mean, a picture keeps less of its own accidents.
    return whitening, unit(vectors + class_means(vectors, people))


def class_means(vectors: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """For each vector, the mean of its class."""
    order = np.argsort(classes, kind="stable")
    _, starts, which, counts = np.unique(classes[order], True, True, True)
    means = np.empty_like(vectors)
    means[order] = (np.add.reduceat(vectors[order], starts) / counts[:, None])[which]
    return means
