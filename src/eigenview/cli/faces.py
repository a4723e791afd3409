"""Commands for faces."""

from pathlib import Path
from typing import Annotated, Literal

import eigenview
from eigenview.cli.learning import finish
from eigenview.cli.options import Output
from eigenview.cli.saving import only_writer, outputs_beside
from eigenview.cli.terminal import printable, progress_bar
from eigenview.core.errors import EigenviewError


def learn(
    source: list[Path],
    /,
    *,
    output: Annotated[Path, Output],
    cropped: bool | None = None,
    method: Literal["default", "paper"] | None = None,
    dimensions: int | None = None,
    tolerance: float | None = None,
    json: bool = False,
) -> None:
    """Learn people from their pictures. Every other command takes the model.

    Args:
        source: Folders with a folder for each person, or CSV manifests.
        output: The model file to write.
        cropped: Each picture is one face, already cut out and lined up.
        method: The default holds under a change of light; paper is Turk and Pentland's.
        dimensions: Of face space.
        tolerance: Multiplies the threshold for "unknown": lower gives fewer false names.
        json: Describe the model as JSON.
    """
    outputs_beside(source).claim(output, "model")
    with progress_bar() as progress:
        model = eigenview.faces.learn(
            source,
            method=method,
            progress=progress,
            cropped=cropped,
            dimensions=dimensions,
            tolerance=tolerance,
        )
    with only_writer(output):
        finish(model, output, json)


def export(model: Path, folder: Path, /, *, face: Path | None = None, count: int = 16) -> None:
    """Save the mean face, the eigenfaces, and a face rebuilt from more and more of them.

    Args:
        model: The model file.
        folder: A new folder for the pictures.
        face: The picture to rebuild. By default, the first that was learned.
        count: How many eigenfaces to save. By default, 16.
    """
    from eigenview.faces.eigenfaces import eigenfaces
    from eigenview.files import images

    with progress_bar() as progress:
        pictures = eigenfaces(eigenview.load(model, progress=progress), face, count)
    if taken := [name for name in pictures if (folder / f"{name}.png").exists()]:
        raise EigenviewError(f"{folder / taken[0]}.png would be replaced. Name a new folder.")
    for name, picture in pictures.items():
        images.write(folder / f"{name}.png", picture)
    print(f"Wrote {len(pictures)} pictures to {printable(folder)}")
