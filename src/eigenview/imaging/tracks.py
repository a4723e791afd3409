"""Find where something keeps moving before a still camera, and track its corners."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

SIDE = 192  # pixels along the longer side of a close-up
_THUMBNAIL = 160
_SAMPLES = 24  # frames that are compared to find the window
_CHANGE = 6  # grey levels; less is noise
_PATCH = 9  # pixels across what is matched round a corner
_KEY_STEP = 3.0  # pixels that the quicker corners move between key frames
_LONGEST = 20  # key frames in a track; the patch of a longer one has slid off its point
_SHORTEST = 4
_MOST_CORNERS = 100
# Both were chosen on rendered films of the toys, for the least error of the measured turn.
_LEAST_SLOPE = 2.0  # grey levels a pixel, in a corner's weaker direction
_LEAST_ROUNDNESS = 0.25  # the lesser eigenvalue of its structure tensor, over the greater
_ROUND_TRIP = 0.7  # pixels by which a corner may miss its start, when it is tracked back

Window = tuple[float, float, float, float]  # left, top, right and bottom, as shares of the frame


class Tracks(NamedTuple):
    """Corners, each followed through some consecutive key frames.

    Attributes:
        keys: The index of each key frame among all the frames.
        starts: For each track, the index into ``keys`` at which it starts.
        paths: A row for each track: x + iy from the middle of the close-up, in halves of its
            longer side. NaN after the track's end.
    """

    keys: np.ndarray
    starts: np.ndarray
    paths: np.ndarray


def _resized(pixels: np.ndarray, side: int) -> np.ndarray:
    import cv2

    scale = side / max(pixels.shape[:2])
    size = [max(round(each * scale), 1) for each in pixels.shape[1::-1]]
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    return np.atleast_3d(cv2.resize(pixels, size, interpolation=method))


def thumbnail(pixels: np.ndarray) -> np.ndarray:
    """A small copy of a frame, for ``moving_window``."""
    step = max(1, max(pixels.shape) // (3 * _THUMBNAIL))
    return _resized(pixels[::step, ::step], _THUMBNAIL)


def moving_window(thumbnails: Sequence[np.ndarray]) -> tuple[Window, np.ndarray]:
    """The box round what changes most often, and a thumbnail that is 255 at the heart of it.

    A hand that passes changes a place only twice.
    """
    import cv2

    samples = np.array(thumbnails[:: 1 + len(thumbnails) // _SAMPLES], np.float32)
    levels = samples.mean(axis=3) + 1
    exposures = np.median(levels / np.median(levels, axis=0), axis=(1, 2))
    samples /= exposures[:, None, None, None]
    changes = (np.abs(np.diff(samples, axis=0)).max(axis=3) > _CHANGE).sum(axis=0)
    busy = (changes > 0.5 * changes.max()).astype(np.uint8)
    if not busy.any():
        return (0, 0, 1, 1), np.full((*busy.shape, 1), 255, np.uint8)
    reach = _THUMBNAIL // 40
    _, groups = cv2.connectedComponents(cv2.dilate(busy, np.ones((2 * reach + 1,) * 2, np.uint8)))
    heart = groups == np.bincount(groups.ravel().astype(int), busy.ravel()).argmax()
    rows, columns = np.nonzero(heart)
    # What sticks out, like a handle, passes each place seldom: look for it near the busy part.
    pad = max(np.ptp(rows), np.ptp(columns)) // 3
    top, left = max(rows.min() - pad, 0), max(columns.min() - pad, 0)
    near = np.s_[top : rows.max() + 1 + pad, left : columns.max() + 1 + pad]
    rows, columns = np.nonzero(changes[near] > 0.15 * changes.max())
    height, width = busy.shape
    return (
        max(left + columns.min() - reach, 0) / width,
        max(top + rows.min() - reach, 0) / height,
        min(left + columns.max() + 1 + reach, width) / width,
        min(top + rows.max() + 1 + reach, height) / height,
    ), 255 * (heart * busy)[..., None]


def close_up(pixels: np.ndarray, window: Window) -> np.ndarray:
    """What a frame shows in a window, ``SIDE`` pixels along its longer side."""
    left, top, right, bottom = np.multiply(window, pixels.shape[1::-1] * 2).astype(int)
    return _resized(pixels[top : max(bottom, top + 1), left : max(right, left + 1)], SIDE)


def in_close_up(places: np.ndarray, window: Window, frame: np.ndarray) -> np.ndarray:
    """Places in a frame of this width and height, measured as the paths of ``Tracks`` are."""
    left, top, right, bottom = np.multiply(window, np.tile(frame, 2)).astype(int)
    middle = complex(left + right - 1, top + bottom - 1) / 2
    return (places - middle) / (max(right - left, bottom - top, 1) / 2)


def track(close_ups: Iterable[np.ndarray]) -> Tracks:
    """Follow corners by Lucas and Kanade's method. Those that stand still are left out."""
    pictures = iter(close_ups)
    keys, key, end = [0], next(pictures), np.empty(0)
    tracks: list[tuple[int, list[np.ndarray]]] = []
    live: list[list[np.ndarray]] = []
    for i, (picture, following) in enumerate(pairwise(chain(pictures, [end])), 1):
        if keys[-1] == i - 1:
            fresh = [[corner] for corner in _corners(key, [each[-1] for each in live])]
            tracks += [(len(keys) - 1, each) for each in fresh]
            live += fresh
        before = np.array([each[-1] for each in live], np.float32).reshape(-1, 2)
        after, found = _followed(key, picture, before)
        moves = np.sort(np.linalg.norm(after - before, axis=1)[found])
        quick = moves[-1 - min(len(moves) // 5, 5)] if len(moves) else np.inf
        if quick < _KEY_STEP and found.sum() > 0.6 * len(found) and following is not end:
            continue
        keys.append(i)
        key = picture
        for j in np.flatnonzero(found):
            live[j].append(after[j])
        live = [live[j] for j in np.flatnonzero(found) if len(live[j]) < _LONGEST]

    tracks = [(start, path) for start, path in tracks if _travels(np.array(path))]
    points = np.full((len(tracks), _LONGEST, 2), np.nan)
    for row, (_, path) in zip(points, tracks, strict=True):
        row[: len(path)] = path
    middle = (np.array(key.shape[1::-1]) - 1) / 2
    starts = np.array([start for start, _ in tracks], int)
    return Tracks(np.array(keys), starts, (points - middle) @ [1, 1j] / (SIDE / 2))


def _travels(path: np.ndarray) -> bool:
    return len(path) >= _SHORTEST and np.ptp(path, axis=0).max() > 0.15 * _KEY_STEP * len(path)


def _corners(picture: np.ndarray, taken: list[np.ndarray]) -> np.ndarray:
    """New corners, away from those that are being followed."""
    import cv2

    free = (_cornerness(picture) > 1).astype(np.uint8)
    for x, y in taken:
        cv2.circle(free, (round(x), round(y)), _PATCH // 2, (0,), -1)
    grey = picture if picture.shape[2] == 1 else cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    wanted = max(_MOST_CORNERS - len(taken), 1)
    corners = cv2.goodFeaturesToTrack(grey, wanted, 0.001, _PATCH // 2, mask=free, blockSize=5)
    return np.empty((0, 2), np.float32) if corners is None else corners[:, 0]


def _cornerness(picture: np.ndarray) -> np.ndarray:
    """Over 1 where a patch is neither flat nor an edge, along which it would slide."""
    import cv2

    dx, dy = (cv2.Sobel(picture, cv2.CV_32F, x, 1 - x, scale=1 / 8) for x in (1, 0))
    xx, xy, yy = (
        cv2.blur(
            cv2.transform(a * b, np.full((1, picture.shape[2]), 1 / picture.shape[2])),
            (_PATCH - 2,) * 2,
        )
        for a, b in ((dx, dx), (dx, dy), (dy, dy))
    )
    mean, gap = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
    return (mean - gap) / np.maximum(_LEAST_SLOPE**2, _LEAST_ROUNDNESS * (mean + gap))


def _followed(
    first: np.ndarray, second: np.ndarray, points: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Where points of one picture lie in another, and which of them are still sound corners."""
    import cv2

    if not len(points):
        return points, np.zeros(0, bool)
    flow = partial(cv2.calcOpticalFlowPyrLK, nextPts=None, winSize=(_PATCH, _PATCH), maxLevel=2)
    there, found, _ = flow(first, second, points)
    back, again, _ = flow(second, first, there)
    x, y = there.round().astype(int).clip(0, np.array(second.shape[1::-1]) - 1).T
    returns = np.linalg.norm(back - points, axis=1) < _ROUND_TRIP
    return there, np.logical_and(found, again).ravel() & returns & (_cornerness(second)[y, x] > 0.5)
