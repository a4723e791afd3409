"""Search a frame for the learned objects, or follow them from where they last were."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from eigenview.clutter.fitting import Fitter, Scene
from eigenview.clutter.overlay import OVERLAY, overlays_of
from eigenview.clutter.proposals import Sizes, best_first
from eigenview.recognition.decision import Decision
from eigenview.recognition.pipeline import Pipeline
from eigenview.recognition.request import Request

# These were chosen on the odd objects of COIL-100 over photographs, and on the real sets.
_FIRST_GUESSES, _FEWEST_EACH = 100, 10  # for each 300,000 pixels; and of one appearance
_IF_OCCLUDED = 2  # times as many, and once more for each unit of slack
_RIVALS = 10  # views that are tried again at a likely place
_OTHER_POSES = 4  # and of the best one's object, besides
_WORTH_FINISHING = 5.0  # log odds under the least that can be known, at half size
_WORTH_JUDGING = 3.0  # the same at full size, before it is settled what is hidden
_MOST_FAILURES = 5  # places in a row that hold nothing, before the rest are given up
_CROWDED = 0.6  # of an appearance's guesses
_SAME_PLACE, _SAME_SIZE = 0.2, 0.3  # of the side, and its logarithm, between rivals for one object
_TAKEN = 0.3  # of the side, between two objects


def search(
    fitter: Fitter, pipeline: Pipeline, scene: Scene, sizes: Sizes, request: Request
) -> Iterator[Decision]:
    """The decision on each object that is known, roughly the best first."""
    owners, (height, width, _) = fitter.bank.owners, scene.picture.pixels.shape
    sought, occluded = np.arange(len(fitter.bank.appearances)), scene.conditions.occluded
    most = max(_FIRST_GUESSES / len(sought), _FEWEST_EACH) * max(1, height * width / 300_000)
    most, taken = int(most * (_IF_OCCLUDED + fitter.slack if occluded else 1)), list[Any]()
    while len(sought):
        guesses = fitter.proposer.anywhere(scene.pyramid, sizes, sought, most, occluded=occluded)
        fitted = fitter.fitted(scene, guesses[_is_free(guesses, taken)])
        found = list[int]()
        for decision in _walk(fitter, pipeline, scene, fitted, taken, request):
            found.append(decision.entry.number)
            if sizes.allow(decision.scale):
                yield decision
        # Where several objects used up nearly all guesses, there may be more of their kind.
        used = Counter(owners[guesses["anchor"][~_is_free(guesses, taken)]].tolist())
        crowded = [
            n for n, count in Counter(found).items() if count > 1 and used[n] > _CROWDED * most
        ]
        sought, most = np.array(crowded), 3 * most


def _walk(
    fitter: Fitter,
    pipeline: Pipeline,
    scene: Scene,
    left: np.ndarray,
    taken: list[Any],
    request: Request,
) -> Iterator[Decision]:
    """Decide on the places of some fitted overlays in turn. Each that is known is ``taken``."""
    least, failures = fitter.least_score(scene, request.tolerance), 0
    owners, refused = fitter.bank.owners, defaultdict[int, list[Any]](list)
    left = left[left["score"] > least - _WORTH_FINISHING]
    while len(left) and failures < _MOST_FAILURES:
        near = _within(left, left[0], _SAME_PLACE)
        near &= np.abs(np.log(left["side"] / left["side"][0])) < _SAME_SIZE
        overlays, left = _finished(fitter, scene, left[0], left[near]), left[~near]
        failures += 1
        best, earlier = overlays[0], refused[owners[overlays["anchor"][0]]]
        hopeful = best["score"] > least - _WORTH_JUDGING * scene.conditions.occluded
        if hopeful and _is_free(overlays, taken + earlier)[0]:
            decision = pipeline.decide(fitter.observed(pipeline, scene, overlays), request)
            if decision.observation.normalised_distance <= request.tolerance:
                taken.append(best)
                left, failures = left[_is_free(left, [best])], 0
                yield decision
            elif decision.observation.misfit <= 1:
                # A look-alike must not get a second chance, with more of it "hidden".
                earlier.append(best)
                own = owners[left["anchor"]] == owners[best["anchor"]]
                left, failures = left[~own | _is_free(left, [best])], 0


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
    tried = best_first(np.concatenate([fitted, rivals]))
    # No sweep tries both of two views that have the same edges, such as a box's front and back.
    others = fitter.fitted(scene, fitter.bank.lookalikes(tried[0], _OTHER_POSES))
    return fitter.finished(scene, np.concatenate([tried, others]))


def _is_free(overlays: np.ndarray, taken: list[Any]) -> np.ndarray:
    free = np.ones(len(overlays), bool)
    for other in taken:
        free &= ~_within(overlays, other, _TAKEN)
    return free


def _within(overlays: np.ndarray, other: Any, share: float) -> np.ndarray:
    """Which overlays have their centres within a share of the larger side from another's."""
    gaps = np.hypot(*(overlays["centre"] - other["centre"]).T)
    return gaps < share * np.maximum(overlays["side"], other["side"])
