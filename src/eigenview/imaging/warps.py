"""Affine maps, as 2 x 3 matrices, and pictures cut out through them."""

import cv2
import numpy as np

Size = tuple[int, int]  # width and height


def composed(outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
    """The map that applies ``inner`` and then ``outer``."""
    both = outer[:, :2] @ inner
    both[:, 2] += outer[:, 2]
    return both


def from_corner(to_frame: np.ndarray, left: int, top: int) -> np.ndarray:
    """A map into a frame, restated for the part of that frame which begins at this corner."""
    return to_frame - [[0, 0, left], [0, 0, top]]


def turn(degrees: float) -> np.ndarray:
    """The 2 x 2 map that turns counter-clockwise, as displayed."""
    return cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2]


def enlargement(factor: float) -> np.ndarray:
    """The map from the pixels of a picture to those of a copy that is so many times as large."""
    return np.array([[factor, 0, (factor - 1) / 2], [0, factor, (factor - 1) / 2]])


def cut_out(source: np.ndarray, to_source: np.ndarray, size: Size, border: int) -> np.ndarray:
    """Sample finely enough to skip no pixel, and then take means. The result has channels."""
    (a, b, _), (c, d, _) = to_source.tolist()
    longest = (abs(complex(a + d, c - b)) + abs(complex(a - d, c + b))) / 2  # singular value
    factor, flags = max(round(longest + 0.25), 1), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    if factor == 1:
        cut = cv2.warpAffine(source, to_source, size, flags=flags, borderMode=border)
    else:
        finer, large = composed(to_source, enlargement(1 / factor)), np.multiply(size, factor)
        cut = cv2.warpAffine(source, finer, large.tolist(), flags=flags, borderMode=border)
        cut = cv2.resize(cut, size, interpolation=cv2.INTER_AREA)
    return cut.reshape(size[1], size[0], -1)
