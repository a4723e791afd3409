"""Refit a model's thresholds and error bars from pictures taken on the line."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Unpack

import numpy as np

from eigenview.core.axes import difference
from eigenview.core.errors import SourceError
from eigenview.core.options import checked
from eigenview.core.threads import Progress, silent
from eigenview.evaluation.faults import FaultScores, anomaly_reach
from eigenview.evaluation.one_look import Seen, look_once
from eigenview.evaluation.pictures import EvaluateOptions, LabelledPictures
from eigenview.evaluation.scores import Evaluation, Outcome, axis_rows
from eigenview.learning.adjustments import Cell, Factors, Fitting, Tuned
from eigenview.model.model import Model
from eigenview.recognition.request import Request
from eigenview.sources.gather import Source

_FEWEST = 20  # pictures of known parts
_FOLDS = 4
# These are margins of safety, and were not fitted.
_KNOWN_LET_IN, _ROOM = 0.99, 1.2  # the threshold lies beyond this share of known parts, so far;
_STRANGERS_LET_IN, _MARGIN = 0.005, 0.95  # and short of all but this share of strangers, so far
_LEAST_REACH, _MOST_REACH = 0.2, 4.0
_MOST_UNCHECKED = 1.5  # where no stranger can show how far is too far, as in clutter
_WIDTHS = (0.2, 20)  # the least and the most that an error bar is multiplied by
_BETWEEN = 0.15  # of a step from the nearest learned view, on average; any picture lies at 0.25
_MORE_WRONG, _FEWER_OK = 0.01, 0.05  # shares of the pictures by which a tuning counts as worse
_LEAST_KEPT = 0.5  # of the "ok" answers, even if it does keep strangers out


class Rates(NamedTuple):
    """Shares from 0 to 1, or None where there was nothing to count.

    Attributes:
        misses: Of the known parts, those not given their name.
        false_names: Of the strangers, those given a name.
        misnamed: Of the known parts, those given another's name.
        coverage: For each axis, the share of the 90% intervals that held the truth.
        faults: How faulty parts were told from good ones, if any were labelled so or inspected.
    """

    misses: float
    false_names: float | None
    misnamed: float
    coverage: dict[str, float]
    faults: FaultScores | None = None


@dataclass(frozen=True)
class Tuning:
    """The tuned model, and how tuning did on pictures that it left out."""

    model: Model
    before: Rates
    after: Rates


@checked
def tune(
    model: Model, source: Source, *, progress: Progress = silent, **options: Unpack[EvaluateOptions]
) -> Tuning:
    """Refit the threshold for "unknown" and the error bars. The options are those of ``evaluate``.

    Objects that the model has not learned count as strangers. Error bars are refitted for the axes
    whose true values are given. Each quarter of the pictures is scored by a fit to the rest.
    With ``search`` or ``occlusion``, it is that way of fitting that is tuned. With inspection, the
    threshold for "defective" is refitted too, between the good parts and any that are faulty.

    Raises:
        SourceError: There are too few new pictures, or tuning on them would make the model worse.
    """
    cell, pictures = model.record.cell, LabelledPictures.of(model, source, options)
    fitting, tolerance = _fitting(pictures.request), pictures.request.tolerance
    # Factors of 1 keep the plain tuning's caution out of the fits, which are rescaled below.
    cell = _with(cell, fitting, Factors(objects=tuple(model.objects)))
    inspects = pictures.request.inspect
    untuned = model.with_cell(_with(cell, "inspection", Factors()) if inspects else cell)
    everything = look_once(untuned, pictures, progress, _FEWEST, _MOST_UNCHECKED)
    seen = [each for each in everything if not each.learned]
    _check_enough(model, seen, len(everything) - len(seen), fitting)
    folds = (np.random.default_rng(0).permutation(len(seen)) % _FOLDS).tolist()
    pairs = list(zip(seen, folds, strict=True))
    by_the_rest = [
        _fitted(untuned, [each for each, own in pairs if own != fold], fitting)
        for fold in range(_FOLDS)
    ]
    before = [each.outcome(model, fitting, tolerance) for each in seen]
    after = [each.outcome(by_the_rest[fold], fitting, tolerance) for each, fold in pairs]
    _check_better(before, after)
    tuned = _fitted(untuned, seen, fitting)
    return Tuning(tuned, _rates(model, before), _rates(model, after))


def _fitting(request: Request) -> Fitting:
    if request.search:
        return request.search_fitting
    return "occlusion" if request.occlusion else "plain"


def _with(cell: Cell, fitting: Tuned, factors: Factors) -> Cell:
    return replace(cell, tuned=cell.tuned | {fitting: factors})


def _check_enough(model: Model, seen: list[Seen], learned: int, fitting: Fitting) -> None:
    known = [each for each in seen if each.view.object in model.objects and not each.view.faulty]
    usable = sum(each.observation is None or each.observation.fitting == fitting for each in known)
    if usable < _FEWEST:
        why = (
            f" {learned} more are pictures that it learned, which say nothing of new ones."
            * bool(learned)
        )
        why += f" {len(known) - usable} more show nothing hidden." * (len(known) > usable)
        raise SourceError(
            f"Only {usable} pictures show learned objects.{why} Give {_FEWEST} or more."
        )


def _fitted(untuned: Model, seen: list[Seen], fitting: Fitting) -> Model:
    """The model, with the threshold and the error bars that some pictures call for."""
    cell, seen = _with_inspection(untuned, seen), [each for each in seen if not each.view.faulty]
    alike = [each for each in seen if each.observation and each.observation.fitting == fitting]
    outcomes = (each.outcome(untuned, fitting, _MOST_REACH) for each in alike)
    right = [
        (each, each.match.normalised_distance)
        for each in outcomes
        if each.match and each.match.nearest == each.object
    ]
    strangers, stand_ins = (
        [
            e.as_stranger
            for e in seen
            if e.as_stranger < np.inf and (e.view.object in untuned.objects) == known
        ]
        for known in (False, True)
    )
    reach = _reach([distance for _, distance in right], strangers, stand_ins, fitting)
    named = [each for each, distance in right if distance < reach]
    widths = {
        axis: _width(errors, bars, between=_lie_between(untuned, alike, axis))
        for axis, (errors, bars) in axis_rows(untuned, named, in_period=True).items()
        if len(errors) >= _FEWEST // 2
    }
    factors = Factors(reach / untuned.settings.tolerance, widths, tuple(untuned.objects))
    return untuned.with_cell(_with(cell, fitting, factors))


def _with_inspection(untuned: Model, seen: list[Seen]) -> Cell:
    """The model's adjustments, with the threshold for "defective" that some pictures call for."""
    good, faulty = list[float](), list[float]()
    for view, observation, *_ in seen:
        if observation and observation.findings:
            if view.faulty:
                faulty.append(observation.findings.anomaly)
            elif view.object == untuned.appearances[observation.fits[0].appearance].object:
                good.append(observation.findings.anomaly)
    if not good:
        return untuned.record.cell
    factors = Factors(anomaly_reach(good, faulty), objects=tuple(untuned.objects))
    return _with(untuned.record.cell, "inspection", factors)


