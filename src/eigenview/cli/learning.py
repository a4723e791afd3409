"""Commands that make, change and describe a model."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import eigenview
from eigenview.cli import summaries
from eigenview.cli.cluster import executor_at
from eigenview.cli.options import Method, Network, Output, Reading, Scene, given
from eigenview.cli.saving import editing, only_writer, outputs_beside, save
from eigenview.cli.terminal import progress_bar, say
from eigenview.core.errors import EigenviewError, SurroundingsError, listed

if TYPE_CHECKING:
    from eigenview import Model
    from eigenview.files.outputs import Outputs


def learn(
    source: list[Path],
    /,
    *,
    output: Annotated[Path, Output],
    preview: Path | None = None,
    scheduler: str | None = None,
    json: bool = False,
    reading: Reading | None = None,
    scene: Scene | None = None,
    method: Method | None = None,
) -> None:
    """Learn objects from pictures, and save the model.

    Args:
        source: Folders of pictures, CSV manifests, or films of one object turning.
        output: The model file to write.
        preview: Also write this picture: what was cut out of each view, with odd ones marked.
        scheduler: The address of a Dask scheduler to do the work on.
        json: Describe the model as JSON.
    """
    outputs = outputs_beside(source, list(given(scene).values()))
    outputs.claim(output, "model")
    if preview is not None:
        outputs.claim(preview, "picture")
    with (
        _showing_refusal(outputs, output, preview),
        progress_bar() as progress,
        executor_at(scheduler) as executor,
    ):
        paths = [each.absolute() for each in source] if executor else source
        options = given(reading, scene, method)
        model = eigenview.learn(paths, progress=progress, executor=executor, **options)
    with only_writer(output):
        finish(model, output, json)
    if preview is not None:
        _write_preview(model, preview)


def add(
    model: Path,
    source: list[Path],
    /,
    *,
    output: Annotated[Path | None, Output] = None,
    json: bool = False,
    backbone: Network = None,
    reading: Reading | None = None,
    scene: Scene | None = None,
) -> None:
    """Add objects or views to a model. The pictures that it first learned are not needed.

    Args:
        model: The model file.
        source: Folders of pictures, CSV manifests, or films of one object turning.
        output: Write the result here, and leave MODEL as it is.
        json: Describe the result as JSON.
    """
    with editing(model, output, backbone, source) as (loaded, target):
        outputs = outputs_beside(source, list(given(scene).values()))
        with _showing_refusal(outputs, target), progress_bar() as progress:
            grown = loaded.add(source, progress=progress, **given(reading, scene))
        finish(grown, target, json)


def remove(
    model: Path,
    name: list[str],
    /,
    *,
    output: Annotated[Path | None, Output] = None,
    json: bool = False,
    backbone: Network = None,
) -> None:
    """Remove objects from a model.

    Args:
        model: The model file.
        name: The objects to remove.
        output: Write the result here, and leave MODEL as it is.
        json: Describe the result as JSON.
    """
    with editing(model, output, backbone) as (loaded, target):
        with progress_bar() as progress:
            shrunk = loaded.remove(name, progress=progress)
        finish(shrunk, target, json)


def info(model: Path, /, *, json: bool = False, backbone: Network = None) -> None:
    """Describe a model: its objects, axes and settings, and what would make it better.

    Args:
        model: The model file.
        json: Print JSON.
    """
    with progress_bar() as progress:
        loaded = eigenview.load(model, backbone=backbone, progress=progress)
    summaries.print_model(loaded, json=json, full=True)


@contextmanager
def _showing_refusal(outputs: Outputs, model: Path, preview: Path | None = None) -> Iterator[None]:
    """Draw what was taken for an object that cannot be told from its surroundings.

    The picture goes where the preview would have, or else beside the model.
    """
    try:
        yield
    except SurroundingsError as error:
        from eigenview.files.outputs import write_drawing
        from eigenview.reporting.preview import refused_picture

        path = preview or model.parent / f"{model.stem}-refused.png"
        try:
            if preview is None:
                outputs.claim(path, "drawing")
            write_drawing(path, refused_picture(error))
        except EigenviewError as unwritten:
            raise SurroundingsError(f"{error} No picture of this was drawn: {unwritten}") from None
        raise SurroundingsError(f"{error} {path} shows what was taken for the object.") from None


def _write_preview(model: Model, path: Path) -> None:
    from eigenview.files.outputs import write_drawing
    from eigenview.learning.screening import odd_views
    from eigenview.reporting.preview import contact_sheet

    odd = odd_views(model.record, cropped=model.settings.cropped)
    write_drawing(path, contact_sheet(model, odd))
    marked = [f"{model.record.labels[i].source} ({reason})" for i, reason in odd.items()]
    marked += [f"{label.source} (left out)" for label in model.record.left_out]
    say(f"Wrote {path}. Odd views: {listed(marked, 10) or 'none'}.")


def finish(model: Model, path: Path, json: bool) -> None:
    """Save a model, and say what it holds."""
    save(model, path)
    summaries.print_model(model, json=json, full=False)
