"""Explain a region that is no single object as several that touch or overlap.

Overlays only say where to cut. Each piece is then recognised and inspected like a part that lies
alone, by its own pixels and its own outline, so a faulty one is no likelier to pass.
"""

import numpy as np

from eigenview.clutter.covering import Piece, grown, pieces_of
from eigenview.clutter.fitting import Fitter
from eigenview.imaging.regions import Outline, Regions, cut, measure, records_of
from eigenview.imaging.scene import Picture
from eigenview.imaging.segmentation.detected import pasted, surroundings
from eigenview.imaging.segmentation.finders import Found
from eigenview.learning.settings import Settings
from eigenview.recognition.decision import Decision
from eigenview.recognition.observation import Observation
from eigenview.recognition.pipeline import BETTER_ALONE, Pipeline
from eigenview.recognition.request import Request

_ROOM = 0.15  # round the region's box, of its longer side
_FIXED_SCALES, _OTHER_SCALES = (0.98, 1.02), (0.85, 1.18)
# These were chosen on the rendered cell.
_IN_VIEW = 0.95  # of a part; no more is hidden where two outlines merely meet
_NARROW = 0.6  # of the root of a piece's area, along which it may meet the others
_UNLIKE = 2.5  # times the threshold; under inspection, a part in another's shadow may be so far
_BLUR = 2  # pixels by which a part's colour spreads past its outline


def as_several(
    fitter: Fitter,
    pipeline: Pipeline,
    picture: Picture,
    whole: Observation,
    request: Request,
    settings: Settings,
) -> list[Decision]:
    """The decision on each part of a region; nothing if it does not come apart."""
    local = whole.moved(*(-each for each in picture.origin))
    box = surroundings(local.geometry.box, picture.size, _ROOM)
    around, matte = picture.within(box), pasted(local.outline, box)
    scales = _FIXED_SCALES if settings.fixed else _OTHER_SCALES
    pieces = pieces_of(fitter, around, matte[:, :, 0] > 127, scales)
    if len(pieces) < 2:
        return []
    decisions = []
    for piece in pieces:
        others = np.any([each.own for each in pieces if each is not piece], axis=0)
        found = _alone(around, matte, piece, others, whole, settings)
        observation = _observed(pipeline, found, whole, request)
        decisions.append(pipeline.decide(observation, request))
    decisions = pipeline.inspected(picture, decisions, request)
    # What is like no learned part, and is joined along a wide seam, may as well belong to the rest.
    unlike = (_UNLIKE if request.inspect else 1) * request.tolerance
    joined = any(
        each.observation.normalised_distance > unlike and _is_joined(piece, matte)
        for piece, each in zip(pieces, decisions, strict=True)
    )
    limit = min(BETTER_ALONE * whole.normalised_distance, 1)
    better = any(each.object and each.observation.normalised_distance < limit for each in decisions)
    return decisions if better and not joined else []


def _alone(
    picture: Picture,
    matte: np.ndarray,
    piece: Piece,
    others: np.ndarray,
    whole: Observation,
    settings: Settings,
) -> Found:
    """A piece as a region: the others are painted out, and what they hide is filled in."""
    pixels, matte = picture.pixels.copy(), matte.copy()
    gone = grown(others, _BLUR) & ~piece.own & (others | ~grown(piece.own, 1))
    pixels[gone], matte[gone] = whole.geometry.backdrop[: pixels.shape[2]], 0
    matte[~grown(piece.own, _BLUR)] = 0
    if piece.expected is not None:
        pixels[piece.hidden], matte[piece.hidden] = piece.expected[piece.hidden].clip(0, 255), 255
    geometry = records_of([whole.geometry.but(frame=picture.size)])
    measure(matte, 0, 0, settings.crop == "moments", geometry[0])
    patches = np.empty((1, pixels.shape[2] + 1, settings.size, settings.size), np.uint8)
    cut(pixels, matte, 0, 0, geometry[0], settings.size, 1.0, patches[0])
    hidden = piece.hidden[:, :, None] * np.uint8(255)
    return Found(
        Regions(patches, geometry), [Outline(matte, hidden=hidden)], picture.but(pixels=pixels)
    )


def _observed(
    pipeline: Pipeline, found: Found, whole: Observation, request: Request
) -> Observation:
    (outline,), ((observation,),) = found.outlines, pipeline.observe([found])
    assert outline.matte is not None and outline.hidden is not None
    observation = pipeline.align(found, 0, observation)
    geometry = observation.geometry
    contacts = tuple(map(min, geometry.contacts, whole.geometry.contacts, strict=True))
    visible = 1 - int(np.count_nonzero(outline.hidden)) / max(geometry.area, 1)
    covered = visible < _IN_VIEW and not request.occlusion
    # What is filled in agrees by construction, so it says nothing of the pose.
    fits = [
        fit.but(half_widths=[each / max(visible, 0.1) for each in fit.half_widths])
        for fit in observation.fits
    ]
    return observation.but(
        geometry=geometry.but(frame=whole.geometry.frame, contacts=contacts),
        fits=fits,
        visible=max(visible, 0.0),
        doubt=observation.doubt or ("covered" if covered else None),
    )


def _is_joined(piece: Piece, matte: np.ndarray) -> bool:
    seam = grown(piece.own, 1) & ~piece.own & (matte[:, :, 0] > 127)
    return bool(seam.sum() > _NARROW * piece.own.sum() ** 0.5)
