"""Resampling of 8-bit pictures. Pictures are (height, width, channels); results are planar."""

import numpy as np

from eigenview.core.compiled import f32, i32, i64, inner, u64


@inner
def shrink(picture: np.ndarray, factor: int, out: np.ndarray) -> None:
    """Write the mean of each ``factor`` x ``factor`` block, at most 16 x 16, to ``out``."""
    height, width, channels = picture.shape
    rows = picture.reshape(height, width * channels)
    length = out.shape[2] * factor * channels
    # Sums are made at every offset, not only where they are read, because that vectorises.
    down = np.zeros(length + factor * channels, np.uint16)
    across = np.empty(length, np.uint16)
    stride, scale = u64(factor * channels), np.uint32((1 << 16) / factor**2 + 0.5)
    for y in range(out.shape[1]):
        for i in range(length):
            down[i] = 0
            across[i] = 0
        for k in range(factor):
            row = rows[y * factor + k]
            for i in range(length):
                down[i] += row[i]
        for k in range(factor):
            offset = u64(k * channels)
            for j in range(u64(length)):
                across[j] += down[j + offset]
        for c in range(channels):
            for x in range(out.shape[2]):
                out[c, y, x] = (across[u64(x) * stride + u64(c)] * scale + (1 << 15)) >> 16


@inner
def part(picture: np.ndarray, box: tuple[int, int, int, int]) -> np.ndarray:
    """The pixels of a box, contiguous. All of a picture is not copied."""
    (height, width, channels), (left, top, across, down) = picture.shape, box
    if across == width:
        return picture[top : top + down]
    out, rows = np.empty((down, across * channels), np.uint8), picture.reshape(height, -1)
    for y in range(down):
        line, row = out[y], rows[top + y, left * channels :]
        for i in range(len(line)):
            line[i] = row[i]
    return out.reshape(down, across, channels)


@inner
def _taps(
    centre: float, step: float, count: int, length: int, blur: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A tent filter for each of ``count`` samples along ``length`` pixels.

    Returns each tent's first pixel, its weights, and the weight that fell outside the picture.
    """
    reach = max(step, 1.0) * blur
    taps = min(int(2 * reach) + 1, length)
    firsts = np.empty(count, np.uint64)
    weights, outside = np.zeros((count, taps), np.float32), np.empty(count, np.float32)
    for i in range(count):
        place = centre + (i - (count - 1) / 2) * step
        start = int(np.floor(place - reach)) + 1
        first = max(0, min(start, length - taps))
        total = 0.0
        for k in range(int(2 * reach) + 1):
            total += max(0.0, reach - abs(start + k - place))
        inside = 0.0
        for k in range(taps):
            weights[i, k] = max(0.0, reach - abs(first + k - place)) / total
            inside += weights[i, k]
        firsts[i], outside[i] = first, 1 - inside
    return firsts, weights, outside


@inner
def crop(
    picture: np.ndarray,
    square: tuple[float, float, float],
    blur: float,
    fill: np.ndarray,
    out: np.ndarray,
) -> None:
    """Resample a square ``(x, y, side)`` of the picture into ``out``, at fractional positions.

    ``blur`` widens the filter (1 just avoids aliasing), and ``fill`` lies beyond the edges.
    """
    height, width, channels = picture.shape
    size = out.shape[1]
    x, y, side = square
    tops, down, above = _taps(y, side / size, size, height, blur)
    lefts, across, beside = _taps(x, side / size, size, width, blur)
    start = i64(lefts[0])
    used = i64(lefts[size - 1]) + across.shape[1] - start
    rows = picture.reshape(height, width * channels)

    # Filter down, transpose, and filter down again: both passes then run along memory.
    line = np.empty(used * channels, np.float32)
    turned = np.empty((used * channels, size), np.float32)
    for i in range(size):
        for j in range(len(line)):
            line[j] = 0
        for k in range(down.shape[1]):
            weight = down[i, k]
            if weight > 0:
                row = rows[i64(tops[i]) + k, start * channels :]
                for j in range(len(line)):
                    line[j] += weight * f32(row[j])
        for j in range(len(line)):
            turned[j, i] = line[j]
    column = np.empty(size, np.float32)
    for c in range(channels):
        for j in range(size):
            for i in range(size):
                column[i] = f32(0.5) + f32(fill[c]) * (above[i] + beside[j] * (f32(1) - above[i]))
            for k in range(across.shape[1]):
                weight, source = across[j, k], (i64(lefts[j]) - start + k) * channels + c
                for i in range(size):
                    column[i] += weight * turned[u64(source), i]
            for i in range(size):
                out[c, i, j] = i32(column[i])
