"""The robust fit: lay a learned view over a picture, and find which of its pixels are hidden.

The edges give the overlay's mixture and its warp. The colours then give the light, and pixels that
disagree in patches count for nothing.
"""

from typing import Any

import numpy as np

from eigenview.clutter.agreement import Comparison, Conditions, compare
from eigenview.clutter.evidence import evidence_of
from eigenview.clutter.gauss_newton import match_edges, step
from eigenview.clutter.overlay import MIXED, Views, mix, warp_of
from eigenview.core.compiled import compiled, f32, inner, leaf
from eigenview.core.linear import dot
from eigenview.imaging.registration.pyramid import Layer, sample

_GAINS, _MOST_TINT = (0.35, 2.2), 0.4
_DARK = 15.0  # grey levels, which keep the tint of a dark channel near 0
_LIGHT_STEPS = 3  # where nothing may be hidden, only so many last steps need the colours


@inner
def _light(
    views: Views, conditions: Conditions, leniency: float, work: Comparison, overlay: Any
) -> None:
    """Compare an overlay's colours with those that are seen, and then improve its light."""
    channels, count = work.seen.shape
    mix(views.thumbnails, views.mixed[overlay.anchor], overlay, 1 / 255, work.expected)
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
        for turn in range(len(leniencies)):
            left = len(leniencies) - 1 - turn
            if left:
                _move_anchor(views, overlay)
            sample(layer, warp_of(overlay), views.points, work.seen)
            if conditions.occluded or left < _LIGHT_STEPS:
                _light(views, conditions, leniencies[turn], work, overlay)
            strength = match_edges(views, work, overlay, fields)
            if left:
                step(views, fields, strength, conditions.framed, overlay)
        for i, each in enumerate(evidence_of(work, round(np.sqrt(count)))):
            overlay.evidence[i] = each
    return work
