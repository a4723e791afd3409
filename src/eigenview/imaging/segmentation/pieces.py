"""Connected pieces of the cells that stand out, and which of them may belong together.

A piece is held as *runs*: rows of ``(y, first x, last x)``, in reading order.
"""

import numpy as np

from eigenview.core.compiled import i64, inner

_SPECK_CELLS = 8  # a smaller piece is dust or a hot pixel
_SPECK_SHARE = 0.005  # and so is one smaller than this share of the largest
_GAP = 0.2  # pieces this near, against the root of the larger's area, may be one object


@inner
def runs_above(contrasts: np.ndarray, threshold: float) -> np.ndarray:
    """The runs of cells whose contrast passes the threshold."""
    rows, columns = contrasts.shape
    runs = np.empty((rows * (columns // 2 + 1), 3), np.int32)
    count = 0
    for y in range(rows):
        inside = False
        for x in range(columns):
            if (contrasts[y, x] > threshold) != inside:
                inside = not inside
                if inside:
                    runs[count, 0], runs[count, 1], runs[count, 2] = y, x, columns - 1
                    count += 1
                else:
                    runs[count - 1, 2] = x - 1
    return runs[:count]


@inner
def _root(parents: np.ndarray, i: int) -> int:
    while parents[i] != i:
        parents[i] = parents[parents[i]]
        i = parents[i]
    return i


@inner
def _link(runs: np.ndarray, reaches: np.ndarray, parents: np.ndarray) -> None:
    """Unite runs within the longer of their reaches, and leave each pointing at its root.

    A run with no reach is left alone.
    """
    furthest = 0
    for reach in reaches:
        furthest = max(furthest, reach)
    for i in range(len(runs)):
        j = i - 1
        while reaches[i] and j >= 0 and runs[i, 0] - runs[j, 0] <= furthest:
            gap = max(runs[i, 0] - runs[j, 0], runs[i, 1] - runs[j, 2], runs[j, 1] - runs[i, 2])
            if reaches[j] and gap <= max(reaches[i], reaches[j]):
                first, second = _root(parents, i), _root(parents, j)
                parents[max(first, second)] = min(first, second)
            j -= 1
    for i in range(len(runs)):
        parents[i] = _root(parents, i)


@inner
def connected(runs: np.ndarray, corners: int) -> np.ndarray:
    """Label each run with the first of its piece. If ``corners`` is 1, cells join at those too."""
    parents, first = np.arange(len(runs)), 0
    for i in range(len(runs)):
        y, start, end = runs[i, 0] - 1, runs[i, 1] - corners, runs[i, 2] + corners
        while runs[first, 0] < y or (runs[first, 0] == y and runs[first, 2] < start):
            first += 1
        j = first
        while runs[j, 0] == y and runs[j, 1] <= end:
            one, other = _root(parents, i), _root(parents, j)
            parents[max(one, other)] = min(one, other)
            j += 1
    for i in range(len(runs)):
        parents[i] = _root(parents, i)
    return parents


@inner
def group(runs: np.ndarray, contrasts: np.ndarray, faint: float) -> tuple[np.ndarray, np.ndarray]:
    """Label each run with its piece, and with its cluster of nearby pieces.

    A label is the index of the first run. Specks, and pieces that nowhere pass ``faint``,
    get the piece -1.
    """
    pieces, reaches = connected(runs, i64(1)), np.empty(len(runs), np.int64)
    areas, peaks = np.zeros(len(runs), np.int64), np.zeros(len(runs), np.float32)
    largest = 0
    for i in range(len(runs)):
        areas[pieces[i]] += runs[i, 2] - runs[i, 1] + 1
        largest = max(largest, areas[pieces[i]])
        for x in range(runs[i, 1], runs[i, 2] + 1):
            if peaks[pieces[i]] > faint:
                break
            peaks[pieces[i]] = contrasts[runs[i, 0], x]
    clusters, kept = np.empty(len(runs), np.int64), 0
    for i in range(len(runs)):
        piece = clusters[i] = pieces[i]
        reaches[i] = 2 + int(_GAP * np.sqrt(areas[piece]))
        if areas[piece] < max(_SPECK_CELLS, _SPECK_SHARE * largest) or peaks[piece] <= faint:
            pieces[i], reaches[i] = -1, 0
        kept += pieces[i] == i
    if kept > 1:
        _link(runs, reaches, clusters)
    return pieces, clusters
