"""Explain a region that is not "ok" as an object of which a part is hidden."""

import cv2
import numpy as np

from eigenview.clutter.agreement import Conditions
from eigenview.clutter.fitting import Fitter
from eigenview.clutter.thumbnails import FINE, MIDDLE
from eigenview.imaging.regions import Outline
from eigenview.imaging.registration.pyramid import Pyramid
from eigenview.imaging.scene import Picture
from eigenview.recognition.decision import Decision
from eigenview.recognition.observation import Observation

_REACH = 3  # steps by which whatever hides an object may move its region, or change its size
_CROPPED_SIDE = 2 * FINE
# With more than this in view, the plain decision stands, for it sees finer differences. Chosen on
# COIL-20 and the odd objects of COIL-100.
_IN_VIEW_IF_KNOWN, _IN_VIEW_IF_UNKNOWN = 0.9, 0.97


def as_partly_hidden(
    fitter: Fitter, picture: Picture, plain: Observation, *, cropped: bool
) -> Observation:
    """A region fitted by overlays. ``cropped`` says that the learned views were."""
    plain = plain.moved(*(-each for each in picture.origin))
    geometry, outline = plain.geometry, plain.outline
    if outline.matte is None:  # the region is all of its box
        picture, geometry = (
            picture.within(geometry.box),
            geometry.moved(-geometry.box[0], -geometry.box[1]),
        )
    movable = outline.matte is not None or not cropped
    pixels, square = picture.pixels, np.array([*geometry.centre, geometry.side])
    if not movable:
        pixels = cv2.resize(pixels, (_CROPPED_SIDE,) * 2, interpolation=cv2.INTER_AREA)
        pixels, middle = np.atleast_3d(pixels), (_CROPPED_SIDE - 1) / 2
        square[:] = middle, middle, _CROPPED_SIDE
    backdrop = np.array(geometry.backdrop)
    conditions = Conditions(backdrop, cluttered=False, movable=movable, occluded=True)
    cut_out, corner = _cut_out(pixels, outline, backdrop)
    square[:2] -= corner
    overlays = fitter.proposer.for_square(cut_out, square, _REACH * movable)
    overlays["centre"] += corner
    pyramid = Pyramid(pixels)
    fitter.bank.fit(pyramid, overlays, MIDDLE, conditions, (3, 2.5, 2, 1.5, 1.2, 1))
    observation = fitter.observed(
        pyramid, fitter.finished(pyramid, overlays, conditions), conditions, picture
    )
    # An outline that was measured says best what the frame cuts.
    contacts = tuple(map(min, observation.geometry.contacts, geometry.contacts))
    return observation.but(geometry=observation.geometry.but(contacts=contacts))


def better_of(plain: Decision, hidden: Decision) -> Decision:
    """Which to report: the decision on a region as it is, or as partly hidden."""
    known = plain.object or plain.status == "ambiguous"
    in_view = hidden.observation.visible > (_IN_VIEW_IF_KNOWN if known else _IN_VIEW_IF_UNKNOWN)
    return plain if in_view or (plain.object and not hidden.object) else hidden


def _cut_out(
    pixels: np.ndarray, outline: Outline, backdrop: np.ndarray
) -> tuple[Pyramid, np.ndarray]:
    """An outline's pixels, premultiplied and with its matte, and where their corner lies."""
    matte, left, top = outline.matte, outline.left, outline.top
    if matte is None:
        return Pyramid(np.dstack([pixels, np.full_like(pixels[:, :, 0], 255)])), np.zeros(2)
    height, width, _ = matte.shape
    behind = backdrop[: pixels.shape[2]].astype(np.float32) * (1 - matte / np.float32(255))
    layers = np.dstack([pixels[top : top + height, left : left + width] - behind, matte])
    room = 2 + max(height, width) // 8
    padded = np.pad(layers.clip(0, 255).astype(np.uint8), [(room, room), (room, room), (0, 0)])
    return Pyramid(padded), np.array([left - room, top - room])
