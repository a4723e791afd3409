"""Segmentation: find what stands out from a plain backdrop, and outline it to part of a pixel.

Objects are found on a shrunken picture, then outlined at full size. An outline is a *matte*:
0 on the backdrop, 255 on the object, and between the two where contrast is low. Moments of a
soft matte are far steadier than those of a hard mask.
"""

import numpy as np

from eigenview.core.compiled import f32, i32, inner
from eigenview.imaging.resample import shrink
from eigenview.imaging.segmentation.backdrop import (
    Backdrop,
    contrast,
    contrasts,
    estimate,
    strength_of,
)
from eigenview.imaging.segmentation.flood import doubt_of, flood
from eigenview.imaging.segmentation.pieces import group, runs_above
from eigenview.imaging.segmentation.shading import uneven

_CELLS_ACROSS = 100
_SHOWS_SHADOWS = 45  # on a darker backdrop, a shadow never passes the threshold
_IN_A_MATTE = 24.0  # a cell of a given matte is part of an object above this
_RAMP = 3.5  # a soft matte is full at this many times the contrast where it starts

# The first four fields of an ``Outline``. Compiled code hands a plain tuple over more quickly.
Segment = tuple[np.ndarray, int, int, int]


@inner
def _strength(cells: np.ndarray, runs: np.ndarray, chosen: np.ndarray) -> float:
    """As ``strength_of``, for the chosen runs alone."""
    squares = cubes = f32(1e-9)
    for i in range(len(runs)):
        if chosen[i]:
            row = cells[runs[i, 0], runs[i, 1] : runs[i, 2] + 1]
            for x in range(len(row)):
                squares += row[x] * row[x]
                cubes += row[x] * row[x] * row[x]
    return cubes / squares


@inner
def _onset(backdrop: Backdrop, strength: float) -> float:
    """The contrast at which the object begins: low on pure black, higher on a lit backdrop."""
    lit = (backdrop.colour[0] + backdrop.colour[1] + backdrop.colour[2]) / 3
    by_brightness = max(0.04 * strength, min(0.1 * strength, 0.45 * lit))
    return (1 - backdrop.tint) * by_brightness + backdrop.tint * 0.1 * backdrop.hue.chroma


