"""How small a difference a model can see, found by planting spots on its own views."""

from bisect import bisect_left
from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from eigenview.core.options import checked
from eigenview.imaging.crops import Crop
from eigenview.imaging.regions import Box, Outline
from eigenview.imaging.segmentation.detected import pasted
from eigenview.model.model import Model

CONTRAST = 85  # grey levels, which is a third of their range
_SPOTS, _MOST_MISSED = 10, 1  # for each size
_STEP = 1.25  # from one size to the next


class Sensitivity(NamedTuple):
    """The side of the smallest square spot that keeps an object from being "ok".

    Attributes:
        pixels: In the learned pictures. None if not even a spot half as large as the object does.
        millimetres: The same, if the camera is calibrated.
    """

    pixels: int | None
    millimetres: float | None


@checked
def sensitivity(model: Model, objects: Iterable[str] | None = None) -> dict[str, Sensitivity]:
    """For each object, the smallest spot that is seen at nine places in ten.

    A spot is a third of the range of grey darker or lighter than the object. It is planted on one
    learned view, away from its outline. One that is fainter, lies on an edge, or is seen from
    between the views may need to be larger.

    Args:
        model: The model.
        objects: The names of some of its objects. By default, all.

    Returns:
        The result by name. An object is left out if the model kept no crop of it, or if that crop
        is not named even without a spot.
    """
    record, found = model.record, {}
    firsts = {key.object: views.start for key, views in reversed(record.stances().items())}
    for name in map(record.name_of, model.objects if objects is None else objects):
        crop = record.crops[firsts[name]] if record.crops else None
        if crop and (view := _View(model, crop, firsts[name])).passes(None):
            side, camera = view.smallest_seen(), record.cell.camera
            size = camera and camera.pixel_size(record.regions.geometry["centre"][firsts[name]])
            found[name] = Sensitivity(side, side * size if side and size else None)
    return found


class _View:
    """A learned view, rebuilt in its frame."""

    def __init__(self, model: Model, crop: Crop, number: int) -> None:
        geometry, size = model.record.regions.geometry[number], crop.box[2:]
        (left, top, width, height), (across, down) = crop.box, geometry["frame"].tolist()
        pixels = cv2.resize(crop.pixels(3 if model.settings.colour else 1), size)
        margins = top, max(down - top - height, 0), left, max(across - left - width, 0)
        self._pixels = cv2.copyMakeBorder(pixels, *margins, cv2.BORDER_REPLICATE)
        outline = Outline(cv2.resize(crop.matte(), size)[:, :, None], left, top)
        down, across = self._pixels.shape[:2]
        self._mask = pasted(outline, (0, 0, across, down))[:, :, 0] > 127
        self._model, self._name = model, model.record.labels[number].object

    def passes(self, spot: Box | None) -> bool:
        """Whether the view keeps its name, and shows no defect, with a spot in this box."""
        pixels = self._pixels.copy()
        if spot is not None:
            own = np.s_[spot[1] : spot[1] + spot[3], spot[0] : spot[0] + spot[2]]
            change = (CONTRAST if pixels[own].mean() < 128 else -CONTRAST) * self._mask[own]
            planes = np.atleast_3d(pixels)
            planes[own] = (planes[own] + change[:, :, None]).clip(0, 255)
        (match,) = self._model.recognize(pixels, masks=[self._mask], search=False)
        return match.object == self._name and match.status != "defective"

    def smallest_seen(self) -> int | None:
        """The side of the smallest spot that is seen."""
        depths = cv2.distanceTransform(self._mask.view(np.uint8), cv2.DIST_L2, 3)
        inside = np.argwhere(depths >= np.median(depths[self._mask]))
        places = np.random.default_rng(0).choice(inside, _SPOTS).tolist()
        steps = np.arange(0, np.log(max(len(inside), 4)) / 2, np.log(_STEP))
        sides = np.unique(np.rint(np.exp(steps))).astype(int).tolist()

        def is_seen(side: int) -> bool:
            missed = 0
            for y, x in places:
                missed += self.passes((max(x - side // 2, 0), max(y - side // 2, 0), side, side))
                if missed > _MOST_MISSED:
                    return False
            return True

        first = bisect_left(sides, True, key=is_seen)
        return sides[first] if first < len(sides) else None
