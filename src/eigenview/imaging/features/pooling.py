"""Pool planes into overlapping cells, and scale the result."""

from functools import cache

import numpy as np

from eigenview.core.compiled import f32, inner, u64


@inner
def rescale(vector: np.ndarray, length: float) -> None:
    """Scale a vector to a length, in place. Zeros stay so."""
    squares = f32(1e-30)
    for i in range(len(vector)):
        squares += vector[i] * vector[i]
    gain = f32(length) / np.sqrt(squares)
    for i in range(len(vector)):
        vector[i] *= gain


@cache
def pooling(size: int, cells: int, shift: float = 0.0) -> np.ndarray:
    """Gaussian weights that average ``size`` pixels into ``cells`` overlapping cells.

    The cells may lie ``shift`` pixels further on.
    """
    width = size / cells
    centres = (np.arange(cells)[:, None] + 0.5) * width - 0.5
    offsets = (centres + shift - np.arange(size)) / max(width, 1)
    weights = np.exp(-2 * offsets**2) * (np.abs(offsets - shift / max(width, 1)) < 1.5)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


@inner
def pool(planes: np.ndarray, down: np.ndarray, across: np.ndarray, out: np.ndarray) -> None:
    """Pool ``planes``, shape (size, count, size), into ``out``, row by row."""
    size, count, _ = planes.shape
    rows, line = planes.reshape(size, count * size), np.empty(count * size, np.float32)
    lines, done = line.reshape(count, size), u64(0)
    for cell in range(len(down)):
        for i in range(len(line)):
            line[i] = 0
        for y in range(size):
            weight = down[cell, y]
            if weight > 0:
                for i in range(len(line)):
                    line[i] += weight * rows[y, i]
        for plane in range(count):
            for column in range(len(across)):
                total = f32(0)
                for x in range(size):
                    total += across[column, x] * lines[plane, x]
                out[done] = total
                done += u64(1)
