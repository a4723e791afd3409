"""The eigenfaces of a model, as pictures."""

import numpy as np

from eigenview.core.errors import ImageError
from eigenview.files import images
from eigenview.files.images import Image
from eigenview.learning.pixel_space import PixelSpace, flattened
from eigenview.learning.record import MARGIN
from eigenview.model.model import Model


def eigenfaces(model: Model, face: Image | None = None, count: int = 16) -> dict[str, np.ndarray]:
    """Pictures by name: the mean, ``count`` eigenfaces, and a face from more and more of them."""
    stored, height = model.record.regions, 2 * model.settings.size
    shown = stored.take(slice(1)).trimmed(MARGIN) if face is None else model.regions(face)
    if not len(shown.patches):
        raise ImageError(f"{images.describe(face)} shows nothing that could be cut out.")
    pixels = PixelSpace.of(stored, model.settings, max(count, 256))
    vector, most = flattened(shown)[0], pixels.space.dimensions
    pictures = {
        "mean": pixels.picture(pixels.space.mean, height),
        "face": pixels.picture(vector, height),
    }
    for i in range(min(count, most)):
        pictures[f"eigenface-{i + 1:03}"] = pixels.eigenimage(i, height)
    for used in sorted({min(2**power, most) for power in range(9)}):
        pictures[f"rebuilt-{used:03}"] = pixels.picture(pixels.rebuilt(vector, used), height)
    return pictures
