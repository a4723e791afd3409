"""What may change between two shoots, and what each change does to a vector of structure.

A *change* is a vector of amounts, each in standard deviations of its prior. Its *tangents* are the
derivatives of a region's vector by those amounts (Simard and others, "tangent distance").
"""

from typing import Any, NamedTuple

import numpy as np

from eigenview.core.compiled import f32, inner, leaf
from eigenview.imaging.features.structure import (
    BLUE,
    BLUE_AXIS,
    BRIGHTNESS,
    CHROMA,
    EDGE_CELLS,
    EDGES,
    LENGTH,
    OUTLINE,
    PLANES,
    RED,
    RED_AXIS,
    TONE_CELLS,
    TONE_WEIGHTS,
    cell_centres,
    interpolated,
    products,
    smoothed,
)


class Change(NamedTuple):
    """The amounts of a change. Those up to the height move pixels, and the rest alter tones."""

    roll: float
    shift_across: float
    shift_down: float
    scale: float
    squash: float
    shear: float
    height: float
    red_gain: float
    blue_gain: float
    saturation: float
    contrast: float
    level: float
    slope_across: float
    slope_down: float


# The priors are what a careless second camera does. They were not fitted.
_HEIGHT_DEGREES = 8.0
_SHIFT, _SCALE, _ROLL, _SQUASH, _SHEAR = 0.05, 0.05, 0.06, 0.04, 0.025
_GAIN, _SATURATION, _CONTRAST, _LEVEL, _SLOPE = 0.1, 0.2, 0.3, 0.1, 0.3

# How each moves a pixel (x, y, 1), in half sides from the middle of the patch.
_FLOWS = np.array(
    [
        [[0, -_ROLL, 0], [_ROLL, 0, 0]],
        [[0, 0, _SHIFT], [0, 0, 0]],
        [[0, 0, 0], [0, 0, _SHIFT]],
        [[_SCALE, 0, 0], [0, _SCALE, 0]],
        [[-_SQUASH / 2, 0, 0], [0, _SQUASH / 2, 0]],
        [[0, _SHEAR / 2, 0], [_SHEAR / 2, 0, 0]],
    ],
    np.float32,
)
CHANGES = len(Change._fields)
_AT: Any = Change(*range(CHANGES))  # where each lies in a vector
HEIGHT, WARPS = _AT.height, _AT.red_gain

_CENTRES = cell_centres()
_PLAIN_CELL = 0.05  # of the mean edge energy; a cell with less is taken not to move


@inner
def affine_of(change: np.ndarray) -> np.ndarray:
    """The 2 x 3 map from a learned view's square to the region's."""
    affine = np.zeros((2, 3))
    affine[0, 0] = affine[1, 1] = 1
    for k in range(len(_FLOWS)):
        for i in range(2):
            for j in range(3):
                affine[i, j] += change[k] * _FLOWS[k, i, j]
    return affine


@inner
def parallax(described: np.ndarray, turning: np.ndarray) -> np.ndarray:
    """How far down each edge cell moves for one unit of the camera's height.

    A point moves sideways as the object turns, and up or down as the camera rises, both in
    proportion to its depth. So the optical flow along the manifold, by Lucas and Kanade's method,
    is that flow too, up to its sign. ``turning`` is the manifold's slope for a degree of pose.
    """
    across, down = described[1], described[2]
    xx, yy = smoothed(products(across, across)), smoothed(products(down, down))
    xy = smoothed(products(across, down))
    xt, yt = smoothed(products(across, turning)), smoothed(products(down, turning))
    ridge = f32(1e-9)
    for y in range(EDGE_CELLS):
        for x in range(EDGE_CELLS):
            ridge += f32(_PLAIN_CELL / EDGE_CELLS**2) * (xx[y, x] + yy[y, x])
    for y in range(EDGE_CELLS):
        for x in range(EDGE_CELLS):
            a, b, c = xx[y, x] + ridge, xy[y, x], yy[y, x] + ridge
            xt[y, x] = f32(_HEIGHT_DEGREES) * (c * xt[y, x] - b * yt[y, x]) / (a * c - b * b)
    return xt


