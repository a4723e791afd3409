"""Find faces in a photograph, and line them up with a mean face."""

import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from eigenview.core.errors import EigenviewError
from eigenview.imaging import align
from eigenview.imaging import regions as column
from eigenview.imaging.finders import Found
from eigenview.imaging.pyramid import Layer
from eigenview.imaging.regions import Regions
from eigenview.imaging.scene import Picture

# Where the eyes and the mouth lie in a cascade's box, from its centre and over its side.
_LANDMARKS = np.array([-0.19 - 0.11j, 0.19 - 0.11j, 0.28j])
_LONGEST = 1280  # pixels that are scanned, along the longer side
_TILTS = (0, 25, -25)  # degrees; a cascade sees a face that is up to about 15 off
_VOTES = 4
_cascades = threading.local()  # a cascade keeps its working state in itself

Square = tuple[complex, complex]  # its centre, and its top edge from left to right


@dataclass(frozen=True, slots=True)
class Faces:
    """Cut out each face: by the picture's landmarks if it has any, and otherwise by a cascade."""

    size: int
    margin: int = 0

    def __call__(self, picture: Picture) -> Found:
        """A region for each face, largest first."""
        pixels, marks = picture.pixels, picture.landmarks
        squares = [_by_landmarks(marks)] if marks else _by_cascade(picture.with_channels(1).pixels)
        full = self.size + 2 * self.margin
        patches = np.full((len(squares), pixels.shape[2] + 1, full, full), 255, np.uint8)
        geometry = np.repeat(column.whole(pixels.shape), len(squares), axis=0)
        for (centre, edge), patch, row in zip(squares, patches, geometry, strict=True):
            patch[:-1] = _cut(pixels, centre, edge / self.size, full)
            middle, side = np.array([centre.real, centre.imag]), abs(edge)
            start, end = np.clip(
                np.rint([middle - side / 2, middle + side / 2]), 0, pixels.shape[1::-1]
            )
            row[: column.HEIGHT + 1] = *middle, side, *start, *(end - start)
            row[column.AREA] = side**2
        return Found(Regions(patches, geometry), [(None, 0, 0, -1)] * len(squares), picture)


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


def _cut(pixels: np.ndarray, centre: complex, step: complex, size: int) -> np.ndarray:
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


def relief(regions: Regions) -> np.ndarray:
    """What faces are lined up by: shading at the scale of eyes and mouth, whatever the light."""
    size, out = regions.patches.shape[-1], []
    for patch in regions.patches:
        logs = np.log(patch[(len(patch) - 1) // 2] + np.float32(8))
        fine, coarse = (cv2.GaussianBlur(logs, (0, 0), size * each) for each in (0.02, 0.06))
        out.append(np.tanh((fine - coarse) / (2 * np.abs(fine - coarse).mean() + 1e-6)))
    return np.array(out, np.float32).reshape(-1, size, size)


def lined_up(regions: Regions, mean_relief: np.ndarray, margin: int) -> Regions:
    """Regions with a margin, each shifted, scaled and tilted to fit the mean face best."""
    full = len(mean_relief)
    inner, middle = (full - 2 * margin) * 0.42, (full - 1) / 2
    steps = np.arange(-middle, middle, 1.5)
    oval = np.hypot(steps / 0.95, steps[:, None] / 1.1) < inner
    pattern = align.Pattern.of(
        Layer(mean_relief[:, :, None], 1.0, -middle, -middle), steps, steps, oval, 1.5
    )
    limits = np.array(
        [(-0.8 * margin, 0.8 * margin)] * 2 + [(-0.35, 0.35), (-0.15, 0.15), (0, 0), (0, 0)]
    )
    patches = regions.patches.copy()
    for patch, shading in zip(patches, relief(regions), strict=True):
        placement = np.zeros((1, align.COLUMNS))
        for _ in range(2):
            align.align(
                pattern, Layer(shading[:, :, None], 1.0, -middle, -middle), placement, limits, 1e-4
            )
        x, y, angle, scale = placement[0, : align.SHEAR]
        layers = np.ascontiguousarray(patch[:-1].transpose(1, 2, 0))
        patch[:-1] = _cut(layers, complex(middle + x, middle + y), np.exp(scale - 1j * angle), full)
    return Regions(patches, regions.geometry)
