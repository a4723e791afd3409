"""Refit a model's thresholds and error bars from pictures taken on the line."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Unpack

import numpy as np

from eigenview.core.errors import EigenviewError, ImageError, SourceError
from eigenview.core.options import checked
from eigenview.core.threads import Progress, in_order, silent
from eigenview.evaluation.pictures import EvaluateOptions, LabelledPictures, query_of
from eigenview.evaluation.scores import Evaluation, Outcome, axis_rows
from eigenview.imaging.regions import Outline
from eigenview.learning.adjustments import Cell
from eigenview.model.model import Model
from eigenview.recognition.observation import Observation
from eigenview.recognition.pipeline import Pipeline
from eigenview.sources.gather import Source
from eigenview.sources.views import View

_FEWEST = 20  # pictures of known parts
_FOLDS = 4
# These are margins of safety, and were not fitted.
_KNOWN_LET_IN, _ROOM = 0.99, 1.2  # the threshold lies beyond this share of known parts, so far;
_STRANGERS_LET_IN, _MARGIN = 0.005, 0.95  # and short of all but this share of strangers, so far
_LEAST_REACH, _MOST_REACH = 0.2, 4.0
_MOST_UNCHECKED = 1.5  # where no stranger can show how far is too far
_WIDTHS = (0.2, 20)  # the least and the most that an error bar is multiplied by


class Rates(NamedTuple):
    """Shares from 0 to 1, or None where there was nothing to count.

    Attributes:
        misses: Of the known parts, those not given their name.
        false_names: Of the strangers, those given a name.
        misnamed: Of the known parts, those given another's name.
        coverage: For each axis, the share of the 90% intervals that held the truth.
    """

    misses: float
    false_names: float | None
    misnamed: float
    coverage: dict[str, float]


@dataclass(frozen=True)
class Tuning:
    """The tuned model, and how tuning did on pictures that it left out."""

    model: Model
    before: Rates
    after: Rates


class _Seen(NamedTuple):
    """All that tuning keeps of a picture, so that it is read and fitted only once."""

    view: View
    observation: Observation | None  # of its largest region, by the untuned model
    tunable: bool  # the fit was to a manifold, whose thresholds and error bars tuning changes
    as_stranger: float  # its normalised distance from objects that it does not show


@checked
def tune(
    model: Model, source: Source, *, progress: Progress = silent, **options: Unpack[EvaluateOptions]
) -> Tuning:
    """Refit the threshold for "unknown" and the error bars. The options are those of ``evaluate``.

    Objects that the model has not learned count as strangers. Error bars are refitted for the axes
    whose true values are given. Each quarter of the pictures is scored by a fit to the rest.
    """
    cell, pictures = model.record.cell, LabelledPictures.of(model, source, options)
    if (known := sum(view.object in model.objects for view in pictures.views)) < _FEWEST:
        raise SourceError(f"Only {known} pictures show learned objects. Give {_FEWEST} or more.")
    untuned = model.with_cell(replace(cell, reach=1.0, widths={}))
    seen = _look(untuned, pictures, progress, stand_ins=len(pictures.views) - known < _FEWEST)
    folds = (np.random.default_rng(0).permutation(len(seen)) % _FOLDS).tolist()
    by_the_rest = [
        _fitted(untuned, [each for each, own in zip(seen, folds, strict=True) if own != fold])
        for fold in range(_FOLDS)
    ]
    tolerance = pictures.request.tolerance
    before = [_outcome(untuned, each, cell, tolerance) for each in seen]
    after = [
        _outcome(untuned, each, by_the_rest[fold], tolerance)
        for each, fold in zip(seen, folds, strict=True)
    ]
    return Tuning(
        model.with_cell(_fitted(untuned, seen)), _rates(model, before), _rates(model, after)
    )


def _look(
    model: Model, pictures: LabelledPictures, progress: Progress, *, stand_ins: bool
) -> list[_Seen]:
    """With ``stand_ins``, each half of the objects plays the strangers to a model of the other."""
    names, without = list(model.objects), dict[str, Pipeline]()
    if stand_ins and len(names) > 1:
        for half in (names[::2], names[1::2]):
            without |= dict.fromkeys(half, model.remove(half).pipeline)
    pipeline, request = model.pipeline, pictures.request

    def look(view: View) -> _Seen:
        try:
            found = pipeline.find(query_of(view), request)[:1]
        except EigenviewError as error:
            raise ImageError(view.blamed(error)) from None
        (own,) = others = pipeline.identify(found, request)
        if view.object in model.objects:
            others = without[view.object].identify(found, request) if without else [[]]
        as_stranger = others[0][0].observation.normalised_distance if others[0] else np.inf
        if not own:
            return _Seen(view, None, False, as_stranger)
        observation = own[0].observation
        light = observation.but(outline=Outline(None), description=None)
        return _Seen(view, light, observation.description is not None, as_stranger)

    seen = []
    for each in in_order(look, pictures.views):
        seen.append(each)
        progress("Recognising views", len(seen), len(pictures.views))
    return seen


def _outcome(untuned: Model, seen: _Seen, cell: Cell, tolerance: float) -> Outcome:
    """What a model with this tuning would have said of a picture."""
    if (observation := seen.observation) is None:
        return Outcome.of(seen.view, None)
    fits = []
    for fit in observation.fits if seen.tunable else ():
        axes = untuned.appearances[fit.appearance].manifold.axes
        widths = [
            w * cell.widths.get(a.name, 1) for w, a in zip(fit.half_widths, axes, strict=True)
        ]
        fits.append(
            fit.but(normalised_distance=fit.normalised_distance / cell.reach, half_widths=widths)
        )
    decision = untuned.pipeline.judge.decide(
        observation.but(fits=fits or observation.fits), tolerance
    )
    return Outcome.of(seen.view, untuned.pipeline.refine(decision).match())


def _fitted(untuned: Model, seen: list[_Seen]) -> Cell:
    """The model's cell, with the threshold and the error bars that some pictures call for."""
    cell = untuned.record.cell
    outcomes = (_outcome(untuned, each, cell, _MOST_REACH) for each in seen)
    right = [
        (each, each.match.normalised_distance)
        for each in outcomes
        if each.match and each.match.nearest == each.object
    ]
    others = [each.as_stranger for each in seen if each.as_stranger < np.inf]
    reach = _reach([distance for _, distance in right], others)
    named = [each for each, distance in right if distance < reach]
    widths = {
        axis: float(np.clip(np.quantile(errors / np.maximum(bars, 1e-9), 0.9), *_WIDTHS))
        for axis, (errors, bars) in axis_rows(untuned, named, in_period=True).items()
        if len(errors) >= _FEWEST // 2
    }
    return replace(cell, reach=reach / untuned.settings.tolerance, widths=widths)


def _reach(own: list[float], others: list[float]) -> float:
    """The threshold that lets the known parts in, as far as it keeps the others out."""
    wanted = _ROOM * float(np.quantile(own, _KNOWN_LET_IN)) if own else 1.0
    safe = _MARGIN * float(np.quantile(others, _STRANGERS_LET_IN)) if others else np.inf
    most = _MOST_REACH if len(others) >= _FEWEST // 2 else _MOST_UNCHECKED
    return float(np.clip(min(max(wanted, 1.0), safe), _LEAST_REACH, most))


def _rates(model: Model, outcomes: list[Outcome]) -> Rates:
    scores = Evaluation.of(model, outcomes)
    coverage = {axis: error.coverage for axis, error in scores.errors_in_period.items()}
    return Rates(1 - (scores.named or 0), scores.strangers_named, scores.misnamed or 0, coverage)
