"""A platter with a grain, such as wood's. It changes as it turns, and so passes for the object."""

import numpy as np

from eigenview.imaging.regions import GEOMETRY, Outline, Regions
from eigenview.imaging.rooms.pixels import grown
from eigenview.imaging.rooms.room import Room
from eigenview.imaging.scene import Picture
from eigenview.imaging.segmentation.finders import Found
from eigenview.imaging.segmentation.platter import find_platter, usual_platter

_SAMPLES = 5
_LIGHTER = (1.0, 1.2, 1.45, 1.75)
_OF_THE_PLATTER = 10  # grey levels from any shade of its colour


def without_grain(stack: np.ndarray, room: Room) -> np.ndarray | None:
    """The windows with the platter painted plain, if their outlines hold one; otherwise None."""
    no_regions, platters = Regions(np.empty(0, np.uint8), np.empty(0, GEOMETRY)), []
    for pixels in stack[:: 1 + len(stack) // _SAMPLES]:
        outline = Outline(np.uint8(255) * room.outline(pixels)[:, :, None])
        platters.append(
            find_platter(Found(no_regions, [outline], Picture(pixels, pixels.shape[:2])))
        )
    if (usual := usual_platter(platters)) is None:
        return None
    zone, painted = usual.zone(stack.shape[1:]), stack.copy()
    # Its colour may have been taken from a dark streak, and shades reach further down than up.
    lighter = (usual._replace(colour=np.minimum(usual.colour * k, 255)) for k in _LIGHTER)
    platter = max(lighter, key=lambda own: (own.contrast(stack[0][zone]) < _OF_THE_PLATTER).sum())
    for pixels in painted:
        other = grown(grown(platter.contrast(pixels) > _OF_THE_PLATTER, -1), 1)
        pixels[zone & ~other] = platter.colour
    return painted
