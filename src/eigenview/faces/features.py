"""Features of a face that hold under a change of light.

The logarithm turns light into an offset, and a fine high-pass takes that away. What is left is
scaled by its own local strength, and summed by the direction of its edges in small cells.
"""

from functools import cache

import numpy as np

from eigenview.core.compiled import compiled, f32, i64, inner, leaf
from eigenview.imaging.features.pooling import pool, pooling, rescale
from eigenview.imaging.regions import Regions

_CELLS, _SHADE_CELLS = 12, 10
EDGES = 4 * _CELLS**2  # the leading features; the rest are coarse shading
_SHADE_WEIGHT = 0.15
_DARKEST = 0.03  # of the mean brightness, added to keep noise in shadows down
_STRENGTH_CELLS = 7


@cache
def _poolings(size: int) -> tuple[np.ndarray, ...]:
    strength = pooling(size, _STRENGTH_CELLS)
    spread = np.ascontiguousarray((strength / strength.sum(axis=0)).T)
    return pooling(size, _CELLS), pooling(size, _SHADE_CELLS), strength, spread


def faces(regions: Regions) -> np.ndarray:
    """The features of each region, from its middle channel."""
    return _faces(regions.patches, _poolings(regions.patches.shape[-1]))


@leaf
def _smooth(values: np.ndarray, step: int, out: np.ndarray) -> None:
    """A binomial blur over five values ``step`` apart. The result starts two steps in."""
    b, c, d, e = values[step:], values[2 * step :], values[3 * step :], values[4 * step :]
    for i in range(len(e)):
        out[i] = (values[i] + e[i] + f32(4) * (b[i] + d[i]) + f32(6) * c[i]) * f32(1 / 16)


@inner
def _detail(logs: np.ndarray, pools: tuple[np.ndarray, ...], out: np.ndarray) -> None:
    """Write the fine detail over its local strength. ``logs`` has a rim of 2, and ``out`` of 1."""
    size, width = len(logs) - 4, len(logs)
    flat, soft = logs.reshape(-1), np.empty((2, width * width), np.float32)
    _smooth(flat, i64(1), soft[0])
    _smooth(soft[0, :-4], width, soft[1])
    strengths, total = np.empty((size, 1, size), np.float32), f32(0)
    for y in range(size):
        for x in range(size):
            out[y + 1, x + 1] = logs[y + 2, x + 2] - soft[1, y * width + x]
            strengths[y, 0, x] = abs(out[y + 1, x + 1])
            total += strengths[y, 0, x]
    cells, floor = np.empty(_STRENGTH_CELLS**2, np.float32), f32(0.3) * total / f32(size * size)
    pool(strengths, pools[2], pools[2], cells)
    across, line = np.zeros((_STRENGTH_CELLS, size), np.float32), np.empty(size, np.float32)
    for i in range(len(cells)):
        for x in range(size):
            across[i // _STRENGTH_CELLS, x] += cells[i] * pools[3][x, i % _STRENGTH_CELLS]
    for y in range(size):
        for x in range(size):
            line[x] = floor + f32(1e-4)
        for k in range(_STRENGTH_CELLS):
            for x in range(size):
                line[x] += pools[3][y, k] * across[k, x]
        for x in range(size):
            value = out[y + 1, x + 1]
            out[y + 1, x + 1] = value / np.sqrt(line[x] * line[x] + f32(0.25) * value * value)
    _repeat_rim(out, i64(1))


@leaf
def _repeat_rim(plane: np.ndarray, rim: int) -> None:
    last = len(plane) - 1
    for k in range(rim):
        for i in range(last + 1):
            plane[k, i], plane[last - k, i] = plane[rim, i], plane[last - rim, i]
    for k in range(rim):
        for i in range(last + 1):
            plane[i, k], plane[i, last - k] = plane[i, rim], plane[i, last - rim]


@inner
def _standardise(vector: np.ndarray, length: float) -> None:
    mean = f32(0)
    for i in range(len(vector)):
        mean += vector[i] / f32(len(vector))
    for i in range(len(vector)):
        vector[i] -= mean
    rescale(vector, length)


@compiled
def _faces(patches: np.ndarray, pools: tuple[np.ndarray, ...]) -> np.ndarray:
    count, planes, size, _ = patches.shape
    out = np.empty((count, EDGES + _SHADE_CELLS**2), np.float32)
    logs, detail = (
        np.zeros((size + 4, size + 4), np.float32),
        np.zeros((size + 2, size + 2), np.float32),
    )
    shades, edges = np.empty((size, 1, size), np.float32), np.empty((size, 4, size), np.float32)
    table = np.empty(256, np.float32)
    for n in range(count):
        grey, total = patches[n, (planes - 1) // 2], 0
        for y in range(size):
            for x in range(size):
                total += grey[y, x]
        offset = f32(1 + _DARKEST * total / size**2)
        for level in range(256):
            table[level] = np.log((f32(level) + offset) / (f32(grey[0, 0]) + offset))
        for y in range(size):
            for x in range(size):
                logs[y + 2, x + 2] = shades[y, 0, x] = table[grey[y, x]]
        _repeat_rim(logs, i64(2))
        _detail(logs, pools, detail)
        for y in range(size):
            for x in range(size):
                dx, dy = (
                    detail[y + 1, x + 2] - detail[y + 1, x],
                    detail[y + 2, x + 1] - detail[y, x + 1],
                )
                slanted = f32(1.414) * min(abs(dx), abs(dy))
                edges[y, 0, x] = max(abs(dx) - abs(dy), f32(0))
                edges[y, 1, x] = max(abs(dy) - abs(dx), f32(0))
                edges[y, 2, x] = slanted if dx * dy > 0 else f32(0)
                edges[y, 3, x] = slanted - edges[y, 2, x]
        pool(edges, pools[0], pools[0], out[n, :EDGES])
        pool(shades, pools[1], pools[1], out[n, EDGES:])
        _standardise(out[n, :EDGES], 1.0)
        _standardise(out[n, EDGES:], _SHADE_WEIGHT)
        rescale(out[n], 1.0)
    return out
