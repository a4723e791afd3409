import io
import json
import sys

import cv2
import numpy as np
import pytest

import eigenview
from benchmarks import parts, shapes
from eigenview.files import images, table
from eigenview.rig.solids import TOYS, Solid
from eigenview.rig.studio import Studio
from tests.toys import around, assert_is, learn_toys, shoot, views

POSES = range(0, 360, 10)
SMALL_CELL = Studio(size=(560, 420), zoom=0.14, elevation=50)


def learn_solids(solids, studio, poses=POSES, sign=1, **options):
    pictures = [studio.shoot(solid, sign * p, seed=p) for solid in solids.values() for p in poses]
    labels = np.repeat(list(solids), len(poses)), {"pose": [*poses] * len(solids)}
    return eigenview.learn(pictures, objects=labels[0], parameters=labels[1], **options)


def reloaded(model, tmp_path):
    model.save(tmp_path / "m")
    return eigenview.load(tmp_path / "m")


def test_twins_in_size_and_in_colour(tmp_path):
    house = TOYS["house"]
    solids = {"M6": house.stretched((0.85,) * 3), "M8": house, "duck": TOYS["duck"]}
    solids["blue"] = Solid(house.triangles, house.colours[:, ::-1])
    studio = Studio(zoom=0.3)
    model = reloaded(learn_solids(solids, studio), tmp_path)
    assert model.advice.twins == [["M6", "M8"]]
    for name in solids:
        for pose in (33, 128, 277):
            assert_is(matches := model.recognize(studio.shoot(solids[name], pose)), name, pose)
            assert matches[0].scale == pytest.approx(1, abs=0.01)
    for between in (Studio(zoom=0.277), Studio(zoom=0.36), Studio(size=(250, 180), zoom=0.3)):
        (match,) = model.recognize(between.shoot(house, 33))
        assert (match.status, match.object) == ("ambiguous", None)
    assert_is(model.recognize(Studio(zoom=0.4).shoot(TOYS["duck"], 33)), "duck", 33)


def test_a_fixed_camera_knows_the_size():
    model = learn_toys(["duck"], fixed=True)
    assert_is(model.recognize(shoot("duck", 33)), "duck", 33)
    for options in ({}, {"occlusion": True}):
        assert model.recognize(shoot("duck", 33, zoom=0.35), **options)[0].status == "unknown"


def test_the_position_is_the_foot_of_the_axis():
    studio, solid = Studio(size=(320, 240), zoom=0.25), TOYS["house"].moved((0.25, 0, 0))
    model, foot = learn_solids({"house": solid}, studio), studio.pixels([(0, 0)])[0]
    matches = [
        model.recognize(np.roll(studio.shoot(solid, p), 30, 1))[0] for p in range(3, 360, 17)
    ]
    positions = np.array([match.position for match in matches]) - (30, 0)
    assert (
        positions.std(axis=0).max() < 0.2 < 5 < np.std([m.box[0] + m.box[2] / 2 for m in matches])
    )
    assert positions.mean(axis=0) == pytest.approx(foot, abs=2.5)
    assert learn_toys(["duck"], cropped=True).advice.centred == ["duck"]


def test_zero(model, tmp_path, refused):
    zeroed = eigenview.zero(model, shoot("duck", 50), 10, reverse=True, position=(100, 120))
    zeroed = reloaded(eigenview.zero(zeroed, shoot("mug", 200)), tmp_path).remove("house")
    assert_is(matches := zeroed.recognize(shoot("duck", 80)), "duck", 340)
    assert matches[0].position == pytest.approx((100, 120), abs=0.5)
    assert_is(zeroed.recognize(shoot("mug", 230)), "mug", 30)
    again = eigenview.zero(zeroed, shoot("duck", 80), 0, reverse=False)
    assert_is(matches := again.recognize(shoot("duck", 95)), "duck", 15)
    assert matches[0].position == pytest.approx((100, 120), abs=0.5)
    with refused("is unknown"):
        eigenview.zero(model, shoot("truck", 0))


