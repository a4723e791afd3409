"""The training set of one stance: its views as vectors, and where they lie along its axes."""

from typing import NamedTuple, Self

import numpy as np

from eigenview.core.axes import TURN, Axis
from eigenview.core.errors import SourceError
from eigenview.imaging.features.builtin import Describe, gradients
from eigenview.imaging.features.structure import structure
from eigenview.imaging.regions import Regions
from eigenview.imaging.variants import disturbed, rotated
from eigenview.learning.extractor import Extractor
from eigenview.learning.record import MARGIN, Label, Record, axis_order
from eigenview.learning.settings import Settings
from eigenview.learning.symmetry import Symmetry
from eigenview.sources.views import StanceKey


class StanceViews(NamedTuple):
    """The views of one stance."""

    regions: Regions  # with their margin, which spares a copy
    axes: tuple[Axis, ...]
    places: np.ndarray  # along the axes that vary

    @classmethod
    def of(cls, record: Record, views: slice, *, rotations: bool) -> Self:
        """Some views of a record; with ``rotations``, each also turned all the way round."""
        labels, regions = record.labels[views], record.regions.take(views)
        first, periods = labels[0], {"rotation": TURN} | record.periods
        values = {
            name: np.array([each.parameters[name] for each in labels]) for name in first.parameters
        }
        if rotations:
            regions, values = _with_rotations(first, regions, values)
        lost = [each.parameters for each in record.left_out if each.key == first.key]

        def axis_of(name: str) -> Axis:
            shot = np.append(values[name], [each[name] for each in lost if name in each])
            whole = Axis.spanning(name, shot, periods[name])
            if whole.loop or not lost:
                return whole
            return Axis.spanning(name, values[name], periods[name])

        axes = tuple(map(axis_of, sorted(values, key=axis_order)))
        columns = [axis.unwrap(values[axis.name]) for axis in axes if axis.varies]
        return cls(regions, axes, np.array(columns).reshape(len(columns), len(regions.patches)).T)

    @property
    def varying(self) -> tuple[Axis, ...]:
        """The axes along which the views differ."""
        return tuple(axis for axis in self.axes if axis.varies)


class TrainingSet(NamedTuple):
    """The views of one stance, described."""

    key: StanceKey
    views: StanceViews
    symmetry: Symmetry
    name_vectors: np.ndarray
    pose_vectors: np.ndarray
    disturbed: np.ndarray  # the pose vectors of the same views, as if shot again
    structure_vectors: np.ndarray | None  # if the model aligns

    @classmethod
    def of(
        cls, record: Record, known: np.ndarray | None, settings: Settings, extractor: Extractor
    ) -> Self:
        """Describe the record of one stance. ``known`` is its gradients, if screening took them."""
        views = StanceViews.of(record, slice(None), rotations=settings.rotations)
        key, trimmed = record.labels[0].key, views.regions.trimmed(MARGIN)
        taken: dict[Describe, np.ndarray] = {}
        if known is not None and not settings.rotations:
            taken[gradients] = known
        for describe in extractor:
            if describe not in taken:
                taken[describe] = describe(trimmed)
        for_name, for_pose = (taken[describe] for describe in extractor)
        symmetry = Symmetry.of(trimmed, for_pose, views.varying, views.places)
        symmetry = symmetry._replace(order=record.cell.symmetries.get(key.object, symmetry.order))
        by_moments = None if settings.cropped else settings.crop == "moments"
        again = extractor.for_pose(disturbed(views.regions, settings.size, by_moments=by_moments))
        for_aligning = structure(trimmed) if settings.aligns else None
        return cls(key, views, symmetry, for_name, for_pose, again, for_aligning)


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
