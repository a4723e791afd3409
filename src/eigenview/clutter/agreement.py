"""How a view that is laid over a picture agrees with it, pixel by pixel."""

from typing import NamedTuple

import numpy as np

from eigenview.clutter.planes import slopes_of, smoothed
from eigenview.core.compiled import f32, i32, inner

# These were chosen on COIL-20 and the odd objects of COIL-100 over photographs, and on half of the
# frames of each real set.
_NOISE, _SHADING, _SLIP = 3.0, 0.035, 0.25  # grey levels, a share of them, and pixels
_CLUTTER = 8.0  # grey levels: the least by which a background differs from what lies beside it
# A pixel is hidden if the mean disagreement round it is over a limit. That has a least and a most,
# and grows by so many times the disagreement of this share of the object that agrees best.
_LEAST, _MOST_IN_FRAME, _MOST_IF_CROPPED = 0.15, 0.6, 0.35
_STANDS_OUT, _BETTER_PART = 3.0, 0.3
_BINS = 128
_OUTLIER = 6.0  # variances of a difference, at which a pixel disagrees by a half
_SHADE_REACH = 1 / 12  # of the side: how far a lamp's shading stays the same
_MOST_SHADE = 1.6  # times
_STEADY = 5.0  # grey levels, which keep the shading of a dark part near 1


class Conditions(NamedTuple):
    """What a view is laid over."""

    framed: bool  # a frame, in any light; otherwise a picture that is cut out as the views were
    occluded: bool


class Comparison(NamedTuple):
    """Square float32 planes, each as one row of pixels."""

    seen: np.ndarray  # (channels, pixels)
    expected: np.ndarray  # (channels + 1, pixels); the last is the matte
    behind: np.ndarray  # (channels + 1, pixels) the background; the last is its variance
    slopes: np.ndarray  # (2, channels, pixels) of what is expected
    disagreement: np.ndarray  # (pixels,) from 0 to 1
    trust: np.ndarray  # how much each pixel says: 0 far from the object, or over clutter
    visible: np.ndarray  # 0 where pixels disagree in a patch
    weights: np.ndarray  # how much each says of the light


@inner
def _shade(work: Comparison, size: int) -> None:
    """Brighten or darken each part of the view that is expected, as a moved lamp would."""
    seen, expected = work.seen, work.expected
    channels, count = seen.shape
    terms = np.zeros((2, count), np.float32)
    for c in range(channels):
        for i in range(count):
            terms[0, i] += seen[c, i]
            terms[1, i] += expected[c, i]
    for i in range(count):
        solid = max(f32(5) * expected[channels, i] - f32(4), f32(0)) * work.visible[i]
        terms[0, i], terms[1, i] = solid * terms[0, i], solid * terms[1, i]
    reach = round(size * _SHADE_REACH)
    theirs, own = smoothed(terms[0], size, reach), smoothed(terms[1], size, reach)
    steady = f32(_STEADY * channels * (2 * reach + 1) ** 2)
    for i in range(count):
        gain = (theirs[i] + steady) / (own[i] + steady)
        own[i] = min(max(gain, f32(1 / _MOST_SHADE)), f32(_MOST_SHADE))
    for c in range(channels):
        for i in range(count):
            expected[c, i] *= own[i]


@inner
def _background(work: Comparison, size: int) -> None:
    """Guess what lies behind the outline from what is seen beside it."""
    seen, matte, behind = work.seen, work.expected[-1], work.behind
    channels, count = seen.shape
    terms = np.zeros((3, count), np.float32)
    beside, weighted, squares = terms[0], terms[1], terms[2]
    for i in range(count):
        beside[i] = max(f32(1) - f32(4) * matte[i], f32(1e-3))
        behind[channels, i] = 0
    reach = 1 + size // 24
    total = smoothed(beside, size, reach)
    for c in range(channels):
        for i in range(count):
            weighted[i] = beside[i] * seen[c, i]
            squares[i] += weighted[i] * seen[c, i]
        sums = smoothed(weighted, size, reach)
        for i in range(count):
            behind[c, i] = sums[i] / total[i]
            behind[channels, i] += f32(_CLUTTER**2) - behind[c, i] ** 2
    sums = smoothed(squares, size, reach)
    for i in range(count):
        behind[channels, i] += sums[i] / total[i]


@inner
def compare(work: Comparison, conditions: Conditions, size: int, leniency: float) -> None:
    """From what is seen and the premultiplied view that is expected, fill in the rest."""
    seen, expected, behind, slopes, disagreement, trust, visible, weights = work
    channels, count = seen.shape
    matte = expected[channels]
    for i in range(count):
        matte[i] = min(max(matte[i], f32(0)), f32(1))
    if conditions.framed:
        _shade(work, size)
        _background(work, size)
    for c in range(channels):
        for i in range(count):
            expected[c, i] += behind[c, i] * (f32(1) - matte[i])
    slopes_of(expected, size, slopes)

    for i in range(count):
        weights[i] = disagreement[i] = 0
    for c in range(channels):
        for i in range(count):
            slip = f32(_SLIP**2) * (slopes[0, c, i] ** 2 + slopes[1, c, i] ** 2)
            weights[i] += f32(_NOISE**2) + (f32(_SHADING) * expected[c, i]) ** 2 + slip
            disagreement[i] += (seen[c, i] - expected[c, i]) ** 2
    for i in range(count):
        own = weights[i] * f32(leniency**2)
        variance = own + behind[channels, i] * (f32(1) - matte[i]) ** 2
        near = min(f32(20) * matte[i], f32(1))
        disagreement[i] /= disagreement[i] + f32(_OUTLIER) * variance
        trust[i] = near * own / variance
        weights[i] = matte[i] ** 4 * (f32(1) - disagreement[i]) ** 2
    if conditions.occluded:
        _hide(work, size, _MOST_IN_FRAME if conditions.framed else _MOST_IF_CROPPED)
    for i in range(count):
        weights[i] *= visible[i]


@inner
def _hide(work: Comparison, size: int, most: float) -> None:
    """Hide the patches that disagree much more than the object's better part does."""
    trust, visible, bins = work.trust, work.visible, np.zeros(_BINS + 1, np.float32)
    for i in range(len(trust)):
        visible[i] = trust[i] * work.disagreement[i]
    means, around = smoothed(visible, size, size // 24), smoothed(trust, size, size // 24)
    wanted = f32(0)
    for i in range(len(trust)):
        means[i] /= around[i] + f32(1e-3)
        bins[i32(means[i] * _BINS)] += trust[i]
        wanted += f32(_BETTER_PART) * trust[i]
    usual = 0
    while usual < _BINS and wanted > bins[usual]:
        usual, wanted = usual + 1, wanted - bins[usual]
    limit = f32(min(_LEAST + _STANDS_OUT * usual / _BINS, most))
    for i in range(len(trust)):
        visible[i] = min(max(f32(2.5) - f32(2) * means[i] / limit, f32(0)), f32(1))
