"""Pictures with a planted pose, from the virtual turntable."""

from functools import cache
from importlib.util import find_spec

import numpy as np

import eigenview
from eigenview.rig.solids import TOYS
from eigenview.rig.studio import Studio

LEARNED = ("duck", "house", "mug")
POSES = range(0, 360, 15)
BACKDROP = Studio().backdrop


@cache
def shoot(name, pose, light=0, **studio):
    seed = round(pose * 10) % 3600
    picture = Studio(**studio).shoot(TOYS[name], pose, light, seed)
    picture.flags.writeable = False
    return picture


def views(names=LEARNED, poses=POSES, **studio):
    """The pictures, and the options of ``learn`` that label them."""
    pairs = [(name, pose) for name in names for pose in poses]
    labels = {"objects": [n for n, _ in pairs], "parameters": {"pose": [p for _, p in pairs]}}
    return [shoot(name, pose, **studio) for name, pose in pairs], labels


def learn_toys(names=LEARNED, poses=POSES, studio=None, **options):
    pictures, labels = views(names, poses, **studio or {})
    return eigenview.learn(pictures, **labels, **options)


def has_deep():
    """Whether the extra that a backbone needs is installed."""
    return all(map(find_spec, ("torch", "transformers")))


def around(first, second):
    return np.abs((np.subtract(first, second) + 180) % 360 - 180)


def assert_is(matches, name, pose, within=1.5):
    (match,) = matches
    assert (match.status, match.object) == ("ok", name)
    assert around(match.pose, pose) < within


def saved(model, folder):
    """A model's file, as bytes: equal bytes are the same model in every part."""
    model.save(folder / "compared.eigenview")
    return (folder / "compared.eigenview").read_bytes()
