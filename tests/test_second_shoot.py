"""Another camera, lamp or height: planted changes are found, and excuse no stranger."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

import eigenview
from eigenview.imaging.features.structure import structure
from eigenview.learning.changes import Change
from eigenview.learning.structure_space import StructureIndex
from eigenview.rig.sensor import Sensor
from eigenview.rig.solids import LOOK_ALIKES, TOYS
from eigenview.rig.studio import SECOND_CAMERA, Studio
from tests.toys import LEARNED, around, assert_is, learn_toys, saved, shoot

BETWEEN = range(7, 360, 26)
CAMERAS = {
    "rolled a little": Studio(roll=1.5),
    "rolled": Studio(roll=-5),
    "higher": Studio(elevation=27),
    "lower": Studio(elevation=14),
    "warmer": Studio(sensor=Sensor(gains=(1.12, 1, 0.88))),
    "another tone": Studio(sensor=Sensor(gamma=1.25, slope=(0.25, 0))),
    "on green": Studio(backdrop=(40, 110, 80), roll=3),
    "second": SECOND_CAMERA,
}


@pytest.fixture(scope="module")
def dense():
    return learn_toys(poses=range(0, 360, 10))


def change_of(model, picture):
    index = StructureIndex(model._cache.structures, [each.samples for each in model.appearances])
    fits = index.align([0], model.regions(picture).patches[0])
    return Change(*np.sort(fits, order="distance")["change"][0])


@pytest.mark.parametrize("camera", CAMERAS)
def test_names_poses_and_error_bars_hold(dense, camera):
    shots = [(name, pose) for name in LEARNED for pose in BETWEEN]
    pictures = (CAMERAS[camera].shoot(TOYS[name], pose, seed=pose) for name, pose in shots)
    matches = [each[0] for each in dense.recognize_many(pictures)]
    # From its plain side, the mug shows no parallax, and so earns nothing for a higher camera.
    assert np.mean([m.object == name for m, (name, _) in zip(matches, shots, strict=True)]) > 0.85
    errors, widths = np.transpose(
        [
            (around(m.pose, pose), m.uncertainty["pose"])
            for m, (_, pose) in zip(matches, shots, strict=True)
            if m.status == "ok"
        ]
    )
    assert len(errors) > 0.75 * len(shots)
    assert np.median(errors) < 1.2
    assert np.mean(errors <= widths) >= 0.8
    assert np.all(errors < np.maximum(10, 2 * widths))


@pytest.mark.parametrize("camera", CAMERAS)
def test_no_stranger_is_excused(dense, camera):
    pictures = [CAMERAS[camera].shoot(TOYS[name], p) for name in ("truck", "pawn") for p in BETWEEN]
    assert {m.object for each in dense.recognize_many(pictures) for m in each} == {None}


@pytest.mark.parametrize("paint", [(1, 0.3, 0.3), (0.4, 0.6, 1), (0.5, 1, 0.5)])
def test_the_same_shape_in_another_colour_is_a_stranger(paint):
    model, pawn = learn_toys(("pawn",)), shoot("pawn", 52)
    painted = np.where(pawn.max(axis=2, keepdims=True) > 45, pawn * paint, pawn).astype(np.uint8)
    assert model.recognize(pawn)[0].object == "pawn"
    for options in ({}, {"search": True}, {"occlusion": True}):
        assert not any(match.object for match in model.recognize(painted, **options))


def test_a_look_alike_under_the_same_camera_earns_no_allowance():
    (first, learned), *others = LOOK_ALIKES.items()
    poses = range(0, 360, 10)
    pictures = [Studio().shoot(learned, pose, seed=pose) for pose in poses]
    model = eigenview.learn(pictures, objects=first, parameters={"pose": poses})
    assert_is(model.recognize(Studio(elevation=28).shoot(learned, 52)), first, 52, 3)
    strangers = [Studio().shoot(solid, pose) for _, solid in others for pose in BETWEEN]
    assert np.mean([bool(each[0].object) for each in model.recognize_many(strangers)]) < 0.1


def test_a_planted_roll_and_height_are_measured(dense):
    assert np.degrees(0.06 * change_of(dense, shoot("duck", 52, roll=4)).roll) == pytest.approx(
        -4, abs=0.6
    )
    lower, same, higher = (
        8 * change_of(dense, shoot("duck", 52, elevation=each)).height for each in (12, 20, 28)
    )
    assert abs(same) < 0.5
    assert lower * higher < 0 and 4 < min(abs(lower), abs(higher)) < 11


def test_structure_hardly_changes_with_the_lamp_or_the_backdrop(dense):
    def apart(first, second):
        return np.linalg.norm(np.subtract(*(structure(dense.regions(p)) for p in (first, second))))

    house = shoot("house", 52)
    relit, moved = shoot("house", 52, light=25), shoot("house", 52, backdrop=(40, 110, 80))
    assert max(apart(house, relit), apart(house, moved)) < apart(house, shoot("house", 82)) / 2


def test_a_clean_picture_is_not_aligned(dense, monkeypatch):
    calls, align = [], StructureIndex.align
    monkeypatch.setattr(StructureIndex, "align", lambda *given: calls.append(1) or align(*given))
    for pose in BETWEEN:
        dense.recognize(shoot("duck", pose))
    assert not calls
    dense.recognize(shoot("duck", 52, roll=2))
    assert len(calls) == 1


@pytest.mark.parametrize("options", [{"align": False}, {"fixed": True}])
def test_some_models_allow_for_no_change(options, tmp_path):
    learned = learn_toys(["duck"], **options)
    assert learned.recognize(Studio(roll=12).shoot(TOYS["duck"], 52))[0].status == "unknown"
    assert b"structure/" not in saved(learned, tmp_path)


def test_it_survives_saving_adding_and_removing(dense, tmp_path):
    picture = SECOND_CAMERA.shoot(TOYS["duck"], 52)
    dense.save(tmp_path / "m")
    assert eigenview.load(tmp_path / "m").recognize(picture) == dense.recognize(picture)
    assert_is(dense.remove("house").recognize(picture), "duck", 52, 3)
    assert dense.remove("duck").recognize(picture)[0].status == "unknown"


def test_one_picture_is_known_under_another_lamp_and_camera():
    learned = eigenview.learn([shoot("duck", 40)], objects="duck")
    assert learned.recognize(shoot("duck", 40, light=45, roll=3))[0].object == "duck"
    assert learned.recognize(shoot("truck", 40, light=45, roll=3))[0].object is None


def test_the_position_follows_a_rolled_camera(dense):
    (straight,), (rolled,) = (dense.recognize(shoot("duck", 52, roll=each)) for each in (0, 5))
    turn = cv2.getRotationMatrix2D((119.5, 89.5), 5, 1)
    assert rolled.position == pytest.approx(turn @ (*straight.position, 1), abs=1)


@pytest.mark.parametrize(("across", "elevation"), [(-0.9, 20), (0.5, 20), (1.2, 20), (0.8, 50)])
def test_off_the_centre_the_error_bar_takes_in_the_line_of_sight(across, elevation):
    wide = Studio(size=(400, 180), zoom=0.3, elevation=elevation)
    poses = range(0, 360, 10)
    pictures = [wide.shoot(TOYS["duck"], pose, seed=pose) for pose in poses]
    learned = eigenview.learn(pictures, objects="duck", parameters={"pose": poses})
    (middle,) = learned.recognize(wide.shoot(TOYS["duck"], 52))
    assert middle.uncertainty["pose"] < 1
    matches = [learned.recognize(wide.shoot(TOYS["duck"], p, at=(across, 0)))[0] for p in BETWEEN]
    errors = around([each.pose for each in matches], BETWEEN)
    turn = np.arctan(abs(across) / (8 * np.cos(np.radians(elevation))))
    assert {each.object for each in matches} == {"duck"}
    assert np.median(errors) == pytest.approx(np.degrees(turn), abs=2)
    assert np.mean(errors < [each.uncertainty["pose"] for each in matches]) >= 0.85


def test_the_unlearned_side_of_a_nearly_symmetric_object_is_not_ok():
    half = learn_toys(["house"], range(0, 181, 10))
    assert_is(half.recognize(shoot("house", 85)), "house", 85)
    for studio in (Studio(), replace(SECOND_CAMERA, elevation=20)):
        behind = (studio.shoot(TOYS["house"], pose) for pose in range(195, 350, 10))
        assert "ok" not in {each[0].status for each in half.recognize_many(behind)}
