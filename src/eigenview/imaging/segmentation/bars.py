"""Black bars, as a film has when it is shown in a frame of another shape."""

import numpy as np

from eigenview.core.compiled import i64, inner, leaf
from eigenview.imaging.regions import Box

_BLACKEST = 24  # video puts black at 16, and compression adds to that
_LEAST_STEP = 8  # grey levels, from a bar to the picture
_RINGING = 2  # pixels beside a bar that scaling and compression have mixed with it
_BLOCK = 8  # pixels across a block of a JPEG
_PROBES = 16
_LEAST_PICTURE = 16  # pixels


@leaf
def _level(picture: np.ndarray, side: int, along: int, depth: int) -> int:
    """The brightness so far in from the left, top, right or bottom side, at one of the probes."""
    height, width, channels = picture.shape
    if side % 2:
        y, x = height - 1 - depth if side == 3 else depth, along * (width - 1) // (_PROBES - 1)
    else:
        y, x = along * (height - 1) // (_PROBES - 1), width - 1 - depth if side == 2 else depth
    total = i64(picture[y, x, 0]) + i64(picture[y, x, channels - 1])
    return (total + 2 * i64(picture[y, x, channels // 2])) // 4


@leaf
def _bar(picture: np.ndarray, side: int) -> int:
    """The width of a dark band that ends in one straight step, from end to end; or 0."""
    end = i64(0)
    black, room = _level(picture, side, end, end), picture.shape[1 - side % 2] - _LEAST_PICTURE
    if black > _BLACKEST:
        return 0
    # The step is sought at one end, where an object is least likely to be.
    width = i64(1)
    while width < room and _level(picture, side, end, width) <= black + _LEAST_STEP:
        width += 1
    if width >= room:
        return 0
    if width + _BLOCK < room:  # compression rings before a high step
        half = (black + _level(picture, side, end, width + _BLOCK)) // 2
        while _level(picture, side, end, width) < half:
            width += 1
    lit = 0
    for along in range(_PROBES):
        inside = _level(picture, side, along, width + _RINGING)
        before = _level(picture, side, along, max(width - 1 - _RINGING, 0))
        if (
            max(before, _level(picture, side, along, width // 2))
            > black + _LEAST_STEP + inside // 8
        ):
            return 0
        if inside > before + _LEAST_STEP:
            lit += 1
        elif along == _PROBES - 1:
            return 0
    return width + _RINGING if 4 * lit >= 3 * _PROBES else 0


@inner
def between_bars(picture: np.ndarray) -> Box:
    """The part of a picture that is not bars."""
    height, width, _ = picture.shape
    bars = np.empty(4, np.int64)
    for side in range(4):
        bars[side] = _bar(picture, side)
    left, top, right, bottom = bars[0], bars[1], width - bars[2], height - bars[3]
    if min(right - left, bottom - top) < _LEAST_PICTURE:
        return 0, 0, width, height
    return left, top, right - left, bottom - top
