import json

import cv2
import numpy as np
import pytest

import eigenview
from eigenview.files import images
from eigenview.rig.solids import LOOK_ALIKES
from eigenview.rig.studio import Studio
from tests.test_templates import texture
from tests.toys import BACKDROP, around, assert_is, learn_toys, shoot, views

POSES = range(0, 360, 10)
SALOON = {"objects": ["saloon"] * len(POSES), "parameters": {"pose": POSES}}


@pytest.fixture(scope="module")
def dense():
    return learn_toys(poses=POSES)


def car(name, pose, **studio):
    return Studio(**studio).shoot(LOOK_ALIKES[name], pose, 10)


def behind_a_finger(picture, colour=(220, 150, 120)):
    return cv2.line(picture.copy(), (135, 95), (165, 40), colour, 26)


def in_clutter(*placed, seed=0):
    canvas = texture((360, 480, 3), seed, grain=4).astype(np.float32)
    for picture, x, y, scale in placed:
        alpha = (np.abs(picture - np.array(BACKDROP)).max(axis=2) > 25).astype(np.float32)
        warp = np.array([[scale, 0, x - 120 * scale], [0, scale, y - 90 * scale]], float)
        layer, alpha = (cv2.warpAffine(a, warp, (480, 360)) for a in (picture, alpha))
        canvas += alpha[:, :, None] * (0.8 * layer - canvas)
    return canvas.astype(np.uint8)


@pytest.mark.parametrize(("name", "pose"), [("house", 33), ("duck", 204), ("mug", 17)])
def test_a_hidden_part(dense, name, pose):
    clear = shoot(name, pose)
    picture = (behind_a_finger(clear) * 0.8).astype(np.uint8)
    assert [match.status for match in dense.recognize(picture)] == ["unknown"]
    (match,) = dense.recognize(picture, occlusion=True)
    assert (match.object, around(match.pose, pose) < 3) == (name, True)
    whole = dense.recognize(clear)[0].mask
    truth = whole & np.any(behind_a_finger(clear) != clear, axis=2)
    assert match.visible == pytest.approx(1 - truth.sum() / whole.sum(), abs=0.06)
    assert np.sum(match.mask & whole) > 0.9 * np.sum(match.mask | whole)
    assert np.sum(match.hidden & truth) > 0.75 * np.sum(match.hidden | truth)


@pytest.mark.parametrize("search", [None, True])
@pytest.mark.parametrize(("name", "pose"), [("house", 33), ("duck", 204), ("mug", 17)])
def test_a_part_that_is_missing_or_different_is_not_hidden(dense, name, pose, search):
    clear = shoot(name, pose)
    middle = np.argwhere(dense.recognize(clear)[0].mask).mean(axis=0).astype(int)[::-1].tolist()
    stained = cv2.circle(clear.copy(), middle, 13, (220, 150, 220), -1)
    for picture in (behind_a_finger(clear, BACKDROP), stained):
        matches = dense.recognize(picture, occlusion=True, search=search)
        assert not [match for match in matches if match.object]


@pytest.mark.parametrize(("name", "pose"), [("house", 33), ("duck", 204), ("mug", 17)])
def test_a_mask_shows_what_the_backdrops_own_colour_hides(dense, name, pose):
    clear = shoot(name, pose)
    picture = behind_a_finger(clear, BACKDROP)
    shown = dense.recognize(clear)[0].mask & np.all(picture == clear, axis=2)
    assert_is(dense.recognize(picture, masks=[shown], occlusion=True), name, pose, within=3)


@pytest.mark.parametrize("search", [None, True])
def test_the_extra_cabin_of_a_look_alike_hides_nothing(search):
    model = eigenview.learn([car("saloon", pose) for pose in POSES], **SALOON)
    for pose in (219, 315, 339):
        for name in ("estate", "van"):
            matches = model.recognize(car(name, pose), occlusion=True, search=search)
            assert not [match for match in matches if match.object]
        held = behind_a_finger(car("saloon", pose))
        assert model.recognize(held, occlusion=True, search=search)[0].object == "saloon"


def test_what_is_in_full_view_gets_the_plain_answer(dense):
    picture = shoot("duck", 52)
    assert_is(matches := dense.recognize(picture, occlusion=True), "duck", 52)
    assert matches == dense.recognize(picture)


@pytest.mark.parametrize("pose", range(5, 360, 60))
def test_strangers_stay_unknown(dense, pose):
    for name in ("truck", "pawn"):
        matches = dense.recognize(behind_a_finger(shoot(name, pose)), occlusion=True)
        assert [match.status for match in matches] == ["unknown"]
    frame = in_clutter(
        (shoot("truck", pose), 130, 200, 1), (shoot("mug", pose), 360, 200, 1), seed=pose
    )
    assert [match.object for match in dense.recognize(frame, search=True)] == ["mug"]


def test_cropped_pictures_of_any_shape():
    model = learn_toys(poses=POSES, cropped=True)
    (match,) = model.recognize(behind_a_finger(shoot("house", 33)), occlusion=True)
    assert (match.object, around(match.pose, 33) < 3, match.hidden.shape) == (
        "house",
        True,
        (180, 240),
    )
    assert match.hidden[70, 148]
    with pytest.raises(eigenview.OptionError, match="outlines"):
        model.recognize(shoot("house", 33), search=True)


