"""Refit a model's thresholds and error bars from pictures taken on the line."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from eigenview.core.errors import SourceError
from eigenview.core.threads import Progress, silent
from eigenview.evaluation.scores import Evaluation, Outcome, axis_rows, evaluate
from eigenview.model.model import Model
from eigenview.sources.gather import Source

_FEWEST = 20  # pictures of known parts
_FOLDS = 4
_ROOM = 1.2  # beyond nearly all the known pictures
_MOST_REACH = 4.0
_MOST_UNCHECKED = 1.5  # where no stranger can show how far is too far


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


def tune(model: Model, source: Source, *, progress: Progress = silent, **options: Any) -> Tuning:
    """Refit the threshold for "unknown" and the error bars. The options are those of ``evaluate``.

    Objects that the model has not learned count as strangers. Error bars are refitted for the axes
    whose true values are given. Each quarter of the pictures is scored by a fit to the rest.
    """
    source = list(source) if isinstance(source, Iterator) else source
    untuned = model.with_cell(reach=1.0, widths={})

    def outcomes(of: Model, **more: Any) -> list[Outcome]:
        return evaluate(of, source, progress=progress, **options | more).outcomes

    before, open_minded = outcomes(model), outcomes(untuned, tolerance=_MOST_REACH)
    known = np.array([each.object in model.objects for each in before])
    if known.sum() < _FEWEST:
        raise SourceError(
            f"Only {known.sum()} pictures show learned objects. Give {_FEWEST} or more."
        )
    strangeness = np.array(
        [each.match._strangeness if each.match else np.inf for each in open_minded]
    )
    right = np.array(
        [bool(each.match and each.match.nearest == each.object) for each in open_minded]
    )
    # With few strangers or none, each half of the objects stands in, before a model of the other.
    stand_ins = np.full(len(known), np.inf)
    if np.sum(~known) < _FEWEST and len(model.objects) > 1:
        for half in (list(model.objects)[::2], list(model.objects)[1::2]):
            for i, each in enumerate(outcomes(untuned.remove(half))):
                if each.object in half and each.match:
                    stand_ins[i] = each.match._strangeness

    def fitted(kept: np.ndarray) -> dict[str, Any]:
        others = np.minimum(np.where(known, np.inf, strangeness), stand_ins)[kept]
        reach = _reach(strangeness[kept & right], others[np.isfinite(others)])
        named = [open_minded[i] for i in np.flatnonzero(kept & right & (strangeness < reach))]
        widths = {
            axis: float(np.clip(np.quantile(errors / np.maximum(bars, 1e-9), 0.9), 0.2, 20))
            for axis, (errors, bars) in axis_rows(untuned, named, in_period=True).items()
            if len(errors) >= _FEWEST // 2
        }
        return {"reach": reach / model.settings.tolerance, "widths": widths}

    folds = np.random.default_rng(0).permutation(len(known)) % _FOLDS
    after = list(before)
    for fold in range(_FOLDS):
        for i, each in enumerate(outcomes(model.with_cell(**fitted(folds != fold)))):
            after[i] = each if folds[i] == fold else after[i]
    return Tuning(
        model.with_cell(**fitted(folds >= 0)), _rates(model, before), _rates(model, after)
    )


def _reach(own: np.ndarray, others: np.ndarray) -> float:
    """The threshold that lets the known parts in, as far as it keeps the others out."""
    wanted = _ROOM * float(np.quantile(own, 0.99)) if len(own) else 1.0
    safe = 0.95 * float(np.quantile(others, 0.005)) if len(others) else np.inf
    most = _MOST_REACH if len(others) >= _FEWEST // 2 else _MOST_UNCHECKED
    return float(np.clip(min(max(wanted, 1.0), safe), 0.2, most))


def _rates(model: Model, outcomes: list[Outcome]) -> Rates:
    scores = Evaluation.of(model, outcomes)
    coverage = {axis: error.coverage for axis, error in scores.errors_in_period.items()}
    return Rates(1 - (scores.named or 0), scores.strangers_named, scores.misnamed or 0, coverage)
