"""Windows: a part at full resolution, upright and centred, cut alike from every picture."""

from math import ceil, log2
from typing import NamedTuple, Self

import cv2
import numpy as np

from eigenview.imaging.crops import Crop
from eigenview.imaging.regions import Outline
from eigenview.imaging.warps import Size, composed, cut_out, from_corner, turn
from eigenview.inspection.tiles import STRIDE

_MARGIN = (6, 0.02)  # round the learned outlines: in pixels, and of their longer side
_COARSEST = 20  # pixels along a square as large as the part, at the top of its pyramid


class Window(NamedTuple):
    """uint8 pixels, ``(height, width, channels)``, and planes that are bright where they apply.

    Attributes:
        pixels: Slightly blurred, so that it hardly matters where they were sampled.
        matte: The part.
        clear: Where nothing else, such as a neighbour, is in the way. None means everywhere.
    """

    pixels: np.ndarray
    matte: np.ndarray
    clear: np.ndarray | None = None


class Shot(NamedTuple):
    """A part in a picture. ``to_pixels`` maps its own coordinates, from its centre, to those."""

    pixels: np.ndarray
    outline: Outline
    to_pixels: np.ndarray
    clear: Outline | None = None

    @classmethod
    def of_view(cls, crop: Crop, to_frame: np.ndarray, channels: int) -> Self:
        """That of a learned view."""
        return cls(crop.pixels(channels), Outline(crop.matte()), _to_crop(crop, to_frame))


def _to_crop(crop: Crop, to_frame: np.ndarray) -> np.ndarray:
    return composed(cv2.invertAffineTransform(crop.to_frame()), to_frame)


class Framing(NamedTuple):
    """What the windows of one stance share.

    Attributes:
        to_part: The map from their pixels to the part's own coordinates.
        size: Their width and height.
        levels: Of their pyramids.
    """

    to_part: np.ndarray
    size: Size
    levels: int

    @classmethod
    def of(cls, crops: list[Crop], to_frames: list[np.ndarray], *, upright: bool) -> Self:
        """The framing that holds all of some views. Unless ``upright``, it turns to fit closely."""
        step = max(crop.box[2] / crop.size[0] for crop in crops)
        corners, areas = [], []
        for crop, to_frame in zip(crops, to_frames, strict=True):
            matte = crop.matte()
            contours = cv2.findContours(matte, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
            points = np.vstack([*contours, [[np.divide(crop.size, 2)]]], dtype=np.float32)
            to_crop = composed(_to_crop(crop, to_frame), step * np.eye(2, 3))
            to_part = cv2.invertAffineTransform(to_crop)
            corners.append(cv2.transform(cv2.convexHull(points), to_part))
            areas.append(np.count_nonzero(matte) * abs(np.linalg.det(to_part[:, :2])))
        hull = cv2.convexHull(np.vstack(corners))
        linear = turn(0 if upright else -cv2.minAreaRect(hull)[2])
        low, high = (ends(hull[:, 0] @ linear, axis=0) for ends in (np.min, np.max))
        levels = 1 + max(int(log2(max(np.median(areas), 1) / _COARSEST**2) / 2), 1)
        unit, margin = STRIDE << (levels - 1), _MARGIN[0] + _MARGIN[1] * max(high - low)
        width, height = (unit * max(ceil((side + 2 * margin) / unit), 2) for side in high - low)
        corner = (low + high - (width - 1, height - 1)) / 2
        return cls(step * np.column_stack([linear, linear @ corner]), (width, height), levels)

    def onto(self, shot: Shot) -> np.ndarray:
        """The map from a window's pixels to a shot's, before any alignment."""
        return composed(shot.to_pixels, self.to_part)

    def cut(self, shot: Shot, to_pixels: np.ndarray) -> Window:
        """The window whose pixels lie in a shot where a map says."""
        pixels = cut_out(shot.pixels, to_pixels, self.size, cv2.BORDER_REPLICATE)
        pixels = cv2.GaussianBlur(pixels, (3, 3), 0).reshape(pixels.shape)
        clear = None if shot.clear is None else self._plane(shot.clear, to_pixels)
        return Window(pixels, self._plane(shot.outline, to_pixels), clear)

    def _plane(self, outline: Outline, to_pixels: np.ndarray) -> np.ndarray:
        assert outline.matte is not None
        to_matte = from_corner(to_pixels, outline.left, outline.top)
        return cut_out(outline.matte, to_matte, self.size, cv2.BORDER_CONSTANT)[:, :, 0]


def pyramid(pixels: np.ndarray, levels: int) -> list[np.ndarray]:
    """A window's pixels or one of its planes, and then each half the size of the last."""
    halves = [pixels]
    for _ in range(levels - 1):
        half = cv2.resize(halves[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        halves.append(half.reshape(*half.shape[:2], *pixels.shape[2:]))
    return halves
