"""An overlay: a mixture of a learned view and its neighbours, under some warp and light."""

from typing import Any, NamedTuple

import numpy as np

from eigenview.clutter.evidence import Evidence
from eigenview.core.compiled import compiled, f32, leaf

MIXED = 5  # a view, and up to four neighbours

OVERLAY = np.dtype(
    [
        ("anchor", "i8"),  # the view that its neighbours are mixed with
        ("weights", "f8", MIXED),  # the share of each mixed view
        ("centre", "f8", 2),
        ("side", "f8"),
        ("skew", "f8", 3),  # a roll, a squash and a shear
        ("spread", "f8", 3),  # the standard deviation of each one's prior
        ("gain", "f8"),
        ("tint", "f8", 3),  # the logarithm of each channel's own gain
        ("match", "f8"),  # the correlation of the edges
        ("evidence", "f8", len(Evidence._fields)),
        ("score", "f8"),  # by which the stage that last looked at it ranks it
    ],
    align=True,
)

SKEWS = np.array([0.06, 0.06, 0.025])  # standard deviations in a second shoot; not fitted


class Views(NamedTuple):
    """All learned views at one size."""

    thumbnails: np.ndarray
    fields: np.ndarray  # of their edges
    mixed: np.ndarray  # (views, MIXED): each view, its neighbours, and then the view again
    points: np.ndarray  # the pixels, as a grid


def overlays_of(views: np.ndarray, centres: np.ndarray | float, side: float) -> np.ndarray:
    """``OVERLAY`` records of unmixed views, as they were learned."""
    overlays = np.zeros(len(views), OVERLAY)
    overlays["anchor"], overlays["gain"], overlays["weights"][:, 0] = views, 1, 1
    overlays["centre"], overlays["side"], overlays["spread"] = centres, side, SKEWS
    return overlays


@compiled
def warp_of(overlay: Any) -> np.ndarray:
    """The 2 x 3 map from a view's square, of side 1 about its centre, to the picture."""
    warp, side, (roll, squash, shear) = np.empty((2, 3)), overlay.side, overlay.skew
    warp[0, 0], warp[0, 1] = side * (1 - squash / 2), side * (shear / 2 - roll)
    warp[1, 0], warp[1, 1] = side * (shear / 2 + roll), side * (1 + squash / 2)
    warp[0, 2], warp[1, 2] = overlay.centre[0], overlay.centre[1]
    return warp


@leaf
def mix(planes: np.ndarray, mixed: np.ndarray, overlay: Any, unit: float, out: np.ndarray) -> None:
    """Write an overlay's mixture of the ``mixed`` views' planes, times ``unit``."""
    for c in range(len(out)):
        for i in range(out.shape[1]):
            out[c, i] = 0
        for j in range(MIXED):
            share = f32(overlay.weights[j] * unit)
            for i in range(out.shape[1] if share else 0):
                out[c, i] += share * planes[mixed[j], c, i]
