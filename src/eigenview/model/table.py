"""Recognition under a calibrated camera.

An object away from where it was learned is seen from another side, from higher or lower, and
leaning. Its region is warped back to how it would have looked there, and what the warp cannot
undo, the turn about the vertical, is added to its pose.
"""

from functools import cached_property
from itertools import pairwise

import cv2
import numpy as np

from eigenview.core.axes import difference
from eigenview.core.camera import TableCamera
from eigenview.core.whitening import unit
from eigenview.imaging import regions as column
from eigenview.imaging.finders import Found
from eigenview.imaging.regions import Regions
from eigenview.model.appearance import Appearance
from eigenview.model.record import Record

_LEANS = (0, 30, 60, 90)  # of the plane that stands for the object: from flat to upright
_FLATTEST = 0.15  # a plane seen more nearly edge-on than this stands for nothing


class Table:
    """One model's objects on the table of one camera."""

    def __init__(self, camera: TableCamera, record: Record, appearances: list[Appearance]) -> None:
        self.camera, self._record, self._appearances = camera, record, appearances
        middle = (np.array(camera.frame) - 1) / 2
        self._homes = [
            camera.on_table(
                each.footing.pivot if tuple(each.footing.frame) == camera.frame else middle
            )
            for each in appearances
        ]

    def warps(self, appearance: int, position: tuple[float, float]) -> list[np.ndarray]:
        """2 x 2 maps, one of which should make an object at a pixel look as it did at home."""
        places = self._homes[appearance], self.camera.on_table(position)
        turns = any(axis.name == "pose" for axis in self._appearances[appearance].manifold.axes)
        bearings = [self.camera.bearing(place) * turns for place in places]
        warps = []
        for lean in _LEANS if turns else _LEANS[:1]:
            home, here = (
                self.camera.foreshortening(*each, lean)
                for each in zip(places, bearings, strict=True)
            )
            if (
                np.isfinite([home, here]).all()
                and max(map(np.linalg.cond, (home, here))) < 1 / _FLATTEST
            ):
                warp = home @ np.linalg.inv(here)
                warps += [warp] if 0.1 < np.linalg.det(warp) < 10 else []
        return warps or [np.eye(2)]

    def swing(self, appearance: int, position: tuple[float, float]) -> float:
        """The degrees between the lines of sight to a pixel and to where an object was learned."""
        places = self._homes[appearance], self.camera.on_table(position)
        rays = unit(np.column_stack([places, np.zeros(2)]) - self.camera.eye)
        return float(np.degrees(np.arccos(np.clip(np.nan_to_num(rays[0] @ rays[1]), -1, 1))))

    def turn(self, appearance: int, place: np.ndarray) -> float:
        """What to add to the pose that an object seems to have at a place."""
        bearings = self.camera.bearing(place), self.camera.bearing(self._homes[appearance])
        return self._directions[appearance] * difference(*bearings, 360)

    @cached_property
    def _directions(self) -> list[int]:
        return [_direction(self._record, views) for views in self._record.stances()]


def warped(
    found: Found, which: int, warp: np.ndarray, size: int, *, by_moments: bool
) -> tuple[Regions, np.ndarray]:
    """A region under a 2 x 2 map, and the 2 x 3 map from its coordinates back to the picture's."""
    matte, left, top, _ = found.outlines[which]
    assert matte is not None
    geometry, pixels = found.regions.geometry[[which]], found.picture.pixels
    row = geometry[0]
    side = int(1.3 * row[column.SIDE] * np.linalg.norm(warp, 2)) + 4
    back = np.linalg.inv(warp)
    back = np.column_stack([back, row[:2] - back @ np.full(2, side / 2)])
    flags, fill = (
        cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        row[column.BACKDROP : column.BACKDROP + 3],
    )
    picture = cv2.warpAffine(
        pixels, back, (side, side), None, flags, cv2.BORDER_CONSTANT, fill.tolist()
    )
    matte = cv2.warpAffine(matte, back - [[0, 0, left], [0, 0, top]], (side, side), None, flags)[
        :, :, None
    ]
    own, patches = row.copy(), np.zeros_like(found.regions.patches[:1])
    column.measure(matte, 0, 0, by_moments, own)
    if own[column.AREA]:
        column.cut(np.atleast_3d(picture), matte, 0, 0, own, size, 1.0, patches[0])
    row[: column.SIDE + 1] = own[: column.SIDE + 1]
    return Regions(patches, geometry), back


def _direction(record: Record, views: slice) -> int:
    """1 if the pose grows counter-clockwise as seen from above, and otherwise -1.

    Turning that way, the side that faces the camera moves right, and the right side moves away.
    """
    labels, regions = record.labels[views], record.regions.take(views)
    if "pose" not in labels[0].parameters:
        return 0
    keys = [sorted((k, v) for k, v in each.parameters.items() if k != "pose") for each in labels]
    order = sorted(range(len(labels)), key=lambda i: (keys[i], labels[i].parameters["pose"]))
    greys, votes = regions.patches[:, :-1].mean(axis=1).astype(np.uint8), 0.0
    size = greys.shape[1]
    for first, second in pairwise(order[:73]):
        if keys[first] == keys[second]:
            flow = cv2.calcOpticalFlowFarneback(
                greys[first], greys[second], None, 0.5, 2, 9, 3, 5, 1.1, 0
            )
            weights, across = regions.patches[first, -1] / 255, np.arange(size) - (size - 1) / 2
            votes += np.sum(
                weights * (flow[:, :, 0] - 2 * flow[:, :, 1] * np.tanh(8 * across / size))
            )
    return 1 if votes > 0 else -1
