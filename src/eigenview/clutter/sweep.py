"""The sweep: score every template at every cell of some response maps, and keep the peaks."""

from typing import NamedTuple

import numpy as np

from eigenview.clutter.responses import STRONGEST
from eigenview.core.compiled import compiled, leaf, u64

SECTORS, SECTOR_CUES = 6, 16  # of a template, round its centre; a sector's score fits a byte
# A cell of the response maps, counted along their rows, and the template that scores best there.
PEAK = np.dtype([("cell", "i8"), ("template", "i8"), ("score", "f8")], align=True)

_BAND = 2048  # cells, so that the rows which they read stay in the cache
# What two sectors are taken to score if they are hidden. Chosen on the odd objects of COIL-100.
HIDDEN_SCORE = round(0.65 * 2 * SECTOR_CUES * STRONGEST)


class Templates(NamedTuple):
    """Templates of one size, laid out for some response maps."""

    maps: np.ndarray  # all of them, as one row
    starts: np.ndarray  # (templates, cues): how far along that each cue lies from a cell
    floor: int  # the worst two neighbouring sectors score at least this


@leaf
def _add_up(maps: np.ndarray, at: np.ndarray, cell: int, out: np.ndarray) -> None:
    """Add eight shifted maps to ``out``, in bytes, of which a register holds the most."""
    a, b, c = maps[cell + at[0] :], maps[cell + at[1] :], maps[cell + at[2] :]
    d, e, f = maps[cell + at[3] :], maps[cell + at[4] :], maps[cell + at[5] :]
    g, h = maps[cell + at[6] :], maps[cell + at[7] :]
    for i in range(len(out)):
        out[i] = np.uint8(out[i] + a[i] + b[i] + c[i] + d[i] + e[i] + f[i] + g[i] + h[i])


@leaf
def _raise_to(
    templates: Templates, which: int, first: int, room: np.ndarray, best: np.ndarray
) -> None:
    """Raise ``best`` to one template's score, at each cell from the ``first`` on."""
    for k in range(SECTORS):
        sector = room[k, : len(best)]
        for i in range(len(best)):
            sector[i] = 0
        for start in range(k * SECTOR_CUES, (k + 1) * SECTOR_CUES, 8):
            _add_up(templates.maps, templates.starts[which, start:], first, sector)
    floor = np.int16(templates.floor)
    for i in range(len(best)):
        total, worst = np.int16(0), floor
        for k in range(SECTORS):
            total = np.int16(total + room[k, i])
            worst = min(worst, np.int16(room[k, i] + room[k - 1 if k else SECTORS - 1, i]))
        best[i] = max(best[i], np.int16(total + floor - worst))


@compiled
def sweep(
    templates: Templates, groups: np.ndarray, cells: tuple[int, int], columns: int, most: int
) -> np.ndarray:
    """The best ``PEAK`` records of each group of templates, which compete for each cell.

    Args:
        templates: With their maps.
        groups: The first template of each, and then the count of all.
        cells: The first cell and the end.
        columns: Of a map.
        most: Peaks to keep of a group. Those that are lacking have no score.
    """
    peaks, room = np.zeros(most * (len(groups) - 1), PEAK), np.empty((SECTORS, _BAND), np.uint8)
    for n in range(len(groups) - 1):
        scores, own = np.zeros(cells[1] + columns + 1, np.int16), peaks[n * most : (n + 1) * most]
        for first in range(cells[0], cells[1], _BAND):
            band = scores[first : min(first + _BAND, cells[1])]
            for which in range(groups[n], groups[n + 1]):
                _raise_to(templates, which, first, room, band)
        _keep_best(scores, cells, columns, own)
        for peak in own:  # to note the winner at every cell would take longer than to find it again
            scores[0], peak.template = 0, groups[n] - 1
            while scores[0] < peak.score:
                peak.template += 1
                _raise_to(templates, peak.template, peak.cell, room, scores[:1])
    return peaks


@leaf
def _keep_best(scores: np.ndarray, cells: tuple[int, int], columns: int, peaks: np.ndarray) -> None:
    for cell in range(cells[0], cells[1]):
        if scores[u64(cell)] > peaks[-1].score and _is_peak(scores, cell, columns):
            i = len(peaks) - 1
            while i and peaks[i - 1].score < scores[cell]:
                peaks[i].cell, peaks[i].score, i = peaks[i - 1].cell, peaks[i - 1].score, i - 1
            peaks[i].cell, peaks[i].score = cell, scores[cell]


@leaf
def _is_peak(scores: np.ndarray, cell: int, columns: int) -> bool:
    """Of equal neighbours, the first is the peak."""
    for step in (1, columns - 1, columns, columns + 1):
        if scores[cell - step] >= scores[cell] or scores[cell + step] > scores[cell]:
            return False
    return True


@compiled
def best_cells(templates: Templates, cells: np.ndarray) -> np.ndarray:
    """Each template's own ``PEAK`` record, among some cells that lie close, in order."""
    peaks, length = np.zeros(len(templates.starts), PEAK), cells[-1] + 1 - cells[0]
    room, scores = np.empty((SECTORS, length), np.uint8), np.empty(length, np.int16)
    for which in range(len(peaks)):
        peak = peaks[which]
        for i in range(length):
            scores[i] = 0
        _raise_to(templates, which, cells[0], room, scores)
        for cell in cells:
            if scores[cell - cells[0]] >= peak.score:
                peak.template, peak.cell, peak.score = which, cell, scores[cell - cells[0]]
    return peaks
