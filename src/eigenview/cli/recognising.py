"""Commands that ask a model."""

import sys
from collections.abc import Callable
from contextlib import ExitStack, closing
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import eigenview
from eigenview.cli import results, summaries
from eigenview.cli.cluster import executor_at
from eigenview.cli.options import Faulty, Format, Looking, Network, Reading, Scene, given
from eigenview.cli.remedies import Remedies, print_reasons, say_commonest
from eigenview.cli.saving import outputs_beside
from eigenview.cli.terminal import complain, progress_bar, say, until_interrupted
from eigenview.core.errors import OptionError

if TYPE_CHECKING:
    from eigenview import Model
    from eigenview.sources.inputs import Inputs


def recognize(
    model: Path,
    input: list[str],  # noqa: A002 - the name that the help shows
    /,
    *,
    json: Format = False,
    csv: Format = False,
    draw: Path | None = None,
    explain: Path | None = None,
    track: bool = False,
    camera: str = "0",
    camera_size: tuple[int, int] | None = None,
    scheduler: str | None = None,
    backbone: Network = None,
    scene: Scene | None = None,
    looking: Looking | None = None,
) -> int:
    """Name the objects in pictures, and give their poses.

    Args:
        model: The model file.
        input: Pictures, folders of pictures, manifests, films, or a live camera: camera:0, a device
            such as /dev/video0, or an rtsp:// or http:// stream. A dash reads one request a line
            from standard input, and answers each in JSON.
        json: Print a line of JSON for each picture or frame.
        csv: Print a row of CSV for each match.
        draw: Draw the matches into this picture, this folder, or this film ending in .webm.
        explain: Draw every step of the largest match into this picture, or this folder.
        track: The pictures are consecutive frames. Films and cameras are always tracked.
        camera: The camera for the request "shoot": a number, a device or a URL. By default, 0.
        camera_size: The width and height that the camera must give, such as 1280 720.
        scheduler: The address of a Dask scheduler to recognise the pictures on.
    """
    from eigenview.cli.answers import answers
    from eigenview.files.addresses import camera_named
    from eigenview.sources.inputs import inputs_of

    if "-" in input:
        from eigenview.cli.asking import serve

        if len(input) > 1 or csv or draw or explain or track:
            raise OptionError(
                "Requests from standard input go with no other input, and are answered in JSON."
            )
        with progress_bar(False):
            serve(
                eigenview.load(model, backbone=backbone),
                given(scene, looking),
                camera_named(camera, camera_size),
            )
        return 0
    failed = False
    with ExitStack() as stack:
        # On a terminal, the rows themselves show the progress.
        progress = stack.enter_context(progress_bar(not sys.stdout.isatty()))
        loaded = eigenview.load(model, backbone=backbone, progress=progress)
        inputs = inputs_of(input, camera_size, say)
        savers = _savers(stack, loaded, inputs, given(scene, looking), draw, explain, model)
        show = _printer(loaded, inputs, json=json, csv=csv)
        # On a terminal the rows would scroll them away, so there they come last, even after Ctrl-C.
        remedies = Remedies(loaded, held=sys.stdout.isatty())
        stack.callback(remedies.flush)
        executor = stack.enter_context(executor_at(scheduler))
        stream = answers(loaded, inputs, given(scene, looking), progress, executor, track=track)
        for result, pixels in until_interrupted(stack.enter_context(closing(stream))):
            show(result)
            remedies.note(result.matches)
            if result.error:
                complain(result.error)
                failed = True
            else:
                for save in savers:
                    save(result, pixels())
    return int(failed)


def _savers(
    stack: ExitStack,
    model: Model,
    inputs: Inputs,
    options: dict[str, Any],
    draw: Path | None,
    explain: Path | None,
    *also_read: object,
) -> list[Callable[[results.Result, Any], None]]:
    """What saves a result's pictures: one for each that was asked for."""
    if draw is None and explain is None:
        return []
    from eigenview.cli.drawings import drawing_to

    def drawn(result: results.Result, pixels: Any) -> Any:
        return eigenview.draw(pixels, result.matches)

    def explained(result: results.Result, pixels: Any) -> Any:
        image = (
            result.source if result.frame is None else pixels
        )  # a file may have an alpha channel
        return eigenview.figures.explain(model, image, **options).pixels()

    wanted = (draw, drawn), (explain, explained)
    outputs = outputs_beside(inputs, list(options.values()), *also_read)
    return [
        stack.enter_context(drawing_to(out, inputs, how, outputs)) for out, how in wanted if out
    ]


def _printer(model: Model, inputs: Inputs, *, json: bool, csv: bool) -> results.Printer:
    from eigenview.files.video import is_film

    if json:
        return results.print_json
    if csv:
        return results.csv_printer(model.axes)
    labels = [f"{e}{' #00000' * (not isinstance(e, Path) or is_film(e))}" for e in inputs]
    return results.table_printer(model.axes, labels, list(model.objects))


def evaluate(
    model: Path,
    source: list[Path],
    /,
    *,
    json: Format = False,
    csv: Format = False,
    faulty: Faulty = None,
    backbone: Network = None,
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
        loaded = eigenview.load(model, backbone=backbone, progress=progress)
        scores = eigenview.evaluate(
            loaded, source, faulty=faulty, progress=progress, **given(reading, scene, looking)
        )
    if json:
        print(dumps(scores.to_dict()))
    elif csv:
        axes = loaded.axes
        measures = [name for axis in axes for name in (f"true_{axis}", axis, f"{axis}_uncertainty")]
        labels = "source", "true_object", "status", "object", "nearest"
        results.write_row([*labels, *measures, "reason", "faulty", "anomaly"])
        for file, name, truth, m, _, is_faulty in scores.outcomes:
            answer = (m.status, m.object, m.nearest) if m else ("empty", None, None)
            columns = (truth, m.parameters, m.uncertainty) if m else (truth, {}, {})
            values = [each.get(axis) for axis in axes for each in columns]
            last = m and m.reason, "yes" if is_faulty else "no", m and m.anomaly
            results.write_row([file, name, *answer, *values, *last])
    else:
        summaries.print_evaluation(scores)
        print_reasons(scores)
    say_commonest(loaded, scores)
