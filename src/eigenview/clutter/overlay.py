"""The robust fit: lay a learned view over a picture, and find which of its pixels are hidden.

The picture is explained as a mixture of a view and its neighbours, under some warp and light.
Gauss-Newton on the edges finds the mixture and the warp. The colours then give the light, and
pixels that disagree in patches count for nothing.
"""

from typing import Any, NamedTuple

import numpy as np

from eigenview.clutter.agreement import Comparison, Conditions, compare
from eigenview.clutter.edges import edges_of
from eigenview.clutter.evidence import Evidence, evidence_of
from eigenview.clutter.planes import slopes_of, smoothed
from eigenview.core.compiled import compiled, f32, inner, leaf
from eigenview.core.linear import dot, solve
from eigenview.imaging.registration.pyramid import Layer, sample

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

_SKEWS = np.array([0.06, 0.06, 0.025])  # standard deviations in a second shoot; not fitted
_GAINS, _MOST_TINT = (0.35, 2.2), 0.4
# The terms of a step, which the shares of the neighbours follow.
_STRENGTH, _ACROSS, _DOWN, _SIZE, _ROLL, _SQUASH, _SHEAR, _TERMS = range(8)
# These were chosen on the real sets.
_PIXELS_ALIKE = 1 / 50  # of a square: so many neighbours err together, and count as one
# A skew can pass for a turn, so its prior narrows to nothing unless the picture bears it out.
_BORNE_OUT, _FADING = 2.0, 0.6
_WEAKEST = 0.3  # that the picture's edges are taken to be, against the view's
_DARK = 15.0  # grey levels, which keep the tint of a dark channel near 0
_LIGHT_STEPS = 3  # the last ones, where nothing may be hidden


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
    overlays["centre"], overlays["side"], overlays["spread"] = centres, side, _SKEWS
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
def _mix(planes: np.ndarray, mixed: np.ndarray, overlay: Any, unit: float, out: np.ndarray) -> None:
    for c in range(len(out)):
        for i in range(out.shape[1]):
            out[c, i] = 0
        for j in range(MIXED):
            share = f32(overlay.weights[j] * unit)
            for i in range(out.shape[1] if share else 0):
                out[c, i] += share * planes[mixed[j], c, i]


@inner
def _light(
    views: Views, conditions: Conditions, leniency: float, work: Comparison, overlay: Any
) -> None:
    """Compare an overlay's colours with those that are seen, and then improve its light."""
    channels, count = work.seen.shape
    _mix(views.thumbnails, views.mixed[overlay.anchor], overlay, 1 / 255, work.expected)
    lit = np.empty((channels, count), np.float32)
    for c in range(channels):
        gain = f32(255 * overlay.gain * np.exp(overlay.tint[c]))
        for i in range(count):
            lit[c, i] = work.expected[c, i] = gain * max(work.expected[c, i], f32(0))
    compare(work, conditions, round(np.sqrt(count)), leniency)

    dark, sums = 1e-6, np.empty((2, channels))
    for i in range(count):
        dark += _DARK * work.weights[i]
    theirs = own = dark
    for c in range(channels):
        sums[0, c], sums[1, c] = dot(work.weights, work.seen[c]), dot(work.weights, lit[c])
        theirs, own = theirs + sums[0, c], own + sums[1, c]
    overlay.gain = min(max(overlay.gain * theirs / own, _GAINS[0]), _GAINS[1])
    for c in range(channels if conditions.framed else 0):
        tint = overlay.tint[c] + np.log((sums[0, c] + dark) / (sums[1, c] * theirs / own + dark))
        overlay.tint[c] = min(max(tint, -_MOST_TINT), _MOST_TINT)


@inner
def _edges(views: Views, work: Comparison, overlay: Any, fields: np.ndarray) -> float:
    """Write the view's edges, their weights and the picture's edges. Returns their strength."""
    channels, count = work.seen.shape
    size, weights = round(np.sqrt(count)), fields[2]
    _mix(views.fields, views.mixed[overlay.anchor], overlay, 1 / 127, fields[:3])
    edges = edges_of(work.seen.reshape(channels, size, size)).reshape(3, count)
    for i in range(count):
        weights[i] = min(max(weights[i], f32(0)), f32(1)) * work.visible[i]
    both, own, theirs = f32(0), f32(1e-3), f32(1e-3)
    for k in range(2):
        sums, expected, seen = smoothed(edges[k], size, 1), fields[k], fields[3 + k]
        for i in range(count):
            seen[i] = sums[i] * f32(1 / 9)
            both += weights[i] * seen[i] * expected[i]
            own, theirs = own + weights[i] * expected[i] ** 2, theirs + weights[i] * seen[i] ** 2
    overlay.match = both / np.sqrt(own * theirs)
    return max(both / own, _WEAKEST)


