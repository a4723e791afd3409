"""Small measures of a still scene's pixels, which learning a room and using it share.

The constants of this package were chosen on a hat in a maker's rig, and on rendered toys, cans and
bottles laid over four photographs, for the overlap of their outlines with the true ones.
"""

import numpy as np

BINS = 32  # along each channel of a histogram
BLACK = np.float32(4)  # added to levels whose ratio is taken, so that dark ones do not swing it

_SHADES = (0.3, 1.15)  # a shadow or a reflection may multiply the room's colour by these
_SHADED = 0.1  # the share of the room's pixels that are so
_FLICKER = 0.015  # of a pixel's level, beside the sensor's noise
_SHAKE = 0.1  # of the step at an edge
_SPECK = 0.03  # of the largest piece
_PINHOLE = 0.003  # of the object


def resized(pixels: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """A picture at another width and height."""
    import cv2

    how = cv2.INTER_AREA if size[0] <= pixels.shape[1] else cv2.INTER_LINEAR
    return np.atleast_3d(cv2.resize(pixels, size, interpolation=how))


def reduced(pixels: np.ndarray, side: int) -> np.ndarray:
    """A picture with at most so many pixels along its longer side."""
    height, width = pixels.shape[:2]
    scale = side / max(height, width, side)
    return resized(pixels, (max(round(width * scale), 1), max(round(height * scale), 1)))


def grown(mask: np.ndarray, radius: int) -> np.ndarray:
    """A mask dilated by a disc, or eroded if the radius is negative."""
    import cv2

    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * abs(radius) + 1,) * 2)
    return (cv2.dilate if radius > 0 else cv2.erode)(mask.astype(np.uint8), disc) > 0


def main_pieces(solid: np.ndarray, zone: np.ndarray, body: np.ndarray | None = None) -> np.ndarray:
    """The pieces of a mask that lie mostly in a zone, without specks or pinholes.

    A hole that lies mostly in ``body`` is filled whatever its size.
    """
    import cv2

    count, pieces = cv2.connectedComponents(solid.astype(np.uint8))
    inside = np.bincount(pieces[zone], minlength=count)
    inside[0] = 0
    mostly = 2 * inside > np.bincount(pieces.ravel().astype(int))
    solid = ((inside > _SPECK * inside.max()) & (mostly | (inside == inside.max())))[pieces]
    count, gaps = cv2.connectedComponents((~solid).astype(np.uint8), connectivity=4)
    areas = np.bincount(gaps.ravel(), minlength=count)
    filled = areas < _PINHOLE * solid.sum()
    if body is not None:
        filled |= 2 * np.bincount(gaps[body], minlength=count) > areas
    return solid | filled[gaps]


def exposed(pixels: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """A picture whose channels were these multiples too bright, put right."""
    return np.rint((pixels + BLACK) / gains.astype(np.float32) - BLACK).clip(0, 255).astype("u1")


def noise_at(colours: np.ndarray, noise: float) -> np.ndarray:
    """The standard deviation of still pixels of these colours, from one picture to the next."""
    return np.float32(noise) + np.float32(_FLICKER) * colours.mean(axis=-1, dtype=np.float32)


def spread_of(plate: np.ndarray, noise: float) -> np.ndarray:
    """The same for each pixel of a picture. It is greater at an edge, which may shake."""
    import cv2

    steps = cv2.morphologyEx(plate, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    return noise_at(plate, noise) + np.float32(_SHAKE) * np.atleast_3d(steps).max(axis=2)


def as_plate(pixels: np.ndarray, plate: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """The log density of each pixel's colour if it shows the plate, perhaps in a shadow."""
    channels, seen, clean = pixels.shape[2], pixels + np.float32(1), plate + np.float32(1)
    same = _log_normal(seen - clean, spread, channels)
    squares = _dot(clean, clean)
    shade = (_dot(seen, clean) / squares).clip(*_SHADES)
    reach = np.sqrt(squares) * (_SHADES[1] - _SHADES[0]) + 2.5 * spread
    shaded = _log_normal(seen - shade[..., None] * clean, spread, channels - 1)
    return np.maximum(same, shaded + np.log(_SHADED / reach))


def _dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("...c,...c->...", first, second)


def _log_normal(gaps: np.ndarray, spread: np.ndarray, dimensions: int) -> np.ndarray:
    return -0.5 * _dot(gaps, gaps) / spread**2 - dimensions * np.log((2 * np.pi) ** 0.5 * spread)


def bins_of(pixels: np.ndarray) -> np.ndarray:
    """The place of each colour in a flattened histogram."""
    bins = np.zeros(pixels.shape[:-1], np.int32)
    for channel in np.moveaxis(pixels, -1, 0):
        bins = bins * BINS + channel // (256 // BINS)
    return bins


def histogram(colours: np.ndarray) -> np.ndarray:
    """The smoothed share of some colours, a row each, in each bin. Flattened, and float32."""
    channels = colours.shape[1]
    counts = np.bincount(bins_of(colours), minlength=BINS**channels).reshape((BINS,) * channels)
    shares = counts / max(len(colours), 1)
    smoothing = np.exp(-1.4 * (np.arange(BINS) - np.arange(BINS)[:, None]) ** 2)
    smoothing[smoothing < 1e-3] = 0
    for _ in range(channels):
        shares = np.tensordot(shares, smoothing / smoothing.sum(axis=1, keepdims=True), (0, 0))
    return shares.astype(np.float32).ravel()
