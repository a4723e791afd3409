"""Toys that turn in a drawn room, before a still camera whose exposure drifts."""

from functools import cache

import cv2
import numpy as np

import eigenview
from eigenview.rig.solids import TOYS, box, lathe, union
from eigenview.rig.studio import Studio

SIZE = (240, 180)
POSES = range(0, 360, 15)
PLATTER = (60, 70, 120)

_PLANKS = [
    box(
        (2 * (1.3**2 - abs(z) ** 2) ** 0.5, 0.004, 0.1),
        tuple(round(c * (0.75 + 0.25 * np.sin(31 * z * z))) for c in (190, 140, 90)),
        (0, 0, z),
    )
    for z in np.arange(-1.25, 1.26, 0.1)
]
SOLIDS = TOYS | {
    # Only its label is ever seen to move.
    "bottle": union(
        lathe([(0, 0), (0.45, 0), (0.45, 0.9), (0, 0.9)], (230, 140, 40)),
        lathe([(0.45, 0.9), (0.2, 1.15), (0.2, 1.45), (0, 1.45)], (240, 240, 240)),
        box((0.3, 0.6, 0.04), (30, 60, 160), (0, 0.15, 0.44)),
    ),
    "house on wood": union(TOYS["house"], *_PLANKS),
}


@cache
def scenery(room, size):
    random = np.random.default_rng(room)
    picture = np.full((180, 240, 3), random.integers(90, 170, 3), np.uint8)
    picture[115:] = random.integers(40, 110, 3)
    for _ in range(70):
        (x, y), (across, down) = random.integers(-20, 240, 2), random.integers(6, 50, 2)
        colour = (random.integers(30, 190) + random.integers(-25, 25, 3)).tolist()
        cv2.rectangle(picture, (x, y), (x + across, y + down), colour, cv2.FILLED)
    return cv2.resize(cv2.GaussianBlur(picture, (0, 0), 0.7), size)


@cache
def _layers(name, pose, platter, size):
    """What the toy and the platter add to a picture, and how much of the room shows through."""
    dark, light = (
        Studio(size=size, zoom=0.3, noise=0, backdrop=(level,) * 3, platter=platter)
        .shoot(SOLIDS.get(name), pose)
        .astype(np.int16)
        for level in (0, 255)
    )
    return dark.astype(np.uint8), (light - dark)[:, :, :1].astype(np.uint8)


def true_mask(name, pose):
    return _layers(name, pose, None, SIZE)[1][:, :, 0] < 128


def in_room(name, pose, room=0, platter=PLATTER, size=SIZE, noise=2):
    added, through = _layers(name, pose, platter, size)
    random = np.random.default_rng(round(pose * 10))
    picture = (added + through / np.float32(255) * scenery(room, size)) * random.uniform(0.88, 1.05)
    picture += noise * random.standard_normal(picture.shape, np.float32)
    return np.rint(picture).clip(0, 255).astype(np.uint8)


def room_views(names, poses=POSES, **how):
    pairs = [(name, pose) for name in names for pose in poses]
    labels = {"objects": [n for n, _ in pairs], "parameters": {"pose": [p for _, p in pairs]}}
    return [in_room(name, pose, **how) for name, pose in pairs], labels


def learn_in_room(names, poses=POSES, options=None, **how):
    pictures, labels = room_views(names, poses, **how)
    return eigenview.learn(pictures, **labels, **options or {})
