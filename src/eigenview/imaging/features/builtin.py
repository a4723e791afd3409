"""The built-in features. Each turns regions into vectors of length 1, a float32 row each.

Scaling to length 1 is the published method's brightness normalisation. A region with nothing
in it gives a row of zeros, which is far from every learned view.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from eigenview.core.compiled import compiled, f32, leaf, u64
from eigenview.imaging.features.pooling import pool, pooling, rescale
from eigenview.imaging.regions import Regions

Describe = Callable[[Regions], np.ndarray]

# A turntable moves things sideways, so wide, flat cells keep detail and still interpolate well.
_EDGE_CELLS = (24, 8)
_COLOUR_CELLS = (16, 6)
_COLOUR_WEIGHT = 1.3  # against the edges
_CHROMA_GAIN = 4.0  # colour varies less than brightness, but says more
_EDGE_FLOOR = 0.005  # keeps the square root from amplifying noise, against the object's contrast


@compiled
def _pixels(patches: np.ndarray) -> np.ndarray:
    count, planes, size, _ = patches.shape
    flat = patches.reshape(count, planes, size * size)
    out = np.empty((count, planes - 1, size * size), np.float32)
    rows = out.reshape(count, (planes - 1) * size * size)
    for n in range(count):
        for c in range(planes - 1):
            for i in range(size * size):
                out[n, c, i] = f32(flat[n, c, i]) * f32(flat[n, u64(planes - 1), i])
        rescale(rows[n], 1.0)
    return rows


def pixels(regions: Regions) -> np.ndarray:
    """The published features: the patch with its backdrop set to zero, one plane after another."""
    return _pixels(regions.patches)


@compiled
def _gradients(
    patches: np.ndarray, geometry: np.ndarray, pools: tuple[np.ndarray, ...]
) -> np.ndarray:
    count, planes, size, _ = patches.shape
    channels = planes - 1
    edge_count = 4 * len(pools[0]) * len(pools[1])
    out = np.empty((count, edge_count + channels * len(pools[2]) * len(pools[3])), np.float32)
    colour, edges = (
        np.empty((size, channels, size), np.float32),
        np.empty((size, 4, size), np.float32),
    )
    for n in range(count):
        grey, energy = np.zeros((size + 2, size + 2), np.float32), f32(0)
        for y in range(size):
            for c in range(channels):
                backdrop = f32(geometry[n].backdrop[c])
                for x in range(size):
                    value = (f32(patches[n, c, y, x]) - backdrop) * f32(patches[n, channels, y, x])
                    colour[y, c, x] = value
                    grey[y + 1, x + 1] += value
                    energy += value * value
        for y in range(size):
            for x in range(size):
                dx, dy = grey[y + 1, x + 2] - grey[y + 1, x], grey[y + 2, x + 1] - grey[y, x + 1]
                edges[y, 0, x], edges[y, 1, x] = max(dx, f32(0)), max(-dx, f32(0))
                edges[y, 2, x], edges[y, 3, x] = max(dy, f32(0)), max(-dy, f32(0))
            for c in range(channels):
                for x in range(size):
                    mean = grey[y + 1, x + 1] / f32(channels)
                    colour[y, c, x] = mean + f32(_CHROMA_GAIN) * (colour[y, c, x] - mean)

        strengths, colours = out[n, :edge_count], out[n, edge_count:]
        pool(edges, pools[0], pools[1], strengths)
        pool(colour, pools[2], pools[3], colours)
        floor = f32(2 * _EDGE_FLOOR * np.sqrt(energy * channels) / size)
        for i in range(edge_count):
            strengths[i] = np.sqrt(strengths[i] + floor) - np.sqrt(floor)
        rescale(strengths, 1.0)
        rescale(colours, _COLOUR_WEIGHT)
        rescale(out[n], 1.0)
    return out


def _drift_stencils() -> np.ndarray:
    """For a roll and a squash, how far each edge element moves: across, and then down, in cells."""
    rows, columns = _EDGE_CELLS
    row, _, column = np.indices((rows, 4, columns)).reshape(3, -1)
    x, y = (column + 0.5) / columns - 0.5, (row + 0.5) / rows - 0.5
    across = columns * ((column > 0) & (column < columns - 1))  # the others lack a neighbour
    return np.array([[-y * across, x * rows], [-x * across, y * rows]], np.float32)


_STENCILS = _drift_stencils()
EDGES = _STENCILS.shape[-1]


@leaf
def drift_tangent(vector: np.ndarray, which: int, out: np.ndarray) -> None:
    """Write roughly how a roll (0) or a squash (1) changes the edges of a vector of gradients."""
    line = 4 * _EDGE_CELLS[1]
    across, down, inner = _STENCILS[which, 0, line:], _STENCILS[which, 1, line:], out[line:]
    left, right, below = vector[line - 1 :], vector[line + 1 :], vector[2 * line :]
    for i in range(EDGES - 2 * line):
        inner[i] = across[i] * (right[i] - left[i]) + down[i] * (below[i] - vector[i])


@cache
def _poolings(size: int) -> tuple[np.ndarray, ...]:
    return tuple(pooling(size, cells) for cells in _EDGE_CELLS + _COLOUR_CELLS)


def gradients(regions: Regions) -> np.ndarray:
    """Edge strength in four directions, pooled and square-rooted, beside coarse colour."""
    return _gradients(regions.patches, regions.geometry, _poolings(regions.patches.shape[-1]))


BUILT_IN: dict[str, Describe] = {"gradients": gradients, "pixels": pixels}
