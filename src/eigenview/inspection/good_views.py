"""The good views of one stance, as windows: grouped by what they show, and aligned."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from eigenview.core.axes import Axis, difference, neighbours, steps_of
from eigenview.imaging.regions import Geometry, Regions, geometries
from eigenview.imaging.variants import rotated
from eigenview.imaging.warps import turn
from eigenview.inspection.template import Play, Template
from eigenview.inspection.windows import Framing, Shot, Window
from eigenview.learning.record import Record

_MOST_ALIKE = 128  # views of one place that are kept; more hardly help, and each takes time
_MOST_SCALED = 0.06  # as a logarithm; a region's size may be so far off for a shadow
_NEIGHBOURS = (0, 2, 8, 14)  # places round one, by the number of axes


class GoodViews:
    """Views that differ only by a rotation in the picture's plane show one *place*.

    A flat part has a single place, however it lay. A turntable's object has one for each pose.

    Attributes:
        axes: Those along which places differ.
        framing: What their windows share.
        places: For each, the numbers of its views.
        neighbours: For each, the places round it.
        turn: The degrees between neighbouring places, along the axis with the widest steps.
        is_flat: It was learned at many rotations, and nothing else varies.
        play: What aligning may undo. Under a fixed camera, another size is a defect.
    """

    def __init__(self, record: Record, axes: tuple[Axis, ...], *, fixed: bool) -> None:
        self._crops = [crop for crop in record.crops if crop]
        self._geometry, self._fixed = geometries(record.regions.geometry), fixed
        self.play = Play(scale=0.0 if fixed else _MOST_SCALED)
        self._channels = record.regions.patches.shape[1] - 1
        self.axes = tuple(axis for axis in axes if axis.varies and axis.name != "rotation")
        self._values, groups = [label.parameters for label in record.labels], defaultdict(list)
        columns = [_merged(axis, [each[axis.name] for each in self._values]) for axis in self.axes]
        for i in range(len(self._values)):
            groups[tuple(column[i] for column in columns)].append(i)
        self.places = [views[:: 1 + (len(views) - 1) // _MOST_ALIKE] for views in groups.values()]
        self._places = np.array(list(groups))
        count = min(_NEIGHBOURS[len(self.axes)], len(groups) - 1)
        self.neighbours = neighbours(self.axes, self._places, count).tolist() if count else [[]]
        self._steps = steps_of(self.axes, self._places)
        turns = [s for a, s in zip(self.axes, self._steps, strict=True) if a.name != "light"]
        self.turn = float(max(turns, default=0))
        rotations = np.array([values.get("rotation", 0.0) for values in self._values])
        first = self.places[0]
        self._sense = _sense(record.regions.take(first), rotations[first])
        self.is_flat = not self.axes and any(axis.varies for axis in axes)
        self._sides = [self._geometry[views[0]].side for views in self.places]
        kept = [(i, place) for place, views in enumerate(self.places) for i in views]
        self.framing = Framing.of(
            [self._crops[i] for i, _ in kept],
            [self.to_frame(self._geometry[i], self._values[i], place) for i, place in kept],
            upright=bool(self.axes),
        )

    def nearest(self, values: Mapping[str, float]) -> int:
        """The place nearest to some parameters."""
        gaps = np.zeros(len(self.places))
        for axis, places, step in zip(self.axes, self._places.T, self._steps, strict=True):
            gaps += (difference(places, np.array(values[axis.name]), axis.period) / step) ** 2
        return int(gaps.argmin())

    def to_frame(
        self,
        geometry: Geometry,
        values: Mapping[str, float],
        place: int,
        unwarp: np.ndarray | None = None,
    ) -> np.ndarray:
        """The map from a part's own coordinates to its frame's, as far as its region tells."""
        linear = turn(self._sense * values.get("rotation", 0.0))
        if unwarp is not None:
            linear = unwarp @ linear
        if not self._fixed:
            linear = linear * geometry.side / self._sides[place]
        return np.column_stack([linear, geometry.centre])

    def shot(self, place: int, view: int) -> Shot:
        """That of one view of a place."""
        to_frame = self.to_frame(self._geometry[view], self._values[view], place)
        return Shot.of_view(self._crops[view], to_frame, self._channels)

    def windows(self, place: int) -> tuple[Template, list[Window]]:
        """The mean of a place's views, and each of them aligned with that."""
        shots = [self.shot(place, view) for view in self.places[place]]
        windows = [self.framing.cut(shot, self.framing.onto(shot)) for shot in shots]
        template = self._mean(windows)
        if len(shots) > 1:
            for _ in range(2):  # the first mean is blurred by the errors of the stated rotations
                windows = [template.aligned(shot, self.play)[0] for shot in shots]
                template = self._mean(windows)
        return template, windows

    def _mean(self, windows: list[Window]) -> Template:
        pixels, mattes, _ = zip(*windows, strict=True)
        means = (np.mean(each, axis=0, dtype=np.float32) + 0.5 for each in (pixels, mattes))
        return Template(self.framing, Window(*(each.astype(np.uint8) for each in means)))


def _merged(axis: Axis, stated: list[float]) -> list[float]:
    """Values as places along an axis. Those of a second turn join any that they lie close to."""
    values, numbers = np.unique(axis.unwrap(np.array(stated)), return_inverse=True)
    gaps = np.diff(values, append=values[0] + axis.period) if axis.loop else np.diff(values)
    if not gaps.any():
        return values[numbers].tolist()
    usual = np.quantile(gaps, 0.5, weights=gaps, method="inverted_cdf")  # round a new picture
    first, *others = np.roll(np.arange(len(values)), -1 - gaps.argmax() if axis.loop else 0)
    for i in others:
        if abs(difference(values[i], values[first], axis.period)) < usual / 2:
            values[i] = values[first]
        else:
            first = i
    return values[numbers].tolist()


def _sense(views: Regions, rotations: np.ndarray) -> int:
    """1 if stated rotations grow counter-clockwise, and otherwise -1."""
    if not np.ptp(rotations):
        return 1
    spreads = (rotated(views, -s * rotations[:, None]).patches.std(axis=0).sum() for s in (1, -1))
    counter_clockwise, clockwise = spreads
    return 1 if counter_clockwise <= clockwise else -1
