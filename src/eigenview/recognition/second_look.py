"""A second look at what is unknown: it may stand on a platter, or on another backdrop."""

from operator import attrgetter

import numpy as np

from eigenview.imaging.segmentation.finders import Found
from eigenview.imaging.segmentation.plain import has_plain_backdrop
from eigenview.imaging.segmentation.platter import off_platter
from eigenview.imaging.variants import on_backdrop
from eigenview.recognition.decision import Decision
from eigenview.recognition.observation import Observation
from eigenview.recognition.pipeline import Attempt, Pipeline
from eigenview.recognition.request import Request

_SAME_BACKDROP = 20  # grey levels; a nearer colour hardly changes the features
_MOST_BACKDROPS = 3
_distance_of = attrgetter("normalised_distance")


class SecondLook:
    """A retry for a model whose views had these ``backdrops``, a row of colour each."""

    def __init__(self, backdrops: np.ndarray, *, platter: bool) -> None:
        self._backdrops, self._platter = _commonest(backdrops), platter

    def __call__(self, pipeline: Pipeline, attempt: Attempt, request: Request) -> Attempt:
        """The better of the attempt, and one without what differs round the objects."""
        found, observations, decisions = attempt
        lost = any(
            each.object is None and each.status != "ambiguous" for each in decisions.values()
        )
        if not lost or found.outlines[0].matte is None:
            return attempt
        observations = self._on_learned_backdrops(pipeline, found, observations)
        if self._platter and (bare := off_platter(found, pipeline.find.finder(request))):
            others = self._on_learned_backdrops(pipeline, bare, pipeline.observe([bare])[0])
            if others and min(map(_distance_of, others)) < _distance_of(observations[0]):
                found, observations = bare, others
        if found is attempt.found and observations == attempt.observations:
            return attempt
        decisions = pipeline.decide_all(found, observations, request)
        if _nearest(decisions) <= _nearest(attempt.decisions):
            return Attempt(found, observations, decisions)
        return attempt

    def _on_learned_backdrops(
        self, pipeline: Pipeline, found: Found, observations: list[Observation]
    ) -> list[Observation]:
        """Each region as it is, or as if on a learned backdrop, whichever fits best."""
        for colour in self._backdrops if observations else ():
            if np.abs(colour - found.regions.geometry["backdrop"][0]).max() > _SAME_BACKDROP:
                moved = found.but(regions=on_backdrop(found.regions, colour))
                pairs = zip(observations, pipeline.observe([moved])[0], strict=True)
                observations = [min(pair, key=_distance_of) for pair in pairs]
        return observations


def without_backdrop(pipeline: Pipeline, attempt: Attempt, request: Request) -> Attempt:
    """A last retry, which only says why regions have no name if they cannot have been outlined."""
    found, _, decisions = attempt
    lost = {
        i: each for i, each in decisions.items() if each.status != "ambiguous" and not each.object
    }
    if not lost or request.cropped or has_plain_backdrop(found.picture):
        return attempt
    decide, tolerance = pipeline.judge.decide, request.tolerance
    explained = {
        i: decide(each.observation.but(cause="no_backdrop"), tolerance) for i, each in lost.items()
    }
    return attempt._replace(decisions=decisions | explained)


def _nearest(decisions: dict[int, Decision]) -> float:
    return min(each.observation.normalised_distance for each in decisions.values())


def _commonest(colours: np.ndarray) -> list[np.ndarray]:
    """A few colours that between them stand for most of these."""
    common: list[np.ndarray] = []
    while len(colours) and len(common) < _MOST_BACKDROPS:
        common.append(colours[np.argsort(colours.sum(axis=1))[len(colours) // 2]])
        colours = colours[np.abs(colours - common[-1]).max(axis=1) > 2 * _SAME_BACKDROP]
    return common
