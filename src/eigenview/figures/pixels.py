"""Eigenimages and reconstructions. Features need not be pictures, so these are of the pixels."""

from typing import NamedTuple, Self

import cv2
import numpy as np

from eigenview.core.eigenspace import Eigenspace
from eigenview.core.errors import ImageError
from eigenview.files import images
from eigenview.files.images import Image
from eigenview.imaging.regions import HEIGHT, WIDTH, Regions
from eigenview.model.model import Model
from eigenview.model.record import MARGIN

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
    def of(cls, model: Model, dimensions: int, regions: Regions | None = None) -> Self:
        """The space of all of a model's views, or of some regions that have no margin."""
        stored = model.record.regions if regions is None else regions
        stored = stored.take(slice(None, None, 1 + len(stored.patches) // _MOST_VIEWS))
        rows, boxes = flattened(stored.trimmed(MARGIN * (regions is None))), stored.geometry
        aspect = np.median(boxes[:, WIDTH] / boxes[:, HEIGHT]) if model.settings.cropped else 1
        total = float(rows.var(axis=0, ddof=min(1, len(rows) - 1)).sum())
        return cls(
            Eigenspace.fit(rows, dimensions),
            total,
            model.settings.size,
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

    def rebuilt(self, vector: np.ndarray, dimensions: int) -> np.ndarray:
        """A vector from its first few coordinates alone."""
        point = self.space.project(vector)
        return self.space.reconstruct(point * (np.arange(len(point)) < dimensions))


def regions_of(model: Model, image: Image, **options: object) -> Regions:
    """The regions of a picture, largest first, as the model cuts them out."""
    regions = model.regions(image, **options)
    if not len(regions.patches):
        raise ImageError(f"{images.describe(image)} shows nothing that could be cut out.")
    return regions


def eigenfaces(model: Model, face: "Image | None" = None, count: int = 16) -> dict[str, np.ndarray]:
    """Pictures by name: the mean, ``count`` eigenfaces, and a face from more and more of them."""
    pixels, height = PixelSpace.of(model, max(count, 256)), 2 * model.settings.size
    stored = model.record.regions.take(slice(1)).trimmed(MARGIN)
    vector, most = (
        flattened(stored if face is None else regions_of(model, face))[0],
        pixels.space.dimensions,
    )
    pictures = {
        "mean": pixels.picture(pixels.space.mean, height),
        "face": pixels.picture(vector, height),
    }
    for i in range(min(count, most)):
        pictures[f"eigenface-{i + 1:03}"] = pixels.eigenimage(i, height)
    for used in sorted({min(2**power, most) for power in range(9)}):
        pictures[f"rebuilt-{used:03}"] = pixels.picture(pixels.rebuilt(vector, used), height)
    return pictures
