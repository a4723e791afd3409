"""The robust fit: lay a learned view over a picture, and find which of its pixels are hidden.

The picture is explained as a mixture of a view and its neighbours, at some place, size and
brightness. Least squares is reweighted until pixels that disagree, in patches, count for nothing.
"""

from typing import Any

import numpy as np

from eigenview.clutter.agreement import Comparison, Conditions, compare, misfits
from eigenview.core.compiled import compiled, f32, inner, leaf
from eigenview.core.linear import solve
from eigenview.imaging.registration.pyramid import Layer, sample

MIXED = 5  # a view, and up to four neighbours

OVERLAY = np.dtype(
    [
        ("anchor", "i8"),  # the view that its neighbours are mixed with
        ("centre", "f8", 2),
        ("side", "f8"),
        ("gain", "f8"),
        ("weights", "f8", MIXED),  # the share of each mixed view
        ("firmness", "f8"),  # how far the likest neighbour is from the view, against the noise
        ("visible", "f8"),  # the share of the object that agrees with the picture
        ("texture", "f8"),  # the share of the square that is edges
        ("core", "f8"),  # the misfit of the small part that fits best,
        ("half", "f8"),  # of the better half,
        ("whole", "f8"),  # and of nearly all of the object
    ],
    align=True,
)

_SHARES = np.array([0.15, 0.45, 0.9])  # of the object's edges, in each of those parts
_GAINS = (0.35, 2.2)


def overlays_of(views: np.ndarray, squares: np.ndarray, gains: np.ndarray | float) -> np.ndarray:
    """``OVERLAY`` records of unmixed views. Each square is the x and y of a centre, and a side."""
    overlays = np.zeros(len(views), OVERLAY)
    overlays["anchor"], overlays["gain"], overlays["weights"][:, 0] = views, gains, 1
    overlays["centre"], overlays["side"] = squares[:, :2], squares[:, 2]
    return overlays


@leaf
def _mix(views: np.ndarray, mixed: np.ndarray, overlay: Any, out: np.ndarray) -> None:
    planes, count = out.shape
    for c in range(planes):
        for i in range(count):
            out[c, i] = 0
        for j in range(MIXED):
            share = f32(overlay.weights[j] * (overlay.gain if c < planes - 1 else 1 / 255))
            for i in range(count if share else 0):
                out[c, i] += share * views[mixed[j], c, i]


@inner
def _step(
    views: np.ndarray,
    mixed: np.ndarray,
    points: np.ndarray,
    conditions: Conditions,
    size: int,
    work: Comparison,
    overlay: Any,
) -> None:
    """One step of weighted least squares: gain, shift, size, and the share of each neighbour."""
    channels, count = work.seen.shape
    used = 1
    while used < MIXED and mixed[used] != mixed[0]:
        used += 1
    terms, gain = used + 3, f32(overlay.gain)
    rows, system = np.empty((terms + 1, count), np.float32), np.zeros((terms, terms + 1))
    own, matte = views[mixed[0]], work.expected[channels]
    for c in range(channels):
        behind, across, down = f32(conditions.backdrop[c]), work.slopes[0, c], work.slopes[1, c]
        for i in range(count):
            rows[0, i] = work.expected[c, i] - behind * (f32(1) - matte[i])
            rows[1, i], rows[2, i] = -across[i], -down[i]
            rows[3, i] = -(across[i] * points[0, i] + down[i] * points[1, i])
            rows[terms, i] = work.seen[c, i] - work.expected[c, i]
        for j in range(1, used):
            other = views[mixed[j]]
            for i in range(count):
                cover = f32(other[channels, i]) - f32(own[channels, i])
                step = gain * (f32(other[c, i]) - f32(own[c, i]))
                rows[3 + j, i] = step - behind * cover * f32(1 / 255)
        for a in range(terms):
            for b in range(a, terms + 1):
                total = f32(0)
                for i in range(count):
                    total += work.weights[i] * rows[a, i] * rows[b, i]
                system[a, b] += total
    for a in range(terms):
        system[a, a] = 1.02 * system[a, a] + 1e-3 if conditions.movable or not 0 < a < 4 else 1e30
        for b in range(a):
            system[a, b] = system[b, a]
    overlay.firmness = 1e6
    for a in range(4, terms):
        overlay.firmness = min(overlay.firmness, np.sqrt(system[a, a]))
    solve(system)
    change, pixel = system[:, terms], overlay.side / size
    overlay.gain = min(max(gain * (1 + change[0]), _GAINS[0]), _GAINS[1])
    overlay.centre[0] += pixel * min(max(change[1], -1.5), 1.5)
    overlay.centre[1] += pixel * min(max(change[2], -1.5), 1.5)
    overlay.side += pixel * min(max(change[3], -2.0), 2.0)
    overlay.weights[0] = 1
    for j in range(1, used):
        overlay.weights[j] = min(max(overlay.weights[j] + change[3 + j], -0.15), 1.0)
        overlay.weights[0] -= overlay.weights[j]


@compiled
def fit(
    views: np.ndarray,
    neighbours: np.ndarray,
    points: np.ndarray,
    layer: Layer,
    conditions: Conditions,
    leniencies: np.ndarray,
    overlays: np.ndarray,
) -> Comparison:
    """Improve each of ``overlays`` in place, by a step for each leniency but the last.

    Returns the working pictures of the last one. ``neighbours`` has ``MIXED`` columns: each view,
    its neighbours, and then the view again.
    """
    channels, count = views.shape[1] - 1, views.shape[2]
    size, warp, parts = round(np.sqrt(count)), np.zeros((2, 3)), np.empty(len(_SHARES))
    planes = np.zeros((2 * channels + 5, count), np.float32)
    work = Comparison(
        planes[:channels],
        planes[channels:-4],
        np.zeros((2, channels, count), np.float32),
        planes[-4],
        planes[-3],
        planes[-2],
        planes[-1],
    )
    for n in range(len(overlays)):
        overlay = overlays[n]
        for step in range(len(leniencies)):
            for j in range(1, MIXED):
                if overlay.weights[j] > max(0.6, overlay.weights[0]):  # that view is nearer
                    overlay.anchor = neighbours[overlay.anchor, j]
                    overlay.weights[:] = 0
                    overlay.weights[0] = 1
            mixed = neighbours[overlay.anchor]
            warp[0, 0] = warp[1, 1] = overlay.side
            warp[0, 2], warp[1, 2] = overlay.centre[0], overlay.centre[1]
            sample(layer, warp, points, work.seen)
            _mix(views, mixed, overlay, work.expected)
            compare(work, conditions, size, leniencies[step])
            if step + 1 < len(leniencies):
                _step(views, mixed, points, conditions, size, work, overlay)
        shares = misfits(work, conditions, size, overlay.gain, _SHARES, parts)
        overlay.visible, overlay.texture = shares
        overlay.core, overlay.half, overlay.whole = parts[0], parts[1], parts[2]
    return work
