"""Commands that ask a model."""

import sys
from json import dumps
from pathlib import Path
from typing import Annotated

from cyclopts import Group, Parameter, validators

import eigenview
from eigenview.cli import results, summaries
from eigenview.cli.options import Looking, Reading, Scene, given
from eigenview.cli.terminal import complain, progress_bar

Format = Annotated[
    bool, Parameter(group=Group("Output", sort_key=0, validator=validators.MutuallyExclusive()))
]


def recognize(
    model: Path,
    input: list[Path],  # noqa: A002 - the name that the help shows
    /,
    *,
    json: Format = False,
    csv: Format = False,
    scene: Scene | None = None,
    looking: Looking | None = None,
) -> int:
    """Name the objects in pictures, and give their poses.

    Args:
        model: The model file.
        input: Pictures, folders of pictures, or manifests.
        json: Print a line of JSON for each picture.
        csv: Print a row of CSV for each match.
    """
    from eigenview.sources.inputs import expand

    with progress_bar(not sys.stdout.isatty()) as progress:  # on a terminal the rows show progress
        loaded, paths = eigenview.load(model, progress=progress), expand(input)
        errors: list[str] = []
        answers = loaded.recognize_many(
            paths, on_error=lambda _, error: errors.append(str(error)), **given(scene, looking)
        )
        axes, sources = loaded.axes, list(map(str, paths))
        if json:
            show: results.Printer = results.print_json
        else:
            show = (
                results.csv_printer(axes)
                if csv
                else results.table_printer(axes, sources, list(loaded.objects))
            )
        failed = False
        for done, (source, matches) in enumerate(zip(sources, answers, strict=True), 1):
            if error := errors.pop() if errors else None:
                complain(error)
                failed = True
            show(results.Result(source, None, matches, error))
            progress("Recognising", done, len(paths))
    return int(failed)


def evaluate(
    model: Path,
    source: list[Path],
    /,
    *,
    json: Format = False,
    csv: Format = False,
    reading: Reading | None = None,
    scene: Scene | None = None,
    looking: Looking | None = None,
) -> None:
    """Score a model on labelled pictures. Objects that it has not learned count as strangers.

    Args:
        model: The model file.
        source: Folders of pictures, or CSV manifests.
        json: Print the scores as JSON.
        csv: Print a row of CSV for each view, with the truth beside the answer.
    """
    with progress_bar() as progress:
        loaded = eigenview.load(model, progress=progress)
        scores = eigenview.evaluate(
            loaded, source, progress=progress, **given(reading, scene, looking)
        )
    if json:
        print(dumps(scores.to_dict()))
    elif csv:
        axes = loaded.axes
        measures = [name for axis in axes for name in (f"true_{axis}", axis, f"{axis}_uncertainty")]
        results.write_row(["source", "true_object", "status", "object", "nearest", *measures])
        for file, name, truth, m in scores.outcomes:
            answer = (m.status, m.object, m.nearest) if m else ("empty", None, None)
            columns = (truth, m.parameters, m.uncertainty) if m else (truth, {}, {})
            results.write_row(
                [file, name, *answer, *(each.get(axis) for axis in axes for each in columns)]
            )
    else:
        summaries.print_evaluation(scores)
