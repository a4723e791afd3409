"""Tell objects from light by their edges: an object is bounded by sharp ones, and light is smooth.

The backdrop is whatever a flood from the frame's border reaches without crossing an edge. The
constants were chosen by eye on photographs of cloth, glare and metal. Those of the quick test
were chosen so that the objects of COIL seldom need the flood.
"""

from typing import NamedTuple

import numpy as np

from eigenview.core.compiled import f32, i32, i64, inner, leaf, u64
from eigenview.imaging.segmentation.backdrop import Backdrop, colour_at, level, strength_of, typical
from eigenview.imaging.segmentation.light import is_shadow, may_be_backdrop
from eigenview.imaging.segmentation.pieces import connected, runs_above

_CHROMA_GAIN = 2.0  # light changes brightness more than colour
_ABOVE_GRAIN = 3.0  # an edge is at least so many times the backdrop's typical one,
_OF_LIGHT = 0.04  # this share of its brightness,
_WEAK = 0.09  # and this share of the objects' edges
_STRONG = 0.25  # an edge of this share stops the flood even far from an object
_OWN = 0.4  # every object has one of this share
_CORE = 0.3  # of the objects' contrast: an object's strong parts pass this,
_CLOTH = 0.4  # and cloth and dust stay below this
_INLET = 4  # cells that the flood runs on between strong edges
RIM = 2  # cells that an edge takes up
_SKIRT = 3  # cells over which an object may fade out
_LEAST_RISE = 12  # grey levels within four cells, at the side of an object
_FADE = 0.04  # of the objects' contrast: glare rises by less in its first four cells
_DIM_SIDE = 0.25  # of an object's area, may trail off and still be its own,
_LEAST_TRAIL = 15  # unless so many cells of it run on to the frame's side or fade as glare does,
_TIGHT_CROP = 2500  # which says nothing in a picture of fewer cells than this
_SOFT = (0.01, 0.05)  # shares of an object's area at which doubt begins, and is full


class Flood(NamedTuple):
    """What was found in each cell."""

    reached: np.ndarray  # 1 where it is backdrop
    smooth: np.ndarray  # 1 where it might be, as in a hole
    edges: np.ndarray
    least_edge: float  # a piece with no higher edge is not an object


@leaf
def _faint_until(row: np.ndarray, start: int, end: int, step: int, faint: float) -> int:
    """The first cell from ``start`` that is not faint, or ``end``."""
    while start != end and row[start] < faint:
        start += step
    return start


@inner
def _cores(
    standing: np.ndarray, runs: np.ndarray, clusters: np.ndarray, core: float, rise: float
) -> np.ndarray:
    """For each cluster, the box round its sharp, strong parts: -left, right, -top and bottom."""
    last = standing.shape[1] - 1
    boxes = np.full((len(runs), 4), -standing.size, np.int64)
    for i in range(len(runs)):
        y, first, final, k = i64(runs[i, 0]), i64(runs[i, 1]), i64(runs[i, 2]), clusters[i]
        first = _faint_until(standing[y], first, final + 1, 1, core)
        if first > final:
            continue
        for x in (first, _faint_until(standing[y], final, first, -1, core)):
            if 1 < x < last - 1:
                left, right = standing[y, x - 2], standing[y, x + 2]
                if max(left, standing[y, x], right) - min(left, right) <= rise:
                    continue
            for side, bound in enumerate((-x, x, -y, y)):
                boxes[k, side] = max(boxes[k, side], bound + _SKIRT)
    return boxes


