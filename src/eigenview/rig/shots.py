"""How capture names its folders and pictures. The names alone say what was photographed."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from eigenview.sources.views import natural

_NAME = re.compile(r"r([0-9]+(?:\.[0-9]+)?)(?:_l(-?[0-9]+(?:\.[0-9]+)?))?\.png")


class Shot(NamedTuple):
    """A picture's file, and where the table and the lamp were told to stand."""

    path: Path
    pose: float
    light: float | None


def folder_name(name: str) -> str:
    """A name that is safe as a folder on any system, and that ``unquote`` turns back."""
    return re.sub(r'[\x00-\x1f%/\\:*?"<>|]|^\.|\.$', lambda found: f"%{ord(found[0]):02X}", name)


def planned(folder: Path, pose: float, light: float | None) -> Shot:
    """The shot of the object in ``folder`` at a pose and a light."""
    numbers = (np.format_float_positional(each, 4, trim="-") for each in (pose, light or 0.0))
    name = "r{}.png" if light is None else "r{}_l{}.png"
    return Shot(folder / name.format(*numbers), pose, light)


def shot_at(path: Path) -> Shot | None:
    """What a file shows, if it is named as capture names them."""
    found = _NAME.fullmatch(path.name)
    return Shot(path, float(found[1]), float(found[2]) if found[2] else None) if found else None


def shots_in(folder: Path) -> list[Shot]:
    """One object's pictures, by pose and then by light."""
    shots = filter(None, map(shot_at, folder.glob("r*.png")))
    return sorted(shots, key=lambda shot: (shot.pose, shot.light or 0))


def shots_under(root: Path) -> list[Shot]:
    """Every object's pictures."""
    folders = sorted(root.glob("*/"), key=lambda path: natural(path.name))
    return [shot for folder in folders for shot in shots_in(folder)]
