"""Finders: each takes a picture and returns the regions in it, largest first.

A picture with a detection gives exactly one region, which has no area if nothing is there.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import starmap

import numpy as np

from eigenview.core.compiled import brief
from eigenview.core.records import Value
from eigenview.imaging.detections import Detection
from eigenview.imaging.regions import Outline, Regions, clipped, cut, measure, of_box
from eigenview.imaging.resample import shrink
from eigenview.imaging.scene import Picture
from eigenview.imaging.segmentation import detected
from eigenview.imaging.segmentation.plain import plain_colour
from eigenview.imaging.segmentation.segment import segment

_UNKNOWN, _BLACK = np.zeros(0, np.float32), np.zeros(3, np.float32)  # colours of a backdrop
_ALL_OF_THE_BOX = (Outline(None),)


class Found(Value, frozen=True):
    """The regions of one picture, the outline of each, and the picture itself."""

    regions: Regions
    outlines: Sequence[Outline]
    picture: Picture


Finder = Callable[[Picture], Found]


def in_frame(finder: Finder, picture: Picture) -> Found:
    """A finder's regions, with their geometry in the whole frame and not only in a roi."""
    found = finder(picture)
    if picture.size == picture.shape[::-1]:
        return found
    geometry = found.regions.geometry.copy()
    geometry["centre"] += picture.origin
    geometry["box"][:, :2] += picture.origin
    geometry["frame"] = picture.shape[::-1]
    return found.but(regions=found.regions.but(geometry=geometry))


def nothing_in(picture: Picture, size: int) -> Found:
    """The region of a detection that holds no object. ``size`` includes any margin."""
    assert picture.detection is not None
    geometry = of_box(clipped(picture.detection.box, picture.size), picture.size).copy()
    geometry["area"] = 0
    patches = np.zeros((1, picture.pixels.shape[2] + 1, size, size), np.uint8)
    return Found(Regions(patches, geometry), [Outline(np.zeros((0, 0, 1), np.uint8))], picture)


@dataclass(frozen=True, slots=True)
class WholeImage:
    """The picture, or its detection's box, is already cut out: stretch all of it to the square."""

    size: int
    margin: int = 0

    def __call__(self, picture: Picture) -> Found:
        """The one region."""
        pixels, mask, detection = picture.pixels, picture.mask, picture.detection
        height, width, _ = pixels.shape
        box = 0, 0, width, height
        if detection is not None:
            if not detected.is_in_view(box := detection.box, picture.size):
                return nothing_in(picture, self.size + 2 * self.margin)
            pixels, mask = (a if a is None else detected.window(a, box) for a in (pixels, mask))  # type: ignore[assignment]
            mask = mask if detection.mask is None else detection.mask
        patches = _resized(pixels, self.size)
        if mask is not None:
            patches[0, -1] = _resized(mask, self.size)[0, 0]
        if self.margin:
            patches = _with_margin(patches, self.margin)
        return Found(Regions(patches, of_box(box, (width, height))), _ALL_OF_THE_BOX, picture)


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
        if picture.detection is not None:
            return self._detected(picture, picture.detection)
        if picture.mask is not None:
            return self._masked(picture, picture.mask, plain_colour(picture.pixels))[0]
        return self._regions(picture, picture.against_plain(), picture.pixels, _UNKNOWN)

    def _masked(
        self, picture: Picture, mask: np.ndarray, colour: np.ndarray | None
    ) -> tuple[Found, np.ndarray]:
        """The regions of a mask, and the pixels that they were cut from.

        ``colour`` is that of the backdrop, if it is plain. Any other is replaced by black.
        """
        from eigenview.imaging.segmentation import masked

        outlined = None
        if colour is not None and (wholes := _wholes(self(picture.but(mask=None)))):
            outlined = detected.pasted(detected.union(wholes), (0, 0, *picture.size))
        matte, colour = masked.matte_of(mask, outlined), _BLACK if colour is None else colour
        pixels = masked.alone(picture.pixels, matte, colour)
        return self._regions(picture, matte, pixels, colour), pixels

    def _regions(
        self, picture: Picture, source: np.ndarray, pixels: np.ndarray, colour: np.ndarray
    ) -> Found:
        segments, patches, geometry = segment(
            source,
            self.threshold,
            self.soft,
            colour,
            pixels,
            self.by_moments,
            self.size,
            self.margin,
        )
        regions, areas = Regions(patches, geometry), geometry["area"].tolist()
        outlines = list(starmap(Outline, segments))
        if len(areas) == 1 and areas[0]:
            return Found(regions, outlines, picture)
        order = sorted((i for i, area in enumerate(areas) if area), key=lambda i: -areas[i])
        moved = {old: new for new, old in enumerate(order)}
        outlines = [outlines[i].but(cluster=moved.get(outlines[i].cluster, -1)) for i in order]
        return Found(regions.take(order), outlines, picture)

    def _detected(self, picture: Picture, detection: Detection) -> Found:
        """Segment round a detection, so that a tight box still has its backdrop."""
        left, top, *_ = window = detected.surroundings(detection.box, picture.size)
        around = picture.within(window)
        if detection.mask is None:
            found = self(around)
            pixels, box = around.pixels, clipped(detection.moved(-left, -top).box, around.size)
            outline = detected.in_box(found.outlines, box, around.size)
        else:  # all of a mask is one object, however far apart its pieces lie
            mask = detected.pasted(Outline(detection.mask, *detection.box[:2]), window)
            found, pixels = self._masked(around, mask, plain_colour(picture.pixels))
            outline = detected.union(_wholes(found)) if found.outlines else None

        regions = found.regions.take(slice(1))
        if outline is not None and outline.matte is not None:
            (geometry,), (patch,), placed = (
                regions.geometry,
                regions.patches,
                outline.moved(left, top),
            )
            geometry["frame"] = picture.size
            measure(outline.matte, placed.left, placed.top, self.by_moments, geometry)
            if geometry["area"]:
                local = geometry.copy()
                local["centre"] -= (left, top)
                cut(
                    pixels,
                    outline.matte,
                    outline.left,
                    outline.top,
                    local,
                    self.size,
                    1.0,
                    patch,
                )
                return Found(regions, [placed], picture)
        return nothing_in(picture, self.size + 2 * self.margin)


def _wholes(found: Found) -> list[Outline]:
    return [each for each in found.outlines if each.cluster < 0]
