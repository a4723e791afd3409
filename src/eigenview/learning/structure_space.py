"""An appearance learned again on features of structure, to align regions with."""

from collections.abc import Sequence
from functools import cached_property
from math import inf
from typing import Any, NamedTuple, Self

import numpy as np

from eigenview.core.axes import TURN, Axis
from eigenview.core.compiled import typed_list
from eigenview.core.eigenspace import Eigenspace
from eigenview.core.manifold import Manifold, padded
from eigenview.core.packed import NO_SPLINE, ranges_of
from eigenview.imaging.features.structure import pools_of
from eigenview.learning.alignment import Target, align
from eigenview.learning.settings import Settings

_MOST_FITS = 4
# Chosen on the odd objects of COIL-100. Between views that lie further apart than this, a warp
# would mostly fit what the spline gets wrong, so it costs more.
_PRIOR, _FINE_STEP = 0.022, 20.0
_WIDEST_STEP = 31.0  # degrees between views; from any further apart, no optical flow can be read


class StructureSpace(NamedTuple):
    """The eigenspace of one stance's structure, its manifold there, and where strangers begin."""

    space: Eigenspace
    manifold: Manifold
    ceiling: float = inf

    @classmethod
    def of(
        cls, vectors: np.ndarray, axes: tuple[Axis, ...], places: np.ndarray, settings: Settings
    ) -> Self:
        """Learn the vectors of some views. No stranger has been tried yet."""
        space = Eigenspace.fit(vectors, settings.object_dimensions)
        points = space.project(vectors)
        return cls(space, Manifold.fit(axes, places, points, smooth=settings.interpolate))

    @property
    def steps(self) -> dict[str, float]:
        """For each angle of view, the usual degrees between its learned values."""
        return {
            axis.name: float(np.median(np.diff(np.unique(values))))
            for axis, values in zip(self.manifold.axes, self.manifold.places.T, strict=True)
            if axis.period == TURN and axis.name != "light"
        }

    @property
    def is_dense(self) -> bool:
        """Whether its views are close, and along one angle: another does much what a warp does."""
        return len(steps := self.steps) < 2 and max(steps.values(), default=0) < _WIDEST_STEP

    def target(self, samples: np.ndarray) -> Target:
        """Packed, with samples at these places."""
        manifold, steps = self.manifold, self.steps
        names = [axis.name for axis in manifold.axes]
        flows = manifold.spline and self.is_dense and "pose" in steps
        return Target(
            np.ascontiguousarray(self.space.mean),
            np.ascontiguousarray(self.space.basis),
            manifold.spline or NO_SPLINE,
            padded(samples),
            (manifold.at(samples) if manifold.spline else manifold.points).T.copy(),
            ranges_of(manifold.axes),
            _PRIOR * max(1, max(steps.values(), default=0) / _FINE_STEP),
            names.index("pose") if flows else -1,
            "rotation" not in names,
        )


class StructureIndex:
    """Aligns patches with some structure spaces, which are packed once, for the first patch.

    Args:
        spaces: One for each appearance.
        samples: For each, the places that a fit may start from.
    """

    def __init__(self, spaces: Sequence[StructureSpace], samples: Sequence[np.ndarray]) -> None:
        self.spaces, self._samples = spaces, samples

    def __reduce__(self) -> tuple[Any, ...]:
        return StructureIndex, (self.spaces, self._samples)

    def align(self, candidates: list[int], patch: np.ndarray, most: int = _MOST_FITS) -> np.ndarray:
        """``ALIGNED`` records of a patch's best places on some of the appearances."""
        return align(self._targets, np.array(candidates), patch, pools_of(patch.shape[-1]), most)

    def distance(self, appearance: int, patch: np.ndarray) -> float:
        """How near a patch comes to one appearance."""
        return float(self.align([appearance], patch, 1)["distance"][0])

    @cached_property
    def _targets(self) -> Any:
        return typed_list(list(map(StructureSpace.target, self.spaces, self._samples, strict=True)))
