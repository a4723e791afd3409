"""The coarse search: correlate a bank of small masked templates with every place of a picture.

The picture is cut into tiles, and each tile is read as one line. Sliding a template along that
line is then a weighted sum of shifted copies of it, which vectorises whatever the mask's shape.
A masked template has so few terms that an eigenspace of the bank, which needs every pixel of the
square, measured no faster with 100 entries or with 1,800.
"""

from typing import NamedTuple, Self

import numpy as np

from eigenview.core.compiled import compiled, f32, inner, leaf, u64
from eigenview.core.records import concatenated
from eigenview.core.threads import in_order

# Where an entry of a bank correlates best. The corner is the template's top left one.
PEAK = np.dtype([("corner", "i8", 2), ("entry", "i8"), ("score", "f8")], align=True)

_TILE = (16, 144)  # places, down and across
_FLAT = 0.02  # grey levels; below this contrast a window's score fades to 0
_THREADED = 2e8  # multiplications


class Sums(NamedTuple):
    """Weighted sums of shifted planes. Each has a multiple of eight terms."""

    starts: np.ndarray  # (sums + 1,)
    terms: np.ndarray  # (3, terms) int64: plane, row and column
    weights: np.ndarray  # (terms,) float32

    @classmethod
    def of(cls, kernels: np.ndarray) -> Self:
        """The non-zero terms of ``kernels``, shape ``(sums, planes, rows, columns)``."""
        return cls(*_terms(np.ascontiguousarray(kernels, np.float32)))


