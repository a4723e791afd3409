"""Soft shadows on a grey or white backdrop, where colour alone cannot tell them from an object.

A shadow fades in, and an object has a sharp edge. So a cell is shadow if it is a darker shade of
the backdrop, and can be reached in a straight line from two sides without crossing a sharp edge.
"""

import numpy as np

from eigenview.core.compiled import f32, inner, leaf
from eigenview.imaging.segmentation.backdrop import (
    DEEPEST_SHADOW,
    Backdrop,
    colour_at,
    contrast,
    level,
)

_UNSEEN, _OPEN, _CLOSED = 0, 1, 2


@leaf
def _brightness(picture: np.ndarray, y: int, x: int) -> float:
    y, x = min(max(y, 0), picture.shape[0] - 1), min(max(x, 0), picture.shape[1] - 1)
    last = picture.shape[2] - 1
    return level(f32(picture[y, x, 0]), f32(picture[y, x, last // 2]), f32(picture[y, x, last]))


@leaf
def _sharpness(picture: np.ndarray, row: int, column: int, cell: int) -> float:
    """The most that a short step across a cell exceeds its share of one three times as long."""
    gap, sharpest = max(1, round(cell / 3)), 0.0
    for across in range(2):
        dy, dx = gap * (1 - across), gap * across
        for k in range(-2, 3):
            y, x = row * cell + cell // 2 + k * dy, column * cell + cell // 2 + k * dx
            short = _brightness(picture, y + dy, x + dx) - _brightness(picture, y - dy, x - dx)
            long = _brightness(picture, y + 3 * dy, x + 3 * dx)
            long -= _brightness(picture, y - 3 * dy, x - 3 * dx)
            sharpest = max(sharpest, abs(short - long / 3))
    return sharpest


@inner
def allow_for_shadows(
    picture: np.ndarray,
    cell: int,
    cells: np.ndarray,
    backdrop: Backdrop,
    standing: np.ndarray,
    floor: float,
) -> None:
    """Lower ``backdrop.darkest`` in and next to shadows. Cells up to ``floor`` are backdrop."""
    rows, columns = standing.shape
    states, votes = np.zeros((rows, columns), np.uint8), np.zeros((rows, columns), np.uint8)
    for side in range(4):
        lines, length = (rows, columns) if side < 2 else (columns, rows)
        for line in range(lines):
            for step in range(length):
                along = length - 1 - step if side % 2 else step
                y, x = (line, along) if side < 2 else (along, line)
                if standing[y, x] <= floor:
                    continue
                if states[y, x] == _UNSEEN:
                    red, green, blue = colour_at(cells, y, x)
                    lit = backdrop.brightest[y, x]
                    stray = contrast(red, green, blue, backdrop.hue, f32(DEEPEST_SHADOW) * lit, lit)
                    sharp = max(0.04 * lit, 8 * backdrop.roughness)
                    soft = stray < floor + 0.015 * lit and _sharpness(picture, y, x, cell) < sharp
                    states[y, x] = _OPEN if soft else _CLOSED
                if states[y, x] == _CLOSED:
                    break
                votes[y, x] += 1
    # The shadow goes on right up to the object's edge, and deepens on the way.
    for y in range(rows):
        for x in range(columns):
            if votes[y, x] >= 2:
                red, green, blue = colour_at(cells, y, x)
                depth = backdrop.brightest[y, x] - level(red, green, blue)
                darkest = backdrop.brightest[y, x] - 1.3 * depth
                for j in range(max(y - 2, 0), min(y + 3, rows)):
                    for i in range(max(x - 2, 0), min(x + 3, columns)):
                        backdrop.darkest[j, i] = min(backdrop.darkest[j, i], darkest)
