"""What the user knows of the scene, and a picture made ready for a finder."""

from typing import NamedTuple, Self

import numpy as np

from eigenview.core.errors import ImageError, OptionError
from eigenview.files import images
from eigenview.files.images import Image

Box = tuple[int, int, int, int]


class Picture(NamedTuple):
    """Contiguous uint8 arrays of one size, shape ``(height, width, channels)``."""

    pixels: np.ndarray
    shape: tuple[int, int]  # of the frame, before it was cut down to the region of interest
    mask: np.ndarray | None = None
    background: np.ndarray | None = None
    landmarks: tuple[float, ...] = ()  # of a face: x and y of each eye and of the mouth

    def with_channels(self, channels: int) -> "Picture":
        """The same picture in grey (1) or colour (3)."""
        if self.pixels.shape[2] == channels:
            return self
        background = None if self.background is None else _converted(self.background, channels)
        return self._replace(pixels=_converted(self.pixels, channels), background=background)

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
    """Options that describe pictures and not the model. See ``Model.recognize``."""

    background: np.ndarray | None = None
    mask: np.ndarray | None = None
    roi: Box | None = None
    bgr: bool = False

    @classmethod
    def of(
        cls,
        background: "Image | None" = None,
        mask: "Image | None" = None,
        roi: Box | None = None,
        bgr: bool = False,
    ) -> Self:
        """Read and check the options, once for any number of pictures."""
        return cls(
            None if background is None else images.read_bytes(background, bgr=bgr)[0],
            None if mask is None else read_mask(mask),
            None if roi is None else _checked(roi),
            bgr,
        )

    def picture(self, image: Image) -> Picture:
        """Read a picture of this scene, cut down to the region of interest."""
        pixels, mask = images.read_bytes(image, bgr=self.bgr)
        if self.background is None and self.mask is None and self.roi is None:
            return Picture(pixels, pixels.shape[:2], mask)
        height, width, channels = pixels.shape
        for name, other in (("background", self.background), ("mask", self.mask)):
            if other is not None and other.shape[:2] != (height, width):
                raise ImageError(
                    f"{images.describe(image)} is {width} x {height}, but the {name} is "
                    f"{other.shape[1]} x {other.shape[0]}. Give a {name} of the same size."
                )
        x, y, across, down = self.roi or (0, 0, width, height)
        if x + across > width or y + down > height:
            raise ImageError(
                f"{images.describe(image)} is {width} x {height}, and the roi {self.roi} runs "
                "past its edge. The roi is x, y, width, height."
            )
        background = None if self.background is None else _converted(self.background, channels)
        mask = mask if self.mask is None else self.mask
        window = np.s_[y : y + down, x : x + across]
        mask, background = (a if a is None else a[window].copy() for a in (mask, background))
        return Picture(np.ascontiguousarray(pixels[window]), (height, width), mask, background)


def read_mask(mask: Image) -> np.ndarray:
    """A mask as one channel whose largest value is 255, whether it came as 0 and 1 or otherwise."""
    pixels, alpha = images.read_bytes(mask)
    values = pixels.max(axis=2, keepdims=True) if alpha is None else alpha
    return (values * np.float32(255.5 / max(int(values.max()), 1))).astype(np.uint8)


def _converted(pixels: np.ndarray, channels: int) -> np.ndarray:
    if pixels.shape[2] == channels:
        return pixels
    import cv2

    code = cv2.COLOR_GRAY2RGB if channels == 3 else cv2.COLOR_RGB2GRAY
    return cv2.cvtColor(pixels, code).reshape(*pixels.shape[:2], channels)


def _checked(roi: Box) -> Box:
    try:
        x, y, width, height = map(int, roi)
    except (TypeError, ValueError):
        x = y = width = height = -1
    if min(x, y) < 0 or min(width, height) < 1:
        raise OptionError(f"roi must be x, y, width, height in pixels, not {roi!r}.")
    return x, y, width, height
