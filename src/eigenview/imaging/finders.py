"""Finders: each takes a picture and returns the regions in it, largest first."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eigenview.core.compiled import brief, compiled
from eigenview.imaging import regions as column
from eigenview.imaging.regions import Regions, cut, measure
from eigenview.imaging.resample import shrink
from eigenview.imaging.scene import Picture
from eigenview.imaging.segment import Outline, segment

_MASK_ONSET = 56.0  # a given mask's matte is then half opaque where the mask is
_NO_OUTLINE = ((None, 0, 0, -1),)


class Found(NamedTuple):
    """The regions of one picture, the outline of each, and the picture itself."""

    regions: Regions
    outlines: Sequence[tuple[np.ndarray | None, int, int, int]]  # a whole picture has no matte
    picture: Picture


Finder = Callable[[Picture], Found]


@dataclass(frozen=True, slots=True)
class WholeImage:
    """The picture is already cut out: stretch all of it to the square."""

    size: int
    margin: int = 0

    def __call__(self, picture: Picture) -> Found:
        """The one region."""
        pixels, mask = picture.pixels, picture.mask
        patches = _resized(pixels, self.size)
        if mask is not None:
            patches[0, -1] = _resized(mask, self.size)[0, 0]
        if self.margin:
            patches = _with_margin(patches, self.margin)
        return Found(Regions(patches, column.whole(pixels.shape)), _NO_OUTLINE, picture)


def _resized(pixels: np.ndarray, size: int) -> np.ndarray:
    """A batch of one opaque patch, each pixel of it the mean of those that it covers."""
    height, width, channels = pixels.shape
    if height != width or height % size or height > 16 * size:
        import cv2

        # Down to half the size, interpolation skips no pixel, and is several times as quick.
        how = cv2.INTER_LINEAR if max(height, width) <= 2 * size else cv2.INTER_AREA
        pixels = cv2.resize(pixels, (size, size), interpolation=how)
        pixels = pixels.reshape(size, size, channels)
    return _shrunk(pixels, size)


@brief
def _shrunk(pixels: np.ndarray, size: int) -> np.ndarray:
    patches = np.empty((1, pixels.shape[2] + 1, size, size), np.uint8)
    shrink(pixels, len(pixels) // size, patches[0])
    matte = patches[0, -1].reshape(size * size)
    for i in range(len(matte)):
        matte[i] = 255
    return patches


@brief
def _with_margin(patches: np.ndarray, margin: int) -> np.ndarray:
    """One patch, with its edges repeated outwards."""
    _, planes, size, _ = patches.shape
    out = np.empty((1, planes, size + 2 * margin, size + 2 * margin), np.uint8)
    for c in range(planes):
        for y in range(out.shape[2]):
            row, line = patches[0, c, min(max(y - margin, 0), size - 1)], out[0, c, y]
            for x in range(len(line)):
                line[x] = row[min(max(x - margin, 0), size - 1)]
    return out


@dataclass(frozen=True, slots=True)
class OnBackdrop:
    """Cut out what stands on a plain backdrop, or what the picture's mask marks."""

    size: int
    margin: int = 0
    by_moments: bool = True
    soft: bool = True
    threshold: float = 0.0

    def __call__(self, picture: Picture) -> Found:
        """The regions, with nearby pieces both as one and apart."""
        if picture.mask is None:
            source, how = picture.against_plain(), (self.threshold, self.soft, False)
        else:
            source, how = picture.mask, (_MASK_ONSET, True, True)
        outlines, patches, geometry = _cut_out(
            source, *how, picture.pixels, self.by_moments, self.size, self.margin
        )
        regions = Regions(patches, geometry)
        if len(outlines) == 1 and geometry[0, column.AREA]:
            return Found(regions, outlines, picture)
        areas = geometry[:, column.AREA].tolist()
        order = sorted((i for i, area in enumerate(areas) if area), key=lambda i: -areas[i])
        moved = {old: new for new, old in enumerate(order)}
        outlines = [(*outlines[i][:3], moved.get(outlines[i][3], -1)) for i in order]
        return Found(regions.take(order), outlines, picture)


@compiled
def _cut_out(
    source: np.ndarray,
    threshold: float,
    soft: bool,
    on_black: bool,
    pixels: np.ndarray,
    by_moments: bool,
    size: int,
    margin: int,
) -> tuple[list[Outline], np.ndarray, np.ndarray]:
    """Segment ``source``, and cut what it shows out of ``pixels``."""
    outlines, backdrop = segment(source, threshold, soft, on_black)
    height, width, channels = pixels.shape
    full = size + 2 * margin
    patches = np.empty((len(outlines), channels + 1, full, full), np.uint8)
    geometry = np.zeros((len(outlines), column.COLUMNS))
    for i, (matte, left, top, _) in enumerate(outlines):
        row = geometry[i]
        row[column.FRAME_WIDTH], row[column.FRAME_HEIGHT] = width, height
        for c in range(3):
            row[column.BACKDROP + c] = backdrop[c]
        measure(matte, left, top, by_moments, row)
        if row[column.AREA]:
            cut(pixels, matte, left, top, row, size, 1.0, patches[i])
    return outlines, patches, geometry
