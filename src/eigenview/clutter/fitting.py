"""From overlays to an observation, which the judge takes like any other."""

from math import sqrt
from typing import Any, NamedTuple

import cv2
import numpy as np

from eigenview.clutter.agreement import Conditions
from eigenview.clutter.proposals import Proposer, first_of_each
from eigenview.clutter.thumbnails import FINE
from eigenview.clutter.view_bank import ViewBank
from eigenview.core.axes import difference
from eigenview.core.packed import far_along
from eigenview.imaging.regions import Geometry, Outline, geometries, measure, of_box
from eigenview.imaging.registration.pyramid import Pyramid
from eigenview.imaging.scene import Picture
from eigenview.learning.adjustments import Factors, Fitting
from eigenview.learning.cache import Cache
from eigenview.learning.record import Record
from eigenview.learning.settings import Settings
from eigenview.recognition.observation import Fit, Observation

_RIVALS, _RIVALS_EACH = 16, 4  # overlays fitted at full size for one object; and of one appearance


class Standard(NamedTuple):
    """What is asked of an overlay."""

    fitting: Fitting
    part: str  # whose misfit decides "unknown"
    threshold: float  # of it, for a view of the usual texture whose own misfit, left out, is 1
    sensitivity: float  # of the place to the misfit


# All of these were chosen on COIL-20 and the odd objects of COIL-100, over photographs. The more
# places are tried, the better chance fits, so the more is asked.
_CROPPED = Standard("occlusion", "core", 1.2, 11)
_ON_BACKDROP = Standard("occlusion", "core", 0.95, 11)
_IN_CLUTTER = Standard("search", "whole", 2.0, 5)
_HIDDEN_IN_CLUTTER = Standard("search with occlusion", "half", 1.2, 11)
_OWN_MISFIT_POWER = 0.33  # a threshold grows like this power of the view's own misfit,
_USUAL_TEXTURE, _TEXTURE_POWER = 0.3, 0.25  # and of its share of edges over the usual one
_MISFIT_TO_DISTANCE = 0.25  # of its root, which then ranges as a manifold's distances do
_NAME_NOISE, _POSE_NOISE = 0.2, 0.8  # shares of a squared distance that could go to a rival
_MIXING_ERROR = 0.06  # in steps between views
_OVERRUN_GAIN = 4  # a mixture reaches only a little way past its last view


def standard_for(conditions: Conditions) -> Standard:
    """What is asked of an overlay under some conditions."""
    if conditions.cluttered:
        return _HIDDEN_IN_CLUTTER if conditions.occluded else _IN_CLUTTER
    return _ON_BACKDROP if conditions.movable else _CROPPED


