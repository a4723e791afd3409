"""Descriptions of a model and of an evaluation, for people or as JSON."""

from collections import Counter, defaultdict
from dataclasses import asdict
from json import dumps
from typing import TYPE_CHECKING, Any

from eigenview.cli.terminal import printable, table
from eigenview.core.errors import listed

if TYPE_CHECKING:
    from eigenview import Evaluation, Model
    from eigenview.evaluation.sensitivity import Sensitivity

_BRIEF = 12  # lines of a list, where all of it was not asked for
_MOST_TRIED = 6  # objects on which spots are planted, since each takes time
_TO_INSPECT = " Inspection (--fixed) sees smaller ones."


def print_model(model: Model, *, json: bool, full: bool) -> None:
    """What a model holds, and the advice that goes with it."""
    if json:
        print(dumps(_model_as_dict(model)))
        return
    settings, advice = model.settings, model.advice
    print(
        f"{len(model.objects)} object(s), {len(model.record.labels)} view(s), in "
        f"{'colour' if settings.colour else 'grey'}; method: {settings.method}\n"
    )
    views = Counter(label.key for label in model.record.labels)
    groups: dict[tuple[int, int, str], list[tuple[str, dict[str, float]]]] = defaultdict(list)
    for name, learned in model.objects.items():
        for stance, each in learned.stances.items():
            key = views[each.key], ", ".join(map(str, each.axes)) or "none"
            # A long list of like objects reads better as one row.
            apart = len(groups) if full or len(views) <= _BRIEF else 0
            groups[apart, *key].append(
                (f"{name} ({stance})" if stance else name, advice.errors[name])
            )
    rows = [
        (
            listed([name for name, _ in members], 3),
            count,
            axes,
            _error_ranges([e for _, e in members]),
        )
        for (_, count, axes), members in groups.items()
    ]
    table(("object", "views", "axes", "expected error"), rows)

    lines = [f"Assumed for {listed(names, 3)}: {note}." for note, names in advice.assumed.items()]
    if advice.alike:
        pairs = [f"{first} and {second}" for first, second in advice.alike]
        lines.append(
            f"Look alike, so may be ambiguous: {listed(pairs, len(pairs) if full else 5)}."
        )
    lines += _cell_lines(model, full=full) + _sensitivity_lines(model)
    stretches = defaultdict(list)
    for name, stance, axis, start, end in advice.sparse:
        stretches[f"{name} ({stance})" if stance else name, axis].append(f"{start:g} to {end:g}")
    needs = [
        f"More views would help {name} at {axis} {', '.join(at)}."
        for (name, axis), at in stretches.items()
    ]
    if not full and len(needs) > 5:
        needs[4:] = [f"More views would help {len(needs) - 4} others: see eigenview info."]
    lines += needs
    if full and (lacking := _without_crops(model)):
        lines.append(
            f"No larger crops of {listed(lacking, 3)}: an older release did not keep them. "
            "Learn again for the features that need them."
        )
    if full:
        lines.append("Settings: " + ", ".join(f"{k}={v}" for k, v in asdict(settings).items()))
    if lines:
        print("", *map(printable, lines), sep="\n")


def _without_crops(model: Model) -> list[str]:
    from eigenview.learning.cutting import keeps_extras

    return model.record.without_crops() if keeps_extras(model.settings) else []


