"""A robust first look at a cropped picture: how much of it each learned view would explain."""

import numpy as np

from eigenview.core.compiled import compiled

_GAINS = (0.6, 0.74, 0.9, 1.1, 1.35)
_ALIKE = 32  # grey levels; a pixel that differs by more explains nothing, however far off it is


@compiled
def scan(views: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """How much of a picture each thumbnail explains, at the best of some gains.

    ``seen`` is float32, and has no matte. Returns the scores and the gains, shape ``(2, views)``.
    """
    channels, count = seen.shape
    out = np.full((2, len(views)), -np.inf, np.float32)
    scaled, gaps = np.empty((channels, count), np.uint8), np.empty(count, np.int16)
    most = np.int16(_ALIKE * channels)
    for gain in _GAINS:
        for c in range(channels):
            for i in range(count):
                scaled[c, i] = min(max(seen[c, i] / gain, 0), 255)
        for v in range(len(views)):
            for i in range(count):
                gaps[i] = 0
            for c in range(channels):
                for i in range(count):
                    a, b = scaled[c, i], views[v, c, i]
                    gaps[i] += max(a, b) - min(a, b)
            explained = np.int32(0)
            for i in range(count):
                own = np.int16(views[v, channels, i])
                explained = np.int32(explained + own * np.int16(most - min(gaps[i], most)))
            if explained > out[0, v]:
                out[0, v], out[1, v] = explained, gain
    return out
