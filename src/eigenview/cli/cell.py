"""Commands that fit a model to its robot cell."""

from pathlib import Path
from typing import Annotated, Any

import eigenview
from eigenview.cli.options import Faulty, Looking, Network, Output, Reading, Scene, Switch, given
from eigenview.cli.saving import editing, save
from eigenview.cli.terminal import printable, progress_bar, say, table
from eigenview.core.errors import EigenviewError, OptionError

Elsewhere = Annotated[Path | None, Output]


def zero(
    model: Path,
    image: Path,
    /,
    *,
    pose: float | None = None,
    reverse: Switch = None,
    position: tuple[float, float] | None = None,
    output: Elsewhere = None,
    backbone: Network = None,
    scene: Scene | None = None,
) -> None:
    """Show one picture and state its pose. That object's angles are then reported from there.

    Args:
        model: The model file.
        image: The picture.
        pose: What to report for it. By default 0, unless an earlier zero is only given a position.
        reverse: Angles are to grow the other way than they were learned. By default, as before.
        position: The pixel X Y to report for it: where its axis meets the table.
        output: Write the result here, and leave MODEL as it is.
    """
    with editing(model, output, backbone, image) as (loaded, target):
        result = eigenview.zero(
            loaded, image, pose, reverse=reverse, position=position, **given(scene)
        )
        save(result, target)
    new = result.record.cell.zeros[-1]
    print(
        printable(
            f"{new.object}: the {new.axis} learned as {new.learned:.2f} is now {new.stated:g}."
        )
    )


def symmetry(
    model: Path, name: str, order: str, /, *, output: Elsewhere = None, backbone: Network = None
) -> None:
    """Declare an object's symmetry. Poses one period apart are then not ambiguous.

    Args:
        model: The model file.
        name: The object.
        order: How many times it looks the same in a turn, such as 6; or round; or none.
        output: Write the result here, and leave MODEL as it is.
    """
    with editing(model, output, backbone) as (loaded, target):
        save(loaded.symmetric({name: order}), target)


def calibrate(
    model: Path | None = None,
    image: Path | None = None,
    /,
    *,
    board: Path | None = None,
    square: float | None = None,
    points: Path | None = None,
    distance: float | None = None,
    output: Elsewhere = None,
    backbone: Network = None,
) -> None:
    """Map the picture to the table, so that matches have a place in millimetres.

    Args:
        model: The model file.
        image: A picture of the printed board, lying on the table.
        board: Only draw the board into this picture, to be printed.
        square: The side of its squares as printed, in millimetres.
        points: Instead of the board, a CSV file with the columns pixel_x, pixel_y, x and y.
        distance: From the lens to the table, if it looks straight down, in millimetres.
        output: Write the result here, and leave MODEL as it is.
    """
    if (board is None) == (model is None):
        raise OptionError("Give a model to calibrate, or else --board to draw the board.")
    if board is not None:
        from eigenview.cell.board import draw_board
        from eigenview.files import images

        if board.exists():
            raise EigenviewError(f"{board} would be replaced by the board. Name a new file.")
        images.write(board, draw_board())
        say(f"Wrote {board}. Print it, and measure the side of a square for --square.")
        return
    assert model is not None
    with editing(model, output, backbone, image, points) as (loaded, target):
        result = eigenview.calibrate(loaded, image, square=square, points=points, distance=distance)
        save(result, target)
    camera = result.record.cell.camera
    assert camera is not None
    print(f"Points that were left out are placed to within {camera.error:.2f} mm on average.")
    print(f"Places are given in {camera.coverage:.0%} of the picture, round the points.")


def tune(
    model: Path,
    source: list[Path],
    /,
    *,
    faulty: Faulty = None,
    output: Elsewhere = None,
    backbone: Network = None,
    reading: Reading | None = None,
    scene: Scene | None = None,
    looking: Looking | None = None,
) -> None:
    """Refit thresholds and error bars from pictures taken on the line.

    Args:
        model: The model file.
        source: Labelled pictures of known parts and, if there are any, of strangers.
        output: Write the result here, and leave MODEL as it is.
    """
    with editing(model, output, backbone, source, faulty) as (loaded, target):
        with progress_bar() as progress:
            tuning = eigenview.tune(
                loaded, source, faulty=faulty, progress=progress, **given(reading, scene, looking)
            )
        save(tuning.model, target)
    both = tuning.before, tuning.after
    rows: dict[str, Any] = {
        "known parts missed": [each.misses for each in both],
        "known parts misnamed": [each.misnamed for each in both],
        "strangers named": [each.false_names for each in both],
    } | {
        f"{axis} within its interval": [each.coverage.get(axis) for each in both]
        for axis in both[0].coverage
    }
    if both[0].faults:
        faults = [each.faults for each in both if each.faults]
        rows['faulty parts "ok"'] = [each.misses for each in faults]
        rows['good parts "defective"'] = [each.false_alarms for each in faults]
    table(
        ("on pictures left out", "before", "after"),
        [
            (name, *("-" if each is None else f"{each:.1%}" for each in row))
            for name, row in rows.items()
        ],
    )
    if (scores := tuning.before.faults) and scores.auroc is not None:
        print(f"\nArea under the ROC curve, of faulty parts against good ones: {scores.auroc:.3f}")
