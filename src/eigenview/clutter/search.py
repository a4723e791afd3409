"""Search a frame for the learned objects, or follow them from where they last were."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from eigenview.clutter.fitting import Fitter, Scene
from eigenview.clutter.overlay import OVERLAY, overlays_of
from eigenview.clutter.proposals import Sizes
from eigenview.recognition.decision import Decision
from eigenview.recognition.pipeline import Pipeline
from eigenview.recognition.request import Request

# These were chosen on the odd objects of COIL-100 over photographs, and on the real sets.
_FIRST_GUESSES, _FEWEST_EACH = 100, 10  # for each 300,000 pixels; and of one appearance
_RIVALS = 10  # views that are tried again at a likely place
_WORTH_FINISHING = 5.0  # log odds under the least that can be known, at half size
_WORTH_JUDGING = 3.0  # the same at full size, before it is settled what is hidden
_MOST_FAILURES = 6  # places that are finished and then refused, before the rest are given up
_SAME_PLACE, _SAME_SIZE = 0.2, 0.3  # of the side, and its logarithm, between rivals for one object
_TAKEN = 0.3  # of the side, between two objects


def search(
    fitter: Fitter, pipeline: Pipeline, scene: Scene, sizes: Sizes, request: Request
) -> Iterator[Decision]:
    """The decision on each object that is known, roughly the best first."""
    bank, shape, occluded = fitter.bank, scene.picture.pixels.shape, scene.conditions.occluded
    most = max(_FIRST_GUESSES / len(bank.appearances), _FEWEST_EACH)
    most *= max(1, shape[0] * shape[1] / 300_000) * (2 if occluded else 1)
    left = fitter.proposer.anywhere(scene.pyramid, sizes, int(most), occluded=occluded)
    left = fitter.fitted(scene, left)
    least = fitter.least_score(scene, request.tolerance)
    left, failures = left[left["score"] > least - _WORTH_FINISHING], 0
    while len(left) and failures < _MOST_FAILURES:
        near = _within(left, left[0], _SAME_PLACE)
        near &= np.abs(np.log(left["side"] / left["side"][0])) < _SAME_SIZE
        overlays, left = _finished(fitter, scene, left[0], left[near]), left[~near]
        if overlays["score"][0] <= least - _WORTH_JUDGING * occluded:
            failures += 1
            continue
        decision = pipeline.decide(fitter.observed(pipeline, scene, overlays), request)
        known = decision.observation.normalised_distance <= request.tolerance
        # A look-alike that is refused must not get a second chance with more of it "hidden".
        if known or decision.observation.misfit <= 1:
            left = left[~_within(left, overlays[0], _TAKEN)]
        if known and sizes.allow(decision.scale):
            yield decision
        else:
            failures += 1


def follow(
    fitter: Fitter, pipeline: Pipeline, scene: Scene, request: Request
) -> Iterator[Decision]:
    """The decision on what lies where each object that the request follows last was."""
    for last in request.followed:
        centre = np.subtract(last.centre, scene.picture.origin)
        (place,) = overlays_of(np.zeros(1), centre, last.side)
        overlays = _finished(fitter, scene, place, np.empty(0, OVERLAY))
        yield pipeline.decide(fitter.observed(pipeline, scene, overlays), request)


def _finished(fitter: Fitter, scene: Scene, place: Any, fitted: np.ndarray) -> np.ndarray:
    """The best overlays at one place. The sweep kept one view of each object, so try all again."""
    rivals = fitter.proposer.beside(
        scene.pyramid, place, _RIVALS, occluded=scene.conditions.occluded
    )
    rivals = fitter.fitted(scene, fitter.bank.distinct(rivals, _RIVALS))
    return fitter.finished(scene, np.concatenate([fitted, rivals]))


def _within(overlays: np.ndarray, other: Any, share: float) -> np.ndarray:
    """Which overlays have their centres within a share of the larger side from another's."""
    gaps = np.hypot(*(overlays["centre"] - other["centre"]).T)
    return gaps < share * np.maximum(overlays["side"], other["side"])
