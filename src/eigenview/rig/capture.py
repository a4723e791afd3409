"""Photograph an object as the published rig did: step the table, step the lamp, wait, shoot."""

import re
import time
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from eigenview.core.errors import DeviceError, OptionError
from eigenview.core.options import checked
from eigenview.core.threads import Progress, silent
from eigenview.files import images, table
from eigenview.rig.devices import Camera, Lamp, Turntable
from eigenview.sources.views import clean_name, natural

MANIFEST = "views.csv"
_COLUMNS = ("file", "object", "pose", "light")
_MOST_POSES = 3600
_SHOT = re.compile(r"r([0-9.]+)(?:_l(-?[0-9.]+))?\.png")


@checked
def capture(
    folder: str | PathLike[str],
    name: str,
    camera: Camera,
    turntable: Turntable,
    lamp: Lamp | None = None,
    *,
    poses: int = 36,
    lights: Sequence[float] = (),
    wait: float = 0.5,
    progress: Progress = silent,
) -> Path:
    """Take the pictures of one object that ``folder`` does not hold yet, and return its manifest.

    Each picture is whole on disk before the next is taken, so running this again after any
    interruption carries on. Several objects may share a folder.

    Args:
        folder: Where the pictures go, in a folder for each object.
        name: The object's.
        camera: Takes the pictures.
        turntable: Turns the object.
        lamp: Moves the light, if ``lights`` are given.
        poses: How many steps make the full turn.
        lights: The lamp's angles, all of them at each pose.
        wait: Seconds for the rig to come to rest before each picture.
        progress: As for ``learn``.
    """
    if not (name := clean_name(name)) or not 1 <= poses <= _MOST_POSES or not 0 <= wait < 3600:
        raise OptionError(
            f"Give a name, 1 to {_MOST_POSES} poses, and a wait of 0 seconds or more."
        )
    if (lamp is None) != (not len(lights)) or not np.isfinite(lights).all():
        raise OptionError("Give a lamp and its angles together, or neither.")
    root = Path(folder)
    _refuse_another_manifest(root / MANIFEST)
    own = root / _folder_name(name)
    stops: list[float | None] = list(dict.fromkeys(lights)) or [None]
    plan = [(360 * step / poses, light) for step in range(poses) for light in stops]
    missing = [shot for shot in plan if not (own / _file_name(*shot)).exists()]
    at: tuple[float | None, float | None] = None, None

    def shoot(pose: float, light: float | None) -> np.ndarray:
        nonlocal at
        if pose != at[0]:
            turntable.turn_to(pose)
        if lamp is not None and light is not None and light != at[1]:
            lamp.move_to(light)
        at = pose, light
        time.sleep(wait)
        return camera.shoot()

    try:
        if missing and (taken := _shots_in(own)):
            if (taken[-1][2] is None) != (lamp is None):
                raise OptionError(
                    f"{own} was begun {'with' if lamp is None else 'without'} a lamp. Keep to that."
                )
            _check_unmoved(shoot(*taken[-1][1:]), taken)
        for done, shot in enumerate(missing, len(plan) - len(missing) + 1):
            images.write(own / _file_name(*shot), shoot(*shot))
            progress(f"Photographing {name}", done, len(plan))
    finally:
        _write_manifest(root)
    return root / MANIFEST


def _folder_name(name: str) -> str:
    """A name that is safe as a folder on any system, and that ``unquote`` turns back."""
    return re.sub(r'[\x00-\x1f%/\\:*?"<>|]|^\.|\.$', lambda found: f"%{ord(found[0]):02X}", name)


def _file_name(pose: float, light: float | None) -> str:
    numbers = (np.format_float_positional(each, 4, trim="-") for each in (pose, light or 0.0))
    return "r{}.png".format(*numbers) if light is None else "r{}_l{}.png".format(*numbers)


def _shots_in(folder: Path) -> list[tuple[Path, float, float | None]]:
    found = [(path, _SHOT.fullmatch(path.name)) for path in folder.glob("r*.png")]
    shots = [(path, float(m[1]), float(m[2]) if m[2] else None) for path, m in found if m]
    return sorted(shots, key=lambda shot: (shot[1], shot[2] or 0))


def _check_unmoved(now: np.ndarray, taken: list[tuple[Path, float, float | None]]) -> None:
    """Stop unless the rig still shows its last picture: a restarted controller is lost."""
    import cv2

    def changed(first: np.ndarray, second: np.ndarray) -> float:
        if first.shape != second.shape:
            return 1.0
        pair = [cv2.blur(each.astype(np.float32), (5, 5)) for each in (first, second)]
        gain = np.median((pair[0] + 4) / (pair[1] + 4))
        return float(np.mean(np.abs(pair[0] - gain * pair[1]) > 12))

    path, pose, light = taken[-1]
    last = images.read_bytes(path)[0]
    before = [other for other, at, lit in taken if at != pose and lit == light]
    step = changed(last, images.read_bytes(before[-1])[0]) if before else 0.003
    if changed(last, np.atleast_3d(now)) > max(0.3 * step, 2e-4):
        raise DeviceError(
            f"At {pose:g} degrees the camera no longer sees what {path} shows. Put the object and "
            "the table back as they were at 0 degrees, restart the controller, and run this again; "
            "or capture into a new folder."
        )


def _refuse_another_manifest(path: Path) -> None:
    """The manifest is written afresh each time, which must not lose a user's own entries."""
    if path.exists():
        columns, rows = table.read(path, ("file", "object"))
        ours = {tuple(map(str, row[:2])) for row in _rows(path.parent)}
        foreign = [
            row
            for row in rows
            if (row.cells["file"], row.cells["object"]) not in ours
            and (path.parent / row.cells["file"]).exists()
        ]
        if foreign or columns != list(_COLUMNS):
            raise OptionError(
                f"{path} holds more than capture wrote. Rename it, or use a new folder."
            )


def _rows(root: Path) -> list[tuple[str, str, float, float | None]]:
    folders = sorted(root.glob("*/"), key=lambda path: natural(path.name))
    return [
        (f"{folder.name}/{path.name}", unquote(folder.name), pose, light)
        for folder in folders
        for path, pose, light in _shots_in(folder)
    ]


def _write_manifest(root: Path) -> None:
    if rows := _rows(root):
        table.write(root / MANIFEST, [_COLUMNS, *rows])
