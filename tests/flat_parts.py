"""Flat parts with planted faults, on the virtual backlight."""

from functools import cache

import numpy as np

import eigenview
from eigenview.rig.backlight import PARTS, Backlight, Placed

CAMERA = Backlight()
PLATE = PARTS["plate"]
# Each faulty part, the name that it keeps, and where on it the fault lies.
FAULTS = {
    "notch": (PLATE.with_hole(1.2, 0, 8), "plate", (0, 7.5)),
    "burr": (PLATE.with_burr(1, -3, -8), "plate", (-3, -8.5)),
    "hole": (PLATE.with_hole(1.5, 1, 2), "plate", (1, 2)),
    "bore": (PLATE.with_hole(3, 9, -3), "plate", (9, -3)),
    "undrilled": (
        PARTS["bracket"]._replace(holes=PARTS["bracket"].holes[:2]),
        "bracket",
        (-5, 9),
    ),
}


def learn_parts(parts=PARTS, camera=CAMERA, **options):
    pictures = [camera.shoot([Placed(part)]) for part in parts.values()]
    return eigenview.learn(pictures, objects=list(parts), rotations=True, **options)


@cache
def cell():
    return learn_parts(fixed=True)


@cache
def calibrated():
    points = np.array([(x, y) for x in (-55, 0, 55) for y in (-40, 40)])
    return eigenview.calibrate(cell(), points=np.hstack([CAMERA.pixels(points), points]))


def anywhere(part, seed):
    random = np.random.default_rng(seed)
    return Placed(part, *random.uniform((-25, -20, 0), (25, 20, 360)))


def holds(box, point):
    return 0 <= point[0] - box[0] <= box[2] and 0 <= point[1] - box[1] <= box[3]
