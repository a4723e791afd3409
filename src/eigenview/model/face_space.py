"""What a model of faces learns besides its eigenspace: how to compare faces, and what one is."""

from typing import NamedTuple, Self

import numpy as np

from eigenview.core.eigenspace import Eigenspace
from eigenview.core.whitening import Whitening, class_means, unit
from eigenview.imaging.face_features import EDGES
from eigenview.imaging.features import FEATURES
from eigenview.imaging.regions import Regions
from eigenview.model.record import MARGIN, Record
from eigenview.model.settings import Settings

_FEWEST_PEOPLE = 12  # with fewer, a face space of them would not serve for strangers
_FOLDS = 5
_STRANGERS_LET_IN = 0.03  # of those who were left out
_USUAL_LIMITS = {"faces": 1.05, "pixels": 0.15, "gradients": 0.25}  # strangers seldom come nearer
_FACE_LIKE = (
    0.57  # of the way from things that are not faces to the learned faces, if those are many
)
_SAMPLED = 100  # faces, to tell them from other things
_MOST_TRIED = 600
_REACH = 1.4  # times the distance of a person's own pictures, when they are left out


class FaceSpace(NamedTuple):
    """The parts of the cache that only a model of faces has.

    Attributes:
        whitening: Takes features to the vectors that are compared.
        direction: Along which faces differ most from other things. If it is empty, the
            distance from face space tells them apart.
        bar: What a face must reach along it, or else its greatest distance.
        relief: Of the mean face, with a margin, for lining others up.
    """

    whitening: Whitening
    direction: np.ndarray
    bar: float
    relief: np.ndarray

    @classmethod
    def learn(cls, record: Record, settings: Settings) -> tuple[Self, np.ndarray, float]:
        """The face space, the vector of each view, and the distance beyond which is a stranger."""
        from eigenview.imaging.face_finder import lined_up, relief

        regions, describe = record.regions, FEATURES[settings.name_features]
        mean_relief = relief(regions.take(slice(None, None, 1 + len(regions.patches) // 40))).mean(
            axis=0
        )
        for _ in range(0 if settings.cropped else 2):
            regions = lined_up(record.regions, mean_relief, MARGIN)
            mean_relief = relief(regions).mean(axis=0)
        faces = regions.trimmed(MARGIN)
        people = np.unique([label.object for label in record.labels], return_inverse=True)[1]
        samples = [describe(faces)]
        few = people.max() + 1 < _FEWEST_PEOPLE
        if settings.whiten and (few or len(people) < 2 * people.max() + 2):
            # So few pictures show little of how a face varies, so shifted ones stand in.
            for shift in ((3, 0), (-3, 0), (0, 3), (0, -3)):
                shifted = regions._replace(patches=np.roll(regions.patches, shift, (2, 3)))
                samples.append(describe(shifted.trimmed(MARGIN)))

        whitening, vectors = _compared(np.stack(samples), people, settings, few=few)
        limit = _limit(np.stack(samples), people, settings)
        if settings.name_features == "faces":
            direction, bar = _discriminant(faces, people.max() + 1)
        else:
            direction, bar = (
                np.empty(0, np.float32),
                _greatest_distance(samples[0], people, settings),
            )
        return cls(whitening, direction, bar, mean_relief), vectors, limit

    def are_faces(self, features: np.ndarray, universal: Eigenspace) -> list[bool]:
        """Which rows of features are those of a face."""
        if len(self.direction):
            return (features[:, :EDGES] @ self.direction > self.bar).tolist()
        return (_distances(universal, features) < self.bar).tolist()


def _compared(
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


def _limit(samples: np.ndarray, people: np.ndarray, settings: Settings) -> float:
    """Leave people out, learn without them, and see how near they come."""
    few = people.max() + 1 < _FEWEST_PEOPLE

    def left_out(folds: np.ndarray) -> list[float]:
        distances = []
        for out in (folds == fold for fold in range(folds.max() + 1)):
            if out.any() and not out.all():
                whitening, vectors = _compared(samples[:, ~out], people[~out], settings, few=few)
                tried = whitening(samples[0, out][:: 1 + out.sum() // _MOST_TRIED])
                distances += np.sqrt(np.maximum(2 - 2 * (tried @ vectors.T).max(1), 0)).tolist()
        return distances

    strangers = left_out(people % _FOLDS)
    # A few trials are unlikely to have met the nearest strangers.
    trust = 0.97 if few or len(strangers) < 50 else 1.0
    limit = trust * float(np.quantile(strangers, _STRANGERS_LET_IN)) if strangers else np.inf
    if not few:
        return limit
    # So few people say little of strangers, but their own pictures show how far a face moves.
    own = left_out(np.where(np.bincount(people)[people] > 3, np.arange(len(people)) % 3, -1))
    usual = _USUAL_LIMITS[settings.name_features] * (1 + 0.15 / len(people))
    return min(limit, usual, _REACH * float(np.quantile(own, 0.9)) if own else np.inf)


def _discriminant(faces: Regions, people: int) -> tuple[np.ndarray, float]:
    """Fisher's direction from other things to faces, and the bar along it."""
    from eigenview.imaging.non_faces import non_faces

    patches = faces.patches[:: 1 + len(faces.patches) // _SAMPLED]
    both = (
        np.concatenate([patches, patches[..., ::-1]]),
        non_faces(patches[:: 1 + len(patches) // 40]),
    )
    ours, others = (FEATURES["faces"](faces._replace(patches=each))[:, :EDGES] for each in both)
    gap = ours.mean(axis=0) - others.mean(axis=0)
    spread = np.vstack([ours - ours.mean(axis=0), others - others.mean(axis=0)])
    # The scatter plus a ridge, inverted through the samples' own smaller Gram matrix.
    gram = spread @ spread.T
    gram[np.diag_indices_from(gram)] += 4 * np.trace(gram) / EDGES
    direction = gap - np.linalg.solve(gram, spread @ gap) @ spread
    direction /= direction @ gap
    # The fewer people there are, the less other faces will be like theirs.
    return direction, float(others.mean(axis=0) @ direction + _FACE_LIKE * people / (people + 3))


def _distances(space: Eigenspace, vectors: np.ndarray) -> np.ndarray:
    return np.linalg.norm(vectors - space.reconstruct(space.project(vectors)), axis=1)


def _greatest_distance(vectors: np.ndarray, people: np.ndarray, settings: Settings) -> float:
    """How far from face space the faces of people who were left out of it lie."""
    if people.max() < 2:
        return 3 * _USUAL_LIMITS[settings.name_features]
    folds = (people % 3 == fold for fold in range(3))
    left_out = [
        _distances(Eigenspace.fit(vectors[~out], settings.dimensions), vectors[out])
        for out in folds
    ]
    return float(np.quantile(np.concatenate(left_out), 0.99))
