"""How a view that is laid over a picture agrees with it, pixel by pixel and as a whole."""

from typing import NamedTuple

import numpy as np

from eigenview.core.compiled import f32, i32, inner, leaf

# These were chosen on COIL-20 and the odd objects of COIL-100, over photographs.
_NOISE, _SHADING, _SLIP = 3.0, 0.035, 0.25  # grey levels, a share of them, and pixels
_CLUTTER = 50.0  # grey levels: how far an unknown background may be from its mean
_HIDDEN = 0.45  # of the mean disagreement round a pixel
_COLOUR_WEIGHT = 10.0  # of a disagreement in colour, against one in slope
_OUTLIER = 6.0  # variances of a difference, at which a pixel disagrees by a half
_FAINT_SLOPE = 3  # grey levels a pixel, below which an edge says little
_RIM_WEIGHT = 2.0  # of an outline that lies along no edge of the clutter
_PRIOR_MISFIT = 2.0  # of a place that has nothing to test
_BINS, _WORST = 512, 12.0  # of the misfits that are ranked


class Conditions(NamedTuple):
    """What an object is laid over."""

    backdrop: np.ndarray  # (3,) its colour; for clutter, scratch space
    cluttered: bool
    movable: bool  # otherwise the picture is already cut out
    occluded: bool


class Comparison(NamedTuple):
    """Square float32 planes, each as one row of pixels."""

    seen: np.ndarray  # (channels, pixels)
    expected: np.ndarray  # (channels + 1, pixels); the last is the matte
    slopes: np.ndarray  # (2, channels, pixels) of what is expected
    disagreement: np.ndarray  # (pixels,) from 0 to 1
    trust: np.ndarray  # how much each pixel says: 0 far from the object, or over clutter
    visible: np.ndarray
    weights: np.ndarray  # for least squares


@leaf
def _slopes(planes: np.ndarray, size: int, out: np.ndarray) -> None:
    for c in range(out.shape[1]):
        plane = planes[c]
        right, below, across, down = plane[2:], plane[2 * size :], out[0, c, 1:], out[1, c, size:]
        for i in range(len(right)):
            across[i] = f32(0.5) * (right[i] - plane[i])
        for i in range(len(below)):
            down[i] = f32(0.5) * (below[i] - plane[i])
        for y in range(size):
            out[0, c, y * size] = out[0, c, y * size + size - 1] = 0


@inner
def _smoothed(plane: np.ndarray, size: int, reach: int) -> np.ndarray:
    """Sums over a square round each pixel."""
    rows, out = np.zeros((size, size + 2 * reach), np.float32), np.zeros(size * size, np.float32)
    for y in range(size):
        row = rows[y, reach:]
        for k in range(max(y - reach, 0), min(y + reach + 1, size)):
            line = plane[k * size :]
            for x in range(size):
                row[x] += line[x]
        for k in range(2 * reach + 1):
            line, total = rows[y, k:], out[y * size :]
            for x in range(size):
                total[x] += line[x]
    return out


