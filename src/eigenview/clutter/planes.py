"""Square float32 planes, each kept as one row of pixels: their slopes, and their local sums."""

import numpy as np

from eigenview.core.compiled import f32, inner, leaf


@leaf
def slopes_of(planes: np.ndarray, size: int, out: np.ndarray) -> None:
    """Write the slopes across and down, shape ``(2, planes, pixels)``."""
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
def smoothed(plane: np.ndarray, size: int, reach: int) -> np.ndarray:
    """Sums over a square round each pixel."""
    # With room between the rows, each pass is one long loop.
    stride, count = size + reach, size * (size + reach)
    room = np.zeros((3, count + 2 * reach * stride), np.float32)
    spaced, down, both = room[0, reach * stride :], room[1, reach:], room[2]
    for y in range(size):
        source, row = plane[y * size :], spaced[y * stride :]
        for x in range(size):
            row[x] = source[x]
    for k in range(2 * reach + 1):
        source = room[0, k * stride :]
        for i in range(count):
            down[i] += source[i]
    for k in range(2 * reach + 1):
        source = room[1, k:]
        for i in range(count):
            both[i] += source[i]
    for y in range(size):
        source, row = both[y * stride :], room[0, y * size :]
        for x in range(size):
            row[x] = source[x]
    return room[0, : size * size]
