"""From an overlay to a region: the object as it would look alone, on its learned backdrop.

What the picture shows of the object is kept. The rest is filled in from the overlay's view, so the
region can be described, matched and judged like any other.
"""

from typing import Any

import cv2
import numpy as np

from eigenview.clutter.agreement import Comparison
from eigenview.clutter.overlay import warp_of
from eigenview.clutter.thumbnails import FINE
from eigenview.imaging.regions import Outline, Regions, measure, of_box
from eigenview.imaging.scene import Picture
from eigenview.imaging.segmentation.finders import Found

# A blur of the matte, and the values of it between which a pixel comes to lie so far in. Chosen on
# the odd objects of COIL-100 over photographs, and on the real sets.
_INSIDE, _DEEP = (0.7, (0.5, 0.9)), (1.5, (0.85, 0.98))


def restored(work: Comparison, backdrop: np.ndarray, size: int) -> np.ndarray:
    """The patch of a comparison, uint8 of shape ``(1, channels + 1, size, size)``."""
    expected, matte = work.expected[:-1], work.expected[-1]
    moved = (backdrop[: len(expected), None] - work.behind[:-1]) * (1 - matte)
    colours = expected + moved + _kept(work) * (work.seen - expected)
    planes = np.vstack([colours, 255 * matte]).reshape(-1, FINE, FINE)
    if size != FINE:
        how = cv2.INTER_AREA if size < FINE else cv2.INTER_CUBIC
        planes = np.array([cv2.resize(each, (size, size), interpolation=how) for each in planes])
    return (planes[None] + 0.5).clip(0, 255).astype(np.uint8)


def _kept(work: Comparison) -> np.ndarray:
    """How much of each pixel is the picture's. At the edge of what shows, only one that agrees."""
    shown = (work.expected[-1] * work.visible).reshape(FINE, FINE)
    inside, deep = (
        np.interp(cv2.GaussianBlur(shown, (0, 0), sigma), ends, (0, 1)).ravel()
        for sigma, ends in (_INSIDE, _DEEP)
    )
    stray = (1 - deep) * np.minimum(2 * work.disagreement, 1)
    return work.trust * work.visible * inside * (1 - stray)


def placed(
    patches: np.ndarray, layers: np.ndarray, overlay: Any, picture: Picture, *, framed: bool
) -> Found:
    """The one region of a patch, with the outline that its overlay has in a picture.

    ``layers`` has the overlay's matte and the hidden part of that, as its last axis.
    """
    (width, height), left, top = picture.size, 0, 0
    geometry = of_box((0, 0, width, height), picture.size).copy()
    planes = (255 * layers).astype(np.uint8).reshape(FINE, FINE, 2)
    if framed:
        centre, side, linear = overlay["centre"], overlay["side"], warp_of(overlay)[:, :2] / FINE
        reach = np.abs(linear).sum(axis=1) * FINE / 2
        ends = np.clip([centre - reach, centre + reach], 0, (width - 1, height - 1))
        (left, top), (right, bottom) = ends.astype(int).tolist()
        corner = centre - (left, top) - linear.sum(axis=1) * (FINE - 1) / 2
        size = right - left + 1, bottom - top + 1
        planes = cv2.warpAffine(planes, np.column_stack([linear, corner]), size)
        measure(np.ascontiguousarray(planes[:, :, :1]), left, top, True, geometry[0])
        geometry["centre"], geometry["side"] = centre, side
    else:
        planes = cv2.resize(planes, picture.size)
    outline = Outline(planes[:, :, :1].copy(), left, top, hidden=planes[:, :, 1:].copy())
    return Found(Regions(patches, geometry), [outline], picture)