class Fitter:
    """Lays a model's views over pictures."""

    def __init__(self, record: Record, cache: Cache, settings: Settings) -> None:
        self.bank = ViewBank(record, cache.appearances, settings)
        self.proposer = Proposer(self.bank)
        self.cell = record.cell
        self._floors = [each.floors.tolist() for each in cache.calibration.expectations]

    def finished(
        self, picture: Pyramid, overlays: np.ndarray, conditions: Conditions
    ) -> np.ndarray:
        """The best overlays that are different answers, fitted at full size, best first."""
        overlays = self.distinct(overlays, conditions)
        overlays = overlays[first_of_each(self.bank.owners[overlays["anchor"]], _RIVALS_EACH)][
            :_RIVALS
        ]
        self.bank.fit(picture, overlays, FINE, conditions, (1.5, 1.2, 1, 1))
        return self.distinct(overlays, conditions)

    def distinct(self, overlays: np.ndarray, conditions: Conditions) -> np.ndarray:
        """The best overlay of each answer, best first."""
        overlays = overlays[np.argsort(_distances(overlays, conditions), kind="stable")]
        owners, places = self.bank.owners[overlays["anchor"]], self.bank.places[overlays["anchor"]]
        kept = np.ones(len(overlays), bool)
        for i in range(len(overlays)):
            if kept[i]:
                same = owners[i + 1 :] == owners[i]
                for k, axis in enumerate(self.bank.appearances[owners[i]].manifold.axes):
                    gaps = difference(places[i + 1 :, k], places[i, k], axis.period)
                    same &= np.abs(gaps) < far_along(axis)
                kept[i + 1 :] &= ~same
        return overlays[kept]

    def normalised_distance(self, overlay: Any, conditions: Conditions) -> float:
        """An overlay's distance, over its threshold for "unknown"."""
        _, part, threshold, _ = standard_for(conditions)
        threshold *= self.bank.expected(overlay["anchor"]) ** _OWN_MISFIT_POWER
        threshold *= (overlay["texture"] / _USUAL_TEXTURE) ** _TEXTURE_POWER
        return sqrt(overlay[part] / threshold) / self._factors(overlay, conditions).reach

    def _factors(self, overlay: Any, conditions: Conditions) -> Factors:
        name = self.bank.appearances[self.bank.owners[overlay["anchor"]]].object
        return self.cell.factors(standard_for(conditions).fitting, name)

    def observed(
        self, pyramid: Pyramid, overlays: np.ndarray, conditions: Conditions, picture: Picture
    ) -> Observation:
        """The observation of the first overlay, with the others as its rivals.

        ``pyramid`` is of the picture or, if the conditions are not movable, of it made square.
        """
        work = self.bank.fit(pyramid, overlays[:1].copy(), FINE, conditions, (1,))
        hidden = work.expected[-1] * (1 - work.visible) * conditions.occluded
        planes = np.dstack([each.reshape(FINE, FINE) for each in (work.expected[-1], hidden)])
        geometry, outline = _placed(planes, overlays[0], picture, movable=conditions.movable)
        fits = [self._fit(overlay, conditions) for overlay in overlays]
        visible = float(overlays[0]["visible"]) if conditions.occluded else 1.0
        observation = Observation(
            geometry,
            outline,
            picture.shape,
            fits,
            visible=visible,
            fitting=standard_for(conditions).fitting,
        )
        return observation.moved(*picture.origin)

    def _fit(self, overlay: Any, conditions: Conditions) -> Fit:
        number, mixture = (
            int(self.bank.owners[overlay["anchor"]]),
            self.bank.place(overlay).tolist(),
        )
        appearance, distance = self.bank.appearances[number], float(_distances(overlay, conditions))
        # In steps between views: a little for mixing them, and more the less they differ.
        width = standard_for(conditions).sensitivity * sqrt(overlay["half"])
        width = _MIXING_ERROR + width / (float(overlay["firmness"]) + 1e-3)
        place, overrun, half_widths, gaps = [], [], [], np.zeros(len(appearance.samples))
        for i, axis in enumerate(appearance.manifold.axes):
            step = float(self.bank.steps[number, i])
            place.append(mixture[i] if axis.loop else min(max(mixture[i], axis.low), axis.high))
            overrun.append(_OVERRUN_GAIN * abs(mixture[i] - place[i]))
            tuned = self._factors(overlay, conditions).widths.get(axis.name, 1)
            half_widths.append(tuned * (step * width + self._floors[number][i]))
            offsets = difference(appearance.samples[:, i], np.array(place[i]), axis.period)
            gaps += np.abs(offsets) / step
        return Fit(
            appearance=number,
            sample=int(gaps.argmin()),
            distance=distance,
            normalised_distance=self.normalised_distance(overlay, conditions),
            name_variance=_NAME_NOISE * distance**2,
            pose_variance=_POSE_NOISE * distance**2,
            place=place,
            overrun=overrun,
            half_widths=half_widths,
        )


def _distances(overlays: Any, conditions: Conditions) -> np.ndarray:
    """What overlays are ranked by."""
    return _MISFIT_TO_DISTANCE * np.sqrt(overlays["half" if conditions.occluded else "whole"])


def _placed(
    planes: np.ndarray, overlay: Any, picture: Picture, *, movable: bool
) -> tuple[Geometry, Outline]:
    """Where an overlay lies in a picture, from its own matte and the hidden part of that."""
    (width, height), left, top = picture.size, 0, 0
    records, planes = (
        of_box((0, 0, width, height), picture.size).copy(),
        (255 * planes).astype(np.uint8),
    )
    if movable:
        centre, side = overlay["centre"], overlay["side"]
        ends = np.clip([centre - side / 2, centre + side / 2], 0, (width - 1, height - 1))
        ((left, top), (right, bottom)), step = ends.astype(int).tolist(), side / FINE
        warp = np.column_stack([step * np.eye(2), centre - (left, top) - step * (FINE - 1) / 2])
        planes = cv2.warpAffine(planes, warp, (right - left + 1, bottom - top + 1))
        measure(np.ascontiguousarray(planes[:, :, :1]), left, top, True, records[0])
        records["centre"], records["side"] = centre, side
    else:
        planes = cv2.resize(planes, picture.size)
    return geometries(records)[0], Outline(planes[:, :, :1], left, top, hidden=planes[:, :, 1:])
