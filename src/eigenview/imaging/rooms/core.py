"""The core: the part of a turning object that never uncovers the room, and may never change.

A plain middle stands as still as the room, so it is in the plate. It is told by having the colours
of what moves, or by being round about the axis.
"""

import numpy as np

from eigenview.imaging.rooms.pixels import grown, main_pieces

_SAMPLES = 2000  # colours that each mixture of Gaussians is fitted to
# If what moves shrinks below this share at times, it is a label or a handle on a round body...
_COMES_AND_GOES = 0.4
_MOSTLY_KNOWN = 0.1  # ...unless more of the hull than this has no plate, and so is the body itself
_BELOW = 0.3  # of the hull's width: how far a body may reach below what moves on it
_TRUSTED = 0.35  # of the way into the hull; further in, the plate may show the object
_CLEAR_EDGE = 20.0  # grey levels
_SMOOTH = 8.0  # grey levels a pixel; the inside of a neck or a lid is no busier


def core_of(
    stack: np.ndarray, plate: np.ndarray, known: np.ndarray, moving: np.ndarray, hull: np.ndarray
) -> np.ndarray:
    """The core's pixels.

    Args:
        stack: The pictures.
        plate: What stays in them.
        known: Where something does.
        moving: For each picture, where it differs from the plate.
        hull: Of all that changes.
    """
    import cv2

    left, top, width, height = cv2.boundingRect(hull.astype(np.uint8))
    rows, columns = np.ogrid[: len(hull), : hull.shape[1]]
    from_axis = np.abs(columns - left - width / 2)
    outside = (from_axis > width / 2 + 3) | (rows > top + height + _BELOW * width) | (rows == 0)
    seeds, areas = ~known, moving.sum(axis=(1, 2))
    round_body = bool(
        np.quantile(areas, 0.1) < _COMES_AND_GOES * areas.max()
        and seeds.sum() < _MOSTLY_KNOWN * hull.sum()
    )
    if round_body:
        axis = np.flatnonzero(hull[:, left + width // 2])
        upper = (rows > axis[0] + 0.15 * len(axis)) & (rows < axis[0] + 0.6 * len(axis))
        seeds = seeds | (from_axis < min(width, height) / 10) & upper  # below may be the platter
        own = [stack[moving], plate[seeds]]
    else:
        own = [stack[moving | grown(seeds, -2)]]
    if not (own := [each for each in own if len(each)]):
        return seeds
    depths = cv2.distanceTransform(hull.astype(np.uint8), cv2.DIST_L2, 3)
    outer = known & (depths <= _TRUSTED * depths.max())
    labels = np.where(seeds, cv2.GC_FGD if round_body else cv2.GC_PR_FGD, cv2.GC_PR_BGD)
    labels[outside] = cv2.GC_BGD
    core = _graph_cut(plate, labels.astype(np.uint8), own, outside if round_body else outer)
    core = main_pieces(core, hull)
    # If something moves above the core, that is the top of the object.
    return _with_top(core, plate) if core[: top + height // 6].any() else core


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


def _with_top(core: np.ndarray, plate: np.ndarray) -> np.ndarray:
    """The core, with any neck or lid: edges that run up from it, mirrored about its axis."""
    widths = core.sum(axis=1)
    if widths.max() < 8:
        return core
    wide = np.flatnonzero(widths > 0.7 * widths.max())
    start, first = int(wide[len(wide) // 4]), int(np.flatnonzero(widths)[0])
    last = core.shape[1] - 1
    axis = np.median(core[wide].argmax(axis=1) + last - core[wide, ::-1].argmax(axis=1)) / 2
    radii = np.arange(int(min(0.55 * widths.max() + 2, axis, last - axis)))
    lefts, rights = np.floor(axis - radii).astype(int), np.ceil(axis + radii).astype(int)
    gains = _mirrored_edges(plate, lefts, rights)[start::-1]

    # Viterbi's algorithm finds the radius of each row. It should change slowly, and seldom grow.
    change = radii[:, None] - radii
    costs = 0.02 * np.abs(change) + 0.15 * ((np.abs(change) - 2).clip(0) + change.clip(0))
    totals, choices = [-costs[:, min(widths[start] // 2, radii[-1])]], []
    for gain in gains:
        options = totals[-1] - costs
        choices.append(options.argmax(axis=1))
        totals.append(options.max(axis=1) + gain)
    best = np.max(totals[1:], axis=1)
    end, rise = int(best.argmax()), int(best.argmax()) - (start - first)
    if rise < 3 or best[end] - best[start - first] < 0.25 * rise:
        return core
    core, radius = core.copy(), totals[end + 1].argmax()
    for row in range(end, -1, -1):
        if start - row <= wide[0]:
            core[start - row, lefts[radius] + 1 : rights[radius]] = True
        radius = choices[row][radius]
    return core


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
