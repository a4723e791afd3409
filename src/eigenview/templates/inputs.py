"""Read and check a template, its mask and an image."""

import numpy as np

from eigenview.core.errors import ImageError
from eigenview.files import images
from eigenview.files.images import Image
from eigenview.imaging.detections import read_mask

LUMA = np.array([0.299, 0.587, 0.114])


def read_image(image: Image, *, bgr: bool) -> np.ndarray:
    """Grey or RGB pixels at their own depth, shape ``(height, width, channels)``."""
    pixels = images.read(image, bgr=bgr)
    return pixels if pixels.shape[2] % 2 else pixels[:, :, :-1]


def read_template(
    template: Image, mask: Image | None, *, bgr: bool
) -> tuple[np.ndarray, np.ndarray]:
    """A template's pixels, and booleans for those that count. Its alpha is its mask."""
    pixels = images.read(template, bgr=bgr)
    if pixels.shape[2] % 2 == 0:
        mask, pixels = pixels[:, :, -1] if mask is None else mask, pixels[:, :, :-1]
    if mask is None:
        return pixels, np.ones(pixels.shape[:2], bool)
    counted = read_mask(mask)[:, :, 0] > 127
    if counted.shape != pixels.shape[:2]:
        raise ImageError(
            f"The template is {size(pixels)}, but its mask is {size(counted)}. "
            "Give a mask of the same size."
        )
    if not counted.any():
        raise ImageError("The template's mask is empty. Make it bright where the template counts.")
    return pixels, counted


def refuse_flat(values: np.ndarray) -> None:
    """Stop if a template's counted pixels, a row each, are all the same."""
    if np.all(values == values[0]):
        raise ImageError(
            "The template is flat, so it correlates with nothing. Choose a part with some "
            "contrast, or take in some of what lies round it."
        )


def too_large(template: np.ndarray, image: np.ndarray, how: str = "") -> ImageError:
    """The error for a template that cannot lie within an image."""
    return ImageError(
        f"The template ({size(template)}) is larger than the image ({size(image)}){how}. "
        "The template comes first: check their order."
    )


def size(pixels: np.ndarray) -> str:
    """Width and height, for a message."""
    return f"{pixels.shape[1]} x {pixels.shape[0]}"