class Bank(NamedTuple):
    """Templates of one side, each with its own mask, in groups that compete for each place."""

    products: Sums  # each template, centred and of length 1, over the picture's channels
    runs: Sums  # each mask, over running sums of every length
    counts: np.ndarray  # (entries,) the values under each mask
    groups: np.ndarray  # (groups + 1,) each one's first entry
    side: int

    @classmethod
    def of(cls, templates: np.ndarray, masks: np.ndarray, groups: np.ndarray) -> Self:
        """Pack ``templates``, shape ``(entries, channels, side, side)``, and boolean ``masks``."""
        weights, each = masks[:, None].astype(np.float32), (1, 2, 3)
        counts = np.maximum(templates.shape[1] * weights.sum(axis=each, keepdims=True), 1)
        kernels = weights * (templates - np.sum(templates * weights, each, keepdims=True) / counts)
        kernels /= np.sqrt(np.sum(kernels**2, each, keepdims=True)) + 1e-12
        groups = np.asarray(groups, np.int64)
        return cls(Sums.of(kernels), _runs(masks), counts.ravel(), groups, masks.shape[1])

    def peaks(self, planes: np.ndarray, least: float) -> np.ndarray:
        """Where each group correlates best, and above ``least``: ``PEAK`` records, best first.

        ``planes`` is float32, shape ``(channels, rows, columns)``, and no smaller than a template.
        """
        rows, columns = (length - self.side + 1 for length in planes.shape[1:])
        work = rows * columns * max(len(self.products.weights), 1)
        band = _TILE[0] * (1 + int(_THREADED * rows / work) // _TILE[0])
        bands = [(top, min(top + band, rows)) for top in range(0, rows, band)]
        each = in_order if len(bands) > 1 else map
        found = concatenated(
            list(each(lambda band: _sweep(self, planes, band[0], band[1], least), bands))
        )
        return found.take(np.argsort(-found["score"], kind="stable"))


@compiled
def _terms(kernels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    count, planes, rows, columns = kernels.shape
    most = count * (planes * rows * columns + 8)
    starts, terms = np.zeros(count + 1, np.int64), np.zeros((3, most), np.int64)
    weights, n = np.zeros(most, np.float32), 0
    for i in range(count):
        for plane in range(planes):
            for y in range(rows):
                for x in range(columns):
                    if kernels[i, plane, y, x]:
                        terms[0, n], terms[1, n], terms[2, n] = plane, y, x
                        weights[n] = kernels[i, plane, y, x]
                        n += 1
        n = starts[i + 1] = (n + 7) // 8 * 8
    return starts, terms[:, :n].copy(), weights[:n].copy()


def _runs(masks: np.ndarray) -> Sums:
    """Each mask as a sum of runs along its rows. A run of n pixels lies in plane n - 1."""
    edges = np.argwhere(np.diff(masks, prepend=False, append=False))
    (owners, rows, starts), stops = edges[::2].T, edges[1::2, 2]
    counts = np.bincount(owners, minlength=len(masks))
    bounds = np.append(0, np.cumsum((counts + 7) // 8 * 8))
    places = np.arange(len(owners)) + (bounds[1:] - (-counts % 8) - np.cumsum(counts))[owners]
    terms, weights = np.zeros((3, bounds[-1]), np.int64), np.zeros(bounds[-1], np.float32)
    terms[:, places], weights[places] = (stops - starts - 1, rows, starts), 1
    return Sums(bounds, terms, weights)


@leaf
def _add_up(sums: Sums, which: int, planes: np.ndarray, width: int, out: np.ndarray) -> None:
    """Write one sum. Eight terms at a time share each pass over ``out``."""
    plane, row, column = sums.terms[0], sums.terms[1], sums.terms[2]
    for i in range(len(out)):
        out[i] = 0
    for k in range(sums.starts[which], sums.starts[which + 1], 8):
        a = planes[plane[k], row[k] * width + column[k] :]
        b = planes[plane[k + 1], row[k + 1] * width + column[k + 1] :]
        c = planes[plane[k + 2], row[k + 2] * width + column[k + 2] :]
        d = planes[plane[k + 3], row[k + 3] * width + column[k + 3] :]
        e = planes[plane[k + 4], row[k + 4] * width + column[k + 4] :]
        f = planes[plane[k + 5], row[k + 5] * width + column[k + 5] :]
        g = planes[plane[k + 6], row[k + 6] * width + column[k + 6] :]
        h = planes[plane[k + 7], row[k + 7] * width + column[k + 7] :]
        w = sums.weights[k:]
        wa, wb, wc, wd, we, wf, wg, wh = w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7]
        for i in range(len(out)):
            first = wa * a[i] + wb * b[i] + wc * c[i] + wd * d[i]
            out[i] += first + we * e[i] + wf * f[i] + wg * g[i] + wh * h[i]


@leaf
def _running_sums(lines: np.ndarray, tables: np.ndarray) -> None:
    """Sums of the values, and of their squares, over every length of run from every place."""
    for i in range(lines.shape[1]):
        tables[0, 0, i] = tables[1, 0, i] = 0
    for c in range(len(lines)):
        for i in range(lines.shape[1]):
            tables[0, 0, i] += lines[c, i]
            tables[1, 0, i] += lines[c, i] * lines[c, i]
    for power in range(2):
        table = tables[power]
        for length in range(1, len(table)):
            shorter, last, longer = table[length - 1], table[0, length:], table[length]
            for i in range(len(last)):
                longer[i] = shorter[i] + last[i]


@leaf
def _spread(bank: Bank, mask: int, tables: np.ndarray, width: int, out: np.ndarray) -> None:
    """Write the sum of squares about the mean under a mask to ``out[0]``."""
    _add_up(bank.runs, mask, tables[1], width, out[0])
    _add_up(bank.runs, mask, tables[0], width, out[1])
    share, floor = f32(1) / bank.counts[mask], f32(_FLAT**2) * bank.counts[mask]
    for i in range(out.shape[1]):
        # The first factor covers the rounding of the subtraction.
        out[0, i] = f32(1.000002) * out[0, i] - share * out[1, i] * out[1, i] + floor


@inner
def _read_tile(planes: np.ndarray, top: int, left: int, width: int, lines: np.ndarray) -> None:
    """Copy a tile, less its mean, into one line for each channel."""
    tile = planes[:, top : top + lines.shape[1] // width, left : left + width]
    channels, rows, columns = tile.shape
    mean = f32(0)
    for c in range(channels):
        for y in range(rows):
            for x in range(columns):
                mean += tile[c, y, x] / f32(tile.size)
    for c in range(channels):
        for y in range(rows):
            for x in range(columns):
                lines[c, u64(y * width + x)] = tile[c, y, x] - mean


@compiled
def _sweep(bank: Bank, planes: np.ndarray, first: int, last: int, least: float) -> np.ndarray:
    columns = planes.shape[2] - bank.side + 1
    across = -(-columns // -(-columns // _TILE[1]))
    width = across + bank.side - 1
    whole = (_TILE[0] + bank.side) * width
    lines = np.zeros((len(planes), whole), np.float32)
    tables = np.zeros((2, bank.side, whole), np.float32)
    found = []
    for top in range(first, last, _TILE[0]):
        down = min(_TILE[0], last - top)
        scratch = np.empty((5, down * width), np.float32)
        spread, product, best, entries = scratch[:2], scratch[2], scratch[3], scratch[4]
        for left in range(0, columns, across):
            _read_tile(planes, top, left, width, lines)
            _running_sums(lines, tables)
            for group in range(len(bank.groups) - 1):
                for i in range(len(best)):
                    best[i] = 0
                for entry in range(bank.groups[group], bank.groups[group + 1]):
                    _add_up(bank.products, entry, lines, width, product)
                    _spread(bank, entry, tables, width, spread)
                    for i in range(len(best)):
                        square = product[i] * abs(product[i]) / spread[0, i]
                        entries[i] = f32(entry) if square > best[i] else entries[i]
                        best[i] = max(best[i], square)
                squares = best.reshape(down, width)[:, : min(across, columns - left)]
                for y in range(down):
                    for x in range(squares.shape[1]):
                        if squares[y, x] > least * least and _is_peak(squares, y, x):
                            found.append((left + x, top + y, entries[y * width + x], squares[y, x]))
    peaks = np.empty(len(found), PEAK)
    for i, (x, y, chosen, square) in enumerate(found):
        peak = peaks[i]
        peak.corner[0], peak.corner[1] = x, y
        peak.entry, peak.score = chosen, np.sqrt(square)
    return peaks


@leaf
def _is_peak(values: np.ndarray, y: int, x: int) -> bool:
    for row in range(max(y - 1, 0), min(y + 2, values.shape[0])):
        for column in range(max(x - 1, 0), min(x + 2, values.shape[1])):
            if values[row, column] > values[y, x]:
                return False
    return True
