"""The measures that a Fourier transform gives: SSD, CC and NCC, a tile of the image at a time.

All of it is in double precision, and tile and template are centred first, so that neither a large
offset nor a bright neighbour drowns a faint pattern.
"""

import cv2
import numpy as np

from eigenview.core.compiled import compiled, leaf

_ROUNDING = 1e-14  # of a tile's sum of squares; a window that varies less is flat
_NO_SUMS = np.empty((0, 0, 0))


class Correlator:
    """Scores tiles of at most ``shape`` pixels."""

    def __init__(
        self, template: np.ndarray, mask: np.ndarray, measure: str, shape: tuple[int, int]
    ) -> None:
        self._measure, count = measure, int(mask.sum())
        self._shape = tuple(16 * cv2.getOptimalDFTSize(-(-side // 16)) for side in shape)
        means = np.sum(template, axis=(0, 1), dtype=float, where=mask[:, :, None]) / count
        self._levels = means * (measure != "cc")
        centred = np.moveaxis(template - self._levels, -1, 0) * mask
        self._template = float(np.sum(centred**2)), count, len(mask), mask.shape[1]
        self._spectra = [self._spectrum(each) for each in centred]
        self._mask = None if count == mask.size or measure == "cc" else self._spectrum(mask)
        self._integers = template.dtype.kind != "f" and measure != "ncc"

    def __call__(self, tile: np.ndarray, out: np.ndarray) -> None:
        """Write the score of each placement within a tile."""
        levels = self._levels
        if (
            self._measure == "ncc"
        ):  # it ignores the tile's level, so take the one that keeps most digits
            sample = tile[:: 1 + len(tile) // 8, :: 1 + tile.shape[1] // 8].reshape(-1, len(levels))
            levels = np.sort(sample, axis=0)[len(sample) // 2].astype(float)
        planes = np.empty((len(levels), *self._shape))
        whole = self._integers and tile.dtype.kind != "f"
        tile = tile if tile.dtype in (np.uint8, np.float32) else tile.astype(float)
        energy = _centre(tile, levels, planes)
        sums = _NO_SUMS
        if self._mask is not None:
            summed = *planes, np.sum(planes**2, axis=0)
            sums = np.array([_back(_times(cv2.dft(each), self._mask)) for each in summed])
        products, *others = map(_times, map(cv2.dft, planes), self._spectra, strict=True)
        for other in others:
            products += other
        products = _back(products)
        scores = products[: out.shape[0], : out.shape[1]]
        if self._measure != "cc":
            rows, length = out.shape
            flat, normalised = _ROUNDING * energy, self._measure == "ncc"
            _combine(normalised, products, planes, sums, self._template, flat, rows, length)
        if whole:
            np.rint(scores, out=out)
        else:
            out[:] = scores

    def _spectrum(self, plane: np.ndarray) -> np.ndarray:
        padded = np.zeros(self._shape)
        padded[: plane.shape[0], : plane.shape[1]] = plane
        return cv2.dft(padded, padded)


def _times(spectrum: np.ndarray, other: np.ndarray) -> np.ndarray:
    return cv2.mulSpectrums(spectrum, other, 0, spectrum, conjB=True)


def _back(spectrum: np.ndarray) -> np.ndarray:
    return cv2.idft(spectrum, spectrum, cv2.DFT_SCALE | cv2.DFT_REAL_OUTPUT)


@compiled
def _centre(tile: np.ndarray, levels: np.ndarray, planes: np.ndarray) -> float:
    """Write a tile less its levels, padded with zeros. Returns its sum of squares."""
    energy = 0.0
    for c in range(len(planes)):
        for y in range(planes.shape[1]):
            line, filled = planes[c, y], tile.shape[1] if y < len(tile) else 0
            level = levels[c]
            for x in range(filled):
                line[x] = tile[y, x, c] - level
            for x in range(filled):
                energy += line[x] * line[x]
            line[filled:] = 0
    return energy


@leaf
def _roll(planes: np.ndarray, y: int, sign: float, columns: np.ndarray) -> None:
    """Add a row to the sums down each column: of each channel, and last of all their squares."""
    for c in range(len(planes)):
        for x in range(planes.shape[2]):
            columns[c, x] += sign * planes[c, y, x]
            columns[len(planes), x] += sign * planes[c, y, x] ** 2


@leaf
def _across(values: np.ndarray, width: int, out: np.ndarray) -> None:
    """Write the sum of every ``width`` neighbours."""
    total, entering = 0.0, values[width - 1 :]
    for x in range(width - 1):
        total += values[x]
    for x in range(len(out)):
        out[x] = total + entering[x]
        total += entering[x] - values[x]


@compiled
def _combine(
    normalised: bool,
    products: np.ndarray,
    planes: np.ndarray,
    masked_sums: np.ndarray,
    template: tuple[float, int, int, int],
    flat: float,
    rows: int,
    length: int,
) -> None:
    """Turn the products of a centred tile and template into SSD or NCC, in place."""
    energy, count, height, width = template
    channels = len(planes)
    columns, sums = np.zeros((channels + 1, planes.shape[2])), np.zeros((channels + 1, length))
    squares = sums[channels]
    for y in range(height - 1):
        _roll(planes, y, 1.0, columns)
    for y in range(rows):
        _roll(planes, y + height - 1, 1.0, columns)
        for c in range(0 if normalised else channels, channels + 1):
            if len(masked_sums):
                for x in range(length):
                    sums[c, x] = masked_sums[c, y, x]
            else:
                _across(columns[c], width, sums[c])
        _roll(planes, y, -1.0, columns)
        if not normalised:
            for x in range(length):
                products[y, x] = max(squares[x] - 2 * products[y, x] + energy, 0.0)
            continue
        for c in range(channels):
            for x in range(length):
                squares[x] -= sums[c, x] * sums[c, x] / count
        for x in range(length):
            ratio = products[y, x] / np.sqrt(max(squares[x] * energy, 1e-300))
            products[y, x] = min(max(ratio, -1.0), 1.0) if squares[x] > flat else 0.0