@inner
def compare(work: Comparison, conditions: Conditions, size: int, leniency: float) -> None:
    """From what is seen and the premultiplied view that is expected, fill in the rest."""
    seen, expected, slopes, disagreement, trust, visible, weights = work
    channels, count = seen.shape
    matte = expected[channels]
    for i in range(count):
        matte[i] = min(max(matte[i], f32(0)), f32(1))
    for c in range(channels):
        if conditions.cluttered:
            total, rim = f32(0), f32(1e-6)
            for i in range(count):
                edge = max(f32(0), matte[i] * (f32(0.3) - matte[i]))
                total, rim = total + edge * seen[c, i], rim + edge
            conditions.backdrop[c] = total / rim
        behind = f32(conditions.backdrop[c])
        for i in range(count):
            expected[c, i] += behind * (f32(1) - matte[i])
    _slopes(expected, size, slopes)

    for i in range(count):
        weights[i] = disagreement[i] = 0
    for c in range(channels):
        for i in range(count):
            slip = f32(_SLIP**2) * (slopes[0, c, i] ** 2 + slopes[1, c, i] ** 2)
            weights[i] += f32(_NOISE**2) + (f32(_SHADING) * expected[c, i]) ** 2 + slip
            disagreement[i] += (seen[c, i] - expected[c, i]) ** 2
    clutter = f32(channels * _CLUTTER**2 * conditions.cluttered)
    for i in range(count):
        own = weights[i] * f32(leniency**2)
        variance = own + clutter * (f32(1) - matte[i]) ** 2
        near = min(f32(20) * matte[i], f32(1))
        disagreement[i] /= disagreement[i] + f32(_OUTLIER) * variance
        trust[i] = near * own / variance
        weights[i] = near * (f32(1) - disagreement[i]) ** 2 / variance
        visible[i] = trust[i] * disagreement[i]
    against, around = _smoothed(visible, size, size // 24), _smoothed(trust, size, size // 24)
    for i in range(count):
        mean = against[i] / (around[i] + f32(1e-3))
        visible[i] = min(max(f32(0.5) + f32(5) * (f32(_HIDDEN) - mean), f32(0)), f32(1))
        weights[i] *= visible[i] if conditions.occluded else f32(1)


@inner
def misfits(
    work: Comparison,
    conditions: Conditions,
    size: int,
    gain: float,
    shares: np.ndarray,
    out: np.ndarray,
) -> tuple[float, float]:
    """Write the mean misfit of the best-fitting part of the object, for each share of its edges.

    A stranger fits fairly well in many places. Only the object itself fits closely anywhere.
    Returns the share of the object that is visible, and the share of the square that is edges.
    """
    seen, expected, slopes, disagreement, trust, visible, _ = work
    channels, count = seen.shape
    theirs, normals = np.zeros_like(slopes), np.zeros((2, 1, count), np.float32)
    _slopes(seen, size, theirs)
    _slopes(expected[channels:], size, normals)
    sums, maps = np.zeros((4, count), np.float32), np.empty((3, count), np.float32)
    for c in range(channels):
        for axis in range(2):
            for i in range(count):
                sums[0, i] += (slopes[axis, c, i] - theirs[axis, c, i]) ** 2
                sums[1, i] += slopes[axis, c, i] ** 2
                sums[2, i] += theirs[axis, c, i] ** 2
        for i in range(count):
            across = theirs[0, c, i] * normals[0, 0, i] + theirs[1, c, i] * normals[1, 0, i]
            sums[3, i] += across * across
    matte, faint = expected[channels], f32(channels * (_FAINT_SLOPE * gain) ** 2 + 2)
    lost, tested, edges = maps[0], maps[1], maps[2]
    inside = _smoothed(trust, size, 1)
    area = shown = texture = f32(1e-6)
    for i in range(count):
        area, shown = area + trust[i] * matte[i], shown + trust[i] * matte[i] * visible[i]
        both = sums[1, i] + sums[2, i] + faint
        clear = trust[i] * (inside[i] / f32(9) if conditions.cluttered else f32(1))
        tested[i] = clear * (f32(1) - faint / both)
        edges[i] = clear * sums[1, i] / (sums[1, i] + faint)
        lost[i] = clear * sums[0, i] / both + f32(_COLOUR_WEIGHT) * tested[i] * disagreement[i]
        if conditions.cluttered:
            # Over clutter, the outline can only be asked to lie along some edge.
            steep = normals[0, 0, i] ** 2 + normals[1, 0, i] ** 2
            along = sums[3, i] / (steep * (sums[2, i] + faint) + f32(1e-9))
            rim = min(f32(4) * steep, f32(1))
            lost[i] += rim * f32(_RIM_WEIGHT) * (f32(1) - along) ** 2 + trust[i] * disagreement[i]
            tested[i], edges[i] = tested[i] + rim, edges[i] + rim
        texture += edges[i]

    lost, tested = _smoothed(lost, size, size // 16), _smoothed(tested, size, size // 16)
    bins = np.zeros((2, _BINS))
    for i in range(count):
        misfit = (lost[i] + f32(_PRIOR_MISFIT)) / (tested[i] + f32(1))
        rank = min(max(i32(np.sqrt(misfit / _WORST) * _BINS), 0), _BINS - 1)
        bins[0, rank] += edges[i]
        bins[1, rank] += edges[i] * misfit
    for k in range(len(shares)):
        wanted = left = shares[k] * texture
        total = 0.0
        for rank in range(_BINS):
            taken = min(left, bins[0, rank])
            total, left = total + taken * bins[1, rank] / (bins[0, rank] + 1e-12), left - taken
        out[k] = (total + left * _WORST) / wanted
    return shown / area, texture / count
