"""Block matching: for each tile of a window, the nearest tile at that place in any good view.

Tiles overlap by half. A picture is kept as *strips*, one for each row of tiles, in which every
column's pixels follow each other. A tile is then one run of bytes, and comparing two vectorises.
"""

from typing import Any

import numpy as np

from eigenview.core.compiled import compiled, f32, i32, inner, leaf, u64

TILE, STRIDE = 8, 4

# A tile's best match: its root mean square in grey levels, the number of its view, and its shift.
NEAREST_TILE = np.dtype([("residual", "f4"), ("number", "i4"), ("dx", "i4"), ("dy", "i4")])

# These were chosen on the real screws.
_SHIFTED = 4  # the nearest views of a tile, which are also tried shifted
_SHADING = 0.9  # the share of an even difference in brightness that is put down to the light
_OUT_OF_REACH = 1e30


@compiled
def strips(pixels: np.ndarray, reach: int) -> np.ndarray:
    """A picture's strips, read from ``reach`` pixels higher up to as much lower down.

    Returns:
        uint8, ``(2 * reach + 1, rows of tiles, bytes)``. Each is ``reach`` columns longer at both
        ends. Beyond its edges, the picture repeats them.
    """
    height, width, channels = pixels.shape
    rows, length = height // STRIDE - 1, (width + 2 * reach) * channels
    out, lines = np.empty((2 * reach + 1, rows, length), np.uint64), pixels.reshape(height, -1)
    # The eight pixels of a column are one word, into which each new line is shifted.
    words, start, last = np.zeros(length, np.uint64), reach * channels, (width - 1) * channels
    for y in range(-reach, height + reach):
        line = lines[min(max(y, 0), height - 1)]
        _shift_in(words[start:], line)
        for x in range(reach):
            _shift_in(words[x * channels :], line[:channels])
            _shift_in(words[length - (x + 1) * channels :], line[last:])
        for dy in range(-reach, reach + 1):
            row, rest = divmod(y - dy - (TILE - 1), STRIDE)
            if not rest and 0 <= row < rows:
                strip = out[reach + dy, row]
                for i in range(length):
                    strip[i] = words[i]
    return out.view(np.uint8)


@leaf
def _shift_in(words: np.ndarray, line: np.ndarray) -> None:
    for i in range(len(line)):
        words[i] = words[i] >> u64(8) | u64(line[i]) << u64(56)


@leaf
def _cost(seen: np.ndarray, good: np.ndarray, counts: np.ndarray) -> float:
    total = squares = i32(0)
    for i in range(len(counts)):
        miss = i32(i32(seen[i] & counts[i]) - i32(good[i] & counts[i]))
        total, squares = i32(total + miss), i32(squares + miss * miss)
    return f32(squares) - f32(_SHADING) * f32(total) * f32(total) / f32(len(counts))


@leaf
def _any(counts: np.ndarray) -> bool:
    union = np.uint8(0)
    for i in range(len(counts)):
        union = np.uint8(union | counts[i])
    return bool(union)


@leaf
def _insert(costs: np.ndarray, views: np.ndarray, cost: float, view: int) -> None:
    """Keep the cheapest views, in order."""
    i = len(costs) - 1
    if cost < costs[i]:
        while i and costs[i - 1] > cost:
            costs[i], views[i], i = costs[i - 1], views[i - 1], i - 1
        costs[i], views[i] = cost, view


@leaf
def _match(
    seen: np.ndarray,
    views: np.ndarray,
    counts: np.ndarray,
    corner: tuple[int, int],
    proposed: np.ndarray,
    shortlist: np.ndarray,
    costs: np.ndarray,
    enough: float,
    best: Any,
) -> None:
    """Match the tile whose ``corner`` is in this strip and at this byte."""
    (row, start), reach, column = corner, views.shape[1] // 2, len(counts) // TILE
    for i in range(len(costs)):
        costs[i], shortlist[i] = _OUT_OF_REACH, proposed[i]
    best.number = -1
    if not _any(counts):
        return
    tile, middle = seen[row, start:], start + reach * column
    for view in proposed:
        _insert(costs, shortlist, _cost(tile, views[view, reach, row, middle:], counts), view)
        if len(costs) == 1 and costs[0] < enough:
            break
    least, best.number = costs[0], shortlist[0]
    for view in shortlist[:_SHIFTED]:
        for dy in range(-reach, reach + 1):
            for dx in range(-reach, reach + 1):
                if dx == dy == 0 or least < enough:
                    continue
                cost = _cost(tile, views[view, reach + dy, row, middle + dx * column :], counts)
                if cost < least:
                    least, best.number, best.dx, best.dy = cost, view, dx, dy
    best.residual = np.sqrt(max(least, f32(0)) / len(counts))


@inner
def _as_bits(counted: np.ndarray, channels: int) -> np.ndarray:
    height, width = counted.shape
    bits, flat = np.empty((height * width, channels), np.uint8), counted.reshape(-1)
    for c in range(channels):
        for i in range(len(flat)):
            bits[i, c] = 255 * (flat[i] >> 7)
    return bits.reshape(height, width, channels)


@compiled
def nearest_tiles(
    pixels: np.ndarray,
    counted: np.ndarray,
    views: np.ndarray,
    proposed: np.ndarray,
    most: int,
    enough: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Match one level of a window's pyramid.

    Args:
        pixels: uint8, ``(height, width, channels)``.
        counted: uint8, ``(height, width)``: bright where pixels are compared.
        views: The strips of each good view. Their reach is how far they may be shifted.
        proposed: For each tile of the next coarser level, the views to try.
        most: How many views each tile is to propose.
        enough: For each tile, the residual under which no better match need be sought.

    Returns:
        A ``NEAREST_TILE`` for each tile, and the views that each proposes in its turn. A tile in
        which nothing is counted has the number -1.
    """
    height, width, channels = pixels.shape
    rows, columns, column = height // STRIDE - 1, width // STRIDE - 1, TILE * channels
    seen, counts = strips(pixels, 0)[0], strips(_as_bits(counted, channels), 0)[0]
    nearest, kept = np.zeros((rows, columns), NEAREST_TILE), min(most, proposed.shape[2])
    shortlists, costs = np.empty((rows, columns, kept), np.int32), np.empty(kept, np.float32)
    for y in range(rows):
        above = proposed[min(max(y - 1, 0) // 2, len(proposed) - 1)]
        for x in range(columns):
            start = x * STRIDE * column
            given = above[min(max(x - 1, 0) // 2, len(above) - 1)]
            own = counts[y, start : start + TILE * column]
            cost = len(own) * enough[y, x] ** 2
            _match(
                seen, views, own, (y, start), given, shortlists[y, x], costs, cost, nearest[y, x]
            )
    return nearest, shortlists
