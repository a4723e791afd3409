"""Thumbnails: learned views as small pictures with their outlines, to be laid over a scene."""

from functools import cache
from typing import NamedTuple, Self

import numpy as np

from eigenview.imaging.regions import Regions

MIDDLE, FINE = SIZES = 24, 48
BLURS = {MIDDLE: 0.6, FINE: 0.5}  # in pixels of that size
_STORED_BLUR = 0.41  # of a tent filter


class Thumbnails(NamedTuple):
    """Views at two sizes, uint8, shape ``(views, channels + 1, size * size)``.

    The last plane is the matte. The others are premultiplied: black where the backdrop was.
    """

    middle: np.ndarray
    fine: np.ndarray

    @classmethod
    def of(cls, regions: Regions) -> Self:
        """The thumbnails of regions that have no margin."""
        planes = regions.patches.astype(np.float32)
        backdrops = regions.geometry["backdrop"][:, : planes.shape[1] - 1, None, None]
        planes[:, :-1] -= backdrops.astype(np.float32) * (1 - planes[:, -1:] / 255)
        shrinks = (_shrinking(planes.shape[-1], size) for size in SIZES)
        sized = ((each @ planes @ each.T + 0.5).clip(0, 255).astype(np.uint8) for each in shrinks)
        return cls(*(each.reshape(*planes.shape[:2], -1) for each in sized))


@cache
def _shrinking(stored: int, size: int) -> np.ndarray:
    step = stored / size
    sigma = np.sqrt(max((BLURS[size] * step) ** 2 - _STORED_BLUR**2, 0.15))
    offsets = (np.arange(size)[:, None] + 0.5) * step - 0.5 - np.arange(stored)
    weights = np.exp(-0.5 * (offsets / sigma) ** 2)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


@cache
def grid(size: int) -> np.ndarray:
    """The pixels of a view, shape ``(2, size * size)``, from its centre, over its side."""
    steps = (np.arange(size, dtype=np.float32) - (size - 1) / 2) / size
    return np.array(np.meshgrid(steps, steps), np.float32).reshape(2, -1)
