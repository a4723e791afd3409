"""Each learned view as a template for the sweep: a few edges, flat places and colours."""

from typing import NamedTuple, Self

import numpy as np

from eigenview.clutter.edges import view_edges
from eigenview.clutter.responses import DIRECTIONS, FIRST_COLOUR, FLAT, colours_of
from eigenview.clutter.sweep import SECTOR_CUES, SECTORS
from eigenview.clutter.thumbnails import MIDDLE, grid

# These were chosen on the odd objects of COIL-100 over photographs, and on the real sets.
_COLOUR_CUES = 32
_SHAPE_CUES = SECTORS * SECTOR_CUES - _COLOUR_CUES
_FLAT_PLACE = 0.08  # how likely such a pixel is to be chosen, against one on a clear edge
_CLARITY = 8  # the power of an edge's strength that gives its odds
_SOLID = 0.8  # of the matte's most, for a thin object is nowhere opaque


class Cues(NamedTuple):
    """The templates of some views. The cues of each are in the order of their bearings.

    Attributes:
        planes: Shape ``(views, cues)``: which response map each cue is read from.
        points: Shape ``(2, views, cues)``: where, from the view's centre and over its side.
        palette: Shape ``(colours, 3)``: the colour of each map from ``FIRST_COLOUR`` on.
    """

    planes: np.ndarray
    points: np.ndarray
    palette: np.ndarray

    @classmethod
    def of(cls, thumbnails: np.ndarray) -> Self:
        """From thumbnails of the middle size."""
        shapes, pixels, colours = map(np.array, zip(*map(_chosen, thumbnails), strict=True))
        palette, which = np.unique(colours.reshape(-1, 3), axis=0, return_inverse=True)
        planes = np.hstack([shapes, FIRST_COLOUR + which.reshape(len(shapes), -1)])
        x, y = grid(MIDDLE)[:, pixels]
        order = np.argsort(np.arctan2(y, x), axis=1)
        planes, x, y = (np.take_along_axis(each, order, axis=1) for each in (planes, x, y))
        return cls(planes, np.array([x, y]), palette)

    def take(self, views: np.ndarray) -> Self:
        """Those of some of the views."""
        return self._replace(planes=self.planes[views], points=self.points[:, views])


def _chosen(thumbnail: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One view's planes of shape, the pixels of all its cues, and its colours."""
    (cosines, sines, flat), colours = view_edges(thumbnail)
    # A cue that is clear is worth more than several that are faint.
    odds = np.minimum(np.hypot(cosines, sines), 1) ** _CLARITY, _FLAT_PLACE * flat**4
    is_flat, pixels = np.divmod(_evenly(np.concatenate(odds), _SHAPE_CUES), MIDDLE**2)
    angles = np.arctan2(sines[pixels], cosines[pixels])
    directions = np.rint(angles * DIRECTIONS / (2 * np.pi)).astype(int) % DIRECTIONS
    inside = thumbnail[-1] >= _SOLID * thumbnail[-1].max()
    coloured = _evenly(inside * (flat + 0.1), _COLOUR_CUES)
    palette = np.rint(colours_of(colours[:, coloured])).T
    return np.where(is_flat, FLAT, directions), np.append(pixels, coloured), palette


def _evenly(odds: np.ndarray, count: int) -> np.ndarray:
    """So many indices, by systematic sampling."""
    running = np.cumsum(odds, dtype=float)
    return np.searchsorted(running, (np.arange(count) + 0.5) / count * running[-1])
