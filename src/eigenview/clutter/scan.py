"""A robust first look: how much of a small picture each learned view would explain."""

import numpy as np

from eigenview.core.compiled import compiled

_GAINS = (0.6, 0.74, 0.9, 1.1, 1.35)
_ALIKE = 32  # grey levels; a pixel that differs by more explains nothing, however far off it is
_MISSING = 0.25  # the cost of a pixel of the view that the picture lacks, against an explained one


@compiled
def scan(views: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """How much of each picture in ``seen`` each view explains, at the best of some gains.

    Both have the shape of thumbnails, but ``seen`` is float32.
    Returns the share of the square and the gain, shape ``(2, pictures, views)``.
    """
    channels, count = views.shape[1] - 1, views.shape[2]
    out = np.full((2, len(seen), len(views)), -np.inf, np.float32)
    scaled, gaps = np.empty((channels + 1, count), np.uint8), np.empty(count, np.int16)
    most = np.int16(_ALIKE * channels)
    for n in range(len(seen)):
        for gain in _GAINS:
            for c in range(channels + 1):
                for i in range(count):
                    scaled[c, i] = min(max(seen[n, c, i] / (gain if c < channels else 1), 0), 255)
            for v in range(len(views)):
                for i in range(count):
                    gaps[i] = 0
                for c in range(channels):
                    for i in range(count):
                        a, b = scaled[c, i], views[v, c, i]
                        gaps[i] += max(a, b) - min(a, b)
                explained = missing = np.int32(0)
                for i in range(count):
                    own, there = views[v, channels, i], scaled[channels, i]
                    both = np.int16(min(own, there))
                    explained = np.int32(explained + both * np.int16(most - min(gaps[i], most)))
                    missing = np.int32(missing + np.int16(own - both))
                share = (explained / most - _MISSING * missing) / (255 * count)
                if share > out[0, n, v]:
                    out[0, n, v], out[1, n, v] = share, gain
    return out