@inner
def doubt_of(
    cells: np.ndarray,
    backdrop: Backdrop,
    standing: np.ndarray,
    strength: float,
    runs: np.ndarray,
    labels: tuple[np.ndarray, np.ndarray],
) -> float:
    """A quick test for light in the outlines: from 0 to 1, as more of one trails off or is shadow.

    ``labels`` has the piece and the cluster of each run.
    """
    usual, (pieces, clusters), last = typical(backdrop), labels, standing.shape[1] - 1
    weak = f32(max(_WEAK * strength, _OF_LIGHT * level(*usual)))
    boxes, cloth = (
        _cores(standing, runs, clusters, f32(_CORE * strength), max(2 * weak, f32(_LEAST_RISE))),
        f32(_CLOTH * strength),
    )
    areas, shadows, trails = np.zeros(len(runs)), np.zeros(len(runs)), np.zeros((len(runs), 2))
    for i in range(len(runs)):
        if pieces[i] < 0:
            continue
        y, first, final, k = runs[i, 0], i64(runs[i, 1]), i64(runs[i, 2]), clusters[i]
        areas[k] += final - first + 1
        left, right = (-boxes[k, 0], boxes[k, 1]) if -boxes[k, 2] <= y <= boxes[k, 3] else (0, -1)
        if first == 0:  # cloth runs on to the frame's border
            left = max(left, _faint_until(standing[y], 0, final + 1, 1, cloth) - _SKIRT)
        if final == last:
            right = min(right, _faint_until(standing[y], last, first - 1, -1, cloth) + _SKIRT)
        for start, end in ((first, min(left, final + 1)), (max(right + 1, left, first), final + 1)):
            tip, within = (start, start + 4) if start == first else (final, final - 4)
            fades = end - start > 4 and standing[y, within] - standing[y, tip] < _FADE * strength
            for x in range(start, end):
                light = may_be_backdrop(colour_at(cells, y, x), usual, f32(strength), False)
                trails[k, i64(fades or start == 0 or end > last)] += light
        for start, inward in ((first, 1), (final, -1)):
            x = start
            while first <= x <= final and 0 < x < last:
                colour = colour_at(cells, y, x)
                if level(*colour) > backdrop.darkest[y, x]:
                    break
                bend = standing[y, x - 1] + standing[y, x + 1] - 2 * standing[y, x]
                gentle = abs(bend) < weak and may_be_backdrop(colour, usual, f32(strength), False)
                if not (gentle or is_shadow(colour, usual)):
                    break
                shadows[k] += x != start
                x += inward
    most = 0.0
    for k in range(len(runs)):
        trail = trails[k, 0] + trails[k, 1]
        if boxes[k, 1] >= 0 and (trails[k, 1] < _LEAST_TRAIL or standing.size < _TIGHT_CROP):
            trail = max(trail - _DIM_SIDE * areas[k], 0.0) * _DIM_SIDE
        most = max(most, (trail + shadows[k]) / max(areas[k], 1.0))
    return min(max((most - _SOFT[0]) / (_SOFT[1] - _SOFT[0]), 0.0), 1.0)


