"""How far good parts lie from the learned views at each tile, and where a defect begins."""

from collections.abc import Sequence

import cv2
import numpy as np

from eigenview.inspection.template import Template
from eigenview.inspection.tiles import STRIDE
from eigenview.inspection.windows import pyramid

# What one picture cannot show. These were chosen on the rendered cell, with one picture a part.
_LEAST_NOISE = 1.5  # grey levels
_SLIP = 0.36  # pixels by which an edge may be off
_SHADE, _SHADOW = 0.036, 0.1  # of the part's contrast: inside it, and along its outline
_HALVED_BY = 12  # further views of the same place, which show these things themselves
_LEAST_FINE, _LEAST_COARSE, _LEAST_PLAIN = 3.6, 2.2, 4.2  # thresholds of the grids, in spreads

# These were chosen on the real screws, the cars and COIL-20.
_POOLED = 0.8  # of the median tile's spread is added to each
_FEW = 12  # left-out views; with fewer, or with parallax, a tile takes its neighbours' spread too
_TRUSTED = 0.97  # of those views; the rest may be faulty themselves
_DEVIATIONS = 2.5  # of a log-normal distribution, to the threshold

_QUIET = 0.15  # of a window's tiles are taken to show nothing but noise
_NEIGHBOURS = np.ones((3, 3), np.uint8)


def tile_means(plane: np.ndarray) -> np.ndarray:
    """The mean of each tile of a plane."""
    cells = cv2.resize(
        plane.astype(np.float32), None, fx=1 / STRIDE, fy=1 / STRIDE, interpolation=cv2.INTER_AREA
    )
    return (cells[1:, 1:] + cells[:-1, 1:] + cells[1:, :-1] + cells[:-1, :-1]) / 4


def assumed_variances(template: Template, levels: int, views: int) -> list[np.ndarray]:
    """For each grid, the squared residual that imaging alone gives a place of so many views."""
    window = template.window
    counted = template.counted(window) > 127
    counted |= not counted.any()
    contrast, noise = window.pixels[counted].std(), _noise(window.pixels)

    def variance(level: int, pixels: np.ndarray, own: np.ndarray, light: np.ndarray) -> np.ndarray:
        slopes = np.square(np.gradient(pixels.astype(np.float32), axis=(0, 1))).sum(0).mean(2)
        moved = (_SLIP / 2**level) ** 2 * tile_means(slopes * own) + (contrast * light) ** 2
        return (noise**2 / 2**level + moved / (1 + (views - 1) / _HALVED_BY)).astype(np.float32)

    planes = zip(*(pyramid(each, levels) for each in (window.pixels, window.matte)), strict=True)
    whole = [
        variance(level, pixels, np.array(1), np.where(tile_means(matte) < 250, _SHADOW, _SHADE))
        for level, (pixels, matte) in enumerate(planes)
    ]
    return [*whole, variance(0, window.pixels, template.plain > 127, np.array(_SHADE))]


def _noise(pixels: np.ndarray) -> float:
    """Of a difference, in the quiet tiles. Pixels that are two apart share next to no blur."""
    steps = np.square(pixels.astype(np.float32) - np.roll(pixels, 2, axis=0)).mean(axis=2)
    return max(float(np.quantile(tile_means(steps), _QUIET)) ** 0.5, _LEAST_NOISE)


def spread(assumed: np.ndarray, left_out: Sequence[np.ndarray], *, parallax: bool) -> np.ndarray:
    """The residual to expect at each tile of a grid, given those of some views left out."""
    if not left_out:
        return np.sqrt(assumed)
    seen: np.ndarray = np.mean(np.square(left_out), axis=0)
    pooled = _POOLED**2 * np.median(seen[seen > 0]) if seen.any() else 0.0
    if parallax or len(left_out) < _FEW:
        seen = cv2.GaussianBlur(cv2.dilate(seen, _NEIGHBOURS), (3, 3), 0)
    else:
        seen = np.maximum(seen, cv2.GaussianBlur(seen, (5, 5), 0))
    return np.sqrt(assumed + seen + np.float32(pooled))


def thresholds(peaks: np.ndarray) -> list[float]:
    """For each grid, in spreads. ``peaks`` has a row for each left-out view: its worst tiles.

    A log-normal tail is fitted to them, so that one faulty view does not set the threshold.
    """
    least = [_LEAST_FINE, *[_LEAST_COARSE] * (peaks.shape[1] - 2), _LEAST_PLAIN]
    if not len(peaks):
        return least
    logs = np.log(np.maximum(peaks, 1))
    median, high = np.quantile(logs, [0.5, _TRUSTED], axis=0, method="lower")
    deviation = np.sqrt(2 * np.mean((logs.clip(median, high) - median) ** 2, axis=0))
    return np.maximum(np.exp(median + _DEVIATIONS * deviation), least).tolist()
