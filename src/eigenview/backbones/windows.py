"""Windows: what the network is shown of a learned view or of a region, cut alike for both."""

from typing import NamedTuple

import cv2
import numpy as np

from eigenview.imaging.crops import Crop
from eigenview.imaging.regions import Geometry
from eigenview.imaging.scene import Picture
from eigenview.imaging.warps import composed, cut_out, from_corner, turn
from eigenview.learning.settings import Settings
from eigenview.recognition.observation import Observation

_TIGHTER = 0.85  # of a square that was cut by moments; a straight rod still fits in this


class Window(NamedTuple):
    """A square of uint8. The surroundings stay: painting them over makes anything look learned.

    Attributes:
        pixels: Shape ``(size, size, channels)``.
        matte: Shape ``(size, size)``: 255 on the object.
        hidden: The same, for the part of it that something covers.
    """

    pixels: np.ndarray
    matte: np.ndarray
    hidden: np.ndarray


class Framing:
    """Cuts the windows of one model, ``size`` pixels along a side."""

    def __init__(self, settings: Settings, size: int) -> None:
        self._size, self._cropped = size, settings.cropped
        self._channels = 3 if settings.colour else 1
        self._zoom = _TIGHTER if settings.crop == "moments" and not settings.cropped else 1.0

    def of_view(self, crop: Crop, geometry: Geometry, rotation: float) -> Window:
        """That of a learned view, turned back by so many degrees."""
        to_frame = self._to_frame(geometry, rotation, None, stretched=self._cropped)
        to_crop = composed(cv2.invertAffineTransform(crop.to_frame()), to_frame)
        pixels = self._cut(crop.pixels(self._channels), to_crop, cv2.BORDER_REPLICATE)
        matte = self._cut(crop.matte(), to_crop, cv2.BORDER_CONSTANT)[:, :, 0]
        return Window(pixels, matte, np.zeros_like(matte))

    def of_region(self, picture: Picture, observation: Observation, rotation: float) -> Window:
        """That of a region, with its alignment undone too."""
        outline, none = observation.outline, np.zeros((self._size, self._size), np.uint8)
        to_frame = self._to_frame(
            observation.geometry, rotation, observation.unwarp, stretched=outline.matte is None
        )
        to_picture = from_corner(to_frame, *picture.origin)
        pixels = self._cut(picture.pixels, to_picture, cv2.BORDER_REPLICATE)
        to_outline = from_corner(to_frame, outline.left, outline.top)
        matte, hidden = (
            usual if plane is None else self._cut(plane, to_outline, cv2.BORDER_CONSTANT)[:, :, 0]
            for plane, usual in ((outline.matte, ~none), (outline.hidden, none))
        )
        return Window(pixels, matte, hidden)

    def _to_frame(
        self, geometry: Geometry, rotation: float, unwarp: np.ndarray | None, *, stretched: bool
    ) -> np.ndarray:
        """The affine map, 2 x 3, from a window's pixels to the frame's."""
        linear = turn(rotation)
        if unwarp is not None:
            linear = unwarp @ linear
        if stretched:
            linear = np.diag(np.divide(geometry.box[2:], max(geometry.box[2:]))) @ linear
        linear = linear * self._zoom * geometry.side / self._size
        return np.column_stack(
            [linear, geometry.centre - linear.sum(axis=1) * (self._size - 1) / 2]
        )

    def _cut(self, source: np.ndarray, to_source: np.ndarray, border: int) -> np.ndarray:
        return cut_out(source, to_source, (self._size, self._size), border)
