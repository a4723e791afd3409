"""The clean plate: what a room looks like behind an object that covers it most of the time.

A median would show the object wherever it usually is. So the plate is grown inwards, ring by ring:
a pixel takes its colour from the pictures in which its outer neighbours show the room.
"""

import numpy as np

from eigenview.imaging.rooms.pixels import noise_at, spread_of

_AGREES = 2.0  # standard deviations
_REACH = 2  # pixels to the neighbours that are asked
# The share of those pictures that must agree, if their colour continues the plate and if not.
_SUPPORT = (0.3, 0.5)
_SELDOM = 0.25  # where the room shows in fewer of the pictures, an edge is taken for the object's


def grown_plate(stack: np.ndarray, zone: np.ndarray, noise: float) -> tuple[np.ndarray, np.ndarray]:
    """The plate, and where it is known. Elsewhere it is the median, as it is outside ``zone``."""
    import cv2

    count, height, width, _ = stack.shape
    plate = np.median(stack, axis=0).astype(np.float32)
    histories = stack.transpose(1, 2, 0, 3).astype(np.float32)
    inside = zone.astype(np.uint8)
    inside[[0, -1]] = inside[:, [0, -1]] = 0
    rings, known = cv2.distanceTransform(inside, cv2.DIST_C, 3).astype(int), inside == 0
    within = _AGREES * spread_of(plate.astype(np.uint8), noise)
    shows = (_gaps(histories, plate[:, :, None]) < within[..., None]) & known[..., None]
    down, across = np.mgrid[-_REACH : _REACH + 1, -_REACH : _REACH + 1].reshape(2, -1)
    for ring in range(1, rings.max() + 1):
        y, x = np.nonzero(rings == ring)
        around = (y[:, None] + down).clip(0, height - 1), (x[:, None] + across).clip(0, width - 1)
        asked, seen = known[around], histories[y, x]
        # Squared, a picture counts little if the object is near.
        weights = (shows[around].sum(axis=1) / np.maximum(asked.sum(axis=1), 1)[:, None]) ** 2
        within = _AGREES * noise_at(seen, noise)
        agree = _gaps(seen[:, :, None], seen[:, None]) < within[..., None]
        steps = _gaps(seen[:, None], plate[around][:, :, None])
        steps = np.where(asked[..., None], steps, 255).min(axis=1) / within
        support = np.einsum("pst,pt->ps", agree, weights)
        best = np.arange(len(y)), (support * (1 + (steps < 1))).argmax(axis=1)
        showing, total = agree[best], weights.sum(axis=1)
        found = (asked.sum(axis=1) >= 2) & np.where(
            steps[best] < 1.5,
            support[best] > _SUPPORT[0] * total,
            (support[best] > _SUPPORT[1] * total) & (total > _SELDOM * count),
        )
        colours = np.einsum("pt,ptc->pc", showing, seen) / showing.sum(axis=1)[:, None]
        plate[y[found], x[found]] = colours[found]
        known[y, x], shows[y, x] = found, showing & found[:, None]
    return np.rint(plate).astype(np.uint8), known


def _gaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The largest difference of any channel. NumPy is slow to reduce a short last axis."""
    gaps = np.abs(first[..., 0] - second[..., 0])
    for channel in range(1, first.shape[-1]):
        np.maximum(gaps, np.abs(first[..., channel] - second[..., channel]), out=gaps)
    return gaps


def filled(plate: np.ndarray, unknown: np.ndarray) -> np.ndarray:
    """The plate, with a part of it painted in from around."""
    import cv2

    return np.atleast_3d(cv2.inpaint(plate, unknown.astype(np.uint8), 3, cv2.INPAINT_TELEA))
