"""Code pictures of one shape as an eigenspace and their points in it.

Each basis picture is weighted by how much it is used, taken to cosine blocks, and rounded to one
step. An error in any of those numbers then costs the same, which is what makes one step right.
"""

import lzma
from math import prod
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.fft import dctn, idctn

from eigenview.core.eigenspace import Eigenspace

_BLOCK = 16
_FINEST = 0.02  # step; it rebuilds exactly whatever the dimensions can hold
_DEAD_ZONE = 0.38  # rounding up from here, and not from a half, leaves more zeros
_TINY = 2000  # numbers in a basis that is kept exactly: coarser ones would save nothing
# There are few long repeats to find, so a shallow search costs 3% and is four times as quick.
_LZMA = [
    {"id": lzma.FILTER_LZMA2, "dict_size": 1 << 16, "depth": 4, "nice_len": 16, "lc": 4, "pb": 0}
]

Shape = tuple[int, ...]


class Code(NamedTuple):
    """Whole numbers that stand for some pictures.

    Attributes:
        spectra: Of the mean and of each basis picture, a row each.
        points: A row for each picture. Its first number is the mean's share.
        scales: For each row of spectra, what a product with a point's number is multiplied by.
    """

    spectra: np.ndarray
    points: np.ndarray
    scales: np.ndarray

    @classmethod
    def of(cls, pictures: np.ndarray, dimensions: int | None, error: float | None) -> Self:
        """Code uint8 ``pictures`` in so many dimensions, or to a mean squared ``error``."""
        rows, shape = pictures.reshape(len(pictures), -1), pictures.shape[1:]
        space = Eigenspace.fit(rows, dimensions)
        points = np.column_stack([np.ones(len(rows), np.float32), space.project(rows)])
        weights = np.linalg.norm(points, axis=0)
        exact = _spectra(np.vstack([space.mean, space.basis]) * weights[:, None], shape)

        def at(step: float) -> Any:
            spectra = (
                exact * np.float32(1 / step) + np.copysign(np.float32(_DEAD_ZONE), exact)
            ).astype(np.int32)
            used = np.append(True, spectra[1:].any(axis=1))
            # A point's number scales a whole basis picture: the stronger that, the finer this.
            counts = np.linalg.norm(spectra[used].astype(np.float32), axis=1).clip(1) * 2
            counts[0] = weights[0]
            rounded = np.rint((points / weights)[:, used] * counts).astype(np.int32)
            return cls(spectra[used], rounded, step / counts.astype(float))

        if exact.size < _TINY:
            return at(_FINEST)
        lost = max(
            float(rows.var(axis=0, dtype=np.float32).mean() - np.sum(weights[1:] ** 2) / rows.size),
            0,
        )
        if error is None:  # rounding may add a twentieth to what the lost dimensions cost
            error = 1.05 * lost + 0.09
        # The transforms keep lengths, so a sample of the spectra foretells the error of a step.
        some = np.abs(np.random.default_rng(0).choice(exact.ravel(), min(exact.size, 100_000)))
        steps = np.geomspace(_FINEST, 4096, 120)
        foretold = [np.mean((some - s * np.floor(some / s + _DEAD_ZONE)) ** 2) for s in steps]
        foretold = np.maximum.accumulate(foretold) * len(exact) / len(rows)
        allowed, sample = error - lost, slice(None, None, 1 + len(rows) // 64)
        for _ in range(3):  # clipping and rounding move the true error a little
            step = float(np.interp(allowed, foretold, steps))
            met = _mean_square(at(step).pictures(shape, sample), pictures[sample]) - lost
            allowed *= np.clip(0.99 * (error - lost) / max(met, 1e-9), 0.5, 2)
        step = float(np.interp(allowed, foretold, steps))
        while _mean_square((code := at(step)).pictures(shape), pictures) > error and step > _FINEST:
            step *= 0.97
        return code

    def pictures(self, shape: Shape, which: slice = slice(None)) -> np.ndarray:
        """Some of the pictures, as uint8."""
        shares = (self.points[which] * self.scales).astype(np.float32)
        values = _pictures(shares @ self.spectra.astype(np.float32), shape)
        return np.rint(values).clip(0, 255).astype(np.uint8)

    def packed(self, shape: Shape) -> np.ndarray:
        """The whole numbers as bytes, ordered so that those of one size lie together."""
        spectra = self.spectra.reshape(len(self.spectra), _block_length(shape), -1).swapaxes(0, 1)
        numbers = np.concatenate([spectra.ravel(), self.points.T.ravel()])
        folded = ((numbers << 1) ^ (numbers >> 31)).astype("<u4")
        planes = folded.view(np.uint8).reshape(-1, 4).T.tobytes()
        return np.frombuffer(lzma.compress(planes, lzma.FORMAT_RAW, filters=_LZMA), np.uint8)

    @classmethod
    def unpacked(cls, packed: np.ndarray, scales: np.ndarray, count: int, shape: Shape) -> Self:
        """The code of ``count`` pictures. Raises ValueError if the bytes do not hold just that."""
        length, rows = spectrum_length(shape), len(scales)
        wanted = 4 * rows * (length + count)
        try:
            planes = lzma.LZMADecompressor(lzma.FORMAT_RAW, filters=_LZMA).decompress(
                packed.data, wanted + 1
            )
        except lzma.LZMAError as error:
            raise ValueError(error) from None
        folded = (
            np.frombuffer(planes, np.uint8).reshape(4, wanted // 4).T.copy().view("<u4").ravel()
        )
        numbers = (folded >> 1).astype(np.int32) ^ -(folded & 1).astype(np.int32)
        spectra = numbers[: rows * length].reshape(_block_length(shape), rows, -1).swapaxes(0, 1)
        return cls(
            spectra.reshape(rows, length), numbers[rows * length :].reshape(rows, count).T, scales
        )


def _mean_square(first: np.ndarray, second: np.ndarray) -> float:
    return sum(
        np.square(a - b.astype(np.float32)).mean(dtype=float)
        for a, b in zip(first, second, strict=True)
    ) / len(first)


def _blocks(shape: Shape) -> Shape:
    """Blocks down, their height, blocks across, their width, and channels."""
    height, width = (min(side, _BLOCK) for side in shape[:2])
    return -(-shape[0] // height), height, -(-shape[1] // width), width, shape[2]


def _block_length(shape: Shape) -> int:
    return prod(_blocks(shape)[1::2]) * shape[2]


def spectrum_length(shape: Shape) -> int:
    """How many numbers stand for a picture."""
    return prod(_blocks(shape))


def _spectra(rows: np.ndarray, shape: Shape) -> np.ndarray:
    down, height, across, width, _ = blocks = _blocks(shape)
    padding = (0, 0), (0, down * height - shape[0]), (0, across * width - shape[1]), (0, 0)
    padded = np.pad(rows.reshape(-1, *shape), padding, "edge").reshape(-1, *blocks)
    spectra = dctn(padded, axes=(2, 4, 5), norm="ortho", workers=-1)
    return spectra.transpose(0, 5, 2, 4, 1, 3).reshape(len(rows), -1)


def _pictures(spectra: np.ndarray, shape: Shape) -> np.ndarray:
    down, height, across, width, channels = _blocks(shape)
    blocks = spectra.reshape(-1, channels, height, width, down, across).transpose(0, 4, 2, 5, 3, 1)
    padded = idctn(blocks, axes=(2, 4, 5), norm="ortho", workers=-1)
    return padded.reshape(-1, down * height, across * width, channels)[:, : shape[0], : shape[1]]
