"""How commands save: over nothing that matters, and a model one command at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import eigenview
from eigenview.cli.terminal import progress_bar, say

if TYPE_CHECKING:
    from eigenview import Model
    from eigenview.files.outputs import Outputs


def outputs_beside(*inputs: object) -> Outputs:
    """The outputs of a command that reads these paths, or lists of them. The rest is ignored."""
    from eigenview.files.outputs import Outputs
    from eigenview.sources.used import files_used

    return Outputs(files_used(*inputs))


@contextmanager
def only_writer(path: Path) -> Iterator[None]:
    """Wait for any other command that is changing a model, and make the next one wait."""
    from eigenview.files.outputs import locked

    with locked(path, lambda: say(f"Waiting for another command that is changing {path}.")):
        yield


@contextmanager
def editing(
    model: Path, output: Path | None, backbone: str | None, *inputs: object
) -> Iterator[tuple[Model, Path]]:
    """Yield a model, and where to save its change. No other command can change that meanwhile."""
    target = output or model
    if output:
        outputs_beside(*inputs).claim(output, "model")
    if not model.is_file():  # let it say so, before a lock is left in a mistyped place
        eigenview.load(model)
    with only_writer(target):
        with progress_bar() as progress:
            loaded = eigenview.load(model, backbone=backbone, progress=progress)
        yield loaded, target


def save(model: Model, path: Path) -> None:
    """Save a model, with its notes."""
    model.save(path)
    for note in model.notes:
        say(note)
    say(f"Saved {path} ({path.stat().st_size / 1e6:.1f} MB).")
