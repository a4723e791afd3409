"""Read and fit each picture once, and keep enough to decide on it again under any tuning."""

import zlib
from typing import NamedTuple

import numpy as np

from eigenview.core.errors import EigenviewError, ImageError
from eigenview.core.threads import Progress, in_order
from eigenview.evaluation.pictures import LabelledPictures, query_of
from eigenview.evaluation.scores import Outcome
from eigenview.imaging.regions import Outline, Regions
from eigenview.learning.adjustments import Fitting
from eigenview.learning.record import MARGIN
from eigenview.model.model import Model
from eigenview.recognition.decision import Decision
from eigenview.recognition.observation import Fit, Observation
from eigenview.recognition.pipeline import Pipeline
from eigenview.sources.views import View


class Seen(NamedTuple):
    """What is kept of a picture."""

    view: View
    observation: Observation | None  # of its object, by the untuned model
    as_stranger: float  # the least normalised distance from an object that it does not show
    learned: bool  # it is one of the very pictures that the model learned

    def outcome(self, model: Model, fitting: Fitting, tolerance: float) -> Outcome:
        """What a model would have said that differs only in its tuning for one way of fitting."""
        if (observation := self.observation) is None:
            return Outcome.of(self.view, None)

        def tuned(fit: Fit) -> Fit:
            appearance = model.appearances[fit.appearance]
            factors = model.record.cell.factors(fitting, appearance.object)
            axes = appearance.manifold.axes
            widths = [
                factors.widths.get(a.name, 1) * fit.half_widths[i] for i, a in enumerate(axes)
            ]
            return fit.but(
                normalised_distance=fit.normalised_distance / factors.reach, half_widths=widths
            )

        if observation.fitting == fitting:
            name = model.appearances[observation.fits[0].appearance].object
            misfit = observation.misfit / model.record.cell.factors(fitting, name).reach
            observation = observation.but(fits=list(map(tuned, observation.fits)), misfit=misfit)
        if findings := observation.findings:
            name = model.appearances[observation.fits[0].appearance].object
            anomaly = findings.anomaly / model.record.cell.anomaly_reach(name)
            observation = observation.but(findings=findings.but(anomaly=anomaly))
        decision = model.pipeline.judge.decide(observation, tolerance)
        return Outcome.of(self.view, model.pipeline.refine(decision).match())


def look_once(
    model: Model, pictures: LabelledPictures, progress: Progress, strangers: int, widest: float
) -> list[Seen]:
    """Look at each picture.

    With fewer than so many ``strangers``, each half of the objects stands in for them, before a
    model of the other half. A search reports what lies within ``widest`` of its threshold.
    """
    names, without = list(model.objects), dict[str, Pipeline]()
    few = sum(not (v.faulty or v.object in model.objects) for v in pictures.views) < strangers
    if few and len(names) > 1:
        for half in (names[::2], names[1::2]):
            without |= dict.fromkeys(half, model.remove(half).pipeline)
    pipeline, request = model.pipeline, pictures.request
    request = request._replace(tolerance=widest) if request.search else request
    stored = model.record.regions
    stored_prints = set(
        _fingerprints(
            stored.trimmed(MARGIN) if request.cropped else stored, cropped=request.cropped
        )
    )

    def look(view: View) -> Seen:
        try:
            (found,) = pipeline.find(query_of(view), request)
        except EigenviewError as error:
            raise ImageError(view.blamed(error)) from None
        (decisions,) = others = pipeline.identify([found], request)
        if view.object in without and not view.faulty:
            others = without[view.object].identify([found], request)
        if request.search:  # of all that a search finds, the best with the right name is the object
            decisions.sort(key=lambda each: (each.entry.object != view.object, _distance(each)))
            wrong = [each for each in (*decisions, *others[0]) if each.entry.object != view.object]
        else:
            wrong = (
                others[0][:1] if view.object in without or view.object not in model.objects else []
            )
        as_stranger = min(map(_distance, wrong), default=np.inf)
        regions = found.regions.take(slice(1))
        learned = not stored_prints.isdisjoint(
            _fingerprints(regions, found.picture.origin, cropped=request.cropped)
        )
        if not decisions:
            return Seen(view, None, as_stranger, learned)
        observation = decisions[0].observation
        learned |= (
            not request.cropped
            and _place(observation.geometry.centre, observation.geometry.side) in stored_prints
        )
        findings = observation.findings and observation.findings.but(scores=np.zeros((1, 1)))
        small = observation.but(outline=Outline(None), description=None, findings=findings)
        return Seen(view, small, as_stranger, learned)

    seen = []
    for each in in_order(look, pictures.views):
        seen.append(each)
        progress("Recognising views", len(seen), len(pictures.views))
    return seen


def _distance(decision: Decision) -> float:
    return decision.observation.normalised_distance


def _fingerprints(
    regions: Regions, origin: tuple[int, int] = (0, 0), *, cropped: bool
) -> list[object]:
    """What two regions share only if they are of one picture: noise alone would move an outline."""
    if cropped:
        return [zlib.crc32(each.tobytes()) for each in regions.patches]
    return [_place(each["centre"] + origin, each["side"]) for each in regions.geometry]


def _place(centre: tuple[float, float], side: float) -> tuple[float, ...]:
    return tuple(round(float(each), 5) for each in (*centre, side))
