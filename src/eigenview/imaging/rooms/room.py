"""A room that a model remembers, and the outline of what stands on the turntable in it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eigenview.imaging.regions import Box
from eigenview.imaging.rooms.pixels import (
    BINS,
    as_plate,
    bins_of,
    grown,
    histogram,
    main_pieces,
    spread_of,
)

PROBES = 192
LARGEST_PLATE = 320  # pixels along its longer side
# What is known of each pixel of the plate.
CLEAR, SWEPT, HIDDEN = 0, 1, 2  # never covered, covered at times, and never uncovered
STEPS = 8  # of a stored histogram, for each factor of e

_PRIORS = np.array([-2.0, 0.0, 2.5], np.float32)  # log odds of the object, for each of those
_GUESSED = 6.0  # grey levels by which the plate may be off where it was never seen
_STRANGE = 0.02  # the share of an object's pixels that may have any colour at all
_STRAYED = 0.3  # the weight of a room's pixel having a colour from elsewhere round the object
_LIGHTS = (0.6, 0.8, 1.0, 1.2)  # on those colours
_SUREST = 4.0  # log odds; a pixel then cannot outvote all of its neighbours


@dataclass(frozen=True, eq=False)
class Room:
    """What stayed while an object turned.

    Attributes:
        frame: The width and height of the pictures.
        window: The box in them that the plate shows.
        noise: The plate's, in grey levels.
        plate: uint8 ``(height, width, channels)``: the window without the object, reduced.
            Where the object always hid it, it is filled in from around.
        states: uint8 ``(height, width)``: ``CLEAR``, ``SWEPT`` or ``HIDDEN``.
        colours: The object's histogram, as ``rarities`` gives it.
        probes: float32 ``(PROBES, 5)``: x and y as shares of the frame, and the red, green and
            blue, of places that stayed as they were and tell this room from others.
    """

    frame: tuple[int, int]
    window: Box
    noise: float
    plate: np.ndarray
    states: np.ndarray
    colours: np.ndarray
    probes: np.ndarray

    def outline(self, pixels: np.ndarray) -> np.ndarray:
        """Which pixels are of the object, in a window that has the plate's size and exposure."""
        import cv2

        bins = bins_of(pixels)
        room = np.maximum(as_plate(pixels, self.plate, self._spread), self._around[bins])
        odds = (self._object[bins] - room + _PRIORS[self.states]).clip(-_SUREST, _SUREST)
        solid = cv2.GaussianBlur(odds, (0, 0), 1.0) > 0
        return main_pieces(solid, self.states != CLEAR, self.states == HIDDEN)

    def affinity(self, pixels: np.ndarray) -> np.ndarray:
        """How much likelier each colour is on the object than round it, as a logarithm."""
        return (self._object - self._around)[bins_of(pixels)]

    def changed(self, pixels: np.ndarray) -> np.ndarray:
        """Which pixels of such a window are neither the plate nor a shadow on it."""
        return as_plate(pixels, self.plate, self._spread) < -pixels.shape[2] * np.log(256) - 2

    @cached_property
    def _spread(self) -> np.ndarray:
        return spread_of(self.plate, self.noise) + np.float32(_GUESSED) * (self.states == HIDDEN)

    @cached_property
    def _object(self) -> np.ndarray:
        """The log density of each colour on the object."""
        return self._per_level(self.colours / np.float32(-STEPS))

    @cached_property
    def _around(self) -> np.ndarray:
        """The same round it. The plate may hold a shadow that comes and goes."""
        near = self.plate[grown(self.states != CLEAR, 4) & (self.states != HIDDEN)]
        lit = np.vstack([np.minimum(near * light, 255).astype(np.uint8) for light in _LIGHTS])
        return self._per_level(np.log(_STRAYED * histogram(lit) + np.float32(1e-12)))

    def _per_level(self, logs: np.ndarray) -> np.ndarray:
        return logs + np.float32(self.plate.shape[2] * np.log(BINS / 256))


def rarities(colours: np.ndarray) -> np.ndarray:
    """The histogram of an object's colours in bytes: minus the logarithm of each share."""
    shares = histogram(colours)
    shares = (1 - _STRANGE) * shares + _STRANGE / len(shares)
    return np.rint(-STEPS * np.log(shares)).astype(np.uint8)
