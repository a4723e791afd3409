"""Eigenimages and reconstructions. Features need not be pictures, so these are of the pixels."""

from typing import NamedTuple, Self

import cv2
import numpy as np

from eigenview.core.eigenspace import Eigenspace
from eigenview.imaging.regions import Regions
from eigenview.learning.settings import Settings

_MOST_VIEWS = 4000


def flattened(regions: Regions) -> np.ndarray:
    """Regions on a black backdrop, a row of pixel values each."""
    patches = regions.patches
    return (patches[:, :-1] * (patches[:, -1:] / np.float32(255))).reshape(len(patches), -1)


class PixelSpace(NamedTuple):
    """The eigenspace of some stored views' pixels, and how to show its vectors."""

    space: Eigenspace
    total_variance: float
    size: int
    aspect: float  # width over height of the pictures, which cropped ones lost

    @classmethod
    def of(cls, regions: Regions, settings: Settings, dimensions: int) -> Self:
        """The space of some of a model's views, with or without their margin."""
        regions = regions.take(slice(None, None, 1 + len(regions.patches) // _MOST_VIEWS))
        rows = flattened(regions.trimmed((regions.patches.shape[-1] - settings.size) // 2))
        _, _, widths, heights = regions.geometry["box"].T
        aspect = np.median(widths / heights) if settings.cropped else 1
        total = float(rows.var(axis=0, ddof=min(1, len(rows) - 1)).sum())
        return cls(
            Eigenspace.fit(rows, dimensions),
            total,
            settings.size,
            float(np.clip(aspect, 0.25, 4)),
        )

    def picture(self, vector: np.ndarray, height: int = 0) -> np.ndarray:
        """A vector of pixel values as a uint8 picture, by default of the stored height."""
        planes = vector.reshape(-1, self.size, self.size).transpose(1, 2, 0).astype(np.float32)
        size = round((height or self.size) * self.aspect), height or self.size
        return np.atleast_3d(np.rint(cv2.resize(planes, size)).clip(0, 255).astype(np.uint8))

    def eigenimage(self, which: int, height: int = 0) -> np.ndarray:
        """One axis as a picture, with 0 at middle grey."""
        axis = self.space.basis[which]
        return self.picture(127.5 + 127.5 * axis / np.abs(axis).max(), height)

    def captioned(self, count: int, height: int = 0) -> dict[str, np.ndarray]:
        """The mean and the first eigenimages, by captions with their shares of the variance."""
        shares = self.space.variances[:count] / self.total_variance
        pictures = {
            f"{i + 1}: {share:.1%}": self.eigenimage(i, height) for i, share in enumerate(shares)
        }
        return {"mean": self.picture(self.space.mean, height)} | pictures

    def rebuilt(self, vector: np.ndarray, dimensions: int) -> np.ndarray:
        """A vector from its first few coordinates alone."""
        point = self.space.project(vector)
        return self.space.reconstruct(point * (np.arange(len(point)) < dimensions))
