"""New views made from stored ones: shot again, turned in the plane, or on another backdrop."""

from collections.abc import Collection

import numpy as np

from eigenview.imaging.regions import GEOMETRY, Regions, cut, measure


def disturbed(stored: Regions, size: int, *, by_moments: bool | None) -> Regions:
    """The views as if shot again: resampled, blurred, darker, noisy, and outlined otherwise.

    ``stored`` has a margin and the result has none. ``by_moments`` is how the crop follows the
    outline, or None if it does not.
    """
    random = np.random.default_rng(0)
    count, planes, full, _ = stored.patches.shape
    patches = np.empty((count, planes, size, size), np.uint8)
    squares = stored.geometry.copy()
    squares["centre"] = (full - 1) / 2 + random.normal(0, 0.002 * size, (count, 2))
    squares["side"] = size * random.normal(1, 0.003, count)
    pictures = np.ascontiguousarray(stored.patches[:, :-1].transpose(0, 2, 3, 1))
    mattes = np.ascontiguousarray(stored.patches[:, -1, :, :, None])
    # A threshold that lands elsewhere makes the faint parts of the outline fainter or stronger.
    tones = (255.5 * np.linspace(0, 1, 256) ** random.lognormal(0, 0.3, (count, 1))).astype(
        np.uint8
    )
    blurs = np.asarray(random.uniform(1.0, 1.3, count))
    toned = [tone.take(matte) for tone, matte in zip(tones, mattes, strict=True)]
    if by_moments is not None:
        before, after = (_measured(each, by_moments) for each in (mattes, toned))
        shown = (before["area"] > 0) & (after["area"] > 0)
        for field in ("centre", "side"):
            squares[field][shown] += (after[field] - before[field])[shown]
    for i in range(count):
        cut(pictures[i], toned[i], 0, 0, squares[i], size, blurs[i], patches[i])

    exposures = random.uniform(0.6, 1.0, (count, 1, 1, 1)).astype(np.float32)
    noise = 0.5 + random.standard_normal((planes - 1, size, size), np.float32)
    patches[:, :-1] = np.clip(patches[:, :-1] * exposures + noise, 0, 255)
    geometry = stored.geometry.copy()
    geometry["backdrop"] *= exposures[:, 0, 0] * random.normal(1, 0.01, (count, 1))
    return Regions(patches, geometry)


def _measured(mattes: Collection[np.ndarray], by_moments: bool) -> np.ndarray:
    geometry = np.zeros(len(mattes), GEOMETRY)
    for matte, record in zip(mattes, geometry, strict=True):
        measure(matte, 0, 0, by_moments, record)
    return geometry


def rotated(stored: Regions, angles: np.ndarray) -> Regions:
    """Each view turned counter-clockwise by each angle in its row of ``angles``, view by view."""
    import cv2

    count, planes, full, _ = stored.patches.shape
    patches = np.empty((count, angles.shape[1], planes, full, full), np.uint8)
    middle = (full - 1) / 2
    for i, patch in enumerate(stored.patches):
        layers = np.ascontiguousarray(patch.transpose(1, 2, 0))
        fill = (*stored.geometry["backdrop"][i, : planes - 1], 0)
        for j, angle in enumerate(angles[i]):
            turn = cv2.getRotationMatrix2D((middle, middle), float(angle), 1)
            turned = cv2.warpAffine(
                layers, turn, (full, full), flags=cv2.INTER_CUBIC, borderValue=fill
            )
            patches[i, j] = turned.transpose(2, 0, 1)
    geometry = np.repeat(stored.geometry, angles.shape[1], axis=0)
    return Regions(patches.reshape(-1, planes, full, full), geometry)


def on_backdrop(regions: Regions, colour: np.ndarray) -> Regions:
    """The regions as they would be on a backdrop of another colour."""
    patches, geometry = regions.patches.copy(), regions.geometry.copy()
    backdrops = geometry["backdrop"]
    change = (colour - backdrops)[:, : patches.shape[1] - 1, None, None]
    patches[:, :-1] = np.clip(patches[:, :-1] + change * (1 - patches[:, -1:] / 255) + 0.5, 0, 255)
    backdrops[:] = colour
    return Regions(patches, geometry)
