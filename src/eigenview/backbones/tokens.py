"""The patch tokens of one stance's views, and the distance of other tokens from them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from eigenview.backbones.network import GRID, Backbone, coverage
from eigenview.backbones.windows import Window
from eigenview.core.vectors import unit

DIMENSIONS = 96  # of a stored token, at most; 36 views then take 0.3 MB
_BASIS_SCALE = 32767
_OFF_OBJECT = 0.05  # the weight of a patch of backdrop in fitting the basis
_MOST_FITTED, _MOST_COMPARED = 128, 16  # views
_INSIDE_POWER = 4  # of a patch's cover; one on the outline then counts for little

# A patch may match its own place or one next to it, which allows for a turn between the views.
_PLACES = np.array(np.divmod(np.arange(GRID**2), GRID)).T
_TOO_FAR = np.float32(2) * (np.abs(_PLACES[:, None] - _PLACES).max(axis=2) > 1)


class Tokens(NamedTuple):
    """One window, described.

    Attributes:
        vectors: Shape ``(64, width)``, each of length 1.
        cover: The share of each patch that shows the object,
        clear: and the share of it that nothing hides.
    """

    vectors: np.ndarray
    cover: np.ndarray
    clear: np.ndarray

    @property
    def summary(self) -> np.ndarray:
        """The direction of the object's mean token."""
        return unit((self.cover @ self.vectors)[None])[0]


class Comparison(NamedTuple):
    """How a window differs from a learned view.

    Attributes:
        distance: The mean cosine distance from each patch of the object to its best match nearby.
            It is taken both ways, so that a part which either of them lacks counts.
        spot: The same for the worst patch inside the outline, such as one on another label.
    """

    distance: float
    spot: float


def described(backbone: Backbone, windows: list[Window]) -> list[Tokens]:
    """Run the network."""
    pixels, mattes, hidden = map(np.array, zip(*windows, strict=True))
    covers, clear = coverage(mattes - np.minimum(hidden, mattes)), 1 - coverage(hidden)
    return list(map(Tokens, backbone.tokens(pixels), covers, clear, strict=True))


@dataclass(frozen=True, eq=False)
class ViewTokens:
    """The tokens of one stance's views, reduced by PCA.

    Attributes:
        basis: int16, ``(dimensions, width)``.
        codes: int8, ``(views, 64, dimensions)``. Only their directions count.
        covers: uint8, ``(views, 64)``: how much of each patch shows the object.
    """

    basis: np.ndarray
    codes: np.ndarray
    covers: np.ndarray

    @classmethod
    def of(cls, views: list[Tokens]) -> Self:
        """Reduce some views."""
        vectors, covers, _ = map(np.array, zip(*views, strict=True))
        some = slice(None, None, 1 + (len(views) - 1) // _MOST_FITTED)
        rows = vectors[some] * np.sqrt(covers[some] + _OFF_OBJECT)[:, :, None]
        rows = rows.reshape(-1, vectors.shape[2]).astype(np.float64)
        basis = np.linalg.eigh(rows.T @ rows)[1].T[::-1][: min(DIMENSIONS, len(rows))]
        basis *= np.sign(np.take_along_axis(basis, np.abs(basis).argmax(axis=1)[:, None], 1))
        codes = vectors @ basis.T.astype(np.float32)
        codes *= 127 / np.abs(codes).max(axis=2, keepdims=True).clip(1e-9)
        return cls(
            np.rint(_BASIS_SCALE * basis).astype(np.int16),
            np.rint(codes).astype(np.int8),
            np.rint(255 * covers).astype(np.uint8),
        )

    def view(self, number: int) -> Tokens:
        """One view, reconstructed."""
        cover = self.covers[number] / np.float32(255)
        return Tokens(self._points([number])[0] @ self._basis, cover, np.ones_like(cover))

    @cached_property
    def summaries(self) -> np.ndarray:
        """The summary of each view."""
        points = self._points(np.arange(len(self.codes)))
        return unit(np.einsum("vp,vpd->vd", self.covers, points) @ self._basis)

    def compare(self, query: Tokens) -> Comparison:
        """A query against the nearest of the views whose summaries are most like its own."""
        likely = np.argsort(-self.summaries @ query.summary, kind="stable")[:_MOST_COMPARED]
        # Not by BLAS, whose threads would go on spinning and halve the speed of the network's.
        reduced = np.einsum("dw,qw->dq", self._basis, query.vectors, order="C")
        costs = 1 - np.einsum("vpd,dq->vpq", self._points(likely), reduced) + _TOO_FAR
        forth, back = costs.min(axis=2), costs.min(axis=1)
        covers = self.covers[likely] * query.clear / 255
        distances = (_mean(forth, covers) + _mean(back, query.cover)) / 2
        i = int(distances.argmin())
        spots = forth[i] * covers[i] ** _INSIDE_POWER, back[i] * query.cover**_INSIDE_POWER
        return Comparison(float(distances[i]), float(np.max(spots)))

    @cached_property
    def _basis(self) -> np.ndarray:
        return self.basis / np.float32(_BASIS_SCALE)

    def _points(self, views: np.ndarray | list[int]) -> np.ndarray:
        codes = self.codes[views].astype(np.float32)
        return unit(codes.reshape(-1, codes.shape[2])).reshape(codes.shape)


def _mean(costs: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Along the last axis. With nothing to compare, it is that of unrelated tokens."""
    return ((costs * weights).sum(axis=-1) + 1e-6) / (weights.sum(axis=-1) + 1e-6)
