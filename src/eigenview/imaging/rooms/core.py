"""The core: the part of a turning object that never uncovers the room, and may never change.

A plain middle stands as still as the room, so it is in the plate. It is told by having the colours
of what moves, or by being round about the axis.
"""

import numpy as np

from eigenview.imaging.rooms.pixels import bins_of, grown, histogram, main_pieces

_SAMPLES = 2000  # colours that each mixture of Gaussians is fitted to
# If what moves shrinks below this share at times, it is a label or a handle on a round body...
_COMES_AND_GOES = 0.4
_BULKY = 0.15  # ...unless it then still fills this share of the hull, with what has no plate
_SHADES = np.linspace(0.7, 1.1, 9)  # of a round body, from side to side, against its middle
# Where a round body is sure to be, in shares of the hull. Lower down may be the platter.
_SEED_DEPTHS, _SEED_RADIUS = (0.15, 0.6), 0.1
_BELOW = 0.3  # of the hull's width: how far a body may reach below what moves on it
_TRUSTED = 0.35  # of the way into the hull; further in, the plate may show the object
_FOREIGN = 0.2  # but not in a colour that is so much rarer on what moves than in the plate
_WIDEST_CAP = 1.35  # against the neck below it
_CLEAR_EDGE = 20.0  # grey levels
_SMOOTH = 8.0  # grey levels a pixel; the inside of a neck or a lid is no busier


