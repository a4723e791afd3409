"""A search of a frame or of a user's box: its sizes, and its answers beside the plain ones."""

import numpy as np

from eigenview.clutter.agreement import Conditions
from eigenview.clutter.fitting import Fitter, Scene
from eigenview.clutter.occlusion import foreground_of, is_measured
from eigenview.clutter.precedence import better_of, is_same_outline
from eigenview.clutter.proposals import Sizes
from eigenview.clutter.search import follow, search
from eigenview.clutter.view_bank import ViewBank
from eigenview.imaging.regions import Box, area, overlap
from eigenview.imaging.registration.pyramid import Pyramid
from eigenview.imaging.scene import Picture
from eigenview.imaging.segmentation.detected import surroundings, union
from eigenview.imaging.segmentation.plain import has_smooth_backdrop
from eigenview.recognition.decision import Decision
from eigenview.recognition.pipeline import Pipeline
from eigenview.recognition.request import Request

_USUAL_SCALES, _WIDEST_SCALES = (0.6, 1.7), (0.3, 6.0)
# Shares of the frame's longer side. A search takes time as the square of their inverse.
_QUICK_SIDE, _SMALLEST_UNASKED, _LARGEST_SIDE = 1 / 8, 1 / 24, 1.5
_SAME_OBJECT = 0.3  # the least intersection over union of two boxes that are meant for one object
_SAME_MATCH = 0.8  # and of two answers, of which the second is dropped


def searched(
    fitter: Fitter, pipeline: Pipeline, picture: Picture, request: Request, plain: list[Decision]
) -> list[Decision]:
    """The known objects, largest first. ``plain`` has the regions whose outlines can be trusted."""
    conditions = Conditions(framed=True, occluded=request.occlusion)
    scene = Scene(picture, Pyramid(picture.pixels), conditions, request.search_fitting)
    outlines = [each.observation.outline for each in plain]
    # What runs out of the frame may be clutter that touches an object, or that stands before it.
    if any(any(each.observation.geometry.contacts) for each in plain):
        plain = []
    if request.occlusion and plain and is_measured(picture, outlines[0]):
        scene = scene._replace(foreground=foreground_of(union(outlines), picture))
    if request.followed:
        found = follow(fitter, pipeline, scene, request)
    else:
        found = search(fitter, pipeline, scene, _sizes(fitter.bank, picture, request), request)
    decisions: list[Decision] = []
    for each in found:
        twin = next((region for region in plain if is_same_outline(region, each)), None)
        decision = better_of(twin, each, picture) if twin else each
        again = any(overlap(_box(decision), _box(other)) > _SAME_MATCH for other in decisions)
        if decision.status != "unknown" and not again:
            decisions.append(decision)
    return _largest_first(decisions)


def with_a_search(
    fitter: Fitter, pipeline: Pipeline, picture: Picture, request: Request, plain: list[Decision]
) -> list[Decision]:
    """What replaces some plain decisions of which one has no name; nothing if none is found."""
    trusted = plain if has_smooth_backdrop(picture) else []
    if detection := picture.detection:
        box = detection.moved(*picture.origin).box
        around = picture.within(surroundings(detection.box, picture.size))
        found = searched(fitter, pipeline, around, request, trusted)
        found = sorted(found, key=lambda each: -overlap(_box(each), box))[:1]
        return [each for each in found if overlap(_box(each), box) > _SAME_OBJECT]
    named = [each for each in plain if each.object]
    found = [
        each
        for each in searched(fitter, pipeline, picture, request, trusted)
        if all(overlap(_box(each), _box(other)) <= _SAME_OBJECT for other in named)
    ]
    return _largest_first(named + found) if found else []


def _sizes(bank: ViewBank, picture: Picture, request: Request) -> Sizes:
    """The request's scales. Or else the usual ones, and any others that cost little to try."""
    frame, scales = max(picture.shape), request.scales
    if scales is None:
        low = _QUICK_SIDE * frame / float(np.median(bank.sides))
        high = _USUAL_SCALES[1] * frame / float(np.median(bank.geometry["frame"].max(axis=1)))
        scales = (
            min(max(low, _WIDEST_SCALES[0]), _USUAL_SCALES[0]),
            min(max(high, _USUAL_SCALES[1]), _WIDEST_SCALES[1]),
        )
    smallest, largest = (np.quantile(bank.sides, [0.03, 0.97]) * scales).tolist()
    if not (request.search or request.scales):
        smallest = max(smallest, _SMALLEST_UNASKED * max(picture.size))
    return Sizes(smallest, min(largest, _LARGEST_SIDE * max(picture.size)), scales)


def _box(decision: Decision) -> Box:
    return decision.observation.geometry.box


def _largest_first(decisions: list[Decision]) -> list[Decision]:
    return sorted(decisions, key=lambda each: -area(_box(each)))
