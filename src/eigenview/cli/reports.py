"""Commands that show the method at work."""

from pathlib import Path
from typing import Annotated

import eigenview
from eigenview.cli.options import Looking, Network, Output, Reading, Scene, given
from eigenview.cli.saving import outputs_beside
from eigenview.cli.terminal import progress_bar, say, table
from eigenview.core.errors import OptionError


def report(
    model: Path,
    source: list[Path] | None = None,
    /,
    *,
    output: Annotated[Path, Output] = Path("report.html"),
    backbone: Network = None,
    reading: Reading | None = None,
    scene: Scene | None = None,
    looking: Looking | None = None,
) -> None:
    """Write one page that shows how good a model is, what it learned, and how it did in a test.

    Args:
        model: The model file.
        source: Labelled test pictures: folders, or CSV manifests.
        output: The page to write. By default, report.html.
    """
    with progress_bar() as progress:
        loaded = eigenview.load(model, backbone=backbone, progress=progress)
        eigenview.report(
            loaded, source, output, progress=progress, **given(reading, scene, looking)
        )
    say(f"Wrote {output} ({output.stat().st_size / 1e6:.1f} MB).")


def experiment(
    learn: Path | None = None,
    test: Path | None = None,
    /,
    *,
    output: Annotated[Path, Output] = Path("eigenview-experiment"),
    poses: int = 90,
) -> None:
    """Run Murase and Nayar's experiment, and draw its figures and two more for teaching.

    Args:
        learn: The pictures to learn. By default, four similar vans on the virtual turntable.
        test: The pictures to test on.
        output: The folder for the figures. By default, eigenview-experiment.
        poses: Of each turn of the virtual turntable. By default 90, as published.
    """
    from eigenview.files.outputs import write_drawing
    from eigenview.reporting.experiment import experiment as run

    if (learn is None) != (test is None) or not 4 <= poses <= 360:
        raise OptionError("Give both sources or neither, and 4 to 360 poses.")
    with progress_bar() as progress:
        result = run((learn, test) if learn and test else None, poses, progress)
    outputs = outputs_beside(learn, test)
    for name in result.figures:
        outputs.claim(output / f"{name}.png", "drawing")
    for name, figure in result.figures.items():
        write_drawing(output / f"{name}.png", figure.pixels())
    table(("", "Murase and Nayar", "here"), result.rows)
    say(f"The figures are in {output}.")
