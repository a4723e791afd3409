"""The demo's pictures: toys on the virtual turntable, and flat parts on a backlight."""

from itertools import product
from pathlib import Path

import numpy as np

from eigenview.core.errors import EigenviewError
from eigenview.core.threads import Progress, in_order
from eigenview.files import images, table, video
from eigenview.files.atomic import replacing
from eigenview.rig.backlight import PARTS, Backlight, Placed
from eigenview.rig.solids import TOYS
from eigenview.rig.studio import SECOND_CAMERA, Studio

_LEARNED = ("duck", "house", "mug", "truck")
_STRANGER = "pawn"
_MARKER = ".eigenview-demo"


def photograph_toys(folder: Path, progress: Progress) -> tuple[Path, Path, Path]:
    """Fill a folder with pictures and a film.

    Returns:
        The manifests to learn, to test, and to test with a second camera.
    """
    if (
        folder.exists()
        and not (folder / _MARKER).exists()
        and (folder.is_file() or any(folder.iterdir()))
    ):
        raise EigenviewError(
            f"{folder} is in use, and the demo would write over it. Name a new folder."
        )
    with replacing(folder / _MARKER):
        pass
    random = np.random.default_rng(1993)

    def new_views() -> list[tuple[str, float, float]]:
        return [
            (name, round(random.uniform(0, 360), 1), round(random.uniform(-35, 35), 1))
            for name in (*_LEARNED * 3, _STRANGER)
        ]

    shots: dict[str, list[tuple[str, float, float]]] = {
        "learn": list(product(_LEARNED, range(0, 360, 10), (-40, 0, 40))),
        "test": new_views(),
        "second-camera": new_views(),
    }
    files = {
        f"{part}/{name}_r{pose}_l{light}.png" if part == "learn" else f"{part}/{i + 1}.png": (
            name,
            pose,
            light,
        )
        for part in shots
        for i, (name, pose, light) in enumerate(shots[part])
    }

    def take(numbered: tuple[int, str]) -> None:
        seed, file = numbered
        name, pose, light = files[file]
        studio = SECOND_CAMERA if file.startswith("second-camera") else Studio()
        images.write(folder / file, studio.shoot(TOYS[name], pose, light, seed))

    for done, _ in enumerate(in_order(take, enumerate(files)), 1):
        progress("Photographing toys", done, len(files))
    for part in shots:
        rows = [(file, *truth) for file, truth in files.items() if file.startswith(part)]
        table.write(folder / f"{part}.csv", [("file", "object", "pose", "light"), *rows])
    with video.writing(folder / "mug.webm", 30) as add_frame:
        for pose in range(0, 470, 5):
            add_frame(Studio().shoot(TOYS["mug"], pose, seed=pose))
    return folder / "learn.csv", folder / "test.csv", folder / "second-camera.csv"


def photograph_cell(folder: Path) -> None:
    """Fill a folder with the pictures of an overhead cell, and points to calibrate it by."""
    camera, random, plate = Backlight(), np.random.default_rng(1993), PARTS["plate"]
    for name, part in PARTS.items():
        images.write(folder / f"{name}.png", camera.shoot([Placed(part)]))
    table.write(folder / "learn.csv", [("file", "object"), *((f"{n}.png", n) for n in PARTS)])

    notched, burred = plate.with_hole(1.2, 0, 8), plate.with_burr(1, -3, -8)
    shown = [(name, part, "no") for name, part in PARTS.items()] * 6
    shown += [("plate", part, "yes") for part in (notched, burred, plate.with_hole(3, 9, -3))] * 2
    rows = [("file", "object", "faulty")]
    for i, (name, part, faulty) in enumerate(shown, 1):
        placed = Placed(part, *random.uniform((-20, -20, 0), (20, 20, 360)))
        images.write(folder / f"line/{i}.png", camera.shoot([placed], i))
        rows.append((f"line/{i}.png", name, faulty))
    table.write(folder / "line.csv", rows)

    tray = [
        Placed(notched, -32, 18, 20),
        Placed(PARTS["bracket"], 26, 16, 200),
        Placed(plate, -22, -24, 0),
        Placed(PARTS["washer"], 0, -26, 0),
        Placed(PARTS["nut"], 36, -22, 10),
    ]
    images.write(folder / "tray.png", camera.shoot(tray))
    points = np.array([(x, y) for x in (-55, 0, 55) for y in (-40, 40)])
    pairs = np.hstack([camera.pixels(points).round(2), points]).tolist()
    table.write(folder / "points.csv", [("pixel_x", "pixel_y", "x", "y"), *pairs])
