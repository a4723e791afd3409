"""The pipeline: find, describe, match, align, decide, inspect, refine.

A model composes its pipeline once, from parts. It keeps no state between calls, so threads may
share it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from eigenview.core.errors import EigenviewError
from eigenview.imaging.regions import Regions, geometries, joined
from eigenview.imaging.scene import Picture
from eigenview.imaging.segmentation.finders import Found
from eigenview.recognition.decision import Decision
from eigenview.recognition.judge import Judge
from eigenview.recognition.matching import Matcher
from eigenview.recognition.observation import Description, Observation
from eigenview.recognition.reading import Reader
from eigenview.recognition.request import Query, Request

# A piece of a cluster is an object of its own if its normalised distance is under this share of the
# whole cluster's. It was not fitted; the benchmark "frames" checks it.
BETTER_ALONE = 0.7


class Attempt(NamedTuple):
    """One picture's regions, an observation of each, and the decisions by the regions' numbers."""

    found: Found
    observations: list[Observation]
    decisions: dict[int, Decision]


# Fits the region of this number again, with what changed since learning undone.
Aligner = Callable[["Pipeline", Found, int, Observation], Observation]
# Weighs what the fits do not, such as size: it may drop fits, or raise an objection.
Check = Callable[["Pipeline", Observation], Observation]
# A dearer way to explain a picture, which is tried only if something in it is not "ok".
Retry = Callable[["Pipeline", Attempt, Request], Attempt]
# Finds and fits objects in one step, where there are no outlines to go by.
Search = Callable[["Pipeline", Picture, Request], list[Decision]]
# Compares each decided region of a picture with good parts, and has it judged again.
Inspect = Callable[["Pipeline", Picture, list[Decision], Request], list[Decision]]
# Restates a position, angles or error bars. It never changes a status or a name.
Refiner = Callable[[Decision], Decision]


@dataclass(frozen=True, kw_only=True, slots=True)
class Pipeline:
    """The parts of one model, in the order in which a picture meets them."""

    find: Reader
    describe: Callable[[Regions], Description]
    match: Matcher
    aligners: Sequence[Aligner] = ()
    checks: Sequence[Check] = ()
    judge: Judge
    retries: Sequence[Retry] = ()
    search: Search | None = None
    inspect: Inspect | None = None
    refiners: Sequence[Refiner] = ()

    def recognise(self, query: Query, request: Request) -> list[Decision]:
        """The decisions on one picture."""
        answers = self.identify(self.find(query, request), request)
        return answers[0] if len(answers) == 1 else [each for one in answers for each in one]

    def recognise_many(
        self, queries: list[Query], request: Request
    ) -> list[list[Decision] | EigenviewError]:
        """The decisions on each of some pictures, or what is wrong with it."""
        found: list[list[Found] | EigenviewError] = []
        for query in queries:
            try:
                found.append(self.find(query, request))
            except EigenviewError as error:
                found.append(error)
        good = [each for one in found if isinstance(one, list) for each in one]
        answers = iter(self.identify(good, request))
        return [
            [each for _ in one for each in next(answers)] if isinstance(one, list) else one
            for one in found
        ]

    def identify(self, pictures: list[Found], request: Request) -> list[list[Decision]]:
        """The decisions on the regions of some pictures. One picture is a batch of one."""
        if self.search and request.search:
            answers = [self._searched(self.search, found, request) for found in pictures]
        else:
            answers = []
            for i, observations in enumerate(self.observe(pictures)):
                answers.append(self.cascade(pictures[i], observations, request))
        return [list(map(self.refine, each)) for each in answers] if self.refiners else answers

    def observe(self, pictures: list[Found]) -> list[list[Observation]]:
        """Describe and match every region of some pictures."""
        if not pictures:
            return []
        one = len(pictures) == 1
        regions = pictures[0].regions if one else joined([each.regions for each in pictures])
        description = self.describe(regions)
        fits, geometry = self.match(description), geometries(regions.geometry)
        objections, observed, row = description.objections, [], 0
        for found in pictures:
            observations, picture = [], found.picture
            for outline in found.outlines:
                objection = objections[row] if objections else None
                observations.append(
                    Observation(
                        geometry[row],
                        outline,
                        picture.shape,
                        fits[row],
                        description,
                        row,
                        objection,
                    )
                )
                row += 1
            if picture.origin != (0, 0):
                observations = [each.moved(*picture.origin) for each in observations]
            observed.append(observations)
        return observed

    def decide_all(
        self, found: Found, observations: list[Observation], request: Request
    ) -> dict[int, Decision]:
        """Align, decide on and inspect the regions of a picture that are to be reported."""
        decisions = {}
        for i in (0,) if len(observations) == 1 else _wholes_or_pieces(observations, request):
            decisions[i] = self.decide(self.align(found, i, observations[i]), request)
        if not request.inspect:
            return decisions
        inspected = self.inspected(found.picture, list(decisions.values()), request)
        return dict(zip(decisions, inspected, strict=True))

    def align(self, found: Found, which: int, observation: Observation) -> Observation:
        """One region's observation, with what changed since learning undone."""
        for aligner in self.aligners:
            observation = aligner(self, found, which, observation)
        return observation

    def decide(self, observation: Observation, request: Request) -> Decision:
        """The decision on one observation, however it was fitted."""
        for check in self.checks:
            observation = check(self, observation)
        return self.judge.decide(observation, request.tolerance)

    def inspected(
        self, picture: Picture, decisions: list[Decision], request: Request
    ) -> list[Decision]:
        """The decisions on a picture, with what inspection finds if that is wanted."""
        if request.inspect and self.inspect:
            return self.inspect(self, picture, decisions, request)
        return decisions

    def refine(self, decision: Decision) -> Decision:
        """A decision in the user's own terms."""
        for refiner in self.refiners:
            decision = refiner(decision)
        return decision

    def cascade(
        self, found: Found, observations: list[Observation], request: Request
    ) -> list[Decision]:
        """The plain decisions, and then each dearer try for as long as one of them is not "ok"."""
        decisions = self.decide_all(found, observations, request)
        for retry in self.retries:
            for decision in decisions.values():
                if decision.status != "ok":
                    break
            else:
                break
            found, observations, decisions = retry(
                self, Attempt(found, observations, decisions), request
            )
        return self.inspected(found.picture, list(decisions.values()), request)

    def _searched(self, search: Search, found: Found, request: Request) -> list[Decision]:
        """What a search finds. A detection is searched only as a retry, if it gets no name."""
        if found.picture.detection is None:
            return self.inspected(found.picture, search(self, found.picture, request), request)
        return self.cascade(found, self.observe([found])[0], request)


def _wholes_or_pieces(observations: list[Observation], request: Request) -> list[int]:
    """Which regions to report: a cluster as one object, unless a piece alone fits better."""
    distances = [each.normalised_distance for each in observations]
    clusters = [each.outline.cluster for each in observations]
    split = {
        whole
        for i, whole in enumerate(clusters)
        if whole >= 0 and distances[i] < min(request.tolerance, BETTER_ALONE * distances[whole])
    }
    return [
        i for i, whole in enumerate(clusters) if (i not in split if whole < 0 else whole in split)
    ]
