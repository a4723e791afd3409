"""Features that another camera or a moved lamp hardly changes, for alignment.

A vector has two parts. The *edges* are unsigned directions in the logarithm of the picture, over
their local strength, so that neither shade nor the backdrop's colour counts for much. The *tones*
are coarse: two of chroma, the brightness and the outline, each as a root mean square over the
object. Both are laid out as (rows, planes, columns).
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from eigenview.core.compiled import compiled, f32, i32, inner, leaf, u64
from eigenview.imaging.features.pooling import pool, pooling, rescale
from eigenview.imaging.regions import Regions

PLANES, EDGE_CELLS, TONE_CELLS = 4, 16, 8
EDGES = PLANES * EDGE_CELLS**2
LENGTH = EDGES + PLANES * TONE_CELLS**2
BRIGHTNESS, RED, BLUE, OUTLINE = range(PLANES)
RED_AXIS, BLUE_AXIS = 2**-0.5, 6**-0.5  # make R - G and 2B - R - G orthonormal

# These were chosen on the odd objects of COIL-100 and on the second shoots. None is critical.
_DARK = 0.4  # is added before the logarithm, against the object's mean, to quieten its shadows
CHROMA, _DIM = 2.1, 0.12  # chroma is over the sum of the colours, and so much of the mean
_SOLID = 128  # a side in shade has a faint matte, and counts in full from here
_EDGE_WEIGHTS = (1.0, 1.15, 1.15, 0.3)  # of each plane
TONE_WEIGHTS = (0.6, 1.2, 1.2, 0.3)
_FAINT = 0.3  # edges under this share of the usual strength are not raised to it
_ROOT_FLOOR = 0.03  # keeps the square root from amplifying noise
_NUDGE = 0.25  # pixels, to find a slope


class Pools(NamedTuple):
    """Weights that pool pixels into cells: as they lie, and nudged."""

    edges: np.ndarray
    tones: np.ndarray


@cache
def pools_of(size: int) -> Pools:
    """The pools for patches of this size."""
    return Pools(
        *(
            np.stack([pooling(size, cells), pooling(size, cells, _NUDGE)])
            for cells in (EDGE_CELLS, TONE_CELLS)
        )
    )


@inner
def logarithm(patch: np.ndarray) -> np.ndarray:
    """The four planes of a patch with its edge repeated, shape (planes, size + 2, size + 2)."""
    size, matte = patch.shape[1], patch[-1]
    red, green, blue = patch[0], patch[(len(patch) - 2) // 2], patch[len(patch) - 2]
    total = mass = f32(1)
    for y in range(size):
        for x in range(size):
            total += (f32(red[y, x]) + f32(green[y, x]) + f32(blue[y, x])) * f32(matte[y, x])
            mass += f32(3) * f32(matte[y, x])
    logs, dim = np.empty(256, np.float32), f32(3 * _DIM) * total / mass
    for level in range(256):
        logs[level] = np.log(f32(level) * mass / total + f32(_DARK))
    planes = np.empty((PLANES, size + 2, size + 2), np.float32)
    for row in range(size + 2):
        for column in range(size + 2):
            y, x = u64(min(max(row - 1, 0), size - 1)), u64(min(max(column - 1, 0), size - 1))
            r, g, b = red[y, x], green[y, x], blue[y, x]
            gain = f32(CHROMA) / (f32(r) + f32(g) + f32(b) + dim)
            planes[BRIGHTNESS, row, column] = (logs[r] + logs[g] + logs[b]) * f32(1 / 3)
            planes[RED, row, column] = (f32(r) - f32(g)) * f32(RED_AXIS) * gain
            planes[BLUE, row, column] = (f32(2) * f32(b) - f32(r) - f32(g)) * f32(BLUE_AXIS) * gain
            planes[OUTLINE, row, column] = min(f32(matte[y, x]) * f32(1 / _SOLID), f32(1))
    return planes


@inner
def warped(planes: np.ndarray, affine: np.ndarray, lift: np.ndarray, times: float) -> np.ndarray:
    """Planes resampled through a 2 x 3 map, and further down by ``times`` each pixel's ``lift``.

    Both are in half sides of the patch, from its middle.
    """
    full = planes.shape[1]
    middle, half, last = f32((full - 1) / 2), f32((full - 2) / 2), f32(full - 1.001)
    out, flat = np.empty_like(planes), planes.reshape(PLANES, full * full)
    starts, shares = np.empty(full, np.uint32), np.empty((2, full), np.float32)
    for row in range(full):
        v = f32(row) - middle
        x0 = middle + f32(affine[0, 1] * v + affine[0, 2] * half)
        y0 = middle + f32(affine[1, 1] * v + affine[1, 2] * half)
        across, down = f32(affine[0, 0]), f32(affine[1, 0])
        for column in range(full):
            u = f32(column) - middle
            x = min(max(x0 + across * u, f32(0)), last)
            y = min(max(y0 + down * u + half * f32(times) * lift[row, column], f32(0)), last)
            starts[column] = i32(y) * i32(full) + i32(x)
            shares[0, column], shares[1, column] = x - f32(i32(x)), y - f32(i32(y))
        for column in range(full):
            i, right, lower = u64(starts[column]), shares[0, column], shares[1, column]
            j = i + u64(full)
            for c in range(PLANES):
                top = flat[c, i] + right * (flat[c, i + u64(1)] - flat[c, i])
                bottom = flat[c, j] + right * (flat[c, j + u64(1)] - flat[c, j])
                out[c, row, column] = top + lower * (bottom - top)
    return out


@inner
def _maps(planes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The edges and the tones of each pixel, shape (size, planes, size)."""
    size, full = planes.shape[1] - 2, planes.shape[1]
    maps, tensor = (
        np.empty((2, size, PLANES, size), np.float32),
        np.zeros((4, size * full), np.float32),
    )
    edges, tones, xx, yy, xy, near = maps[0], maps[1], tensor[0], tensor[1], tensor[2], tensor[3]
    # The planes are read as single rows, since long loops vectorise; the border's values go unused.
    flat, length = planes.reshape(PLANES, full * full), size * full - 2
    for c in range(PLANES):  # Di Zenzo's structure tensor
        above, row, below = flat[c, 1:], flat[c, full:], flat[c, 2 * full + 1 :]
        weight = f32(_EDGE_WEIGHTS[c])
        for i in range(length):
            dx, dy = weight * (row[i + 2] - row[i]), weight * (below[i] - above[i])
            xx[i], yy[i], xy[i] = xx[i] + dx * dx, yy[i] + dy * dy, xy[i] + dx * dy
    for i in range(length):  # the last plane was the outline
        near[i] = max(max(row[i], row[i + 1]), max(row[i + 2], max(above[i], below[i])))
    for i in range(length):
        gain = near[i] / np.sqrt(xx[i] + yy[i] + f32(1e-12))
        xx[i], xy[i] = gain * (xx[i] - yy[i]), gain * (xy[i] + xy[i])
    for y in range(size):
        for c in range(PLANES):
            source, out = (xx if c < 2 else xy)[y * full :], edges[y, c]
            sign, weight = f32(1 - c % 2 * 2), f32(TONE_WEIGHTS[c])
            for x in range(size):
                out[x] = max(sign * source[x], f32(0))
            source, cover, out = planes[c, y + 1, 1:], planes[OUTLINE, y + 1, 1:], tones[y, c]
            for x in range(size):
                out[x] = weight * cover[x] * (f32(1) if c == OUTLINE else source[x])
    return edges, tones


