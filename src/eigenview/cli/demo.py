"""The demo: photograph toys on a virtual turntable, learn them, and recognise new views."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import eigenview
from eigenview.cli.results import measured
from eigenview.cli.terminal import printable, progress_bar, table

if TYPE_CHECKING:
    from eigenview import Evaluation


def demo(folder: Path = Path("eigenview-demo"), /) -> None:
    """See it work, with nothing to download.

    Args:
        folder: Where to leave the pictures and the model. By default, eigenview-demo.
    """
    from eigenview.rig.demo import photograph_cell, photograph_toys

    path = folder / "toys.eigenview"
    with progress_bar() as progress:
        to_learn, to_test, from_second = photograph_toys(folder, progress)
        photograph_cell(folder / "cell")
        model = eigenview.learn(to_learn, progress=progress)
        model.save(path)
        scores = eigenview.evaluate(model, to_test, progress=progress)
        second = eigenview.evaluate(model, from_second, progress=progress)

    print(f"Learned {', '.join(model.objects)} from {len(model.record.labels)} rendered pictures:")
    print("every 10 degrees, under three lamps. These views are new, and so is the pawn.\n")
    rows = []
    for file, name, truth, match, *_ in scores.outcomes:
        assert match is not None
        answers = [measured(match, axis) if match.object else "" for axis in ("pose", "light")]
        pose, light = (f"{value:6.1f}" for value in truth.values())
        rows.append(
            (file, name, match.object or "-", match.status, pose, answers[0], light, answers[1])
        )
    table(("picture", "shows", "named", "status", "pose", "estimated", "light", "estimated"), rows)
    errors = ", ".join(f"{axis} {error.mean:.2f}°" for axis, error in scores.errors.items())
    print(f"\nMean error: {errors}.\n")
    print("A second camera is askew, higher, further off, warmer and softer. Of its pictures,")
    print(f"{_summary(second)}.\n")
    print(f"The pictures and the model are in {printable(folder)}. Try:")
    for command in (
        ("recognize", path, folder / "test" / "1.png"),
        ("evaluate", path, from_second),
        ("report", path, to_test),
    ):
        print("  eigenview", printable(shlex.join(map(str, command))))


def _summary(scores: Evaluation) -> str:
    named = round((scores.named or 0) * scores.views)
    parts = [f"{named} of {scores.views} get the right name"]
    if error := scores.errors.get("pose"):
        parts.append(f"the mean error of the pose is {error.mean:.2f}°")
    parts.append(f"and the pawn is {'given a name' if scores.strangers_named else 'refused'}")
    return ", ".join(parts)
