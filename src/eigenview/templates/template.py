"""Find a template at any place, angle, scale and skew."""

from math import atan, degrees, exp
from numbers import Real
from typing import Any

import cv2
import numpy as np

from eigenview.core.errors import ImageError, OptionError
from eigenview.core.options import checked
from eigenview.files.images import Image
from eigenview.imaging.registration.align import (
    ANGLE,
    SCALE,
    placed,
    warp_of,
)
from eigenview.imaging.registration.pyramid import Pyramid
from eigenview.templates import inputs
from eigenview.templates.colour import Palette
from eigenview.templates.hit import Hit, apart
from eigenview.templates.ranges import Range, limits_of, stops
from eigenview.templates.search import Search
from eigenview.templates.stages import Stages, prepare

_FEWEST_PIXELS = 36
_USUAL_SCORE = 0.7


class Template:
    """A template, prepared once to be sought in many images. Threads may share it.

    Args:
        template: A path, a Pillow image, or a grey, RGB or RGBA array of any depth.
        angles: ``(low, high)`` in degrees, counter-clockwise as displayed; or one number.
        scales: The same, for its size in the image over its own.
        skews: The same, in degrees. A range covers skews of that size in any direction.
        mask: A picture that is bright where the template counts. By default, its alpha channel.
        bgr: The arrays, this one and the images, are in OpenCV's order.
    """

    @checked
    def __init__(
        self,
        template: Image,
        *,
        angles: Range = (0, 360),
        scales: Range = (0.8, 1.25),
        skews: Range = 0,
        mask: Image | None = None,
        bgr: bool = False,
    ) -> None:
        self._limits, self._bgr = limits_of(angles, scales, skews), bgr
        pixels, self._mask = inputs.read_template(template, mask, bgr=bgr)
        self._palette = Palette(pixels, self._mask)
        if self._mask.sum() < _FEWEST_PIXELS:
            raise ImageError(
                f"The template has under {_FEWEST_PIXELS} pixels, too few to tell its angle. "
                "Give a larger one, or use score_map."
            )
        self._stages: dict[bool, Stages] = {}
        self._prepared(colour=pixels.shape[2] == 3)
        height, width = self._mask.shape
        self._corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * (width / 2, height / 2)
        edges = cv2.findContours(self._mask.view(np.uint8), cv2.RETR_EXTERNAL, 2)[0]
        self._hull = cv2.convexHull(np.vstack(edges))[:, 0] - ((width - 1) / 2, (height - 1) / 2)

    @checked
    def find(
        self,
        image: Image,
        *,
        threshold: float | None = None,
        overlap: float = 0.5,
        bgr: bool | None = None,
    ) -> list[Hit]:
        """Every instance of the template in an image, best first.

        Args:
            image: Of any kind that a template may be. Brightness and contrast do not matter.
            threshold: The least score of a hit. By default a hit must also agree in its fine
                detail, because a plain edge or a smooth slope scores well in many places.
            overlap: Of two hits that share more than this of their area, only the better is kept.
            bgr: The array is in OpenCV's order. By default, as the template's was.
        """
        for name, value, low in (("threshold", threshold or 0, -1), ("overlap", overlap, 0)):
            if not (isinstance(value, Real) and low <= float(value) <= 1):
                raise OptionError(f"{name} must be a number from {low} to 1, not {value!r}.")
        pixels = inputs.read_image(image, bgr=self._bgr if bgr is None else bgr)
        limits = self._possible(pixels)
        colour = pixels.shape[2] == 3 and self._palette.has_colour
        least = _USUAL_SCORE if threshold is None else threshold
        stages, pyramid = self._prepared(colour=colour), Pyramid(self._palette.plane(pixels))
        found = list(
            Search(stages, self._corners, pyramid, limits).placements(least, threshold is None)
        )
        if colour:
            for each in found:
                each["score"] = min(
                    each["score"], self._palette.agreement(pixels, warp_of(each["freedoms"]))
                )
        found = sorted(
            (each for each in found if each["score"] >= least), key=lambda p: -p["score"]
        )
        kept = apart((placed(self._hull, each["freedoms"]) for each in found), min(overlap, 0.95))
        return [self._hit(found[i]) for i in kept]

    def _prepared(self, *, colour: bool) -> Stages:
        colour &= self._palette.has_colour
        if colour not in self._stages:
            self._stages[colour] = prepare(self._palette.own(colour), self._mask, self._limits)
        return self._stages[colour]

    def _possible(self, pixels: np.ndarray) -> np.ndarray:
        """The limits, without scales that leave too few pixels, or that fit at no angle."""
        angles = np.append(stops(self._limits[ANGLE], np.pi / 90), self._limits[ANGLE])
        turned = np.exp(-1j * angles[np.isfinite(angles), None]) * (self._hull @ (1, 1j))
        widths, heights = np.ptp(turned.real, axis=1) + 1, np.ptp(turned.imag, axis=1) + 1
        largest = np.log(np.minimum(pixels.shape[1] / widths, pixels.shape[0] / heights).max())
        limits = self._limits.copy()
        if largest < limits[SCALE, 0] - 1e-9:
            raise inputs.too_large(self._mask, pixels, " at every angle and scale")
        smallest = np.log(_FEWEST_PIXELS / self._mask.sum()) / 2
        if smallest > limits[SCALE, 1]:
            raise OptionError(f"At these scales the template has under {_FEWEST_PIXELS} pixels.")
        limits[SCALE] = np.clip([min(smallest, largest), largest + 0.02], *limits[SCALE])
        return limits

    def _hit(self, placement: Any) -> Hit:
        x, y, angle, scale, shear, stretch = placement["freedoms"].tolist()
        # Twice, because a tiny negative number modulo 360 rounds to 360.
        angle = degrees(angle) % 360 % 360 if np.isinf(self._limits[ANGLE, 0]) else degrees(angle)
        corners = tuple(map(tuple, placed(self._corners, placement["freedoms"]).tolist()))
        score = min(float(placement["score"]), 1.0)
        return Hit(x, y, angle, exp(scale), score, degrees(atan(shear)), exp(stretch), corners)


@checked
def find(
    template: Image,
    image: Image,
    *,
    angles: Range = (0, 360),
    scales: Range = (0.8, 1.25),
    skews: Range = 0,
    mask: Image | None = None,
    threshold: float | None = None,
    overlap: float = 0.5,
    bgr: bool = False,
) -> list[Hit]:
    """Every instance of a template in an image, best first; ``[]`` if there is none.

    The options are those of ``Template`` and of ``Template.find``.

    Example:
        >>> image = cv2.blur(np.random.default_rng(0).random((120, 160)), (5, 5))
        >>> (hit,) = find(np.rot90(image[20:61, 50:91], -1), image)
        >>> round(hit.x, 1), round(hit.y, 1), round(hit.angle, 1)
        (70.0, 40.0, 90.0)
    """
    prepared = Template(template, angles=angles, scales=scales, skews=skews, mask=mask, bgr=bgr)
    return prepared.find(image, threshold=threshold, overlap=overlap)