@inner
def _edges(cells: np.ndarray) -> np.ndarray:
    """The second difference of colour, across or down: an even slope of light has none."""
    channels, rows, columns = cells.shape
    flat = cells.reshape(channels, rows * columns)
    red, green, blue = flat[0], flat[channels // 2], flat[channels - 1]
    out = np.zeros(rows * columns, np.float32)
    for step in (1, columns):
        one, two = u64(step), u64(2 * step)
        for i in range(u64(max(len(out) - 2 * step, 0))):
            r = f32(red[i]) + f32(red[i + two]) - f32(2) * f32(red[i + one])
            g = f32(green[i]) + f32(green[i + two]) - f32(2) * f32(green[i + one])
            b = f32(blue[i]) + f32(blue[i + two]) - f32(2) * f32(blue[i + one])
            grey = level(r, g, b)
            chroma = f32(_CHROMA_GAIN**2) * abs(level(r * r, g * g, b * b) - grey * grey)
            out[i + one] = max(out[i + one], np.sqrt(grey * grey + chroma))
        for y in range(rows if step == 1 else 0):  # these ran on into another row
            out[y * columns] = out[y * columns + columns - 1] = 0
    return out.reshape(rows, columns)


@inner
def _grain(edges: np.ndarray, standing: np.ndarray, found: float) -> float:
    """The typical edge of the backdrop."""
    flat, contrasts, grain = edges.reshape(edges.size), standing.reshape(edges.size), f32(255)
    for _ in range(3):  # a mean, each time without what lies far above the last
        total = count = f32(1e-9)
        for i in range(len(flat)):
            quiet = f32((flat[i] <= f32(2.5) * grain + f32(1)) & (contrasts[i] <= f32(found)))
            total, count = total + quiet * flat[i], count + quiet
        grain = total / count
    return grain


@inner
def grown(marks: np.ndarray, steps: int, within: np.ndarray) -> np.ndarray:
    """Marked cells, and those that so many steps lead to, through the cells ``within``."""
    rows, columns = marks.shape
    for _ in range(steps):
        out = np.empty_like(marks)
        for y in range(rows):
            above, below = max(y - 1, 0), min(y + 1, rows - 1)
            for x in range(columns):
                out[y, x] = marks[above, x] | marks[y, x] | marks[below, x]
            for x in range(u64(columns - 1)):
                out[y, x] |= marks[y, x + u64(1)]
            for x in range(u64(columns - 1)):
                out[y, x + u64(1)] |= marks[y, x]
            for x in range(columns):
                out[y, x] &= within[y, x]
        marks = out
    return marks


@inner
def _eroded(marks: np.ndarray) -> np.ndarray:
    """The marked cells whose four neighbours are marked too."""
    rows, columns = marks.shape
    out = np.empty_like(marks)
    for y in range(rows):
        above, below = max(y - 1, 0), min(y + 1, rows - 1)
        for x in range(columns):
            out[y, x] = marks[above, x] & marks[y, x] & marks[below, x]
        for x in range(u64(columns - 1)):
            out[y, x] &= marks[y, x + u64(1)]
        for x in range(u64(columns - 1)):
            out[y, x + u64(1)] &= marks[y, x]
    return out


@inner
def _in_the_open(walls: np.ndarray, smooth: np.ndarray) -> np.ndarray:
    """1 for the smooth cells from which two sides of the frame can be seen past all walls."""
    rows, columns = walls.shape
    sides, out = np.zeros((rows, columns), np.uint8), np.empty((rows, columns), np.float32)
    for upwards in range(2):
        clear = np.ones(columns, np.uint8)
        for k in range(rows):
            y = rows - 1 - k if upwards else k
            for x in range(columns):
                clear[x] &= walls[y, x] == 0
                sides[y, x] += clear[x]
    for y in range(rows):
        first, last = columns, -1
        for x in range(columns):
            first = min(first, x if walls[y, x] else columns)
            last = max(last, x if walls[y, x] else -1)
        for x in range(columns):
            out[y, x] = smooth[y, x] * (i32(sides[y, x]) + i32(x < first) + i32(x > last) >= 2)
    return out


@inner
def _from_the_border(passable: np.ndarray, standing: np.ndarray, faint: float) -> np.ndarray:
    """1 for the passable cells that are joined to a faint one on the border."""
    rows, columns = standing.shape
    runs = runs_above(passable, f32(0))
    pieces, seeded = connected(runs, i64(0)), np.zeros(len(runs), np.bool_)
    for i in range(len(runs)):
        y = runs[i, 0]
        for x in (runs[i, 1], runs[i, 2]):
            if y == 0 or y == rows - 1 or x == 0 or x == columns - 1:
                seeded[pieces[i]] |= standing[y, x] < faint
    reached = np.zeros((rows, columns), np.uint8)
    for i in range(len(runs)):
        if seeded[pieces[i]]:
            for column in range(u64(runs[i, 1]), u64(runs[i, 2] + 1)):
                reached[u64(runs[i, 0]), column] = 1
    return reached


@inner
def flood(
    cells: np.ndarray, backdrop: Backdrop, standing: np.ndarray, strength: float, found: float
) -> Flood:
    """Flood the cells. Objects stand out by about ``strength``, and at least by ``found``."""
    rows, columns = standing.shape
    usual, edges, core = typical(backdrop), _edges(cells), f32(_CLOTH * strength)
    grain, height = _grain(edges, standing, found), strength_of(edges, 0.0)
    least = max(1 + _ABOVE_GRAIN * grain, _OF_LIGHT * level(*usual))
    weak = f32(max(least, _WEAK * max(height, strength)))
    flat = f32(1 + _ABOVE_GRAIN * grain)
    strong = f32(max(1.5 * weak, _STRONG * height))

    smooth, walls = np.empty((rows, columns), np.uint8), np.empty((rows, columns), np.uint8)
    for y in range(rows):
        for x in range(columns):
            light = may_be_backdrop(
                colour_at(cells, y, x), usual, f32(strength), edges[y, x] < flat
            )
            smooth[y, x] = light = light | (standing[y, x] < f32(found))
            walls[y, x] = (edges[y, x] >= strong) & ((standing[y, x] > core) | (not light))
    # Cloth may be rough. Unlike an object's side in shade, it runs on to the frame's border.
    near, cloth = grown(walls, i64(RIM), np.ones_like(walls)), np.empty((rows, columns), np.float32)
    for y in range(rows):
        for x in range(columns):
            faint = (standing[y, x] > f32(found)) & (standing[y, x] < core)
            cloth[y, x] = smooth[y, x] & faint & (near[y, x] == 0) & (edges[y, x] < strong)
    rough = _from_the_border(cloth, standing, core)
    for y in range(rows):
        for x in range(columns):
            smooth[y, x] &= (edges[y, x] < weak) | rough[y, x]

    # It runs only a little way between walls, or one gap in an outline would let it all in.
    reached = _from_the_border(_in_the_open(walls, smooth), standing, max(core, f32(found)))
    # Nor does it pass a gap one cell wide.
    smooth = grown(_eroded(smooth), i64(1), smooth)
    for y in range(rows):
        for x in range(columns):
            smooth[y, x] |= reached[y, x]
    reached = grown(reached, i64(_INLET), smooth)
    return Flood(reached, smooth, edges, max(strong, f32(_OWN * height)))
