"""Recognition under a calibrated camera.

An object away from where it was learned is seen from another side, from higher or lower, and
leaning. Its region is warped back to how it would have looked there, and what the warp cannot
undo, the turn about the vertical, is added to its pose.
"""

from functools import cached_property
from itertools import pairwise
from math import hypot

import cv2
import numpy as np

from eigenview.core.axes import TURN, difference
from eigenview.core.camera import TableCamera
from eigenview.core.errors import ImageError
from eigenview.core.vectors import unit
from eigenview.imaging.regions import Regions, cut, joined, measure
from eigenview.imaging.scene import Picture
from eigenview.imaging.segmentation.finders import Found
from eigenview.imaging.segmentation.masked import alone
from eigenview.learning.cache import Cache
from eigenview.learning.record import Record
from eigenview.learning.settings import Settings
from eigenview.recognition.decision import Decision
from eigenview.recognition.entry import Entry
from eigenview.recognition.observation import Observation
from eigenview.recognition.pipeline import Pipeline

_LEANS = (0, 30, 60, 90)  # of the plane that stands for the object: from flat to upright
_FLATTEST = 0.15  # a plane seen more nearly edge-on than this stands for nothing
# What a warp cannot undo, for each degree between the lines of sight. They rest on rendered toys
# alone: see the benchmark "table".
_DISTANCE_PER_DEGREE, _SCALE_PER_DEGREE = 0.016, 0.003


class Table:
    """One model's objects on the table of one camera: a guard, an aligner and a refiner."""

    def __init__(
        self,
        camera: TableCamera,
        record: Record,
        cache: Cache,
        entries: list[Entry],
        settings: Settings,
    ) -> None:
        self._camera, self._record, self._entries = camera, record, entries
        self._settings, self._ceiling = settings, cache.calibration.ceiling
        middle = (np.array(camera.frame) - 1) / 2
        self._homes = [
            camera.on_table(
                each.pivot.pixel if each.pivot and each.frame == camera.frame else middle
            )
            for each in cache.appearances
        ]

    def guard(self, picture: Picture, name: str) -> None:
        """Refuse a picture that is not by the calibrated camera."""
        (height, width), (across, down) = picture.shape, self._camera.frame
        if (width, height) != (across, down):
            raise ImageError(
                f"{name} is {width} x {height}, but the camera was calibrated at "
                f"{across} x {down}. Calibrate it again."
            )

    def align(
        self, pipeline: Pipeline, found: Found, which: int, plain: Observation
    ) -> Observation:
        """Fit a region again, warped to look as it would where its object was learned."""
        if plain.outline.matte is None or not plain.geometry.area or plain.fitting != "plain":
            return plain
        entry = self._entries[plain.fits[0].appearance]
        place = self._camera.on_table(entry.located(plain.fits[0], plain)[0])
        warps = self._warps(entry, place)
        regions = joined([_warped(found, which, warp, self._settings) for warp in warps])
        outlines = [found.outlines[which]] * len(warps)
        (tries,) = pipeline.observe([found.but(regions=regions, outlines=outlines)])
        best, warp = min(
            zip(tries, warps, strict=True), key=lambda each: each[0].normalised_distance
        )
        # Seen from another height, it cannot fit as well; but it must fit better than strangers do.
        fit = best.fits[0]
        threshold, swing = (
            fit.distance / fit.normalised_distance,
            self._swing(fit.appearance, place),
        )
        widened = min(hypot(threshold, _DISTANCE_PER_DEGREE * swing), self._ceiling)
        return best.but(
            leniency=max(widened / threshold, 1),
            scale_doubt=_SCALE_PER_DEGREE * swing,
            unwarp=np.linalg.inv(warp),
        )

    def refine(self, decision: Decision) -> Decision:
        """Add the place in millimetres, and correct the pose for the line of sight."""
        place = self._camera.on_table(decision.position)

        def corrected(entry: Entry, values: dict[str, float]) -> dict[str, float]:
            pose = next((axis for _, axis, _ in entry.axes if axis.name == "pose"), None)
            if pose is None:
                return values
            bearings = self._camera.bearing(place), self._camera.bearing(self._homes[entry.number])
            turn = self._directions[entry.number] * difference(*bearings, TURN)
            return values | {"pose": pose.report(values["pose"] + turn)}

        covered = self._camera.covers(decision.position)
        return decision.restated(corrected).but(place=tuple(place.tolist()) if covered else None)

    def _warps(self, entry: Entry, place: np.ndarray) -> list[np.ndarray]:
        """2 x 2 maps, one of which should make an object at a place look as it did at home."""
        places = self._homes[entry.number], place
        turns = any(axis.name == "pose" for _, axis, _ in entry.axes)
        bearings = [self._camera.bearing(each) * turns for each in places]
        warps = []
        for lean in _LEANS if turns else _LEANS[:1]:
            home, here = (
                self._camera.foreshortening(*each, lean)
                for each in zip(places, bearings, strict=True)
            )
            if (
                np.isfinite([home, here]).all()
                and max(map(np.linalg.cond, (home, here))) < 1 / _FLATTEST
            ):
                warp = home @ np.linalg.inv(here)
                warps += [warp] if 0.1 < np.linalg.det(warp) < 10 else []
        return warps or [np.eye(2)]

    def _swing(self, appearance: int, place: np.ndarray) -> float:
        """The degrees between the lines of sight to a place and to where an object was learned."""
        places = self._homes[appearance], place
        rays = unit(np.column_stack([places, np.zeros(2)]) - self._camera.eye)
        return float(np.degrees(np.arccos(np.clip(np.nan_to_num(rays[0] @ rays[1]), -1, 1))))

    @cached_property
    def _directions(self) -> list[int]:
        return [_direction(self._record, views) for views in self._record.stances().values()]


def _warped(found: Found, which: int, warp: np.ndarray, settings: Settings) -> Regions:
    """A region under a 2 x 2 map. Its side is the warped one, and all else is the picture's."""
    outline, records = found.outlines[which], found.regions.geometry[[which]]
    assert outline.matte is not None
    geometry, own = records[0], records.copy()[0]
    side = int(1.3 * geometry["side"] * np.linalg.norm(warp, 2)) + 4
    back = np.linalg.inv(warp)
    back = np.column_stack([back, geometry["centre"] - back @ np.full(2, side / 2)])
    flags, fill = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, geometry["backdrop"].tolist()
    pixels = cv2.warpAffine(
        found.picture.pixels, back, (side, side), None, flags, cv2.BORDER_CONSTANT, fill
    )
    to_matte = back - [[0, 0, outline.left], [0, 0, outline.top]]
    matte = cv2.warpAffine(outline.matte, to_matte, (side, side), None, flags)[:, :, None]
    pixels, detection = np.atleast_3d(pixels), found.picture.detection
    if detection and detection.mask is not None:
        pixels = alone(pixels, matte, geometry["backdrop"])
    patches = np.zeros_like(found.regions.patches[:1])
    measure(matte, 0, 0, settings.crop == "moments", own)
    if own["area"]:
        cut(pixels, matte, 0, 0, own, settings.size, 1.0, patches[0])
        geometry["centre"], geometry["side"] = back @ (*own["centre"], 1), own["side"]
    return Regions(patches, records)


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
