"""A turntable's platter: a plain disc, wider than what stands on it and of another colour."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eigenview.imaging.scene import Picture
from eigenview.imaging.segmentation.finders import Finder, Found

_TIP = 0.88  # beyond this share of its radius, the platter is taken to be bare
_THICKEST = 0.5  # of its radius
_SHADES = (0.45, 1.2)  # how its rim and a shadow on it may compare with its top


class Platter(NamedTuple):
    """The ellipse of its top face, its thickness, both in pixels, and its colour."""

    x: float
    y: float
    radius: float
    depth: float  # the ellipse's short half-axis
    thickness: float
    colour: np.ndarray

    def zone(self, shape: tuple[int, ...]) -> np.ndarray:
        """The pixels that it may cover, generously."""
        spare = 3 + 0.03 * self.radius
        rows, columns = np.ogrid[: shape[0], : shape[1]]
        across = 1 - ((columns - self.x) / (self.radius + spare)) ** 2
        half = np.sqrt(across.clip(0)) * (self.depth + spare)
        return (across > 0) & (rows >= self.y - half) & (rows <= self.y + self.thickness + half)

    def contrast(self, pixels: np.ndarray) -> np.ndarray:
        """How far colours are from any shade of it, in grey levels. Chroma counts double."""
        colour = (self.colour + 1).astype(np.float32)
        shade = (pixels @ colour / (colour @ colour)).clip(*_SHADES)
        rest = pixels - shade[..., None] * colour
        grey = rest.mean(axis=-1)
        return np.sqrt(4 * np.mean(rest**2, axis=-1) - 3 * grey**2 + 1e-3)


def find_platter(found: Found) -> Platter | None:
    """The platter that the largest region stands on, if it has both of its sides in view."""
    picture = found.picture
    if not found.outlines or picture.mask is not None or (matte := found.outlines[0].matte) is None:
        return None
    left, top = found.outlines[0].left, found.outlines[0].top
    solid = matte[:, :, 0] > 32
    columns = np.flatnonzero(solid.any(axis=0))
    height, width, _ = picture.pixels.shape
    if len(columns) < 40 or left + columns[0] == 0 or left + columns[-1] == width - 1:
        return None
    # Only the lowest stretch of each column is platter: a handle may hang over it.
    upwards = np.pad(solid[::-1, columns], ((0, 1), (0, 0)))
    past = np.logical_or.accumulate(upwards) & ~upwards
    tops = top + len(solid) - past.argmax(axis=0)
    bottoms = top + len(solid) - 1 - upwards.argmax(axis=0)
    middle, radius = (columns[0] + columns[-1]) / 2, (columns[-1] - columns[0] + 1) / 2
    offsets = np.abs(columns - middle) / radius
    bulge = np.sqrt(1 - offsets**2)

    # All of the lower outline, and the upper one at both tips, must lie on one ellipse.
    lower, upper = (bottoms < height - 1) & (offsets < 0.98), (offsets > _TIP) & (offsets < 0.98)
    heights = np.r_[bottoms[lower], tops[upper]]
    slopes = np.r_[bulge[lower], -bulge[upper]]
    terms = np.column_stack([np.ones(len(heights)), slopes, slopes > 0])
    (y, depth, thickness), *_ = np.linalg.lstsq(terms, heights)
    miss = np.quantile(np.abs(terms @ (y, depth, thickness) - heights), 0.95)
    if (
        miss > 1 + 0.025 * radius
        or not 0.04 < depth / radius < 1.1
        or thickness > _THICKEST * radius
    ):
        return None

    tips = upper & (offsets < 0.95)
    samples = picture.pixels[
        np.rint(y - 0.4 * depth * bulge[tips]).astype(int).clip(0, height - 1), left + columns[tips]
    ]
    platter = Platter(
        left + middle, y, radius, depth, max(thickness, 0), np.median(samples, axis=0)
    )
    window = np.s_[top : top + solid.shape[0], left : left + solid.shape[1]]
    other = (platter.contrast(picture.pixels[window]) > 12) & (matte[:, :, 0] > 200)
    zone = platter.zone(picture.pixels.shape)[window]
    plain = np.quantile(platter.contrast(samples), 0.9) < 10 and other[zone & solid].mean() < 0.6
    # A saucer has nothing on it, and a pawn is all of one colour.
    above = solid & ~zone
    loaded = other.sum() > 0.05 * solid.sum() and other[above].sum() >= 0.25 * above.sum()
    return platter if plain and loaded else None


def usual_platter(platters: Sequence[Platter | None]) -> Platter | None:
    """One of those found in a few views, if most of the views have one."""
    found = [each for each in platters if each is not None]
    return found[len(found) // 2] if 2 * len(found) > len(platters) else None


def off_platter(found: Found, finder: Finder, usual: Platter | None = None) -> Found | None:
    """The regions without the platter that they stand on, or None if there is none.

    Where the object hides the platter's outline, it is taken to be the ``usual`` one.
    """
    whole, detection = found, found.picture.detection
    if detection is not None:  # a platter reaches beyond the object's box, and is not in its mask
        if detection.mask is not None:
            return None
        whole = finder(found.picture.but(detection=None))
    platter = (find_platter(whole) or usual) if whole.outlines else None
    return platter and finder(_painted_over(whole, platter).but(detection=detection))


def _painted_over(found: Found, platter: Platter) -> Picture:
    """The picture with the platter painted in the backdrop's colour."""
    import cv2

    picture = found.picture
    pixels = picture.pixels.copy()
    zone = platter.zone(pixels.shape)
    rows = np.flatnonzero(zone.any(axis=1))
    if not len(rows):
        return picture
    band = np.s_[max(min(rows[0] - 4, found.outlines[0].top), 0) : rows[-1] + 1]
    part, zone = pixels[band], zone[band]
    backdrop = found.regions.geometry["backdrop"][0, : pixels.shape[2]].astype(np.float32)
    contrast = np.minimum(platter.contrast(part), np.abs(part - backdrop).max(axis=2))
    # Pixels of the platter's own edge match neither colour, but they are only a thin line.
    disc = np.ones((3 + 2 * int(platter.radius // 150),) * 2, np.uint8)
    thick = cv2.dilate(
        cv2.morphologyEx((contrast > 12).astype(np.uint8), cv2.MORPH_OPEN, disc), disc
    )
    kept = thick * ((contrast - 6) / 12).clip(0, 1)
    body = _body(kept > 0.5, platter._replace(y=platter.y - band.start))
    kept = np.where(zone & ~body, kept, 1)[:, :, None]
    part[:] = np.rint(backdrop + kept * (part - backdrop))
    return picture.but(pixels=pixels, background=None)


def _body(seen: np.ndarray, platter: Platter) -> np.ndarray:
    """What lies above an object's foot, and so hides the platter even where it has its colour.

    The foot is what is ``seen`` of the object on the nearer half of the platter's top.
    """
    import cv2

    _, labels, stats, _ = cv2.connectedComponentsWithStats(seen.astype(np.uint8))
    if len(stats) < 2:
        return seen
    own = labels == 1 + stats[1:, cv2.CC_STAT_AREA].argmax()
    rows, columns = np.ogrid[: own.shape[0], : own.shape[1]]
    out = np.hypot((columns - platter.x) / platter.radius, (rows - platter.y) / platter.depth)
    foot = own & (rows > platter.y) & (out < _TIP)
    between = np.logical_or.accumulate(foot[::-1])[::-1] & np.logical_or.accumulate(own)
    return cv2.erode(between.astype(np.uint8), np.ones((3, 3), np.uint8)) > 0
