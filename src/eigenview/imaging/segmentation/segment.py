"""Segmentation: find what stands out from a plain backdrop, and outline it to part of a pixel.

Objects are found on a shrunken picture, then outlined at full size. An outline is a *matte*:
0 on the backdrop, 255 on the object, and between the two where contrast is low. Moments of a
soft matte are far steadier than those of a hard mask.
"""

import numpy as np

from eigenview.core.compiled import compiled, f32, i32, inner, u64
from eigenview.imaging.regions import GEOMETRY, cut, measure
from eigenview.imaging.resample import part, shrink
from eigenview.imaging.segmentation.backdrop import (
    Backdrop,
    contrast,
    contrasts,
    estimate,
    strength_of,
)
from eigenview.imaging.segmentation.bars import between_bars
from eigenview.imaging.segmentation.flood import doubt_of, flood
from eigenview.imaging.segmentation.pieces import group, runs_above
from eigenview.imaging.segmentation.shading import uneven

_CELLS_ACROSS = 100
_CELL = (3, 16)  # pixels across a cell, at least and at most,
_FEWEST_CELLS = 24  # unless the shorter side would have fewer cells than this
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
def _cell_of(height: int, width: int) -> int:
    """The pixels across a cell."""
    cell = min(max(round(np.sqrt(height * width) / _CELLS_ACROSS), _CELL[0]), _CELL[1])
    return max(1, min(cell, min(height, width) // _FEWEST_CELLS))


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
            for y in range(y0, y1):
                for column in range(u64(x0), u64(x1)):
                    near[y, column] = 1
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
def _outlines(
    picture: np.ndarray,
    backdrop: Backdrop,
    standing: np.ndarray,
    runs: np.ndarray,
    labels: tuple[np.ndarray, np.ndarray],
    threshold: float,
    soft: bool,
    is_matte: bool,
) -> list[Segment]:
    """Outline each cluster as one, and then each of its pieces if there are several."""
    pieces, clusters = labels
    cell, chosen = _cell_of(len(picture), picture.shape[1]), np.empty(len(runs), np.bool_)
    outlines: list[Segment] = []
    for cluster in range(len(runs)):
        if pieces[cluster] != cluster or clusters[cluster] != cluster:
            continue
        count, whole = 0, len(outlines)
        for i in range(len(runs)):
            count += pieces[i] == i and clusters[i] == cluster
        for piece in range(-1, len(runs) if count > 1 else 0):  # -1 is the whole cluster
            if piece >= 0 and (pieces[piece] != piece or clusters[piece] != cluster):
                continue
            for i in range(len(runs)):
                chosen[i] = clusters[i] == cluster and (piece < 0 or piece == pieces[i])
            onset = _onset(backdrop, _strength(standing, runs, chosen))
            onset = threshold or max(onset, 1.5 * backdrop.roughness) * (1.0 if soft else 1.5)
            ramp = (onset, onset * _RAMP if soft else onset + 1e-3)
            ramp = (0.0, 254.9) if is_matte else ramp
            matte, left, top = _matte(picture, backdrop, cell, runs, chosen, ramp)
            outlines.append((matte, left, top, -1 if piece < 0 else whole))
    return outlines


# Numba optimises a callee again in each caller above it. So all the steps are called from here:
# with two more levels between this and the flood, it takes half as long again to compile.
@compiled
def segment(
    source: np.ndarray,
    threshold: float,
    soft: bool,
    colour: np.ndarray,
    pixels: np.ndarray,
    by_moments: bool,
    size: int,
    margin: int,
) -> tuple[list[Segment], np.ndarray, np.ndarray]:
    """Outline everything that stands out in ``source``, and cut it out of ``pixels``.

    Pieces that lie close together are outlined as one, and then each alone: only recognition
    can tell one object in two pieces from two objects. A ``threshold`` above 0 fixes the
    contrast at which an object begins. If the backdrop's ``colour`` is known, ``source`` is a
    matte already.

    Returns:
        The outlines, and the patch and the ``GEOMETRY`` record of each.
    """
    is_matte, (height, width, channels) = len(colour) > 0, pixels.shape
    threshold = _IN_A_MATTE if is_matte else threshold
    x, y, across, down = box = (0, 0, width, height) if is_matte else between_bars(pixels)
    source, pixels, cell = part(source, box), part(pixels, box), _cell_of(down, across)
    cells = np.empty((source.shape[2], down // cell, across // cell), np.uint8)
    shrink(source, cell, cells)
    backdrop = estimate(np.zeros(cells.shape, np.uint8) if is_matte else cells)

    # On a dark backdrop, a hard outline is a plain threshold, as in the published method.
    may_flood = not is_matte and (soft or backdrop.colour[1] > _SHOWS_SHADOWS)
    floor, edges, least_edge = 1.5 + 3 * backdrop.roughness, backdrop.darkest, f32(0)
    while True:  # against an even backdrop; then, if that is in doubt, against an uneven one
        standing = contrasts(cells, backdrop)
        strength = strength_of(standing, floor)
        found = threshold or max(floor, _onset(backdrop, strength))
        runs = runs_above(standing, f32(found))
        peaks, faint = (edges, least_edge) if least_edge else (standing, threshold or 2 * found)
        labels = group(runs, peaks, f32(faint))
        doubt = doubt_of(cells, backdrop, standing, strength, runs, labels) if may_flood else 0.0
        if not doubt:
            break
        flooded = flood(cells, backdrop, standing, strength, found)
        backdrop = uneven(cells, backdrop, flooded, doubt)
        edges, least_edge, may_flood = flooded.edges, flooded.least_edge, False
    segments = _outlines(source, backdrop, standing, runs, labels, threshold, soft, is_matte)

    full = size + 2 * margin
    patches = np.empty((len(segments), channels + 1, full, full), np.uint8)
    records = np.zeros(len(segments), GEOMETRY)
    for i, (matte, left, top, cluster) in enumerate(segments):
        geometry = records[i]
        geometry.frame[0], geometry.frame[1] = across, down  # a bar cuts as the frame does
        for c in range(3):
            geometry.backdrop[c] = colour[c] if is_matte else backdrop.colour[c]
        measure(matte, left, top, by_moments, geometry)
        if geometry.area:
            cut(pixels, matte, left, top, geometry, size, 1.0, patches[i])
        geometry.frame[0], geometry.frame[1] = width, height
        for axis, shift in enumerate((x, y)):
            geometry.centre[axis] += shift
            geometry.box[axis] += shift
        segments[i] = matte, left + x, top + y, cluster
    return segments, patches, records
