"""Crops: an object and a little of its surroundings, at the picture's own resolution."""

from io import BytesIO
from typing import NamedTuple

import numpy as np

from eigenview.core.errors import ModelFileError
from eigenview.imaging.regions import Box, Outline, clipped
from eigenview.imaging.scene import Picture

_SURROUNDINGS = 0.1  # round the object's box, of its longer side
_QUALITIES = (90, 80, 65, 45, 25, 10)  # of JPEG; the first that fits is taken
_LONGEST = 4096  # pixels along a side


class Budget(NamedTuple):
    """The most that a crop may take. A larger one is reduced, and then compressed harder."""

    pixels: int
    size: int  # in bytes


# The first keeps a model within 2 MB for 36 views. The second is for parts shown in few pictures.
USUAL, GENEROUS = Budget(320 * 320, 12_000), Budget(640 * 640, 80_000)


class Crop(NamedTuple):
    """One view's crop, encoded.

    Attributes:
        box: What it shows of the frame: left, top, width and height.
        size: Its own width and height, which are the box's unless it had to be reduced.
        jpeg: Its pixels.
        bits: Where the object is: a bit for each pixel, row after row.
    """

    box: Box
    size: tuple[int, int]
    jpeg: bytes
    bits: bytes

    def pixels(self, channels: int = 3) -> np.ndarray:
        """The picture: uint8 ``(height, width, channels)``, in RGB (3) or grey (1)."""
        import PIL.Image

        try:
            with PIL.Image.open(BytesIO(self.jpeg), formats=["JPEG"]) as opened:
                if opened.size == self.size:  # its header is read, and no memory is taken yet
                    return np.atleast_3d(np.array(opened.convert("L" if channels == 1 else "RGB")))
        except OSError, ValueError, PIL.Image.DecompressionBombError:
            pass
        raise ModelFileError("A crop in the model is damaged. Restore it, or learn it again.")

    def matte(self) -> np.ndarray:
        """uint8 ``(height, width, 1)``: 255 on the object, and 0 round it."""
        width, height = self.size
        bits = np.unpackbits(np.frombuffer(self.bits, np.uint8), count=width * height)
        return 255 * bits.reshape(height, width, 1)

    def to_frame(self) -> np.ndarray:
        """The affine map, 2 x 3, from its pixels to the frame's."""
        scale = np.divide(self.box[2:], self.size)
        return np.column_stack([np.diag(scale), np.add(self.box[:2], (scale - 1) / 2)])


def crop_of(picture: Picture, outline: Outline, box: Box, budget: Budget) -> Crop:
    """The crop of an object with this outline in a picture, and this box in its frame."""
    import cv2

    (dx, dy), (x, y, across, down) = picture.origin, box
    x, y, margin = x - dx, y - dy, 2 + int(_SURROUNDINGS * max(across, down))
    left, top, width, height = clipped(
        (x - margin, y - margin, across + 2 * margin, down + 2 * margin), picture.size
    )
    pixels = picture.pixels[top : top + height, left : left + width]
    if outline.matte is None:  # the picture came cropped
        outline = _of_cropped(picture, (x, y, across, down))
    solid = _solid(outline, (left, top, width, height))
    scale = min((budget.pixels / (width * height)) ** 0.5, _LONGEST / max(width, height))
    if scale < 1:
        size = max(int(width * scale), 1), max(int(height * scale), 1)
        pixels = np.atleast_3d(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))
        solid = cv2.resize(solid.view(np.uint8), size, interpolation=cv2.INTER_LINEAR)
    if pixels.shape[2] == 3:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    for quality in _QUALITIES:
        jpeg = cv2.imencode(".jpg", pixels, (cv2.IMWRITE_JPEG_QUALITY, quality))[1]
        if len(jpeg) <= budget.size:
            break
    size = solid.shape[1], solid.shape[0]
    bits = np.packbits(solid).tobytes()
    return Crop((left + dx, top + dy, width, height), size, jpeg.tobytes(), bits)


def _of_cropped(picture: Picture, box: Box) -> Outline:
    """The user's mask, or else all of the box."""
    if picture.detection is not None and picture.detection.mask is not None:
        return Outline(picture.detection.mask, *picture.detection.box[:2])
    if picture.mask is not None:
        return Outline(picture.mask)
    return Outline(np.full((box[3], box[2], 1), 255, np.uint8), *box[:2])


def _solid(outline: Outline, box: Box) -> np.ndarray:
    """Which pixels of a box are mostly of the object."""
    assert outline.matte is not None
    (rows, columns, _), dx, dy = outline.matte.shape, outline.left - box[0], outline.top - box[1]
    x, y, width, height = clipped((dx, dy, columns, rows), box[2:])
    solid = np.zeros((box[3], box[2]), bool)
    part = outline.matte[y - dy : y - dy + height, x - dx : x - dx + width, 0]
    np.greater(part, 127, out=solid[y : y + height, x : x + width])
    return solid
