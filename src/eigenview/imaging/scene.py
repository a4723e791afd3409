"""What the user knows of the scene, and a picture made ready for a finder."""

from typing import NamedTuple, Self, TypedDict

import numpy as np

from eigenview.core.errors import ImageError, OptionError
from eigenview.core.records import Value
from eigenview.files import images
from eigenview.files.images import Image
from eigenview.imaging.detections import Detection, read_mask
from eigenview.imaging.regions import Box


class SceneOptions(TypedDict, total=False):
    """What is known of the pictures. ``Model.recognize`` explains each."""

    background: Image | None
    mask: Image | None
    roi: Box | None
    bgr: bool


class Picture(Value, frozen=True):
    """Contiguous uint8 arrays of one size, shape ``(height, width, channels)``."""

    pixels: np.ndarray
    shape: tuple[int, int]  # of the frame, before it was cut down to the region of interest
    mask: np.ndarray | None = None
    background: np.ndarray | None = None
    origin: tuple[int, int] = (0, 0)  # of the region of interest, in the frame
    detection: Detection | None = None  # the one object to look at, if the user says where it is
    landmarks: tuple[float, ...] = ()  # x and y of each point that a manifest marks

    @property
    def size(self) -> tuple[int, int]:
        """The width and height of its pixels."""
        height, width, _ = self.pixels.shape
        return width, height

    def within(self, box: Box) -> Picture:
        """The part of it that lies in a box."""
        x, y, width, height = box
        window = np.s_[y : y + height, x : x + width]
        mask, background = (
            a if a is None else a[window].copy() for a in (self.mask, self.background)
        )
        pixels = np.ascontiguousarray(self.pixels[window])
        return Picture(
            pixels, self.shape, mask, background, (self.origin[0] + x, self.origin[1] + y)
        )

    def showing(self, detection: Detection, name: str) -> Picture:
        """The same picture, with one of its frame's objects singled out."""
        if detection.shape is not None:
            _check_size(name, self.shape, "mask", detection.shape)
        return self.but(detection=detection.moved(-self.origin[0], -self.origin[1]))

    def with_channels(self, channels: int) -> Picture:
        """The same picture in grey (1) or colour (3)."""
        if self.pixels.shape[2] == channels:
            return self
        background = None if self.background is None else _converted(self.background, channels)
        return self.but(pixels=_converted(self.pixels, channels), background=background)

    def against_plain(self) -> np.ndarray:
        """The pixels, with a known background replaced by its own typical colour."""
        if self.background is None:
            return self.pixels
        import cv2

        step = max(1, len(self.pixels) // 32)
        then = self.background[::step, ::step].reshape(-1, self.pixels.shape[2]) + 1.0
        now = self.pixels[::step, ::step].reshape(then.shape) + 1.0
        ratios = now.sum(axis=1) / then.sum(axis=1)
        rim = np.ones(self.pixels[::step, ::step].shape[:2], bool)
        rim[2:-2, 2:-2] = False
        exposure = float(np.median(ratios[rim.ravel()]))
        plain = (np.median(then, axis=0) - 1) * exposure
        shifted = cv2.addWeighted(self.pixels, 1, self.background, -exposure, 0, dtype=cv2.CV_16S)
        # Reflect at black and at white, where clipping would hide a difference.
        shifted = cv2.add(shifted, (*plain, 0, 0, 0)[:4])
        reflected = 255 - cv2.convertScaleAbs(cv2.absdiff(shifted, (0,) * 4), beta=-255)  # type: ignore[call-overload]
        return reflected.reshape(self.pixels.shape)


class Scene(NamedTuple):
    """The ``SceneOptions``, read and checked."""

    background: np.ndarray | None = None
    mask: np.ndarray | None = None
    roi: Box | None = None
    bgr: bool = False
    bits: int = 0  # the depth of the camera's other pictures, if they had more than 8

    @classmethod
    def of(
        cls,
        background: Image | None = None,
        mask: Image | None = None,
        roi: Box | None = None,
        bgr: bool = False,
        bits: int = 0,
    ) -> Self:
        """Read and check the options, once for any number of pictures."""
        return cls(
            None if background is None else images.read_bytes(background, bgr=bgr, bits=bits)[0],
            None if mask is None else read_mask(mask),
            None if roi is None else _checked(roi),
            bgr,
            bits,
        )

    def picture(self, image: Image) -> Picture:
        """Read a picture of this scene, cut down to the region of interest."""
        pixels, mask = images.read_bytes(image, bgr=self.bgr, bits=self.bits)
        if self.background is None and self.mask is None and self.roi is None:
            return Picture(pixels, pixels.shape[:2], mask)
        height, width, channels = pixels.shape
        for name, other in (("background", self.background), ("mask", self.mask)):
            if other is not None:
                _check_size(images.describe(image), (height, width), name, other.shape[:2])
        x, y, across, down = self.roi or (0, 0, width, height)
        if x + across > width or y + down > height:
            raise ImageError(
                f"{images.describe(image)} is {width} x {height}, and the roi {self.roi} runs "
                "past its edge. The roi is x, y, width, height."
            )
        background = None if self.background is None else _converted(self.background, channels)
        mask = mask if self.mask is None else self.mask
        return Picture(pixels, (height, width), mask, background).within((x, y, across, down))


def _check_size(name: str, shape: tuple[int, ...], what: str, other: tuple[int, ...]) -> None:
    if other != shape:
        raise ImageError(
            f"{name} is {shape[1]} x {shape[0]}, but the {what} is {other[1]} x {other[0]}. "
            f"Give a {what} of the same size."
        )


def _converted(pixels: np.ndarray, channels: int) -> np.ndarray:
    if pixels.shape[2] == channels:
        return pixels
    import cv2

    code = cv2.COLOR_GRAY2RGB if channels == 3 else cv2.COLOR_RGB2GRAY
    return cv2.cvtColor(pixels, code).reshape(*pixels.shape[:2], channels)


def _checked(roi: Box) -> Box:
    try:
        x, y, width, height = map(int, roi)
    except TypeError, ValueError, OverflowError:
        x = y = width = height = -1
    if min(x, y) < 0 or min(width, height) < 1:
        raise OptionError(f"roi must be x, y, width, height in pixels, not {roi!r}.")
    return x, y, width, height
