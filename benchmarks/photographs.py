"""Photographs from scikit-image's and scikit-learn's wheels, and templates planted in them."""

from functools import cache
from importlib.resources import files

import cv2
import numpy as np

from benchmarks.common import picture

# Defaults were chosen on the first set. Figures come from the second.
CHOSEN_ON = ("astronaut.png", "coffee.png", "rocket.jpg", "gravel.png", "camera.png", "flower.jpg")
CHECKED_ON = (
    "chelsea.png",
    "motorcycle_left.png",
    "ihc.png",
    "brick.png",
    "coins.png",
    "china.jpg",
)


@cache
def photograph(name, size=None, *, colour=False):
    package = "sklearn.datasets.images" if name in ("china.jpg", "flower.jpg") else "skimage.data"
    pixels = picture(str(files(package) / name))
    if pixels.shape[2] != (3 if colour else 1):
        pixels = cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB if colour else cv2.COLOR_RGB2GRAY)
    pixels = np.squeeze(pixels)
    return cv2.resize(pixels, size, interpolation=cv2.INTER_CUBIC) if size else pixels


def patch_of(pixels, shape, random):
    top, left = (random.integers(a - b + 1) for a, b in zip(pixels.shape, shape, strict=False))
    return pixels[top : top + shape[0], left : left + shape[1]]


def plant(canvas, patch, place, angle=0.0, scale=1.0, skew=0.0, gain=1.0, offset=0.0):
    """Paste a patch into a float canvas, with its centre at ``place``."""
    cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    linear = scale * np.array([[cos, sin], [-sin, cos]]) @ [[1, np.tan(np.radians(skew))], [0, 1]]
    middle = (np.array(patch.shape[1::-1]) - 1) / 2
    reach = int(np.abs(linear).sum(axis=1).max() * middle.max()) + 4
    left, top = (max(int(each) - reach, 0) for each in place)
    window = canvas[top : top + 2 * reach, left : left + 2 * reach]
    warp = np.column_stack([linear, np.subtract(place, (left, top)) - linear @ middle])
    size = window.shape[1::-1]
    values = patch.astype(np.float32) * gain + offset
    pasted = cv2.warpAffine(values, warp, size, None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
    window += cv2.warpAffine(np.ones_like(values), warp, size) * (pasted - window)


def noisy(canvas, random, sigma=3):
    noise = sigma * random.standard_normal(canvas.shape, np.float32)
    return np.rint(canvas + noise).clip(0, 255).astype(np.uint8)
