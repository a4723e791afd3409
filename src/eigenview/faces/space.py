"""What a model of faces learns: how to compare faces, what one is, and where strangers begin."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from eigenview.core.eigenspace import Eigenspace
from eigenview.core.manifold import Manifold
from eigenview.faces.features import EDGES, faces
from eigenview.faces.line_up import lined_up, relief
from eigenview.faces.non_faces import non_faces
from eigenview.faces.threshold import mirror_threshold, stranger_threshold, usual_threshold
from eigenview.faces.whitening import Whitening, are_few, compared
from eigenview.imaging.features.builtin import Describe
from eigenview.imaging.regions import Regions
from eigenview.learning.appearance import Appearance
from eigenview.learning.calibration import LEAST_THRESHOLD
from eigenview.learning.index import Index
from eigenview.learning.record import MARGIN, Record
from eigenview.learning.settings import Settings
from eigenview.sources.views import StanceKey

_SAMPLED = 100  # faces, to tell them from other things

# These were chosen with all of ORL in view.
_FACE_LIKE = 0.57  # of the way from other things to the learned faces, if those are of many people,
_HALF_AS_LIKE = 3  # and half of that for so many
_FROM_FACE_SPACE = (
    3  # times the usual threshold, where too few people can be left out to measure it
)


@dataclass(frozen=True, eq=False)
class FaceSpace:
    """The cache of a model of faces.

    Attributes:
        universal: Face space.
        appearances: Each person's pictures in it.
        index: Of those.
        threshold: The distance beyond which a face is a stranger's.
        whitening: Takes features to the vectors that are compared.
        direction: Along which faces differ most from other things. If it is empty, the
            distance from face space tells them apart.
        bar: What a face must reach along it, or else its greatest distance.
        relief: Of the mean face, with a margin, for lining others up.
    """

    universal: Eigenspace
    appearances: list[Appearance]
    index: Index
    threshold: float
    whitening: Whitening
    direction: np.ndarray
    bar: float
    relief: np.ndarray

    @classmethod
    def learn(cls, record: Record, settings: Settings, describe: Describe) -> Self:
        """Learn the people of a record."""
        regions, mean_relief = _lined_up_together(record.regions, cropped=settings.cropped)
        trimmed = regions.trimmed(MARGIN)
        people = np.unique([label.object for label in record.labels], return_inverse=True)[1]
        samples = [describe(trimmed)]
        few = are_few(people, settings)
        if settings.whiten and (few or len(people) < 2 * people.max() + 2):
            # So few pictures show little of how a face varies, so shifted ones stand in.
            for shift in ((3, 0), (-3, 0), (0, 3), (0, -3)):
                shifted = regions.but(patches=np.roll(regions.patches, shift, (2, 3)))
                samples.append(describe(shifted.trimmed(MARGIN)))

        whitening, vectors = compared(np.stack(samples), people, settings, few=few)
        threshold = stranger_threshold(np.stack(samples), people, settings)
        if few and settings.whiten:
            mirrored = describe(trimmed.but(patches=trimmed.patches[..., ::-1].copy()))
            threshold = min(threshold, mirror_threshold(samples[0], mirrored, whitening, vectors))
        threshold = max(threshold, LEAST_THRESHOLD)
        if describe is faces:
            direction, bar = _discriminant(trimmed, int(people.max()) + 1)
        else:
            direction, bar = (
                np.empty(0, np.float32),
                _greatest_distance(samples[0], people, settings),
            )
        universal = Eigenspace.fit(vectors, settings.dimensions)
        points = universal.project(vectors)
        appearances = [
            _person(key, universal, points[views], regions.geometry[views])
            for key, views in record.stances().items()
        ]
        index = Index(universal, appearances, settings)
        return cls(universal, appearances, index, threshold, whitening, direction, bar, mean_relief)

    def are_faces(self, features: np.ndarray) -> list[bool]:
        """Which rows of features are those of a face."""
        if len(self.direction):
            return (features[:, :EDGES] @ self.direction > self.bar).tolist()
        return (_distances(self.universal, features) < self.bar).tolist()


def _lined_up_together(stored: Regions, *, cropped: bool) -> tuple[Regions, np.ndarray]:
    """Faces that are lined up with their own mean, and its relief."""
    regions, some = stored, stored.take(slice(None, None, 1 + len(stored.patches) // 40))
    mean_relief = relief(some).mean(axis=0)
    for _ in range(0 if cropped else 2):
        regions = lined_up(stored, mean_relief, MARGIN)
        mean_relief = relief(regions).mean(axis=0)
    return regions, mean_relief


def _person(
    key: StanceKey, space: Eigenspace, points: np.ndarray, geometry: np.ndarray
) -> Appearance:
    """A person has no axes, so their manifold is just their pictures."""
    places = np.empty((len(points), 0))
    return Appearance(
        key=key,
        axes=(),
        space=space,
        manifold=Manifold((), places, points, None),
        samples=places,
        name_points=points,
        sides=geometry["side"],
        contacts=geometry["contacts"].max(axis=0),
    )


def _discriminant(learned: Regions, people: int) -> tuple[np.ndarray, float]:
    """Fisher's direction from other things to faces, and the bar along it."""
    patches = learned.patches[:: 1 + len(learned.patches) // _SAMPLED]
    both = (
        np.concatenate([patches, patches[..., ::-1]]),
        non_faces(patches[:: 1 + len(patches) // 40]),
    )
    ours, others = (faces(learned.but(patches=each))[:, :EDGES] for each in both)
    gap = ours.mean(axis=0) - others.mean(axis=0)
    spread = np.vstack([ours - ours.mean(axis=0), others - others.mean(axis=0)])
    # The scatter plus a ridge, inverted through the samples' own smaller Gram matrix.
    gram = spread @ spread.T
    gram[np.diag_indices_from(gram)] += 4 * np.trace(gram) / EDGES
    direction = gap - np.linalg.solve(gram, spread @ gap) @ spread
    direction /= direction @ gap
    # The fewer people there are, the less other faces will be like theirs.
    likeness = _FACE_LIKE * people / (people + _HALF_AS_LIKE)
    return direction, float(others.mean(axis=0) @ direction + likeness)


def _distances(space: Eigenspace, vectors: np.ndarray) -> np.ndarray:
    return np.linalg.norm(vectors - space.reconstruct(space.project(vectors)), axis=1)


def _greatest_distance(vectors: np.ndarray, people: np.ndarray, settings: Settings) -> float:
    """How far from face space the faces of people who were left out of it lie."""
    if people.max() < 2:
        return _FROM_FACE_SPACE * usual_threshold(settings)
    folds = (people % 3 == fold for fold in range(3))
    left_out = [
        _distances(Eigenspace.fit(vectors[~out], settings.dimensions), vectors[out])
        for out in folds
    ]
    return float(np.quantile(np.concatenate(left_out), 0.99))
