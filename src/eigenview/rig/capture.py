"""Photograph an object as the published rig did: step the table, step the lamp, wait, shoot."""

import time
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np

from eigenview.core.errors import OptionError
from eigenview.core.options import checked
from eigenview.core.threads import Progress, silent
from eigenview.files import images
from eigenview.rig.devices import Camera, Lamp, Turntable
from eigenview.rig.listing import MANIFEST, listing
from eigenview.rig.position import check_unmoved, from_zero
from eigenview.rig.shots import Shot, folder_name, planned, shots_in
from eigenview.sources.views import clean_name

_MOST_POSES = 3600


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
    interruption carries on. Several objects may share a folder. Rows are only added to the
    manifest, so edits to it are kept. A device that can ``park`` ends at 0.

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
    if name.encode(errors="replace").decode() != name:
        raise OptionError(f"The name {name!r} is not UTF-8 text. Type it again, or choose another.")
    root = Path(folder)
    own = root / folder_name(name)
    stops: list[float | None] = list(dict.fromkeys(lights)) or [None]
    plan = [planned(own, 360 * step / poses, light) for step in range(poses) for light in stops]
    missing, taken = [shot for shot in plan if not shot.path.exists()], shots_in(own)
    if missing and taken and (taken[-1].light is None) != (lamp is None):
        raise OptionError(
            f"{own} was begun {'with' if lamp is None else 'without'} a lamp. Keep to that."
        )
    at: Shot | None = None

    def shoot(shot: Shot) -> np.ndarray:
        nonlocal at
        if at is None or shot.pose != at.pose:
            turntable.turn_to(shot.pose)
        if lamp is not None and shot.light is not None and (at is None or shot.light != at.light):
            lamp.move_to(shot.light)
        at = shot
        time.sleep(wait)
        return camera.shoot()

    with listing(root, missing), from_zero(root, camera, (turntable, lamp) if missing else ()):
        if missing and taken:
            check_unmoved(shoot(taken[-1]), taken)
        for done, shot in enumerate(missing, len(plan) - len(missing) + 1):
            images.write(shot.path, shoot(shot))
            progress(f"Photographing {name}", done, len(plan))
    return root / MANIFEST
