"""The demo: photograph toys on a virtual turntable, learn them, and recognise new views."""

import shlex
from pathlib import Path

import eigenview
from eigenview.cli.results import measured
from eigenview.cli.terminal import printable, progress_bar, table


def demo(folder: Path = Path("eigenview-demo"), /) -> None:
    """See it work, with nothing to download.

    Args:
        folder: Where to leave the pictures and the model. By default, eigenview-demo.
    """
    from eigenview.rig.demo import photograph_toys

    path = folder / "toys.eigenview"
    with progress_bar() as progress:
        to_learn, to_test = photograph_toys(folder, progress)
        model = eigenview.learn(to_learn, progress=progress)
        model.save(path)
        scores = eigenview.evaluate(model, to_test, progress=progress)

    print(f"Learned {', '.join(model.objects)} from {len(model.record.labels)} rendered pictures:")
    print("every 10 degrees, under three lamps. These views are new, and so is the pawn.\n")
    rows = []
    for file, name, truth, match, _ in scores.outcomes:
        assert match is not None
        answers = [measured(match, axis) if match.object else "" for axis in ("pose", "light")]
        pose, light = (f"{value:6.1f}" for value in truth.values())
        rows.append(
            (file, name, match.object or "-", match.status, pose, answers[0], light, answers[1])
        )
    table(("picture", "shows", "named", "status", "pose", "estimated", "light", "estimated"), rows)
    errors = ", ".join(f"{axis} {error.mean:.2f}°" for axis, error in scores.errors.items())
    print(f"\nMean error: {errors}. The pictures and the model are in {printable(folder)}. Try:")
    for command in (("recognize", path, folder / "test" / "1.png"), ("report", path, to_test)):
        print("  eigenview", printable(shlex.join(map(str, command))))