def _smallest_seen(model: Model) -> dict[str, Sensitivity]:
    from eigenview.evaluation.sensitivity import sensitivity

    names = list(model.objects)
    return sensitivity(model, names[:: 1 + (len(names) - 1) // _MOST_TRIED])


def _sensitivity_lines(model: Model) -> list[str]:
    def size(seen: Sensitivity) -> str:
        if seen.millimetres:
            return f"{seen.millimetres:.2g} mm"
        return f"{seen.pixels} px" if seen.pixels else "none"

    sizes = [f"{size(seen)} on {name}" for name, seen in _smallest_seen(model).items()]
    if not sizes:
        return []
    status, more = ("defective", "") if model.settings.fixed else ("unknown", _TO_INSPECT)
    return [f'The smallest clear spot that makes it "{status}": {", ".join(sizes)}.{more}']


def _cell_lines(model: Model, *, full: bool) -> list[str]:
    advice, cell = model.advice, model.record.cell

    def orders(found: dict[str, int]) -> str:
        texts = [f"{name} ({f'order {n}' if n else 'round'})" for name, n in found.items()]
        return listed(texts, len(texts) if full else 8)

    lines = [f"Told apart by size: {', '.join(group)}." for group in advice.twins]
    if advice.symmetric:
        lines.append(f"Symmetric: {orders(advice.symmetric)}.")
    if advice.likely_symmetric:
        lines.append(
            f"Nearly symmetric (see eigenview symmetry): {orders(advice.likely_symmetric)}."
        )
    if full and advice.centred:
        lines.append(
            f"No axis shows, so the position is the region's centre: {listed(advice.centred)}."
        )
    lines += [
        f"Zero of {z.object}: {z.axis} {z.learned:.2f} is reported as {z.stated:g}."
        for z in cell.zeros
    ]
    if cell.camera:
        lines.append("Calibrated for frames of {} x {}.".format(*cell.camera.frame))
    for fitting, factors in cell.tuned.items():
        others = [name for name in model.objects if name not in factors.objects]
        status = "defective" if fitting == "inspection" else "unknown"
        lines.append(
            f'Tuned ({fitting}): the threshold for "{status}" is multiplied by {factors.reach:.2f}'
            + (f", but not for {listed(others)}." if others else ".")
        )
    return lines


def _error_ranges(errors: list[dict[str, float]]) -> str:
    ranges = []
    for axis in dict.fromkeys(axis for each in errors for axis in each):
        values = [each[axis] for each in errors if axis in each]
        ends = dict.fromkeys(f"{value:.2f}" for value in (min(values), max(values)))
        ranges.append(f"{axis} {' to '.join(ends)}")
    return ", ".join(ranges) or "-"


def _model_as_dict(model: Model) -> dict[str, Any]:
    advice = model.advice
    objects = {
        name: {
            "views": learned.views,
            "expected_error": advice.errors[name],
            "stances": [
                {
                    "stance": stance,
                    "axes": [
                        {"name": a.name, "low": a.low, "high": a.high, "loop": a.loop}
                        for a in each.axes
                    ],
                }
                for stance, each in learned.stances.items()
            ],
        }
        for name, learned in model.objects.items()
    }
    return {
        "objects": objects,
        "settings": asdict(model.settings),
        "assumed": advice.assumed,
        "alike": advice.alike,
        "sparse": [stretch._asdict() for stretch in advice.sparse],
        **{
            key: getattr(advice, key)
            for key in ("twins", "symmetric", "likely_symmetric", "centred")
        },
        "smallest_seen": {name: each._asdict() for name, each in _smallest_seen(model).items()},
        "without_crops": _without_crops(model),
        "cell": model.record.cell.to_dict(),
    }


def print_evaluation(scores: Evaluation) -> None:
    """An evaluation, as tables."""
    if scores.views:
        print(f"{scores.views} view(s) of learned objects")
        print(f"  nearest name right  {scores.right:8.2%}")
        print(f"  given the right name{scores.named:8.2%}")
        print(f"  given a wrong name  {scores.misnamed:8.2%}")
        print(
            "  status: "
            + ", ".join(f"{count} {status}" for status, count in scores.statuses.items())
        )
    if scores.strangers:
        print(f"{scores.strangers} view(s) of strangers")
        print(f"  given a name        {scores.strangers_named:8.2%}")
    if (faults := scores.faults) and faults.faulty:
        print(f"{faults.faulty} view(s) of faulty parts")
        print(f'  missed, as "ok"     {faults.misses:8.2%}')
        if faults.auroc is not None:
            print(f"  false alarms        {faults.false_alarms:8.2%} of the good views")
            print(f"  area under the ROC curve {faults.auroc:.3f}")
    errors = scores.errors | {
        f"{axis}, within the period": error
        for axis, error in scores.errors_in_period.items()
        if error != scores.errors[axis]
    }
    if errors:
        print()
        table(
            (
                "error",
                "mean",
                "median",
                "95th percentile",
                "within the 90% interval",
                "its half-width",
            ),
            [
                (
                    name,
                    f"{e.mean:.2f}",
                    f"{e.median:.2f}",
                    f"{e.p95:.2f}",
                    f"{e.coverage:.1%}",
                    f"{e.half_width:.2f}",
                )
                for name, e in errors.items()
            ],
        )
    if scores.confusions:
        print()
        table(("object", "taken for", "views"), scores.confusions[:_BRIEF])
        if len(scores.confusions) > _BRIEF:
            print(f"and {len(scores.confusions) - _BRIEF} rarer confusions: see --json")