@inner
def _pieces(
    cells: np.ndarray, backdrop: Backdrop, threshold: float, may_flood: bool
) -> tuple[Backdrop, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The backdrop, made uneven if need be; the contrasts; and the runs, pieces and clusters."""
    floor, edges, least_edge = 1.5 + 3 * backdrop.roughness, backdrop.darkest, f32(0)
    while True:  # at most twice; a loop, since every call is compiled in line
        standing = contrasts(cells, backdrop)
        strength = strength_of(standing, floor)
        found = threshold or max(floor, _onset(backdrop, strength))
        runs = runs_above(standing, f32(found))
        peaks, faint = (edges, least_edge) if least_edge else (standing, threshold or 2 * found)
        labels = group(runs, peaks, f32(faint))
        doubt = doubt_of(cells, backdrop, standing, strength, runs, labels) if may_flood else 0.0
        if not doubt:
            return backdrop, standing, runs, labels[0], labels[1]
        flooded = flood(cells, backdrop, standing, strength, found)
        backdrop = uneven(cells, backdrop, flooded, doubt)
        edges, least_edge, may_flood = flooded.edges, flooded.least_edge, False


@inner
def _matte(
    picture: np.ndarray,
    backdrop: Backdrop,
    cell: int,
    runs: np.ndarray,
    chosen: np.ndarray,
    ramp: tuple[float, float],
) -> tuple[np.ndarray, int, int]:
    """Outline the chosen runs, and one cell round them, at full size."""
    height, width, channels = picture.shape
    rows, columns = backdrop.darkest.shape
    near = np.zeros((rows, columns), np.uint8)
    first_row, last_row, first_column, last_column = rows, 0, columns, 0
    for i in range(len(runs)):
        if chosen[i]:
            y0, y1 = max(runs[i, 0] - 1, 0), min(runs[i, 0] + 2, rows)
            x0, x1 = max(runs[i, 1] - 1, 0), min(runs[i, 2] + 2, columns)
            near[y0:y1, x0:x1] = 1
            first_row, last_row = min(first_row, y0), max(last_row, y1)
            first_column, last_column = min(first_column, x0), max(last_column, x1)
    top, left = first_row * cell, first_column * cell
    bottom = height if last_row == rows else last_row * cell
    right = width if last_column == columns else last_column * cell

    # Whole vectors are quicker than a ragged end, and the extra pixels come out as zero.
    span = min((right - left + 31) // 32 * 32, width)
    left = min(left, width - span)
    owner = np.empty(span, np.uint32)
    for x in range(span):
        owner[x] = min((left + x) // cell, columns - 1)
    matte = np.empty((bottom - top, span, 1), np.uint8)
    lines = np.empty((5, span), np.float32)
    low, high, along, across, gain = lines[0], lines[1], lines[2], lines[3], lines[4]
    onset, slope, hue = f32(ramp[0]), f32(255 / (ramp[1] - ramp[0])), backdrop.hue
    pixels, flat = picture.reshape(height, width * channels), matte.reshape(bottom - top, span)
    for y in range(top, bottom):
        row = y // cell
        if y % cell == 0 and row < rows:
            for x in range(span):
                low[x], high[x] = backdrop.darkest[row, owner[x]], backdrop.brightest[row, owner[x]]
                along[x], across[x] = (
                    backdrop.cast[0, row, owner[x]],
                    backdrop.cast[1, row, owner[x]],
                )
                gain[x] = slope * near[row, owner[x]]
        line, out = pixels[y, left * channels :], flat[y - top]
        if channels == 3:
            for x in range(span):
                red, green, blue = f32(line[3 * x]), f32(line[3 * x + 1]), f32(line[3 * x + 2])
                out[x] = _opacity(
                    contrast(red, green, blue, hue, low[x], high[x], (along[x], across[x])) - onset,
                    gain[x],
                )
        else:
            for x in range(span):
                grey = f32(line[x])
                out[x] = _opacity(max(low[x] - grey, grey - high[x]) - onset, gain[x])
    return matte, left, top


@inner
def _opacity(excess: float, gain: float) -> int:
    return i32(min(max(excess * gain, f32(0)), f32(255)))


@inner
def segment(
    picture: np.ndarray, threshold: float, soft: bool, is_matte: bool
) -> tuple[list[Segment], np.ndarray]:
    """Outline everything that stands out from the backdrop; also return the backdrop's colour.

    Pieces that lie close together are outlined as one, and then each alone: only recognition
    can tell one object in two pieces from two objects. A ``threshold`` above 0 fixes the
    contrast at which an object begins, and ``is_matte`` says that the picture is a matte already.
    """
    height, width, channels = picture.shape
    threshold = _IN_A_MATTE if is_matte else threshold
    cell = min(max(round(np.sqrt(height * width) / _CELLS_ACROSS), 3), 16)
    cell = max(1, min(cell, min(height, width) // 24))
    cells = np.empty((channels, height // cell, width // cell), np.uint8)
    shrink(picture, cell, cells)
    backdrop = estimate(np.zeros(cells.shape, np.uint8) if is_matte else cells)
    # On a dark backdrop, a hard outline is a plain threshold, as in the published method.
    may_flood = not is_matte and (soft or backdrop.colour[1] > _SHOWS_SHADOWS)
    backdrop, standing, runs, pieces, clusters = _pieces(cells, backdrop, threshold, may_flood)

    outlines: list[Segment] = []
    chosen = np.empty(len(runs), np.bool_)
    for cluster in range(len(runs)):
        if pieces[cluster] != cluster or clusters[cluster] != cluster:
            continue
        members = [-1]  # the whole cluster, then its pieces if there are several
        for i in range(len(runs)):
            if pieces[i] == i and clusters[i] == cluster:
                members.append(i)
        whole = len(outlines)
        for piece in members[: 1 if len(members) == 2 else len(members)]:
            for i in range(len(runs)):
                chosen[i] = clusters[i] == cluster and piece in (-1, pieces[i])
            onset = _onset(backdrop, _strength(standing, runs, chosen))
            onset = threshold or max(onset, 1.5 * backdrop.roughness) * (1.0 if soft else 1.5)
            ramp = (onset, onset * _RAMP if soft else onset + 1e-3)
            ramp = (0.0, 254.9) if is_matte else ramp
            matte, left, top = _matte(picture, backdrop, cell, runs, chosen, ramp)
            outlines.append((matte, left, top, -1 if piece < 0 else whole))
    return outlines, backdrop.colour
