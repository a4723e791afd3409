"""The appearance of one object in one stance: its eigenspace, and its manifold there."""

from dataclasses import dataclass

import numpy as np

from eigenview.core.axes import Axis
from eigenview.core.eigenspace import Eigenspace
from eigenview.core.manifold import Manifold
from eigenview.core.packed import PackedManifold, PackedSpace
from eigenview.learning.cross_validation import cross_validate
from eigenview.learning.expectation import Expectation
from eigenview.learning.pivot import Pivot
from eigenview.learning.settings import Settings
from eigenview.learning.symmetry import Symmetry, turning
from eigenview.learning.training import TrainingSet
from eigenview.sources.views import StanceKey

_STEP = 0.1  # between the samples that a search starts from
_FINE_STEP = 0.01  # the same, where the samples alone decide the name


@dataclass(frozen=True, eq=False)
class Appearance:
    """One stance of one object, learned.

    Attributes:
        key: Which object and stance.
        axes: Its parameters, including any that have one value in all views.
        space: Its own eigenspace, or else the universal one.
        manifold: Its views in that space.
        samples: The places along the manifold where a search may start.
        name_points: The samples, on the object's manifold in the universal eigenspace.
        sides: The side of the crop at each sample, in pixels of the learned pictures.
        contacts: The most that any view touched each edge of its frame.
        sampling_radius: How far a point of the manifold may lie from the nearest sample.
        pivot: Where it stood in its frames; None if they were cropped, or of several sizes.
        symmetry: Of its turn.
    """

    key: StanceKey
    axes: tuple[Axis, ...]
    space: Eigenspace
    manifold: Manifold
    samples: np.ndarray
    name_points: np.ndarray
    sides: np.ndarray
    contacts: np.ndarray
    sampling_radius: float = 0.0
    pivot: Pivot | None = None
    symmetry: Symmetry = Symmetry()  # noqa: RUF009 - a tuple, which cannot change

    @property
    def object(self) -> str:
        """Its name."""
        return self.key.object

    @property
    def stance(self) -> str | None:
        """Which way it lies, or None if that was not stated."""
        return self.key.stance or None

    @property
    def frame(self) -> tuple[int, int] | None:
        """The width and height of the frames that it was learned in, if its size there counts."""
        return self.pivot.frame if self.pivot else None


def learn_stance(
    training: TrainingSet, universal: Eigenspace, settings: Settings
) -> tuple[Appearance, Expectation]:
    """Fit the eigenspace and the manifolds of a stance, then try them on views left out."""
    axes, places, regions = training.views.varying, training.views.places, training.views.regions
    vectors, named = training.pose_vectors, universal.project(training.name_vectors)

    def manifold_of(points: np.ndarray, kept: np.ndarray) -> Manifold:
        return Manifold.fit(axes, places[kept], points, smooth=settings.interpolate)

    def fit(kept: np.ndarray) -> tuple[Eigenspace, Manifold]:
        if not settings.object_dimensions:
            return universal, manifold_of(named[kept], kept)
        space = Eigenspace.fit(own := vectors[kept], settings.object_dimensions)
        return space, manifold_of(space.project(own), kept)

    def packed(kept: np.ndarray) -> PackedManifold:
        space, manifold = fit(kept)
        return PackedManifold.of(
            PackedSpace.of(space), manifold, *manifold.sample(_STEP), spherical=settings.spherical
        )

    everything = np.ones(len(vectors), bool)
    space, manifold = fit(everything)
    samples, sampling_radius = manifold.sample(_STEP if settings.rerank else _FINE_STEP)
    in_universal, views = manifold_of(named, everything), Manifold(axes, places, vectors, None)
    appearance = Appearance(
        key=training.key,
        axes=training.views.axes,
        space=space,
        manifold=manifold,
        samples=samples,
        name_points=in_universal.at(samples) if manifold.spline else in_universal.points,
        sides=views.blend(regions.geometry["side"], samples),
        contacts=regions.geometry["contacts"].max(axis=0),
        sampling_radius=sampling_radius,
        pivot=Pivot.of(regions, axes, places, samples),
        symmetry=training.symmetry,
    )
    # A view's twin one period on would stand in for it, so they are left out together.
    periods = [axis.period for axis in axes]
    if (turn := turning(axes)) is not None and training.symmetry.order:
        periods[turn] = training.symmetry.period
    held_out = cross_validate(axes, places, vectors, training.disturbed, packed, periods)
    return appearance, Expectation.of(held_out, views, training.disturbed, space, manifold, samples)
