"""The appearance of one object in one stance: its eigenspace, its manifold, and what to expect."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from eigenview.core.axes import TURN, Axis
from eigenview.core.chart import Chart, Frame
from eigenview.core.eigenspace import Eigenspace
from eigenview.core.errors import SourceError
from eigenview.core.manifold import Manifold
from eigenview.imaging import regions as column
from eigenview.imaging.features import FEATURES
from eigenview.imaging.regions import Regions
from eigenview.imaging.variants import disturbed, rotated
from eigenview.model.expectation import Expectation
from eigenview.model.footing import Footing
from eigenview.model.record import MARGIN, Label, Record, axis_order
from eigenview.model.settings import Settings
from eigenview.model.symmetry import Symmetry, turning
from eigenview.model.trials import leave_out

_STEP = 0.1  # between the samples that a search starts from
_FINE_STEP = 0.01  # the same, where the samples alone decide the name


class Lesson(NamedTuple):
    """The views of one stance, as vectors."""

    label: Label
    axes: tuple[Axis, ...]
    places: np.ndarray  # along the axes that vary
    regions: Regions  # with their margin, which spares a copy
    symmetry: Symmetry
    name_vectors: np.ndarray
    pose_vectors: np.ndarray
    disturbed: np.ndarray  # the pose vectors of the same views, as if shot again

    @classmethod
    def of(cls, record: Record, settings: Settings) -> Self:
        """Describe the record of one stance."""
        regions, axes, places = stance_of(record, slice(None), settings)
        by_moments = None if settings.cropped else settings.crop == "moments"
        shaken = disturbed(regions, settings.size, by_moments=by_moments)
        trimmed, label = regions.trimmed(MARGIN), record.labels[0]
        for_name, for_pose = describe(trimmed, settings)
        symmetry = Symmetry.of(trimmed, for_pose, tuple(a for a in axes if a.varies), places)
        symmetry = symmetry._replace(order=record.cell.symmetries.get(label.object, symmetry.order))
        again = FEATURES[settings.pose_features](shaken)
        return cls(label, axes, places, regions, symmetry, for_name, for_pose, again)


def stance_of(
    record: Record, views: slice, settings: Settings
) -> tuple[Regions, tuple[Axis, ...], np.ndarray]:
    """Some views, with their rotations if the settings ask for those; their axes; their places."""
    labels, regions = record.labels[views], record.regions.take(views)
    periods = {"rotation": TURN} | record.periods
    values = {
        name: np.array([each.parameters[name] for each in labels]) for name in labels[0].parameters
    }
    if settings.rotations:
        regions, values = _with_rotations(labels[0], regions, values)
    lost = [each.parameters for each in record.left_out if each[:2] == labels[0][:2]]

    def axis_of(name: str) -> Axis:
        shot = np.append(values[name], [each[name] for each in lost if name in each])
        whole = Axis.spanning(name, shot, periods[name])
        return whole if whole.loop or not lost else Axis.spanning(name, values[name], periods[name])

    axes = tuple(map(axis_of, sorted(values, key=axis_order)))
    columns = [axis.unwrap(values[axis.name]) for axis in axes if axis.varies]
    return regions, axes, np.array(columns).reshape(len(columns), len(regions.patches)).T


def describe(regions: Regions, settings: Settings) -> tuple[np.ndarray, np.ndarray]:
    """The features of each stage: for the name, and for the pose."""
    vectors = FEATURES[settings.name_features](regions)
    same = settings.pose_features == settings.name_features
    return vectors, vectors if same else FEATURES[settings.pose_features](regions)


def _with_rotations(
    label: Label, regions: Regions, values: dict[str, np.ndarray]
) -> tuple[Regions, dict[str, np.ndarray]]:
    if len(values.keys() - {"rotation"}) == 3:
        raise SourceError(f"{label.object!r} has three axes already, so rotations cannot add one.")
    # A single picture can afford fine steps; with other axes they multiply the views.
    angles = np.arange(0, TURN, 5 if len(regions.patches) <= 8 else 10)
    stated = values.get("rotation", np.zeros(len(regions.patches)))
    values = {name: np.repeat(each, len(angles)) for name, each in values.items()}
    values["rotation"] = np.tile(angles, len(stated))
    return rotated(regions, angles - stated[:, None]), values


@dataclass(frozen=True, eq=False)
class Appearance:
    """One stance of one object, learned.

    Attributes:
        object: Its name.
        stance: Which way it lies, or None if that was not stated.
        axes: Its parameters, including any that have one value in all views.
        space: Its own eigenspace.
        manifold: Its views in that space.
        places: Where along the manifold a search may start: its *samples*.
        slack: How far a point of the manifold may lie from the nearest sample.
        name_points: The samples, on the object's manifold in the universal eigenspace.
        sides: The side of the crop at each sample, in pixels of the learned pictures.
        contacts: The most that any view touched each edge of its frame.
        expected: What leaving views out showed.
        footing: How it lay in its frames.
        symmetry: Of its turn.
    """

    object: str
    stance: str | None
    axes: tuple[Axis, ...]
    space: Eigenspace
    manifold: Manifold
    places: np.ndarray
    slack: float
    name_points: np.ndarray
    sides: np.ndarray
    contacts: np.ndarray
    expected: Expectation
    footing: Footing
    symmetry: Symmetry

    @classmethod
    def learn(cls, lesson: Lesson, universal: Eigenspace, settings: Settings) -> Self:
        """Fit the eigenspace and the manifolds, then try them on views left out."""
        axes = tuple(axis for axis in lesson.axes if axis.varies)
        vectors, places = lesson.pose_vectors, lesson.places

        named = universal.project(lesson.name_vectors)

        def manifold_of(points: np.ndarray, kept: np.ndarray) -> Manifold:
            return Manifold.fit(axes, places[kept], points, smooth=settings.interpolate)

        def fit(kept: np.ndarray) -> tuple[Eigenspace, Manifold]:
            if not settings.object_dimensions:
                return universal, manifold_of(named[kept], kept)
            space = Eigenspace.fit(own := vectors[kept], settings.object_dimensions)
            return space, manifold_of(space.project(own), kept)

        def chart_of(kept: np.ndarray) -> Chart:
            space, manifold = fit(kept)
            return Chart.of(
                Frame.of(space), manifold, *manifold.sample(_STEP), spherical=settings.spherical
            )

        everything = np.ones(len(vectors), bool)
        space, manifold = fit(everything)
        samples, slack = manifold.sample(_STEP if settings.rerank else _FINE_STEP)
        in_universal = manifold_of(named, everything)
        # A view's twin one period on would stand in for it, so they are left out together.
        periods = [axis.period for axis in axes]
        if (turn := turning(axes)) is not None and lesson.symmetry.order:
            periods[turn] = lesson.symmetry.period
        trials = leave_out(axes, places, vectors, lesson.disturbed, chart_of, periods)
        views = Manifold(axes, places, vectors, None)
        return cls(
            object=lesson.label.object,
            stance=lesson.label.stance or None,
            axes=lesson.axes,
            space=space,
            manifold=manifold,
            places=samples,
            slack=slack,
            name_points=in_universal.at(samples) if manifold.spline else in_universal.points,
            sides=views.blend(lesson.regions.geometry[:, column.SIDE], samples),
            contacts=lesson.regions.geometry[:, column.CONTACT : column.CONTACT + 4].max(axis=0),
            expected=Expectation.of(trials, views, lesson.disturbed, space, manifold, samples),
            footing=Footing.of(lesson.regions, axes, places, samples),
            symmetry=lesson.symmetry,
        )

    @classmethod
    def of_points(
        cls, label: Label, universal: Eigenspace, points: np.ndarray, geometry: np.ndarray
    ) -> Self:
        """An appearance that is only its views in the universal space, as a person's is."""
        places, zeros = np.empty((len(points), 0)), np.zeros(len(points))
        return cls(
            object=label.object,
            stance=label.stance or None,
            axes=(),
            space=universal,
            manifold=Manifold((), places, points, None),
            places=places,
            slack=0.0,
            name_points=points,
            sides=geometry[:, column.SIDE],
            contacts=np.zeros(4),
            expected=Expectation(zeros, zeros, zeros, *np.zeros((3, 0))),
            footing=Footing.unknown(),
            symmetry=Symmetry(),
        )