@inner
def spread(cells: np.ndarray, elements: np.ndarray, pixels: np.ndarray) -> None:
    """Write a value for each edge cell out to a vector's elements, and to the planes' pixels."""
    for i in range(LENGTH):
        elements[i] = interpolated(cells, _CENTRES[0, i], _CENTRES[1, i])
    middle, half = f32((len(pixels) - 1) / 2), f32((len(pixels) - 2) / 2)
    for y in range(len(pixels)):
        for x in range(len(pixels)):
            pixels[y, x] = interpolated(cells, (f32(x) - middle) / half, (f32(y) - middle) / half)


@leaf
def _tinted(a: float, b: float, red: float, blue: float) -> tuple[float, float]:
    """How a chromaticity moves as the logarithms of the gains move along its two axes."""
    r, g = 1 / 3 + a * RED_AXIS - b * BLUE_AXIS, 1 / 3 - a * RED_AXIS - b * BLUE_AXIS
    dr = r * (red * RED_AXIS - blue * BLUE_AXIS)
    dg = g * (-red * RED_AXIS - blue * BLUE_AXIS)
    db = (1 - r - g) * 2 * blue * BLUE_AXIS
    total = dr + dg + db
    return (dr - dg) * RED_AXIS - a * total, (2 * db - dr - dg) * BLUE_AXIS - b * total


@leaf
def _tone_tangents(vector: np.ndarray, first: int, out: np.ndarray) -> None:
    """Write the tangents of the tones in the cell that begins at element ``first``."""
    cover = vector[first + OUTLINE * TONE_CELLS] / TONE_WEIGHTS[OUTLINE]
    i, j = first + RED * TONE_CELLS, first + BLUE * TONE_CELLS
    unit = CHROMA * TONE_WEIGHTS[RED] * cover + 1e-9
    for k in (_AT.red_gain, _AT.blue_gain):
        red = 1.0 if k == _AT.red_gain else 0.0
        da, db = _tinted(vector[i] / unit, vector[j] / unit, red, 1 - red)
        out[k, i], out[k, j] = _GAIN * unit * da, _GAIN * unit * db
    for k in (i, j):
        out[_AT.saturation, k] = _SATURATION * vector[k]
    i, lit = first + BRIGHTNESS * TONE_CELLS, TONE_WEIGHTS[BRIGHTNESS] * cover
    out[_AT.contrast, i], out[_AT.level, i] = _CONTRAST * vector[i], _LEVEL * lit
    out[_AT.slope_across, i] = _SLOPE * lit * _CENTRES[0, i]
    out[_AT.slope_down, i] = _SLOPE * lit * _CENTRES[1, i]


@inner
def tangents_of(described: np.ndarray, lift: np.ndarray, rolls: bool, out: np.ndarray) -> None:
    """Write a tangent for each change, from a vector and its two slopes.

    ``lift`` is the parallax at each element. Without ``rolls``, a roll is left to the manifold.
    """
    vector, across, down = described[0], described[1], described[2]
    for k in range(len(_FLOWS)):
        flow, free = _FLOWS[k], f32(rolls or k != _AT.roll)
        a, b, c, d, e, f = flow[0, 0], flow[0, 1], flow[0, 2], flow[1, 0], flow[1, 1], flow[1, 2]
        for i in range(LENGTH):
            x, y = _CENTRES[0, i], _CENTRES[1, i]
            out[k, i] = free * (across[i] * (a * x + b * y + c) + down[i] * (d * x + e * y + f))
    for i in range(LENGTH):
        out[HEIGHT, i] = down[i] * lift[i]

    for k in range(WARPS, CHANGES):
        for i in range(LENGTH):
            out[k, i] = 0
    for row in range(TONE_CELLS):
        for column in range(TONE_CELLS):
            _tone_tangents(vector, EDGES + row * PLANES * TONE_CELLS + column, out)
