"""Follow a backdrop through glare, shadows and folds, and interpolate it behind the objects."""

import numpy as np

from eigenview.core.compiled import f32, i64, inner
from eigenview.imaging.segmentation.backdrop import (
    HIGHEST_FOLD,
    Backdrop,
    chroma_of,
    colour_at,
    level,
    typical,
)
from eigenview.imaging.segmentation.flood import RIM, Flood, grown
from eigenview.imaging.segmentation.light import is_shadow

_DEEPENING = 0.3  # a shadow deepens by this share in the last cell before the object
_UMBRA = 0.85  # the darkest pixels of a hard shadow, against the mean of their cell
_FARTHEST = 1e-5  # the weight of the even backdrop; a reached cell has 1 over its squared distance


@inner
def _nearest_rows(reached: np.ndarray) -> np.ndarray:
    """The row of the nearest reached cell above each cell, and below it; -1 for none."""
    rows, columns = reached.shape
    out = np.empty((2, rows, columns), np.int32)
    for upwards in range(2):
        nearest = np.full(columns, -1, np.int32)
        for k in range(rows):
            y = rows - 1 - k if upwards else k
            for x in range(columns):
                nearest[x] = y if reached[y, x] else nearest[x]
                out[upwards, y, x] = nearest[x]
    return out


@inner
def _interpolated(cells: np.ndarray, even: Backdrop, flood: Flood) -> np.ndarray:
    """Four planes: the backdrop's lowest level, its highest, and its cast along and across."""
    _, rows, columns = cells.shape
    out, unfolded = (
        np.empty((4, rows, columns), np.float32),
        f32(1 / (1 + HIGHEST_FOLD * even.tint)),
    )
    for y in range(rows):
        for x in range(columns):
            red, green, blue = colour_at(cells, y, x)
            along, across = chroma_of(red, green, blue, even.hue)
            out[0, y, x] = out[1, y, x] = level(red, green, blue)
            out[2, y, x], out[3, y, x] = along - even.hue.chroma, across

    reached = flood.reached
    nearest, rim = _nearest_rows(reached), grown(reached, i64(RIM), np.ones_like(reached))
    for y in range(rows):
        left = right = -1
        for x in range(columns):
            if reached[y, x]:
                left = x
                continue
            lit, total = even.brightest[y, x] * unfolded, f32(_FARTHEST)
            mean, along, across = total * lit, f32(0), f32(0)
            # Inside an object, a shadow's level would only hide the parts that happen to share it.
            if rim[y, x] or flood.smooth[y, x]:
                while right <= x or (right < columns and not reached[y, right]):
                    right += 1
                above, below = i64(nearest[0, y, x]), i64(nearest[1, y, x])
                for j, i in ((y, left), (y, right), (above, x), (below, x)):
                    if j >= 0 and 0 <= i < columns:
                        weight = f32(1) / f32((j - y + i - x) ** 2)
                        total, mean = total + weight, mean + weight * out[1, j, i]
                        along += weight * out[2, j, i]
                        across += weight * out[3, j, i]
            mean /= total
            deepening = f32(_DEEPENING) * min(total, f32(1)) * max(lit - mean, f32(0))
            # The walls of a hole may keep glare out of it.
            out[0, y, x], out[1, y, x] = (mean if rim[y, x] else min(mean, lit)) - deepening, mean
            out[2, y, x], out[3, y, x] = along / total, across / total
    return out


@inner
def uneven(cells: np.ndarray, even: Backdrop, flood: Flood, share: float) -> Backdrop:
    """The backdrop as it is in each cell, given the one that its border suggested.

    Only ``share`` of the difference is made, so that outlines do not jump between views.
    """
    _, rows, columns = cells.shape
    planes, usual, tint = _interpolated(cells, even, flood), typical(even), f32(even.tint)
    darkest, brightest, cast = planes[0], planes[1], planes[2:]
    # A coloured backdrop keeps its range of levels, and a shadow does not make it any greyer.
    for y in range(rows):
        for x in range(columns):
            lit = even.brightest[y, x] / (f32(1) + f32(HIGHEST_FOLD) * tint)
            low = even.darkest[y, x] + max(darkest[y, x] - lit, f32(0))
            darkest[y, x] = min(darkest[y, x], low)
            brightest[y, x] += even.brightest[y, x] - lit
            cast[0, y, x] -= tint * min(cast[0, y, x], f32(0)) * (flood.reached[y, x] == 0)
    # A hard shadow stops the flood, but its hue gives it away.
    for y in range(rows):
        for x in range(columns):
            if not flood.reached[y, x] and is_shadow(colour_at(cells, y, x), usual):
                low = f32(_UMBRA) * level(*colour_at(cells, y, x))
                for j in range(max(y - 1, 0), min(y + 2, rows)):
                    for i in range(max(x - 1, 0), min(x + 2, columns)):
                        darkest[j, i] = min(darkest[j, i], low)
                        brightest[j, i] = max(brightest[j, i], even.brightest[j, i])
    for y in range(rows if share < 1 else 0):
        for x in range(columns):
            darkest[y, x] += f32(1 - share) * (even.darkest[y, x] - darkest[y, x])
            brightest[y, x] += f32(1 - share) * (even.brightest[y, x] - brightest[y, x])
            cast[0, y, x] *= f32(share)
            cast[1, y, x] *= f32(share)
    return Backdrop(even.colour, even.hue, darkest, brightest, cast, even.roughness, even.tint)
