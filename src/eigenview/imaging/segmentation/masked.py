"""Make an object that a user's mask marks look as it would if it had been found without one.

A model may have been learned either way. So on a plain backdrop the mask chooses from the outline
that contrast gives, and stands in for it only as far as that has missed the object.
"""

import cv2
import numpy as np

_OPACITY = np.interp(np.arange(256), (56, 196), (0, 255)).astype(np.uint8)  # networks leave a haze
# Chosen on the ETH-80 views from the side, and checked on rendered mugs and cans.
_FRINGE = 1 / 60  # of an object's width: how far blur takes an outline past a true mask
_SEEN = (0.6, 0.85)  # shares of the mask in the outline: all of the mask is used, and none of it
_STRAY = (0.04, 0.08)  # outline beyond the fringe, against the mask: all is kept, and none


def matte_of(mask: np.ndarray, outlined: np.ndarray | None) -> np.ndarray:
    """The matte for a mask. ``outlined`` is what stands out from the backdrop, if that is plain."""
    matte = cv2.LUT(mask, _OPACITY).reshape(mask.shape)
    area = cv2.sumElems(matte)[0] / 255
    if outlined is None or not area:
        return matte
    reach = max(1, round(_FRINGE * area**0.5))
    step, stride = (np.ones((2 * each + 1,) * 2, np.uint8) for each in (reach, reach + 1))
    # An outline that goes on beyond the fringe is that of a neighbour or a shadow.
    beyond = cv2.subtract(outlined, cv2.dilate(matte, stride))
    fringe = cv2.subtract(cv2.dilate(matte, step), cv2.dilate(beyond, stride))
    own = cv2.min(outlined, cv2.max(fringe, matte))
    seen = cv2.sumElems(cv2.min(own, matte))[0] / 255 / area
    missed = cv2.convertScaleAbs(matte, alpha=float(np.interp(seen, _SEEN, (1, 0))))
    # A little shadow is in the views that were learned without a mask, too.
    stray = cv2.sumElems(beyond)[0] / 255 / area
    whole = cv2.convertScaleAbs(outlined, alpha=float(np.interp(stray, _STRAY, (1, 0))))
    return cv2.max(cv2.max(own, whole), missed).reshape(mask.shape)


def alone(pixels: np.ndarray, matte: np.ndarray, colour: np.ndarray) -> np.ndarray:
    """An object on a plain colour, so that what lay round it does not leak into its outline."""
    out = np.empty_like(pixels)
    out[0] = np.rint(colour[: pixels.shape[2]])
    out[1:] = out[0]
    x, y, width, height = cv2.boundingRect(matte)
    box = np.s_[y : y + height, x : x + width]
    cv2.copyTo(pixels[box], matte[box], out[box])
    return out