def core_of(
    stack: np.ndarray,
    plate: np.ndarray,
    known: np.ndarray,
    moving: np.ndarray,
    hull: np.ndarray,
    *,
    platter: bool,
) -> np.ndarray:
    """The core's pixels.

    Args:
        stack: The pictures.
        plate: What stays in them.
        known: Where something does.
        moving: For each picture, where it differs from the plate.
        hull: Of all that changes.
        platter: Whether there may be one. If not, whatever never stays is of the object.
    """
    import cv2

    left, top, width, height = cv2.boundingRect(hull.astype(np.uint8))
    rows, columns = np.ogrid[: len(hull), : hull.shape[1]]
    from_axis = np.abs(columns - left - width / 2)
    outside = (from_axis > width / 2 + 3) | (rows > top + height + _BELOW * width) | (rows == 0)
    seeds, areas = ~known, moving.sum(axis=(1, 2))
    least = float(np.quantile(areas, 0.1))
    round_body = least < _COMES_AND_GOES * areas.max() and least + seeds.sum() < _BULKY * hull.sum()
    if round_body:
        down = np.flatnonzero(hull[:, left + width // 2])
        depth = (rows - down[0]) / len(down)
        upper = (depth > _SEED_DEPTHS[0]) & (depth < _SEED_DEPTHS[1])
        seeds = seeds | (from_axis < _SEED_RADIUS * min(width, height)) & upper
        shades = np.minimum(plate[seeds] * _SHADES[:, None, None], 255).astype(np.uint8)
        own = [stack[moving], np.vstack(shades)]
    else:
        own = [stack[moving | grown(seeds, -2)]]
    if not (own := [each for each in own if len(each)]):
        return seeds
    depths = cv2.distanceTransform(hull.astype(np.uint8), cv2.DIST_L2, 3)
    foreign = histogram(stack[moving]) < _FOREIGN * histogram(plate[known & hull])
    outer = known & ((depths <= _TRUSTED * depths.max()) | foreign[bins_of(plate)])
    labels = np.where(seeds, cv2.GC_FGD if round_body else cv2.GC_PR_FGD, cv2.GC_PR_BGD)
    if not platter:
        labels[grown(seeds, -2)] = cv2.GC_FGD
    labels[outside] = cv2.GC_BGD
    core = _graph_cut(plate, labels.astype(np.uint8), own, outside if round_body else outer)
    if not (core := main_pieces(core, hull))[hull].any():
        return core
    if round_body:  # a label's colours may have been taken for the room's, at the body's side
        above, below = np.logical_or.accumulate(core), np.logical_or.accumulate(core[::-1])[::-1]
        core |= above & below & hull
    # What never changes is round, so it lies alike on both sides of the axis.
    axis = _axis_of(core & hull.any(axis=1, keepdims=True))
    alike = grown(mirrored(core, axis), 2)
    if round_body:
        return _with_top(main_pieces(core & alike, hull), plate, axis)
    return main_pieces(core & (alike | hull), hull)


def _axis_of(core: np.ndarray) -> float:
    """The column that most rows are centred on."""
    rows = core[core.any(axis=1)]
    return (
        float(np.median(rows.argmax(axis=1) + len(rows.T) - 1 - rows[:, ::-1].argmax(axis=1))) / 2
    )


def mirrored(mask: np.ndarray, axis: float) -> np.ndarray:
    """A mask, reflected about a column."""
    columns = round(2 * axis) - np.arange(mask.shape[1])
    return mask.take(columns, axis=1, mode="clip") & (columns >= 0) & (columns < mask.shape[1])


def _graph_cut(
    plate: np.ndarray, labels: np.ndarray, own: list[np.ndarray], room: np.ndarray
) -> np.ndarray:
    """GrabCut (Rother, Kolmogorov and Blake, 2004), with the object's colours given."""
    import cv2

    def in_colour(pixels: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(np.broadcast_to(pixels, (*pixels.shape[:2], 3)))

    def some(colours: np.ndarray, count: int) -> np.ndarray:
        return colours[np.linspace(0, len(colours) - 1, count).astype(int)]

    mixtures, nowhere = (np.zeros((1, 65)), np.zeros((1, 65))), (0, 0, 0, 0)
    theirs = np.vstack([some(each, _SAMPLES // len(own)) for each in own])
    sides = np.repeat(np.array([[cv2.GC_BGD], [cv2.GC_FGD]], np.uint8), _SAMPLES, axis=1)
    cv2.setRNGSeed(0)  # it starts from k-means
    for _ in range(2):
        table = in_colour(np.array([some(plate[room], _SAMPLES), theirs]))
        cv2.grabCut(table, sides, nowhere, *mixtures, 3, cv2.GC_INIT_WITH_MASK)
        cut = labels.copy()
        cv2.grabCut(in_colour(plate), cut, nowhere, *mixtures, 1, cv2.GC_EVAL_FREEZE_MODEL)
        room = (cut == cv2.GC_BGD) | (cut == cv2.GC_PR_BGD)
    return ~room


def _with_top(core: np.ndarray, plate: np.ndarray, axis: float) -> np.ndarray:
    """The core, with any neck or lid: edges that run up from it, mirrored about its axis."""
    widths, tops = core.sum(axis=1), core.argmax(axis=0)
    radii = np.arange(int(min(0.55 * widths.max() + 2, axis, len(tops) - 1 - axis)))
    lefts, rights = np.floor(axis - radii).astype(int), np.ceil(axis + radii).astype(int)
    if len(radii) < 8:
        return core
    # Seen from above, a body's own top bulges upwards, and a change of colour on it sags.
    side = min(int(0.4 * widths.max()), radii[-1])
    if not core[:, [lefts[0], lefts[side], rights[side]]].any(axis=0).all():
        return core
    if (start := int(tops[lefts[0]])) < (tops[lefts[side]] + tops[rights[side]]) / 2 - 1:
        return core
    gains = _mirrored_edges(plate, lefts, rights)[start::-1]
    path = _best_path(gains, min(widths[start : start + 4].max() // 2, radii[-1]))
    # A neck ends in view, and does not widen again: those would be lines of the room.
    if (wider := path > _WIDEST_CAP * np.minimum.accumulate(path) + 2).any():
        path = path[: wider.argmax()]
    if len(path) < start and gains[np.arange(len(path)), path].sum() > 0.25 * len(path):
        core = core.copy()
        for row, radius in enumerate(path):
            core[start - row, lefts[radius] : rights[radius] + 1] = True
    return core


def _best_path(gains: np.ndarray, first: int) -> np.ndarray:
    """By Viterbi's algorithm, a radius for as many rows as it pays. It should change slowly."""
    change = np.arange(gains.shape[1])[:, None] - np.arange(gains.shape[1])
    costs = 0.02 * np.abs(change) + 0.15 * ((np.abs(change) - 2).clip(0) + change.clip(0))
    totals, choices = [-costs[:, first]], []
    for gain in gains:
        options = totals[-1] - costs
        choices.append(options.argmax(axis=1))
        totals.append(options.max(axis=1) + gain)
    end = int(np.max(totals, axis=1).argmax())
    path = [totals[end].argmax()]
    for choice in reversed(choices[:end]):
        path.append(choice[path[-1]])
    return np.array(path[-2::-1], int)


def _mirrored_edges(plate: np.ndarray, lefts: np.ndarray, rights: np.ndarray) -> np.ndarray:
    """For each row and radius: above 0 if both sides have an edge, and it is smooth between."""
    import cv2

    slopes = np.atleast_3d(np.abs(cv2.Sobel(plate, cv2.CV_32F, 1, 0, scale=1 / 4))).max(axis=2)
    slopes = cv2.dilate(slopes, np.ones((1, 3), np.uint8))
    left, right = slopes[:, lefts], slopes[:, rights]
    busy = np.minimum((left + right) / 2, 1.5 * _CLEAR_EDGE).cumsum(axis=1)
    busy /= np.arange(1, len(lefts) + 1)
    busy = np.pad(busy, ((0, 0), (4, 0)), mode="edge")[:, :-4]  # short of the edge itself
    gains = np.minimum(np.minimum(left, right) / _CLEAR_EDGE, 1) - 0.4
    gains -= (busy - _SMOOTH).clip(0) / (1.5 * _SMOOTH)
    gains[:, :3] = -1  # one line on the axis is no pair of edges
    return gains
