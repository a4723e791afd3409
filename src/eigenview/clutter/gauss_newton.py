"""Move an overlay so that its edges lie on the picture's, by a step of Gauss-Newton."""

from typing import Any

import numpy as np

from eigenview.clutter.agreement import Comparison
from eigenview.clutter.edges import edges_of
from eigenview.clutter.overlay import MIXED, SKEWS, Views, mix
from eigenview.clutter.planes import slopes_of, smoothed
from eigenview.core.compiled import f32, inner
from eigenview.core.linear import dot, solve

# The terms of a step, which the shares of the neighbours follow.
_STRENGTH, _ACROSS, _DOWN, _SIZE, _ROLL, _SQUASH, _SHEAR, _TERMS = range(8)

# These were chosen on the odd objects of COIL-100 over photographs, and on the real sets.
_PIXELS_ALIKE = 1 / 50  # of a square: so many neighbours err together, and count as one
_WEAKEST = 0.3  # that the picture's edges are taken to be, against the view's
# A skew can pass for a turn, so its prior narrows to nothing unless the picture bears it out.
_BORNE_OUT, _FADING = 2.0, 0.6


@inner
def match_edges(views: Views, work: Comparison, overlay: Any, fields: np.ndarray) -> float:
    """Write the view's edges, their weights and the picture's edges. Returns their strength."""
    channels, count = work.seen.shape
    size, weights = round(np.sqrt(count)), fields[2]
    mix(views.fields, views.mixed[overlay.anchor], overlay, 1 / 127, fields[:3])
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
def step(views: Views, fields: np.ndarray, strength: float, framed: bool, overlay: Any) -> None:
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
        overlay.skew[k] = min(max(overlay.skew[k] + change[_ROLL + k], -3 * SKEWS[k]), 3 * SKEWS[k])
        spread = np.hypot(_BORNE_OUT * overlay.skew[k], _FADING * overlay.spread[k])
        overlay.spread[k] = min(spread, SKEWS[k])
    overlay.weights[0] = 1
    for j in range(1, used):
        overlay.weights[j] = min(max(overlay.weights[j] + change[_TERMS + j - 1], -0.15), 1.0)
        overlay.weights[0] -= overlay.weights[j]
