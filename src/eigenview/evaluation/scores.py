"""Score a model's answers against the truth."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple, Self, Unpack

import numpy as np

from eigenview.core.axes import difference
from eigenview.core.errors import EigenviewError, ImageError
from eigenview.core.options import checked
from eigenview.core.threads import Progress, silent
from eigenview.evaluation.faults import FaultScores
from eigenview.evaluation.pictures import EvaluateOptions, LabelledPictures, query_of
from eigenview.learning.symmetry import turning
from eigenview.model.model import Model
from eigenview.recognition.match import Match
from eigenview.recognition.reasons import Reason
from eigenview.sources.gather import Source
from eigenview.sources.views import View


class Outcome(NamedTuple):
    """One test view: the truth, and the match of its largest region if it had one."""

    source: str
    object: str
    parameters: dict[str, float]
    match: Match | None
    image: Any = None  # as the source gave it
    faulty: bool = False

    @classmethod
    def of(cls, view: View, match: Match | None) -> Self:
        """The outcome of a view."""
        return cls(view.name, view.object, view.parameters, match, view.image, view.faulty)

    def errors(self, model: Model, *, in_period: bool) -> dict[str, float]:
        """The answer less the truth on each axis, round the circle, if the nearest name is right.

        With ``in_period``, poses that a symmetry makes alike count as one.
        """
        match, errors = self.match, {}
        if match is None or match.nearest != self.object or self.faulty:
            return {}
        axes = model.objects[self.object].stances[match.stance].axes
        for i, axis in enumerate(axes):
            period = match.period if in_period and i == turning(axes) and axis.varies else None
            if (truth := self.parameters.get(axis.name)) is not None:
                error = difference(match.parameters[axis.name], truth, period or axis.period)
                errors[axis.name] = error * (period != 0)
        return errors


@dataclass(frozen=True)
class AxisError:
    """Absolute errors along one axis, round the circle, over the views whose nearest name is right.

    Attributes:
        coverage: The share of them whose 90% interval held the truth.
        half_width: The median half-width of those intervals.
    """

    mean: float
    median: float
    p95: float
    coverage: float
    half_width: float


@dataclass(frozen=True)
class Evaluation:
    """How a model did. Shares run from 0 to 1, and are None where there was nothing to count.

    Attributes:
        views: The test views of learned objects, but for those that are labelled faulty.
        right: The share of them whose nearest name is right.
        named: The share that were given the right name, as sure.
        misnamed: The share that were given a wrong one.
        statuses: How many had each status; "empty" if no object was found.
        reasons: Of those that were not "ok", how many had each reason, commonest first. Again
            "empty" if no object was found.
        errors: For each axis, over the full turn.
        errors_in_period: The same, with poses that a symmetry makes alike counted as one.
        confusions: ``(true name, nearest name, count)``, commonest first.
        strangers: The test views of objects that were not learned.
        strangers_named: The share of those that were given a name.
        faults: How faulty parts were told from good ones, if any were labelled so or inspected.
        outcomes: Every view's result.
        bgr: Their arrays are in OpenCV's order.
    """

    views: int
    right: float | None
    named: float | None
    misnamed: float | None
    statuses: dict[str, int]
    reasons: dict[Reason, int]
    errors: dict[str, AxisError]
    errors_in_period: dict[str, AxisError]
    confusions: list[tuple[str, str, int]]
    strangers: int
    strangers_named: float | None
    faults: FaultScores | None
    outcomes: list[Outcome]
    bgr: bool = False

    @classmethod
    def of(cls, model: Model, outcomes: list[Outcome]) -> Self:
        """Sum up some outcomes."""
        sound, faulty = ([e for e in outcomes if e.faulty == flag] for flag in (False, True))
        known = [(each.object, each.match) for each in sound if each.object in model.objects]
        strangers = [each.match for each in sound if each.object not in model.objects]
        inspected = any(m and m.anomaly is not None for _, m in known)
        faults = FaultScores.of([m for _, m in known], [each.match for each in faulty])
        confusions = Counter((name, m.nearest) for name, m in known if m and m.nearest != name)
        reasons = Counter[Reason | None](m.reason if m else "empty" for _, m in known)
        return cls(
            views=len(known),
            right=_share(m and m.nearest == name for name, m in known),
            named=_share(m and m.object == name for name, m in known),
            misnamed=_share(m and m.object not in (None, name) for name, m in known),
            statuses=dict(Counter(m.status if m else "empty" for _, m in known).most_common()),
            reasons={reason: count for reason, count in reasons.most_common() if reason},
            errors=_axis_errors(model, outcomes, in_period=False),
            errors_in_period=_axis_errors(model, outcomes, in_period=True),
            confusions=[(*pair, count) for pair, count in confusions.most_common()],
            strangers=len(strangers),
            strangers_named=_share(m and m.object is not None for m in strangers),
            faults=faults if faulty or inspected else None,
            outcomes=outcomes,
        )

    def to_dict(self) -> dict[str, Any]:
        """The scores, without the outcomes, as values that JSON can hold."""
        values = {
            name: value for name, value in vars(self).items() if name not in ("outcomes", "bgr")
        }
        return values | {
            **{
                key: {name: asdict(error) for name, error in values[key].items()}
                for key in ("errors", "errors_in_period")
            },
            "faults": self.faults and asdict(self.faults),
            "confusions": [{"object": a, "nearest": b, "count": n} for a, b, n in self.confusions],
        }

    def __repr__(self) -> str:
        return f"Evaluation({self.to_dict()})"


@checked
def evaluate(
    model: Model, source: Source, *, progress: Progress = silent, **options: Unpack[EvaluateOptions]
) -> Evaluation:
    """Recognise every view of a source, and score the answers.

    The options are those of ``learn`` and of ``Model.recognize``. Views of objects that the model
    has not learned count as strangers. ``faulty`` is a source of more pictures, which all show
    faulty parts, or else a flag for each picture. A manifest may have a column of that name too.
    """
    views, request = LabelledPictures.of(model, source, options)
    outcomes = []
    for view, (_, answer) in zip(views, model.answers(map(query_of, views), request), strict=True):
        if isinstance(answer, EigenviewError):
            raise ImageError(view.blamed(answer))
        outcomes.append(Outcome.of(view, answer[0] if answer else None))
        progress("Recognising views", len(outcomes), len(views))
    return replace(Evaluation.of(model, outcomes), bgr=request.scene.bgr)


def _share(flags: Iterable[object]) -> float | None:
    counted = list(map(bool, flags))
    return sum(counted) / len(counted) if counted else None


def axis_rows(model: Model, outcomes: list[Outcome], *, in_period: bool) -> dict[str, np.ndarray]:
    """For each axis, a row of errors and one of error bars, where the nearest name is right."""
    pairs = defaultdict(list)
    for each in outcomes:
        for axis, error in each.errors(model, in_period=in_period).items():
            assert each.match is not None
            pairs[axis].append((abs(error), each.match.uncertainty[axis]))
    return {name: np.array(rows).T for name, rows in pairs.items()}


def _axis_errors(model: Model, outcomes: list[Outcome], *, in_period: bool) -> dict[str, AxisError]:
    summaries = {}
    for name, (errors, widths) in axis_rows(model, outcomes, in_period=in_period).items():
        held, percentiles = np.mean(errors <= widths), np.percentile(errors, [50, 95])
        summaries[name] = AxisError(
            *map(float, (errors.mean(), *percentiles, held, np.median(widths)))
        )
    return summaries
