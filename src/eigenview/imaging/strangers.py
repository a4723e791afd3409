"""Strangers made from an object's own views, for where no other object can play one."""

import numpy as np

from eigenview.imaging.regions import Regions

_RIPPLE, _WAVES = 0.05, 1.5  # of a side, and to a side; no change of camera bends a view so


def made_strangers(views: Regions) -> np.ndarray:
    """Patches of each view as a plain solid, reshaped, and both mirrored and recoloured."""
    import cv2

    size = views.patches.shape[-1]
    x, y = np.meshgrid(*[np.arange(size, dtype=np.float32)] * 2)
    ripple = _RIPPLE * size * np.sin(2 * np.pi * _WAVES * x / size)
    x, y, border = x + ripple.T, y + ripple, cv2.BORDER_REPLICATE
    strangers = []
    for patch, backdrop in zip(views.patches, views.geometry["backdrop"], strict=True):
        reshaped = [cv2.remap(each, x, y, cv2.INTER_LINEAR, None, border) for each in patch]
        recoloured = np.vstack([np.roll(patch[:-1], 1, axis=0), patch[-1:]])
        strangers += [_plain_solid(patch, backdrop), reshaped, recoloured[:, ::-1]]
    return np.array(strangers, np.uint8)


def _plain_solid(patch: np.ndarray, backdrop: np.ndarray) -> np.ndarray:
    """The convex hull of a view, in its mean colour."""
    import cv2

    colours, matte = patch[:-1], patch[-1]
    hull = cv2.convexHull(cv2.findNonZero((matte >= matte.max() / 2).astype(np.uint8)))
    cover = cv2.GaussianBlur(cv2.fillConvexPoly(np.zeros_like(matte), hull, 255), (3, 3), 0.6)
    colour = np.tensordot(colours, matte / max(matte.sum(), 1))[:, None, None]
    behind = backdrop[: len(colours), None, None]
    return np.vstack([behind + (colour - behind) * (cover / 255), [cover]])
