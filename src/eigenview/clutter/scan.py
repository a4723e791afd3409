"""A robust first look at a cropped picture: how much of it each learned view matches closely."""

import numpy as np

from eigenview.clutter.planes import slopes_of
from eigenview.core.compiled import compiled, f32

# These were chosen on COIL-20 and the odd objects of COIL-100, half covered by photographs.
_GAINS = np.array([0.64, 0.78, 0.95, 1.2], np.float32)
_FAINT, _FAINT_SHARE = 2.0, 0.03  # an edge counts half at so many grey levels a pixel
_NOISE, _SHADING, _SLIP = 7.0, 0.12, 0.6  # grey levels, a share of them, and pixels


@compiled
def scan(views: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Score thumbnails by their edges that a picture shows too, in the same colours.

    A stranger fits fairly well in many places, so only a close fit counts for much.
    ``seen`` is float32, and has no matte. Returns the scores and the gains, shape ``(2, views)``.
    """
    channels, count = seen.shape
    size, out = round(np.sqrt(count)), np.zeros((2, len(views)), np.float32)
    theirs, own = np.zeros((2, 2, channels, count), np.float32)
    view, sums = np.empty_like(seen), np.zeros((7, count), np.float32)
    faint, noise, misses = sums[4], sums[5], sums[6]
    slopes_of(seen, size, theirs)
    for c in range(channels):
        for i in range(count):
            steep = theirs[0, c, i] ** 2 + theirs[1, c, i] ** 2
            faint[i] += steep + (f32(_FAINT) + f32(_FAINT_SHARE) * seen[c, i]) ** 2
            noise[i] += f32(_NOISE**2) + (f32(_SHADING) * seen[c, i]) ** 2 + f32(_SLIP**2) * steep
            misses[i] += seen[c, i] ** 2
    for v in range(len(views)):
        for c in range(channels):
            for i in range(count):
                view[c, i] = views[v, c, i]
        slopes_of(view, size, own)
        for k in range(4):
            for i in range(count):
                sums[k, i] = 0
        for c in range(channels):
            for i in range(count):
                sums[0, i] += own[0, c, i] * theirs[0, c, i] + own[1, c, i] * theirs[1, c, i]
                sums[1, i] += own[0, c, i] ** 2 + own[1, c, i] ** 2
            for i in range(count):
                sums[2, i] += view[c, i] * seen[c, i]
                sums[3, i] += view[c, i] ** 2
        for gain in _GAINS:
            score, twice, square = f32(0), gain + gain, gain * gain
            for i in range(count):
                apart = noise[i] + misses[i] - twice * sums[2, i] + square * sums[3, i]
                alike = twice * max(sums[0, i], f32(0)) * noise[i]
                score += (alike / (apart * (faint[i] + square * sums[1, i]))) ** 4
            if score >= out[0, v]:
                out[0, v], out[1, v] = score, gain
    return out
