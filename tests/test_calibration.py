"""Calibration against planted cameras, whose lenses are OpenCV's."""

from itertools import permutations

import cv2
import numpy as np
import pytest

import eigenview
from eigenview.cell.lens import camera_from
from eigenview.rig.solids import TOYS
from tests.test_cell import SMALL_CELL, learn_solids, reloaded
from tests.toys import assert_is

FRAME = (1280, 960)
BOARD = np.array([(60 * x, 60 * y) for y in np.arange(5) - 2 for x in np.arange(8) - 3.5])
TABLE = np.array([(x, y) for y in range(-330, 331, 30) for x in range(-450, 451, 30)])
LENSES = {
    "perfect": [0] * 5,
    "wide": [-0.38, 0.19, 0, 0, -0.05],
    "webcam": [0.11, -0.21, 0, 0, 0.09],
    "skewed": [-0.2, 0.05, 0.002, -0.001, 0],
}


def pixels(places, lens="perfect", tilt=10, centre=(639.5, 479.5)):
    matrix = np.array([[900, 0, centre[0]], [0, 900, centre[1]], [0, 0, 1]])
    pose = np.array([np.radians(180 - tilt), 0, 0]), np.array([0, 0, 600.0])
    points = np.column_stack([places, np.zeros(len(places))]).astype(float)
    return cv2.projectPoints(points, *pose, matrix, np.array(LENSES[lens], float))[0][:, 0]


@pytest.mark.parametrize("noise", [0, 0.15])
@pytest.mark.parametrize(
    ("tilt", "centre"), [(0, (639.5, 479.5)), (10, (655, 470)), (35, (630, 490))]
)
@pytest.mark.parametrize("lens", LENSES)
def test_a_place_is_right_or_is_not_given(lens, tilt, centre, noise):
    seen = pixels(BOARD, lens, tilt, centre) + np.random.default_rng(0).normal(
        0, noise, BOARD.shape
    )
    camera, tried = camera_from(seen, BOARD, FRAME, None), pixels(TABLE, lens, tilt, centre)
    covered = np.array([camera.covers(tuple(each)) for each in tried.tolist()]) & np.all(
        (tried >= 0) & (tried < FRAME), axis=1
    )
    errors = np.linalg.norm(camera.on_table(tried) - TABLE, axis=1)
    on_board = np.all(np.abs(TABLE) <= (210, 120), axis=1)
    assert covered[on_board].all() and errors[covered].max() < 3
    assert errors[on_board].mean() < camera.error + 0.02 < 0.4


def test_the_stated_error_is_of_points_that_were_left_out():
    random, stated, true = np.random.default_rng(0), [], []
    for _ in range(12):
        places = BOARD[[0, 7, 32, 39, 12, 27]]
        camera = camera_from(
            pixels(places) + random.normal(0, 1, places.shape), places, FRAME, None
        )
        stated.append(camera.error)
        true.append(
            np.linalg.norm(
                camera.on_table(pixels(BOARD) + random.normal(0, 1, BOARD.shape)) - BOARD, axis=1
            ).mean()
        )
    assert 1 < np.mean(stated) / np.mean(true) < 2


@pytest.mark.parametrize("tilt", [0, 45])
def test_corners_in_another_order_are_refused(tilt, refused):
    corners = np.array([(-200, -120), (200, -120), (210, 150), (-170, 130)])
    seen = np.rint(pixels(corners, tilt=tilt))
    assert camera_from(seen, corners, FRAME, None).error < 2
    for order in list(permutations(range(4)))[1:]:
        if len({(order[i] - order[i - 1]) % 4 for i in range(4)}) > 1:
            with refused("crossed"):
                camera_from(seen, corners[list(order)], FRAME, None)
    swapped = BOARD[[1, 0, *range(2, 40)]]
    with refused("belongs together"):
        camera_from(pixels(BOARD, tilt=tilt), swapped, FRAME, None)


def test_far_from_the_points_a_match_has_no_place(tmp_path):
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    plain = learn_solids({"house": TOYS["house"]}, SMALL_CELL)
    model = eigenview.calibrate(plain, points=np.hstack([SMALL_CELL.pixels(corners), 50 * corners]))
    assert "distortion" in model.notes[0]
    near, far = (
        reloaded(model, tmp_path).recognize(SMALL_CELL.shoot(TOYS["house"], 77, at=(x, 0)))
        for x in (0.8, 2.2)
    )
    assert_is(far, "house", 77, 3)
    assert (near[0].place, far[0].place) == (pytest.approx((40, 0), abs=6), None)