@inner
def smoothed(cells: np.ndarray) -> np.ndarray:
    """A value for each edge cell, blurred by a Gaussian about a cell wide, with zeros round it."""
    rows, out = np.zeros((2, EDGE_CELLS + 4, EDGE_CELLS + 4), np.float32), np.empty_like(cells)
    for y in range(EDGE_CELLS):
        for x in range(EDGE_CELLS):
            rows[0, y + 2, x + 2] = cells[y, x]
    for y in range(2, EDGE_CELLS + 2):
        a = rows[0, y]
        for x in range(EDGE_CELLS):
            rows[1, y, x] = _blur(a[x], a[x + 1], a[x + 2], a[x + 3], a[x + 4])
    a = rows[1]
    for y in range(EDGE_CELLS):
        for x in range(EDGE_CELLS):
            out[y, x] = _blur(a[y, x], a[y + 1, x], a[y + 2, x], a[y + 3, x], a[y + 4, x])
    return out


@leaf
def _blur(a: float, b: float, c: float, d: float, e: float) -> float:
    return f32(0.1) * (a + e) + f32(0.24) * (b + d) + f32(0.32) * c


@leaf
def interpolated(cells: np.ndarray, x: float, y: float) -> float:
    """A value for each cell, read at a place in half sides from the middle."""
    last, half = f32(len(cells) - 1.001), f32(len(cells) / 2)
    x = min(max((x + f32(1)) * half - f32(0.5), f32(0)), last)
    y = min(max((y + f32(1)) * half - f32(0.5), f32(0)), last)
    j, i = u64(y), u64(x)
    top = cells[j, i] + (x - f32(i)) * (cells[j, i + u64(1)] - cells[j, i])
    below = cells[j + u64(1)]
    return top + (y - f32(j)) * (below[i] + (x - f32(i)) * (below[i + u64(1)] - below[i]) - top)


