"""A picture at any blur, and samples of it at any places."""

from math import ceil, floor, log2, sqrt
from typing import NamedTuple

import cv2
import numpy as np

from eigenview.core.compiled import compiled, f32, i32, leaf, u64

_SMOOTH = 0.75  # blurred by this many of its own pixels, a layer interpolates well


class Layer(NamedTuple):
    """Part of a blurred picture. Its first pixel lies at ``left``, ``top`` of the picture."""

    pixels: np.ndarray  # (height, width, channels) float32
    spacing: float
    left: float
    top: float

    def sampled(self, warp: np.ndarray, points: np.ndarray) -> np.ndarray:
        """Values, shape ``(channels, n)``, where a 2 x 3 ``warp`` takes ``points``, ``(2, n)``."""
        return _sampled(self, warp, points)

    def on_grid(self, cell: float, margin: int) -> np.ndarray:
        """Samples ``cell`` apart, shape ``(channels, rows, columns)``, from ``margin`` outside."""
        step = cell / self.spacing
        rows, columns = (ceil((side - 1) / step) + 1 + 2 * margin for side in self.pixels.shape[:2])
        warp = np.array([[step, 0, -margin * step], [0, step, -margin * step]])
        grid = cv2.warpAffine(
            self.pixels,
            warp,
            (columns, rows),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        return np.ascontiguousarray(np.atleast_3d(grid).transpose(2, 0, 1))


class Pyramid:
    """A uint8 or float32 picture, halved as often as is asked for."""

    def __init__(self, pixels: np.ndarray) -> None:
        self._levels = [pixels]

    def blurred(self, sigma: float, round_points: np.ndarray | None = None) -> Layer:
        """The picture under a Gaussian blur: all of it, or the box round some (x, y) points."""
        level = max(0, floor(log2(sigma / _SMOOTH) + 1e-9))
        while len(self._levels) <= level:
            # The first halving is the dear one, and later ones average its rounding away.
            last = self._levels[-1]
            self._levels.append(cv2.pyrDown(last if len(self._levels) == 1 else _floats(last)))
        pixels, spacing = self._levels[level], 2.0**level
        rest = sqrt(sigma**2 - (4**level - 1) / 3) / spacing
        reach, left, top = ceil(2.5 * rest), 0, 0
        if round_points is not None:
            (left, right), (top, bottom) = (
                _span(values, spacing, reach + 3, length)
                for values, length in zip(round_points.T.tolist(), pixels.shape[1::-1], strict=True)
            )
            pixels = pixels[top:bottom, left:right]
        soft = cv2.GaussianBlur(
            _floats(pixels), (2 * reach + 1,) * 2, rest, borderType=cv2.BORDER_REPLICATE
        )
        return Layer(soft.reshape(*soft.shape[:2], -1), spacing, left * spacing, top * spacing)


def _floats(pixels: np.ndarray) -> np.ndarray:
    return pixels.astype(np.float32, copy=False)


def _span(values: list[float], spacing: float, room: int, length: int) -> tuple[int, int]:
    start = min(max(int(min(values) / spacing) - room, 0), length - 1)
    return start, max(int(max(values) / spacing) + room + 2, start + 1)


@leaf
def sample(layer: Layer, warp: np.ndarray, points: np.ndarray, out: np.ndarray) -> None:
    """Interpolate linearly at the warped points. Beyond its edges a layer repeats them."""
    height, width, channels = layer.pixels.shape
    xx, xy = f32(warp[0, 0] / layer.spacing), f32(warp[0, 1] / layer.spacing)
    yx, yy = f32(warp[1, 0] / layer.spacing), f32(warp[1, 1] / layer.spacing)
    x0 = f32((warp[0, 2] - layer.left) / layer.spacing)
    y0 = f32((warp[1, 2] - layer.top) / layer.spacing)
    pixels = layer.pixels
    for i in range(points.shape[1]):
        x = min(max(x0 + xx * points[0, i] + xy * points[1, i], f32(0)), f32(width - 1))
        y = min(max(y0 + yx * points[0, i] + yy * points[1, i], f32(0)), f32(height - 1))
        left, top = min(u64(i32(x)), u64(width - 1)), min(u64(i32(y)), u64(height - 1))
        right, bottom = min(left + u64(1), u64(width - 1)), min(top + u64(1), u64(height - 1))
        across, down = x - f32(i32(x)), y - f32(i32(y))
        for c in range(channels):
            above, below = pixels[top, left, c], pixels[bottom, left, c]
            above += across * (pixels[top, right, c] - above)
            below += across * (pixels[bottom, right, c] - below)
            out[c, i] = above + down * (below - above)


@compiled
def _sampled(layer: Layer, warp: np.ndarray, points: np.ndarray) -> np.ndarray:
    out = np.empty((layer.pixels.shape[2], points.shape[1]), np.float32)
    sample(layer, warp, points, out)
    return out