@inner
def _equations(
    views: Views, fields: np.ndarray, strength: float, terms: int, overlay: Any
) -> np.ndarray:
    """The weighted normal equations of the edges. A last row and column are the residual's."""
    count, (x, y), mixed = fields.shape[1], views.points, views.mixed[overlay.anchor]
    size, gain = round(np.sqrt(count)), f32(strength)
    rows, system = np.empty((terms + 2, count), np.float32), np.zeros((terms + 1, terms + 1))
    slopes, weighted = np.zeros((2, 2, count), np.float32), rows[terms + 1]
    slopes_of(fields[:2], size, slopes)
    for k in range(2):
        across, down, turn = slopes[0, k], slopes[1, k], f32(4 * k - 2)  # edges turn twice as fast
        for i in range(count):
            rows[_STRENGTH, i], rows[terms, i] = (
                fields[k, i],
                fields[3 + k, i] / gain - fields[k, i],
            )
        for i in range(count):
            rows[_ACROSS, i], rows[_DOWN, i] = -across[i], -down[i]
            rows[_SIZE, i] = -across[i] * x[i] - down[i] * y[i]
        for i in range(count):
            rows[_ROLL, i] = (
                f32(size) * (across[i] * y[i] - down[i] * x[i]) + turn * fields[1 - k, i]
            )
        for i in range(count):
            rows[_SQUASH, i] = f32(size / 2) * (across[i] * x[i] - down[i] * y[i])
            rows[_SHEAR, i] = f32(-size / 2) * (across[i] * y[i] + down[i] * x[i])
        own = views.fields[mixed[0], k]
        for a in range(_TERMS, terms):
            other = views.fields[mixed[1 + a - _TERMS], k]
            for i in range(count):
                rows[a, i] = (f32(other[i]) - f32(own[i])) * f32(1 / 127)
        for a in range(terms + 1):
            for i in range(count):
                weighted[i] = fields[2, i] * rows[a, i]
            for b in range(a, terms + 1):
                system[b, a] = system[a, b] = system[a, b] + dot(weighted, rows[b])
    return system


@inner
def _step(views: Views, fields: np.ndarray, strength: float, framed: bool, overlay: Any) -> None:
    """Move an overlay by one step. One that is not framed changes only its mixture."""
    count, mixed, used, weight = fields.shape[1], views.mixed[overlay.anchor], 1, 1.0
    while used < MIXED and mixed[used] != mixed[0]:
        used += 1
    terms = _TERMS + used - 1
    system = _equations(views, fields, strength, terms, overlay)
    for i in range(count):
        weight += 2 * fields[2, i]
    variance = system[terms, terms] / weight * count * _PIXELS_ALIKE
    for k in range(3):
        system[_ROLL + k, _ROLL + k] += variance / overlay.spread[k] ** 2
        system[_ROLL + k, terms] -= variance / overlay.spread[k] ** 2 * overlay.skew[k]
    for a in range(terms):
        free = framed or not _STRENGTH < a < _TERMS
        system[a, a] = 1.02 * system[a, a] + 1e-4 if free else 1e30
    solve(system[:terms])

    change, pixel = system[:, terms], overlay.side / np.sqrt(count)
    overlay.centre[0] += pixel * min(max(change[_ACROSS], -1.5), 1.5)
    overlay.centre[1] += pixel * min(max(change[_DOWN], -1.5), 1.5)
    overlay.side += pixel * min(max(change[_SIZE], -2.0), 2.0)
    for k in range(3):
        overlay.skew[k] = min(
            max(overlay.skew[k] + change[_ROLL + k], -3 * _SKEWS[k]), 3 * _SKEWS[k]
        )
        spread = np.hypot(_BORNE_OUT * overlay.skew[k], _FADING * overlay.spread[k])
        overlay.spread[k] = min(spread, _SKEWS[k])
    overlay.weights[0] = 1
    for j in range(1, used):
        overlay.weights[j] = min(max(overlay.weights[j] + change[_TERMS + j - 1], -0.15), 1.0)
        overlay.weights[0] -= overlay.weights[j]


@leaf
def _move_anchor(views: Views, overlay: Any) -> None:
    """Make a neighbour the anchor, if most of the mixture is that."""
    for j in range(1, MIXED):
        if overlay.weights[j] > max(0.6, overlay.weights[0]):
            overlay.anchor = views.mixed[overlay.anchor, j]
            for k in range(MIXED):
                overlay.weights[k] = k == 0


@compiled
def fit(
    views: Views,
    layer: Layer,
    conditions: Conditions,
    leniencies: np.ndarray,
    visible: np.ndarray,
    overlays: np.ndarray,
) -> Comparison:
    """Improve each of ``overlays`` in place, by a step for each leniency but the last.

    Each starts with these pixels ``visible``, and keeps them unless the conditions are occluded.
    Returns the working pictures of the last one.
    """
    channels, count = views.thumbnails.shape[1] - 1, views.thumbnails.shape[2]
    planes, fields = (
        np.zeros((3 * channels + 6, count), np.float32),
        np.empty((5, count), np.float32),
    )
    work = Comparison(
        planes[:channels],
        planes[channels : 2 * channels + 1],
        planes[2 * channels + 1 : -4],
        np.zeros((2, channels, count), np.float32),
        planes[-4],
        planes[-3],
        planes[-2],
        planes[-1],
    )
    for n in range(len(overlays)):
        overlay = overlays[n]
        for i in range(count):
            work.visible[i] = visible[i]
        for step in range(len(leniencies)):
            left = len(leniencies) - 1 - step
            if left:
                _move_anchor(views, overlay)
            sample(layer, warp_of(overlay), views.points, work.seen)
            if conditions.occluded or left < _LIGHT_STEPS:
                _light(views, conditions, leniencies[step], work, overlay)
            strength = _edges(views, work, overlay, fields)
            if left:
                _step(views, fields, strength, conditions.framed, overlay)
        for i, each in enumerate(evidence_of(work, round(np.sqrt(count)))):
            overlay.evidence[i] = each
    return work
