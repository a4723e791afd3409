"""What a picture shows of one part, and what is in the way."""

from collections.abc import Sequence

import cv2
import numpy as np

from eigenview.imaging.regions import Box, Outline, overlap
from eigenview.imaging.scene import Picture
from eigenview.imaging.segmentation.detected import pasted, surroundings
from eigenview.imaging.segmentation.plain import plain_colour
from eigenview.imaging.warps import from_corner
from eigenview.inspection.windows import Shot
from eigenview.recognition.observation import Observation

_NEAR = 0.05  # of a part's longer side; a neighbour that is further off blurs into nothing
# What is in the way blurs into this. A wider rim lets a burr pass where it meets a neighbour.
_RIM = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


def shot_of(
    picture: Picture, part: Observation, to_frame: np.ndarray, others: Sequence[Observation]
) -> Shot:
    """That of a part, which a map places in the frame. ``others`` are the picture's other parts."""
    part, *others = (each.moved(*(-at for at in picture.origin)) for each in (part, *others))
    outline, box = _outline(part), part.geometry.box
    shot = Shot(picture.pixels, outline, from_corner(to_frame, *picture.origin))
    near = surroundings(box, picture.size, _NEAR)
    blockers = [_in_view(each, outline) for each in others if overlap(near, each.geometry.box)]
    if outline.hidden is not None:
        blockers.append(outline.but(matte=outline.hidden))
    plain = part.outline.matte is None or plain_colour(picture.pixels) is not None
    if plain and not blockers and not any(part.geometry.contacts):
        return shot
    around = surroundings(box, picture.size)
    return shot._replace(clear=Outline(_clear(outline, blockers, around, plain=plain), *around[:2]))


def _outline(part: Observation) -> Outline:
    if part.outline.matte is not None:
        return part.outline
    left, top, width, height = part.geometry.box
    return Outline(np.full((height, width, 1), 255, np.uint8), left, top)


def _in_view(neighbour: Observation, own: Outline) -> Outline:
    """What shows of a neighbour, but for any pixels that it shares with a part's own outline."""
    outline, box = _outline(neighbour), neighbour.geometry.box
    matte = cv2.subtract(pasted(outline, box)[:, :, 0], pasted(own, box)[:, :, 0])
    if outline.hidden is not None:
        matte = cv2.subtract(matte, pasted(outline.but(matte=outline.hidden), box)[:, :, 0])
    return Outline(np.atleast_3d(matte), *box[:2])


def _clear(outline: Outline, blockers: list[Outline], box: Box, *, plain: bool) -> np.ndarray:
    """Round a part, a backdrop that is not ``plain`` is in the way too."""
    blocked = np.zeros((box[3], box[2]), np.uint8)
    for each in blockers:
        np.maximum(blocked, cv2.dilate(pasted(each, box), _RIM), out=blocked)
    if not plain:
        np.maximum(blocked, cv2.dilate(~pasted(outline, box), _RIM), out=blocked)
    return ~blocked[:, :, None]