def test_a_point_that_is_set_turns_with_a_flat_part():
    model = eigenview.learn([parts.shoot(100)], objects="part", rotations=True)
    shown = parts.shoot(100, 30, (160, 120))
    match = eigenview.zero(model, shown, position=(180, 120)).recognize(
        parts.shoot(100, 120, (150, 110))
    )[0]
    assert (match.parameters["rotation"], *match.position) == pytest.approx((90, 150, 90), abs=1)


@pytest.mark.parametrize("order", shapes.SYMMETRIC)
def test_symmetry(order, tmp_path):
    studio, solid, poses = Studio(noise=2), shapes.SYMMETRIC[order], [17.0, 104, 255]

    def learn(solid):
        return eigenview.learn(
            shapes.off_centre(solid, studio, POSES), objects="part", parameters={"pose": POSES}
        )

    model, test = reloaded(learn(solid), tmp_path), shapes.off_centre(solid, studio, poses)
    scores = eigenview.evaluate(model, test, objects="part", parameters={"pose": poses})
    assert (scores.statuses, scores.outcomes[0].match.period) == ({"ok": 3}, order and 360 / order)
    assert scores.errors_in_period["pose"].mean < 1
    dotted = learn(shapes.marked(solid))
    assert (dotted.advice.symmetric, dotted.advice.likely_symmetric) == ({}, {"part": order})
    behind = shapes.off_centre(shapes.marked(solid), studio, [183])[0]
    assert dotted.recognize(behind)[0].period == 360
    assert dotted.symmetric({"part": order or "round"}).recognize(behind)[0].status == "ok"


@pytest.mark.parametrize("sign", [1, -1], ids=["counter-clockwise", "clockwise"])
def test_millimetres_and_the_line_of_sight(sign, tmp_path, refused):
    solids = {"flat": shapes.FLAT, "house": TOYS["house"]}
    plain, (board, origin) = (
        learn_solids(solids, SMALL_CELL, sign=sign),
        shapes.board_picture(SMALL_CELL),
    )
    corners = np.array([(-2, -2), (2, -2), (2, 2), (-2, 1.5)])
    pairs = np.hstack([SMALL_CELL.pixels(corners), corners * (shapes.MM, -shapes.MM)])
    by_board, by_points = (
        reloaded(eigenview.calibrate(plain, **how), tmp_path)
        for how in ({"image": board, "square": 30}, {"points": pairs})
    )
    for name, solid in solids.items():
        for place in np.array([(110, -30), (-120, 50)]):
            picture = SMALL_CELL.shoot(solid, sign * 77, at=place / shapes.MM)
            assert around(plain.recognize(picture)[0].pose, 77) > 1 or name == "flat"
            for model, truth in ((by_board, place - origin), (by_points, place * (1, -1))):
                assert_is(matches := model.recognize(picture), name, 77, 3)
                assert matches[0].place == pytest.approx(tuple(truth), abs=6)
    for stranger in (TOYS["truck"], TOYS["house"].stretched((1.2,) * 3)):
        assert by_board.recognize(SMALL_CELL.shoot(stranger, 77, at=(2, 1)))[0].status == "unknown"
    with refused("calibrated at 560 x 420"):
        by_board.recognize(shoot("house", 0))
    with refused("too little of the board"):
        eigenview.calibrate(plain, picture, square=30)
    with refused("one line"):
        eigenview.calibrate(plain, points=np.outer(range(5), [1, 2, 3, 4]))


def test_a_camera_that_looks_straight_down():
    model = eigenview.learn([parts.shoot(100)], objects="part", rotations=True)
    pairs = [(x, y, x / 2, (239 - y) / 2) for x in (0, 319) for y in (0, 239)]
    before, after = (
        m.recognize(parts.shoot(100, 40, (220, 90)))[0]
        for m in (model, eigenview.calibrate(model, points=pairs))
    )
    assert after.status == "ok"
    assert after.place == pytest.approx(
        (before.position[0] / 2, (239 - before.position[1]) / 2), abs=0.2
    )
    assert after.parameters["rotation"] == pytest.approx(40, abs=0.5)