def test_a_cropped_stranger_is_not_named_for_its_backdrop():
    def close_up(name, pose):
        return car(name, pose, zoom=1)[20:160, 50:190]

    model = eigenview.learn([close_up("saloon", pose) for pose in POSES], **SALOON, cropped=True)
    for pose in (5, 155, 185):
        assert model.recognize(close_up("pick-up", pose), occlusion=True)[0].object is None


def test_search(dense):
    frame = in_clutter((shoot("house", 33), 130, 120, 1.3), (shoot("duck", 204), 360, 250, 0.8))
    house, duck = dense.recognize(frame, search=True)
    assert_is([house], "house", 33, 3)
    assert_is([duck], "duck", 204, 3)
    assert (house.scale, duck.scale) == pytest.approx((1.3, 0.8), abs=0.03)
    (inside,) = dense.recognize(frame, search=True, roi=(260, 150, 200, 200))
    assert inside.box == pytest.approx(duck.box, abs=2)
    assert [m.object for m in dense.recognize(frame, search=True, scales=(1.2, 1.4))] == ["house"]
    for empty in (in_clutter(), frame * 0, frame[:9, :9]):
        assert dense.recognize(empty, search=True) == []


def test_search_with_occlusion_and_tracking(dense):
    frames = [
        in_clutter((behind_a_finger(shoot("house", p)), 200 + p, 170, 1)) for p in (33, 36, 39)
    ]
    for (match,), pose in zip(
        dense.track(frames, search=True, occlusion=True), (33, 36, 39), strict=True
    ):
        assert (match.object, around(match.pose, pose) < 3, match.visible < 0.95) == (
            "house",
            True,
            True,
        )


def test_an_object_that_leaves_the_frame_is_cut(dense):
    frame = in_clutter((shoot("house", 33), 440, 170, 1))
    assert [m.status for m in dense.recognize(frame, search=True, occlusion=True)] == ["cut"]


@pytest.mark.parametrize("labels", [{}, {"rotations": True}], ids=["no axes", "rotations"])
def test_models_of_one_picture(labels):
    model = eigenview.learn([shoot("house", 30)], objects="house", **labels)
    assert model.recognize(behind_a_finger(shoot("house", 30)), occlusion=True)[0].object == "house"
    assert (
        model.recognize(in_clutter((shoot("house", 30), 200, 170, 1)), search=True)[0].object
        == "house"
    )


def test_spoiled_views_are_named_and_left_out(dense, tmp_path):
    assert not dense.record.left_out
    pictures, labels = views(["house"], POSES)
    pictures[3] = behind_a_finger(pictures[3])
    pictures[10] = cv2.GaussianBlur(pictures[10], (0, 0), 3)
    pictures[17], pictures[18] = shoot("mug", 170), np.zeros_like(pictures[0])
    pictures[27] = shoot("house", 55)
    eigenview.learn(pictures, **labels).save(tmp_path / "m")
    model = eigenview.load(tmp_path / "m")
    assert {label.parameters["pose"] for label in model.record.left_out} == {30, 100, 170, 180, 270}
    assert "left out image 10: blurred" in " ".join(model.advice.assumed)
    assert model.objects["house"].axes[0].loop  # though two neighbours are gone
    assert_is(model.recognize(shoot("house", 273)), "house", 273)
    assert eigenview.learn(pictures, **labels, screen=False).objects["house"].views == 35


@pytest.mark.parametrize("length", [2, 300])
def test_a_robust_eigenspace(length):
    random = np.random.default_rng(0)
    direction = np.linalg.qr(random.normal(size=(length, 1)))[0].T
    rows = random.normal(size=(60, 1)) * direction + random.normal(0, 0.02, (60, length))
    assert eigenview.Eigenspace.fit(rows, 1, robust=True).outliers == ()
    rows[[7, 30, 31]] += random.normal(0, 30, (3, length))
    plain, robust = (eigenview.Eigenspace.fit(rows, 1, robust=each) for each in (False, True))
    assert robust.outliers == (7, 30, 31)
    assert abs(plain.basis[0] @ direction[0]) < 0.99 < abs(robust.basis[0] @ direction[0])


def test_the_commands(dense, run, tmp_path):
    model, picture = tmp_path / "m", tmp_path / "in" / "hidden.png"
    dense.save(model)
    images.write(picture, behind_a_finger(shoot("house", 33)))
    assert "--occlusion" in run("recognize", model, picture)[2]
    _, out, err = run("recognize", model, picture, "--occlusion", "--draw", tmp_path / "out.png")
    assert ("% visible" in out, err) == (True, "")
    images.write(picture, in_clutter((shoot("duck", 204), 360, 250, 0.8)))
    (match,) = json.loads(run("recognize", model, picture, "--search", "--json")[1])["matches"]
    assert match["object"] == "duck"
    assert run("recognize", model, picture, "--search", "--cropped")[0] == 2
