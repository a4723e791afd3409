"""The template of one place: a good part's window, which others are aligned with."""

from typing import NamedTuple

import cv2
import numpy as np

from eigenview.core.compiled import compiled, f32
from eigenview.imaging.registration.align import (
    ANGLE,
    FREEDOMS,
    PLACEMENT,
    SCALE,
    Pattern,
    X,
    Y,
    align,
    warp_of,
)
from eigenview.imaging.registration.pyramid import Layer, Pyramid
from eigenview.imaging.warps import composed
from eigenview.inspection.windows import Framing, Shot, Window

_POINTS = 3000  # that are aligned; with a third as many, the real screws' tips were misplaced
_PROBES = 600  # that the exposure is measured on
_MOST_MOVED = 0.1  # of the longer side
_SETTLED = 0.002
_LEAST_GAIN, _MOST_GAIN = 0.25, 4.0
_NEIGHBOURS, _NEARBY = np.ones((3, 3), np.uint8), np.ones((5, 5), np.uint8)
_PLAIN = 30  # grey levels between the darkest and the lightest pixel nearby


class Play(NamedTuple):
    """How far aligning may turn a shot, in radians, and scale it, as a logarithm."""

    angle: float = 0.2
    scale: float = 0.0


class Template:
    """Aligns shots with a ``window``, and gives them its exposure.

    Attributes:
        plain: Bright where the part has no edge nearby.
    """

    def __init__(self, framing: Framing, window: Window) -> None:
        self.window, self._framing = window, framing
        self._middle = (np.array(framing.size) - 1) / 2
        around = cv2.dilate(window.matte, _NEIGHBOURS, iterations=3) > 127
        around |= not around.any()
        cell = max((np.count_nonzero(around) / _POINTS) ** 0.5, 2)
        xs, ys = (np.arange(0, side - 1, cell) for side in framing.size)
        kept = around[np.ix_(ys.astype(int), xs.astype(int))]
        self._blur, (x, y) = 0.75 * cell, self._middle.tolist()
        layer = self._layer(window)._replace(left=-x, top=-y)
        self._pattern = Pattern.of(layer, xs - x, ys - y, kept, cell)
        inside = np.flatnonzero(around)
        self._probes = np.random.default_rng(0).choice(inside, _PROBES)
        self.plain = _plain(window)
        self._start = np.zeros(1, PLACEMENT)
        self._start["freedoms"][0, [X, Y]] = self._middle

    def aligned(self, shot: Shot, play: Play) -> tuple[Window, np.ndarray, float]:
        """A shot's window, the map from that to its pixels, and the scale that was undone."""
        to_pixels, placements = self._framing.onto(shot), self._start.copy()
        most = np.zeros(FREEDOMS)
        most[X] = most[Y] = _MOST_MOVED * max(self._framing.size)
        most[ANGLE], most[SCALE] = play
        freedoms = placements["freedoms"][0]
        limits = freedoms[:, None] + most[:, None] * (-1, 1)
        rough = self._filled(self._framing.cut(shot, to_pixels))
        align(self._pattern, self._layer(rough), placements, limits, _SETTLED)
        correction = warp_of(freedoms)
        correction[:, 2] -= correction[:, :2] @ self._middle
        to_pixels = composed(to_pixels, correction)
        window = self._filled(self._exposed(self._framing.cut(shot, to_pixels)))
        return window, to_pixels, float(freedoms[SCALE])

    def counted(self, window: Window) -> np.ndarray:
        """Where a window is compared: wherever either shows the part, and just round that."""
        either = cv2.dilate(cv2.max(window.matte, self.window.matte), _NEIGHBOURS)
        return either if window.clear is None else cv2.min(either, window.clear)

    def _layer(self, window: Window) -> Layer:
        pixels = window.pixels
        grey = pixels[:, :, 0] if pixels.shape[2] == 1 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
        return Pyramid(grey).blurred(self._blur)

    def _filled(self, window: Window) -> Window:
        """What is in the way must not pull at the alignment, or blur into the coarser levels."""
        if window.clear is not None:
            np.copyto(window.pixels, self.window.pixels, where=window.clear[:, :, None] < 128)
        return window

    def _exposed(self, window: Window) -> Window:
        probes, pixels = self._probes, window.pixels
        if window.clear is not None:
            probes = probes[window.clear.take(probes) > 127]
        if not len(probes):
            return window
        gain, offset = _exposure(pixels, self.window.pixels, probes)
        exposed = cv2.addWeighted(pixels, gain, pixels, 0, offset)
        return window._replace(pixels=exposed.reshape(pixels.shape))


def _plain(window: Window) -> np.ndarray:
    ranges = cv2.morphologyEx(window.pixels, cv2.MORPH_GRADIENT, _NEARBY)
    even = np.atleast_3d(ranges).max(axis=2) < _PLAIN
    return cv2.erode(window.matte, _NEARBY) * even


@compiled
def _exposure(pixels: np.ndarray, template: np.ndarray, probes: np.ndarray) -> tuple[float, float]:
    """The gain and offset that give some pixels a template's mean and spread.

    Each round gives less weight to the pixels that fitted badly, so that a defect has no say.
    """
    channels = pixels.shape[2]
    seen, good = np.empty((2, len(probes) * channels), np.float32)
    for i, probe in enumerate(probes):
        for c in range(channels):
            seen[i * channels + c] = pixels.reshape(-1)[probe * channels + c]
            good[i * channels + c] = template.reshape(-1)[probe * channels + c]
    gain, offset, typical = f32(1), f32(0), f32(1e6)
    for _ in range(4):
        total = ours = theirs = our_squares = their_squares = misses = f32(0)
        for i in range(len(seen)):
            miss = (gain * seen[i] + offset - good[i]) / typical
            weight = f32(1) / ((f32(1) + miss * miss) * (f32(1) + miss * miss))
            total, ours, theirs = total + weight, ours + weight * seen[i], theirs + weight * good[i]
            our_squares += weight * seen[i] * seen[i]
            their_squares += weight * good[i] * good[i]
        ours, theirs = ours / total, theirs / total
        # A plain part has next to no spread, so a little of its mean counts as spread.
        ratio = (their_squares / total - 0.99 * theirs**2 + 1) / (
            our_squares / total - 0.99 * ours**2 + 1
        )
        gain = f32(min(max(np.sqrt(ratio), _LEAST_GAIN), _MOST_GAIN))
        offset = theirs - gain * ours
        for i in range(len(seen)):
            misses += abs(gain * seen[i] + offset - good[i])
        typical = f32(3 * misses / len(seen) + 1)
    return gain, offset