def line_pictures(names):
    """As the line's camera would take them: from a little higher, and less sharp."""
    pictures, labels = views(names, range(4, 360, 23), elevation=27)
    return [cv2.GaussianBlur(each, (0, 0), 1.5) for each in pictures], labels


@pytest.mark.parametrize(("align", "missed"), [(False, 0.3), (True, 0.05)])
@pytest.mark.parametrize("strangers", [(), ("truck", "pawn")])
def test_tune(strangers, align, missed, tmp_path, refused):
    model = learn_toys(poses=POSES, align=align)
    pictures, labels = line_pictures(("duck", "house", "mug", *strangers))
    tuning = eigenview.tune(model, pictures, **labels)
    assert tuning.after.misses < min(missed, 0.1) and missed < tuning.before.misses
    assert 0.75 < tuning.after.coverage["pose"] <= 1
    pictures, labels = line_pictures(("truck", "pawn", "duck"))
    scores = eigenview.evaluate(reloaded(tuning.model, tmp_path), pictures, **labels)
    assert (scores.strangers_named, scores.named > 0.9) == (0, True)
    with refused("Give 20 or more"):
        eigenview.tune(model, pictures, **labels)


def test_ask_and_answer(model_file, run, tmp_path, monkeypatch):
    images.write(path := tmp_path / "a é.png", shoot("duck", 52))
    lines = [
        f"\ufeff{path}\r".encode(),
        b"",
        b"\xff\x00",
        b"x" * 200_000,
        bytes(tmp_path),
        bytes(model_file),
    ]
    monkeypatch.setattr(
        sys,
        "stdin",
        io.TextIOWrapper(io.BytesIO(b"\n".join([*lines, b"shoot", f'"{path}"'.encode()]))),
    )

    def unplugged(_):
        raise eigenview.DeviceError("no camera")

    monkeypatch.setattr("eigenview.cli.asking.LiveCamera", unplugged)
    status, out, _ = run("recognize", model_file, "-")
    answers = list(map(json.loads, out.splitlines()))
    assert (status, ["error" in each for each in answers]) == (0, [False, *[True] * 6, False])
    assert answers[0] == answers[-1] and answers[0]["matches"][0]["object"] == "duck"


def test_the_commands(model_file, run, tmp_path):
    model, picture = tmp_path / "m.eigenview", tmp_path / "duck.png"
    images.write(picture, shoot("duck", 52))
    assert "is now 90" in run("zero", model_file, picture, "--pose", 90, "-o", model)[1]
    assert run("symmetry", model, "mug", "round")[0] == 0
    assert run("symmetry", model, "mug", "a lot")[0] == 2
    places = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1.0)])
    pairs = np.hstack([Studio().pixels(places), 50 * places]).tolist()
    table.write(tmp_path / "points.csv", [("pixel_x", "pixel_y", "x", "y"), *pairs])
    assert "0.00 mm" in run("calibrate", model, "--points", tmp_path / "points.csv")[1]
    (match,) = json.loads(run("recognize", model, picture, "--json")[1])["matches"]
    assert (match["pose"], match["place"][0]) == pytest.approx((90, 0), abs=0.7)
    assert all(
        word in run("info", model)[1] for word in ("mug (round)", "Zero of duck", "Calibrated")
    )
    pictures, labels = views(["duck", "house"], range(5, 360, 30))
    for i, (each, name) in enumerate(zip(pictures, labels["objects"], strict=True)):
        images.write(tmp_path / "line" / name / f"{i}.png", each)
    assert (
        "strangers named"
        in run("tune", model_file, tmp_path / "line", "--numbers", "none", "-o", model)[1]
    )
