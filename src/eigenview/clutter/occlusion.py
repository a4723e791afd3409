"""Explain a region that is not "ok" as an object of which a part is hidden."""

from math import sqrt

import cv2
import numpy as np

from eigenview.clutter.agreement import Conditions
from eigenview.clutter.fitting import Fitter, Scene
from eigenview.clutter.overlay import overlays_of
from eigenview.clutter.proposals import Sizes, first_of_each
from eigenview.clutter.scan import scan
from eigenview.clutter.search import search
from eigenview.clutter.thumbnails import BLURS, FINE, MIDDLE, grid
from eigenview.imaging.regions import Outline
from eigenview.imaging.registration.pyramid import Layer, Pyramid
from eigenview.imaging.scene import Picture
from eigenview.imaging.segmentation.detected import surroundings
from eigenview.recognition.decision import Decision
from eigenview.recognition.observation import Observation
from eigenview.recognition.pipeline import Pipeline
from eigenview.recognition.request import Request

_SIDES = (0.25, 1.5)  # of the region's, which may take in an arm or lack a part
_ROOM = 0.3  # round the region's box, of its longer side
_NEAR_MISS = 2.0  # times the threshold; so far, an unknown region is still told its nearest object
# A part of one object may well look like another, so the misfit grows with the root of what is left
# unexplained, from so many times what is explained. Chosen on COIL under a finger.
_UNEXPLAINED, _MOST_GROWTH = 0.5, 2.1
_CROPPED_SIDE = 2 * FINE
_SCANNED, _PEAKS_EACH = 14, 3  # views kept from a scan: in all, and of one appearance


def as_partly_hidden(
    fitter: Fitter,
    pipeline: Pipeline,
    picture: Picture,
    plain: Observation,
    request: Request,
    *,
    cropped: bool,
) -> Decision | None:
    """The decision on a region, if overlays explain it. ``cropped`` says that the views were."""
    local = plain.moved(*(-each for each in picture.origin))
    if local.outline.matte is None and cropped:
        observation = _cropped(fitter, pipeline, picture.within(local.geometry.box))
        return pipeline.decide(observation, request)
    around = picture.within(surroundings(local.geometry.box, picture.size, _ROOM))
    scene = Scene(
        around, Pyramid(around.pixels), Conditions(framed=True, occluded=True), "occlusion"
    )
    if is_measured(picture, plain.outline):
        scene = scene._replace(foreground=foreground_of(plain.outline, around))
    side, (left, top, width, height) = plain.geometry.side, plain.geometry.box
    sizes = Sizes(side * _SIDES[0], side * _SIDES[1])
    lenient = request._replace(tolerance=_NEAR_MISS * request.tolerance)
    for decision in search(fitter, pipeline, scene, sizes, lenient):
        geometry = decision.observation.geometry
        if 0 <= geometry.centre[0] - left <= width and 0 <= geometry.centre[1] - top <= height:
            # An outline that was measured says best what the frame cuts.
            contacts = tuple(map(min, geometry.contacts, plain.geometry.contacts, strict=True))
            observation = decision.observation.but(
                geometry=geometry.but(contacts=contacts, frame=plain.geometry.frame),
                misfit=_misfit_in(plain, decision.observation),
            )
            return pipeline.judge.decide(observation, request.tolerance)
    return None


def _misfit_in(region: Observation, overlaid: Observation) -> float:
    left = region.geometry.area / max(overlaid.geometry.area * overlaid.visible, 1) - 1
    return overlaid.misfit * min(sqrt(max(left / _UNEXPLAINED, 1)), _MOST_GROWTH)


def is_measured(picture: Picture, outline: Outline) -> bool:
    """Whether all else is backdrop. What a mask leaves out may well be what hides the object."""
    masked = picture.detection is not None and picture.detection.mask is not None
    return outline.matte is not None and picture.mask is None and not masked


def foreground_of(outline: Outline, picture: Picture) -> Layer:
    """An outline in a frame, as a layer over a part of that frame."""
    assert outline.matte is not None
    pixels = np.pad(outline.matte / np.float32(255), [(1, 1), (1, 1), (0, 0)])
    return Layer(
        pixels, 1.0, outline.left - 1.0 - picture.origin[0], outline.top - 1.0 - picture.origin[1]
    )


def _cropped(fitter: Fitter, pipeline: Pipeline, picture: Picture) -> Observation:
    """A picture that is cut out as the views were, so that only the view is sought."""
    pixels = cv2.resize(picture.pixels, (_CROPPED_SIDE,) * 2, interpolation=cv2.INTER_AREA)
    conditions, middle = Conditions(framed=False, occluded=True), (_CROPPED_SIDE - 1) / 2
    scene, bank = (
        Scene(picture, Pyramid(np.atleast_3d(pixels)), conditions, "occlusion"),
        fitter.bank,
    )
    warp = np.column_stack([_CROPPED_SIDE * np.eye(2), (middle, middle)])
    seen = scene.pyramid.blurred(BLURS[MIDDLE] * _CROPPED_SIDE / MIDDLE).sampled(warp, grid(MIDDLE))
    scores, gains = scan(bank.thumbnails.middle, seen)
    # A fit walks to a better neighbour by itself, so the places go to other poses.
    views = np.flatnonzero(np.all(scores[bank.mixed] <= scores[:, None], axis=1))
    views = views[np.argsort(-scores[views], kind="stable")]
    views = views[first_of_each(bank.owners[views], _PEAKS_EACH)][:_SCANNED]
    overlays = overlays_of(views, middle, _CROPPED_SIDE)
    overlays["gain"] = gains[views]
    return fitter.observed(pipeline, scene, fitter.finished(scene, fitter.fitted(scene, overlays)))
