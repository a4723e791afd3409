"""Find faces in a photograph."""

import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from eigenview.core.errors import EigenviewError
from eigenview.imaging.regions import Geometry, Outline, Regions, clipped, records_of
from eigenview.imaging.scene import Picture
from eigenview.imaging.segmentation.detected import is_in_view
from eigenview.imaging.segmentation.finders import Found, nothing_in

# Where the eyes and the mouth lie in a cascade's box, from its centre and over its side.
_LANDMARKS = np.array([-0.19 - 0.11j, 0.19 - 0.11j, 0.28j])
_LONGEST = 1280  # pixels that are scanned, along the longer side
_TILTS = (0, 25, -25)  # degrees; a cascade sees a face that is up to about 15 off
_VOTES = 4
_cascades = threading.local()  # a cascade keeps its working state in itself

Square = tuple[complex, complex]  # its centre, and its top edge from left to right


@dataclass(frozen=True, slots=True)
class FaceFinder:
    """Cut out each face, with a margin: by its landmarks, by its box, or else by a cascade.

    With ``alone``, a picture of several faces gives none, for none can be taken for its subject.
    """

    size: int
    margin: int
    alone: bool = False

    def __call__(self, picture: Picture) -> Found:
        """A region for each face, largest first."""
        pixels, full = picture.pixels, self.size + 2 * self.margin
        if picture.landmarks:
            squares = [_by_landmarks(picture.landmarks)]
        elif picture.detection is None:
            squares = _by_cascade(picture.with_channels(1).pixels)
        elif is_in_view(picture.detection.box, picture.size):
            x, y, width, height = picture.detection.box
            squares = [
                (complex(x + (width - 1) / 2, y + (height - 1) / 2), (width * height) ** 0.5)
            ]
        else:
            return nothing_in(picture, full)
        if self.alone and len(squares) > 1:
            squares = []
        patches = np.full((len(squares), pixels.shape[2] + 1, full, full), 255, np.uint8)
        for (centre, edge), patch in zip(squares, patches, strict=True):
            patch[:-1] = cut_square(pixels, centre, edge / self.size, full)
        geometry = records_of([_geometry(each, picture.size) for each in squares])
        return Found(Regions(patches, geometry), [Outline(None)] * len(squares), picture)


def _geometry(square: Square, frame: tuple[int, int]) -> Geometry:
    centre, side = np.array([square[0].real, square[0].imag]), abs(square[1])
    start, end = np.rint([centre - side / 2, centre + side / 2]).astype(int)
    box = clipped((*start, *(end - start)), frame)
    return Geometry(tuple(centre), side, box, frame, (0,) * 4, (0,) * 3, side**2)


def _by_landmarks(landmarks: tuple[float, ...]) -> Square:
    points = np.reshape(landmarks, (3, 2)) @ (1, 1j)
    # "Left" may be the person's or the picture's; the mouth is below the eyes either way.
    if ((points[2] - points[0]) * np.conj(points[1] - points[0])).imag < 0:
        points = points[[1, 0, 2]]
    usual = _LANDMARKS - _LANDMARKS.mean()
    edge = np.vdot(usual, points) / np.vdot(usual, usual)
    return points.mean() - edge * _LANDMARKS.mean(), edge


def _cascade() -> Any:
    if not hasattr(_cascades, "own"):
        folder = getattr(getattr(cv2, "data", None), "haarcascades", "")
        path = Path(folder, "haarcascade_frontalface_alt2.xml")
        if not (hasattr(cv2, "CascadeClassifier") and path.is_file()):
            raise EigenviewError(
                "This OpenCV has no face cascades. Uninstall it and run pip install "
                "opencv-contrib-python-headless, or give faces that are already cropped."
            )
        _cascades.own = cv2.CascadeClassifier(str(path))
    return _cascades.own


def _by_cascade(grey: np.ndarray) -> list[Square]:
    shrink = max(1.0, max(grey.shape) / _LONGEST)
    size = [max(1, round(side / shrink)) for side in grey.shape[1::-1]]
    small = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
    # A face that fills the picture has a box that is larger than it.
    room = min(size) // 6
    small = cv2.copyMakeBorder(small, room, room, room, room, cv2.BORDER_REPLICATE)
    middle, squares = (np.array(small.shape[::-1]) - 1) / 2, []
    for tilt in _TILTS:
        turn = cv2.getRotationMatrix2D(middle.tolist(), tilt, 1)
        turned = cv2.warpAffine(small, turn, small.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
        least = max(20, min(size) // 30)
        for x, y, side, _ in _cascade().detectMultiScale(
            turned, 1.1, _VOTES + 3 * bool(tilt), 0, (least, least)
        ):
            centre = cv2.invertAffineTransform(turn) @ (x + (side - 1) / 2, y + (side - 1) / 2, 1)
            place = (centre - room + 0.5) * shrink - 0.5
            squares.append((complex(*place), side * shrink * np.exp(1j * np.radians(tilt))))
        if squares:
            break
    squares.sort(key=lambda square: (-abs(square[1]), square[0].real, square[0].imag))
    return [
        (centre, edge)
        for i, (centre, edge) in enumerate(squares)
        if all(abs(centre - other) > abs(larger) / 2 for other, larger in squares[:i])
    ]


def cut_square(pixels: np.ndarray, centre: complex, step: complex, size: int) -> np.ndarray:
    """Planes of a turned square, sampled finely and then averaged."""
    fine = int(np.clip(np.ceil(abs(step)), 1, 8))
    step /= fine
    corner = centre - step * (size * fine - 1) / 2 * (1 + 1j)
    warp = np.array([[step.real, -step.imag, corner.real], [step.imag, step.real, corner.imag]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    large = cv2.warpAffine(pixels, warp, (size * fine,) * 2, None, flags, cv2.BORDER_REPLICATE)
    return np.atleast_3d(cv2.resize(large, (size, size), interpolation=cv2.INTER_AREA)).transpose(
        2, 0, 1
    )
