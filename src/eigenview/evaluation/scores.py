"""Score a model's answers against the truth."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple, Self, Unpack

import numpy as np

from eigenview.core.axes import difference
from eigenview.core.errors import EigenviewError, ImageError, SourceError
from eigenview.core.threads import Progress, silent
from eigenview.files.video import is_film
from eigenview.model.intake import SourceOptions, open_source, with_true_angles
from eigenview.model.match import Match
from eigenview.model.model import Model
from eigenview.model.symmetry import turning
from eigenview.sources.gather import Source
from eigenview.sources.views import View


class Outcome(NamedTuple):
    """One test view: the truth, and the match of its largest region if it had one."""

    source: str
    object: str
    parameters: dict[str, float]
    match: Match | None
    image: Any = None  # as the source gave it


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
        views: The test views of learned objects.
        right: The share of them whose nearest name is right.
        named: The share that were given the right name, as sure.
        misnamed: The share that were given a wrong one.
        statuses: How many had each status; "empty" if no object was found.
        errors: For each axis, over the full turn.
        errors_in_period: The same, with poses that a symmetry makes alike counted as one.
        confusions: ``(true name, nearest name, count)``, commonest first.
        strangers: The test views of objects that were not learned.
        strangers_named: The share of those that were given a name.
        outcomes: Every view's result.
        bgr: Their arrays are in OpenCV's order.
    """

    views: int
    right: float | None
    named: float | None
    misnamed: float | None
    statuses: dict[str, int]
    errors: dict[str, AxisError]
    errors_in_period: dict[str, AxisError]
    confusions: list[tuple[str, str, int]]
    strangers: int
    strangers_named: float | None
    outcomes: list[Outcome]
    bgr: bool = False

    @classmethod
    def of(cls, model: Model, outcomes: list[Outcome]) -> Self:
        """Sum up some outcomes."""
        known = [(each.object, each.match) for each in outcomes if each.object in model.objects]
        strangers = [each.match for each in outcomes if each.object not in model.objects]
        confusions = Counter((name, m.nearest) for name, m in known if m and m.nearest != name)
        return cls(
            views=len(known),
            right=_share(m and m.nearest == name for name, m in known),
            named=_share(m and m.object == name for name, m in known),
            misnamed=_share(m and m.object not in (None, name) for name, m in known),
            statuses=dict(Counter(m.status if m else "empty" for _, m in known).most_common()),
            errors=_axis_errors(model, outcomes, in_period=False),
            errors_in_period=_axis_errors(model, outcomes, in_period=True),
            confusions=[(*pair, count) for pair, count in confusions.most_common()],
            strangers=len(strangers),
            strangers_named=_share(m and m.object is not None for m in strangers),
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
            "confusions": [{"object": a, "nearest": b, "count": n} for a, b, n in self.confusions],
        }

    def __repr__(self) -> str:
        return f"Evaluation({self.to_dict()})"


def evaluate(
    model: Model,
    source: Source,
    *,
    cropped: bool | None = None,
    tolerance: float | None = None,
    occlusion: bool = False,
    search: bool = False,
    scales: tuple[float, float] | None = None,
    progress: Progress = silent,
    **options: Unpack[SourceOptions],
) -> Evaluation:
    """Recognise every view of a source, and score the answers.

    The options are those of ``learn`` and of ``Model.recognize``. Views of objects that the model
    has not learned count as strangers.
    """
    found, reading, scene = open_source(source, model.settings, model.record.periods, **options)
    for view in found.views:
        if is_film(view.image):
            raise SourceError(f"{view.where} is a film, and has no true angles. Give pictures.")
    views = with_true_angles(found.views, reading, scene, model.settings.but(cropped=cropped))
    looking = {name: options.get(name) for name in scene._fields} | {
        "cropped": cropped,
        "tolerance": tolerance,
        "occlusion": occlusion,
        "search": search,
        "scales": scales,
    }
    outcomes = []
    for view, matches in zip(views, _answers(model, views, looking), strict=True):
        outcomes.append(
            Outcome(
                view.name, view.object, view.parameters, matches[0] if matches else None, view.image
            )
        )
        progress("Recognising views", len(outcomes), len(views))
    return replace(Evaluation.of(model, outcomes), bgr=scene.bgr)


def _answers(model: Model, views: list[View], options: dict[str, Any]) -> Iterator[list[Match]]:
    masked = any(view.mask is not None for view in views)
    together = model.recognize_many((view.image for view in views), **options)
    for view in views:
        try:
            own: dict[str, Any] = {} if view.mask is None else {"mask": view.mask}
            yield model.recognize(view.image, **options | own) if masked else next(together)
        except EigenviewError as error:
            raise ImageError(view.blamed(error)) from None


def _share(flags: Iterable[object]) -> float | None:
    counted = list(map(bool, flags))
    return sum(counted) / len(counted) if counted else None


def axis_rows(model: Model, outcomes: list[Outcome], *, in_period: bool) -> dict[str, np.ndarray]:
    """For each axis, a row of errors and one of error bars, where the nearest name is right."""
    pairs = defaultdict(list)
    for _, name, truth, match, _ in outcomes:
        if match and match.nearest == name:
            axes = model.objects[name].stances[match.stance].axes
            for i, axis in enumerate(axes):
                period = match.period if in_period and i == turning(axes) and axis.varies else None
                if axis.name in truth:
                    error = difference(
                        match.parameters[axis.name], truth[axis.name], period or axis.period
                    )
                    pairs[axis.name].append(
                        (abs(error) * (period != 0), match.uncertainty[axis.name])
                    )
    return {name: np.array(rows).T for name, rows in pairs.items()}


def _axis_errors(model: Model, outcomes: list[Outcome], *, in_period: bool) -> dict[str, AxisError]:
    summaries = {}
    for name, (errors, widths) in axis_rows(model, outcomes, in_period=in_period).items():
        held, percentiles = np.mean(errors <= widths), np.percentile(errors, [50, 95])
        summaries[name] = AxisError(
            *map(float, (errors.mean(), *percentiles, held, np.median(widths)))
        )
    return summaries