@inner
def products(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The dot product of two vectors' edges, cell by cell."""
    out = np.zeros((EDGE_CELLS, EDGE_CELLS), np.float32)
    for y in range(EDGE_CELLS):
        for c in range(PLANES):
            start = u64((y * PLANES + c) * EDGE_CELLS)
            for x in range(EDGE_CELLS):
                out[y, x] += first[start + u64(x)] * second[start + u64(x)]
    return out


@inner
def _normalise(vector: np.ndarray) -> None:
    squares = products(vector, vector)
    gains, energy, strength = smoothed(squares), f32(1e-12), f32(1e-6)
    for y in range(EDGE_CELLS):
        for x in range(EDGE_CELLS):
            energy, strength = energy + squares[y, x], strength + np.sqrt(squares[y, x])
    for y in range(EDGE_CELLS):
        for x in range(EDGE_CELLS):
            gains[y, x] = f32(1) / (np.sqrt(gains[y, x]) + f32(_FAINT) * energy / strength)
        for c in range(PLANES):
            row = vector[(y * PLANES + c) * EDGE_CELLS :]
            for x in range(EDGE_CELLS):
                row[x] = np.sqrt(row[x] * gains[y, x] + f32(_ROOT_FLOOR)) - f32(_ROOT_FLOOR**0.5)
    rescale(vector[:EDGES], 1.0)

    tones, area = vector[EDGES:].reshape(TONE_CELLS, PLANES, TONE_CELLS), f32(1e-12)
    for y in range(TONE_CELLS):
        for x in range(TONE_CELLS):
            area += tones[y, OUTLINE, x] ** 2
    gain = f32(TONE_WEIGHTS[OUTLINE]) / np.sqrt(area)
    for i in range(EDGES, LENGTH):
        vector[i] *= gain


@inner
def describe(planes: np.ndarray, pools: Pools, out: np.ndarray) -> None:
    """Write the vector of some planes to ``out[0]``.

    If ``out`` has three rows, the others get its slopes across and down, per half side.
    """
    edges, tones = _maps(planes)
    for k in range(len(out)):
        across, down = k & 1, k >> 1
        pool(edges, pools.edges[down], pools.edges[across], out[k, :EDGES])
        pool(tones, pools.tones[down], pools.tones[across], out[k, EDGES:])
        _normalise(out[k])
    gain = f32(len(edges) / 2 / _NUDGE)
    for k in range(1, len(out)):
        for i in range(LENGTH):
            out[k, i] = gain * (out[k, i] - out[0, i])


@compiled
def _structure(patches: np.ndarray, pools: Pools) -> np.ndarray:
    vectors = np.empty((len(patches), LENGTH), np.float32)
    for n in range(len(patches)):
        describe(logarithm(patches[n]), pools, vectors[n : n + 1])
    return vectors


def structure(regions: Regions) -> np.ndarray:
    """The vector of each region."""
    return _structure(regions.patches, pools_of(regions.patches.shape[-1]))


def cell_centres() -> np.ndarray:
    """Where each element of a vector lies, in half sides from the middle: shape (2, length)."""
    parts = []
    for cells in (EDGE_CELLS, TONE_CELLS):
        centres = (2 * np.arange(cells) + 1) / cells - 1
        down, _, across = np.meshgrid(centres, range(PLANES), centres, indexing="ij")
        parts.append([across.ravel(), down.ravel()])
    return np.hstack(parts).astype(np.float32)