def _reach(
    own: list[float], strangers: list[float], stand_ins: list[float], fitting: Fitting
) -> float:
    """The threshold that lets the known parts in, as far as it keeps the others out."""
    wanted = _ROOM * float(np.quantile(own, _KNOWN_LET_IN)) if own else 1.0
    safe, likely_safe = (
        _MARGIN * float(np.quantile(each, _STRANGERS_LET_IN)) if each else np.inf
        for each in (strangers, stand_ins)
    )
    proven = fitting == "plain" and len(strangers) + len(stand_ins) >= _FEWEST // 2
    # Learned objects that look alike are told apart, so they are no reason to tighten it.
    reach = min(max(min(wanted, likely_safe), 1.0), safe)
    return float(np.clip(reach, _LEAST_REACH, _MOST_REACH if proven else _MOST_UNCHECKED))


def _width(errors: np.ndarray, bars: np.ndarray, *, between: bool) -> float:
    """Pictures at the learned angles are the easiest, so only those between may narrow a bar."""
    needed = np.quantile(errors / np.maximum(bars, 1e-9), 0.9, method="higher")
    return float(np.clip(needed, _WIDTHS[0] if between else 1, _WIDTHS[1]))


def _lie_between(model: Model, seen: list[Seen], name: str) -> bool:
    """Whether some pictures lie between the learned views of an axis, as new pictures will."""
    offsets = []
    for fit in (each.observation.fits[0] for each in seen if each.observation):
        manifold = model.appearances[fit.appearance].manifold
        for i, axis in enumerate(manifold.axes):
            if axis.name == name:
                gaps = difference(
                    np.unique(manifold.places[:, i]), np.array(fit.place[i]), axis.period
                )
                nearest, second = np.sort(np.abs(gaps))[:2]
                offsets.append(nearest / (nearest + second))
    return bool(offsets and np.mean(offsets) > _BETWEEN)


def _check_better(before: list[Outcome], after: list[Outcome]) -> None:
    """Refuse a tuning that did worse on the pictures that it left out."""

    def shares(outcomes: list[Outcome]) -> tuple[float, float]:
        matches = [(each.object, each.match) for each in outcomes if each.match and not each.faulty]
        wrong = sum(match.object not in (None, name) for name, match in matches)
        wrong += sum(each.match.status == "ok" for each in outcomes if each.match and each.faulty)
        ok = sum(match.status == "ok" and match.object == name for name, match in matches)
        return wrong / len(outcomes), ok / len(outcomes)

    (wrong, ok), (wrong_after, ok_after) = shares(before), shares(after)
    least_ok = _LEAST_KEPT * ok if wrong_after < wrong else ok - _FEWER_OK
    if wrong_after > wrong + _MORE_WRONG or ok_after < least_ok:
        raise SourceError(
            f"Tuning on these pictures would make the model worse: wrong answers go from "
            f'{wrong:.0%} to {wrong_after:.0%}, and right "ok" answers from {ok:.0%} to '
            f"{ok_after:.0%}. "
            "Check their names, and that their angles count from the model's zero; or learn them."
        )


def _rates(model: Model, outcomes: list[Outcome]) -> Rates:
    scores = Evaluation.of(model, outcomes)
    coverage = {axis: error.coverage for axis, error in scores.errors_in_period.items()}
    misses, misnamed = 1 - (scores.named or 0), scores.misnamed or 0
    return Rates(misses, scores.strangers_named, misnamed, coverage, scores.faults)
