"""The sweep: score every template at every cell of some response maps, and keep the peaks."""

import numpy as np

from eigenview.core.compiled import compiled, leaf, u64

# A cell of the response maps, counted along their rows, and the view that scores best there.
PEAK = np.dtype([("cell", "i8"), ("view", "i8"), ("score", "f8")], align=True)

_BAND = 2048  # cells, so that the rows which they read stay in the cache


@leaf
def _add_up(maps: np.ndarray, starts: np.ndarray, first: int, out: np.ndarray) -> None:
    """Add eight shifted maps to ``out``, in bytes, of which a register holds the most."""
    a, b, c, d = (
        maps[first + starts[0] :],
        maps[first + starts[1] :],
        maps[first + starts[2] :],
        maps[first + starts[3] :],
    )
    e, f, g, h = (
        maps[first + starts[4] :],
        maps[first + starts[5] :],
        maps[first + starts[6] :],
        maps[first + starts[7] :],
    )
    for i in range(len(out)):
        out[i] = np.uint8(out[i] + a[i] + b[i] + c[i] + d[i] + e[i] + f[i] + g[i] + h[i])


@leaf
def _raise_to(
    maps: np.ndarray,
    starts: np.ndarray,
    first: int,
    some: np.ndarray,
    total: np.ndarray,
    best: np.ndarray,
) -> None:
    """Raise ``best`` to one template's score, at each cell from the ``first`` on."""
    for i in range(len(best)):
        total[i] = 0
    for k in range(0, len(starts), 16):
        _add_up(maps, starts[k:], first, some[: len(best)])
        _add_up(maps, starts[k + 8 :], first, some[: len(best)])
        for i in range(len(best)):
            total[i], some[i] = np.uint16(total[i] + some[i]), 0
    for i in range(len(best)):
        best[i] = max(best[i], total[i])


@compiled
def sweep(
    maps: np.ndarray,
    starts: np.ndarray,
    groups: np.ndarray,
    cells: tuple[int, int],
    columns: int,
    most: int,
) -> np.ndarray:
    """The best ``PEAK`` records of each group of templates, which compete for each cell.

    Args:
        maps: All response maps, as one row.
        starts: Shape ``(templates, cues)``: how far along that each cue lies from a cell.
        groups: The first template of each, and then the count of all.
        cells: The first cell and the end.
        columns: Of a map.
        most: Peaks to keep of a group. Those that are lacking have no score.
    """
    peaks = np.zeros(most * (len(groups) - 1), PEAK)
    some, total = np.zeros(_BAND, np.uint8), np.empty(_BAND, np.uint16)
    for n in range(len(groups) - 1):
        scores, own = np.zeros(cells[1] + columns + 1, np.uint16), peaks[n * most : (n + 1) * most]
        for first in range(cells[0], cells[1], _BAND):
            band = scores[first : min(first + _BAND, cells[1])]
            for view in range(groups[n], groups[n + 1]):
                _raise_to(maps, starts[view], first, some, total, band)
        _keep_best(scores, cells, columns, own)
        for peak in own:  # to note the winner at every cell would take longer than to find it again
            for view in range(groups[n], groups[n + 1] if peak.score else 0):
                score = 0
                for start in starts[view]:
                    score += maps[u64(peak.cell + start)]
                if score == peak.score:
                    peak.view = view
                    break
    return peaks


@leaf
def _keep_best(scores: np.ndarray, cells: tuple[int, int], columns: int, peaks: np.ndarray) -> None:
    for cell in range(cells[0], cells[1]):
        if scores[u64(cell)] > peaks[-1].score and _is_peak(scores, cell, columns):
            i = len(peaks) - 1
            while i and peaks[i - 1].score < scores[cell]:
                peaks[i].cell, peaks[i].score, i = peaks[i - 1].cell, peaks[i - 1].score, i - 1
            peaks[i].cell, peaks[i].score = cell, scores[cell]


@compiled
def best_cells(maps: np.ndarray, starts: np.ndarray, firsts: np.ndarray, length: int) -> np.ndarray:
    """Each template's own ``PEAK`` record, within some runs of cells that have one length."""
    peaks, some = np.zeros(len(starts), PEAK), np.zeros(length, np.uint8)
    scores = np.zeros((2, length), np.uint16)
    for view in range(len(starts)):
        peak = peaks[view]
        peak.view, peak.cell = view, firsts[0]
        for first in firsts:
            _raise_to(maps, starts[view], first, some, scores[0], scores[1])
            for i in range(length):
                if scores[0, i] > peak.score:
                    peak.cell, peak.score = first + i, scores[0, i]
    return peaks


@leaf
def _is_peak(scores: np.ndarray, cell: int, columns: int) -> bool:
    """Of equal neighbours, the first is the peak."""
    for step in (1, columns - 1, columns, columns + 1):
        if scores[cell - step] >= scores[cell] or scores[cell + step] > scores[cell]:
            return False
    return True
