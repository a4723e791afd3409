"""Edits to a model, alone and in sequence: each keeps what the others set."""

import cv2
import numpy as np
import pytest

import eigenview
from benchmarks.scenes import write_film
from eigenview.rig.solids import LOOK_ALIKES, TOYS, ball, box, union
from eigenview.rig.studio import Studio
from tests.test_cell import learn_solids, line_pictures, reloaded
from tests.test_robust import behind_a_finger, in_clutter
from tests.toys import LEARNED, POSES, around, assert_is, learn_toys, shoot, views

NEW = (3, 77, 142, 233, 301)


def turn(name, start, way=1, poses=POSES, light=0):
    """A turn whose stated angles count from ``start``, as the arguments of ``add``."""
    pictures = [shoot(name, (start + way * pose) % 360, light) for pose in poses]
    return {"source": pictures, "objects": name, "parameters": {"pose": poses}}


def assert_poses(model, name, reported=lambda pose: pose, within=1.5, **options):
    for pose in NEW:
        assert_is(model.recognize(shoot(name, pose), **options), name, reported(pose), within)


@pytest.mark.parametrize(
    ("start", "way", "light"), [(125, 1, 0), (6, 1, 0), (30.3, 1, 0), (200, -1, 0), (90, 1, 15)]
)
def test_a_further_turn_is_lined_up(model, start, way, light):
    extended = model.add(**turn("mug", start, way, light=light), repeated="extend")
    assert_poses(extended, "mug")
    (note,) = (note for note in extended.advice.assumed if "lined up" in note)
    assert around(float(note.split("pose ")[1].split(",")[0].split(";")[0]), start) < 1.5


@pytest.mark.parametrize("light", [0, 30])
def test_angles_that_agree_stay_as_they_were_stated(model, light):
    between = range(7, 360, 15)
    extended = model.add(**turn("duck", 0, poses=between, light=light), repeated="extend")
    labels = [each for each in extended.record.labels if each.object == "duck"]
    assert [each.parameters["pose"] for each in labels] == sorted([*POSES, *between])


def test_the_far_side_of_a_nearly_symmetric_object_is_not_taken_for_the_near_one():
    brick = union(
        box((1.4, 0.8, 0.7), (200, 120, 80)),
        ball((0.1, 0.1, 0.05), (60, 90, 220), (0.3, 0.4, 0.35)),
    )
    far = range(180, 360, 15)
    whole = learn_solids({"brick": brick}, Studio(), range(0, 180, 15)).add(
        [Studio().shoot(brick, pose) for pose in far],
        objects="brick",
        parameters={"pose": far},
        repeated="extend",
    )
    assert whole.objects["brick"].axes[0].loop


def test_one_view_at_a_wrong_angle_is_refused(model, refused):
    with refused("looks like 'duck' at another pose"):
        model.add(**turn("duck", 90, poses=[20]), repeated="extend")
    assert model.add(**turn("duck", 0, poses=[20]), repeated="extend").objects["duck"].views == 25


def test_two_films_of_one_object(tmp_path, refused):
    def film(name, start):
        frames = (Studio().shoot(TOYS[name], start + pose, seed=pose) for pose in range(0, 470, 5))
        return write_film(tmp_path / f"{name}{start}.mp4", frames)

    first, second = film("duck", 0), film("duck", 143)
    assert_poses(
        eigenview.learn([first, second], objects="duck", repeated="extend"), "duck", within=2
    )
    with refused("cannot be lined up"):
        eigenview.learn(first, objects="duck").add(
            film("house", 0), objects="duck", repeated="extend"
        )


def test_replacing_keeps_the_zero_and_the_symmetry(model):
    zeroed = eigenview.zero(
        model, shoot("duck", 50), 90, reverse=True, position=(100, 120)
    ).symmetric({"mug": 2})
    replaced = zeroed.add(**turn("duck", 125), repeated="replace").add(
        **turn("mug", 0), repeated="replace"
    )
    assert_poses(replaced, "duck", lambda pose: 140 - pose)
    assert replaced.recognize(shoot("duck", 80))[0].position == pytest.approx((100, 120), abs=2)
    assert replaced.advice.symmetric == {"mug": 2}


def test_a_second_zero_changes_only_what_it_is_given(model):
    first = eigenview.zero(model, shoot("duck", 50), 90, reverse=True)
    placed = eigenview.zero(first, shoot("duck", 80), position=(100, 120))
    assert_poses(placed, "duck", lambda pose: 140 - pose)
    forward = eigenview.zero(placed, shoot("duck", 80), reverse=False)
    assert_poses(forward, "duck", lambda pose: pose - 80)
    assert forward.recognize(shoot("duck", 3))[0].position == pytest.approx((100, 120), abs=1)


def test_an_alternative_in_another_stance_has_its_own_zero():
    pictures, labels = views(["duck"])
    first = eigenview.zero(eigenview.learn(pictures, **labels, stances="a"), shoot("duck", 50), 90)
    both = first.add(pictures, **labels | {"objects": "twin"}, stances="b")
    (match,) = both.recognize(shoot("duck", 82))
    poses = {each.object: each.parameters["pose"] for each in match.alternatives}
    assert poses | {match.nearest: match.pose} == pytest.approx({"duck": 122, "twin": 82}, abs=1)


@pytest.mark.parametrize("learned_in", [None, (5, 3, 230, 170)])
def test_a_fixed_camera_with_any_roi(learned_in):
    model = learn_toys(["duck"], fixed=True, roi=learned_in)
    (plain,) = model.recognize(shoot("duck", 33))
    for roi in (None, (5, 3, 230, 170), (20, 10, 200, 160)):
        assert_is(matches := model.recognize(shoot("duck", 33), roi=roi), "duck", 33)
        assert matches[0].position == pytest.approx(plain.position, abs=0.3)
        assert model.recognize(shoot("duck", 33, zoom=0.33), roi=roi)[0].status == "unknown"


@pytest.mark.parametrize("options", [{}, {"cropped": True}, {"roi": (5, 3, 230, 170)}])
def test_tune_refuses_the_learned_pictures(options, refused):
    pictures, labels = views()
    with refused("72 more are pictures that it learned"):
        eigenview.tune(learn_toys(**options), pictures, **labels, **options)


def test_new_pictures_at_the_learned_angles_narrow_no_error_bar(model):
    pictures = [
        Studio().shoot(TOYS[name], pose, seed=pose + 1) for name in LEARNED for pose in POSES
    ]
    tuned = eigenview.tune(model, pictures, **views()[1]).model
    for pose in NEW:
        before, after = (each.recognize(shoot("mug", pose))[0] for each in (model, tuned))
        assert after.uncertainty == before.uncertainty


def test_tune_refuses_to_make_a_model_worse(model, refused):
    pictures, labels = line_pictures(LEARNED)
    zeroed = eigenview.zero(learn_toys(studio={"elevation": 25}), shoot("duck", 60, elevation=25))
    with refused("would make the model worse.*zero"):
        eigenview.tune(zeroed, pictures, **labels)
    pictures, labels = views(poses=range(4, 360, 23))
    labels["objects"][:3] = ["a stranger"] * 3  # a slip in the manifest
    with refused("would make the model worse"):
        eigenview.tune(learn_toys(poses=range(0, 360, 40)), pictures, **labels)


def test_tuning_does_not_reach_objects_that_are_added_later(tmp_path):
    model, (pictures, labels) = learn_toys(poses=range(0, 360, 10)), line_pictures(LEARNED)
    tuned = eigenview.tune(model, pictures, **labels).model
    van = {
        "source": [Studio().shoot(LOOK_ALIKES["van"], p) for p in POSES],
        "objects": "van",
        "parameters": {"pose": POSES},
    }
    plain, grown = model.add(**van), tuned.add(**van)
    assert "does not cover van" in grown.notes[0]
    grown, stranger = reloaded(grown, tmp_path), Studio().shoot(LOOK_ALIKES["estate"], 52)
    assert grown.recognize(stranger) == plain.recognize(stranger)
    assert (
        eigenview.evaluate(grown, pictures, **labels).named
        > 0.9
        > eigenview.evaluate(plain, pictures, **labels).named
    )


@pytest.mark.parametrize("option", ["occlusion", "search"])
def test_tuning_under_occlusion_and_search(option, tmp_path):
    def shown(poses):
        """By a noisier and less sharp camera than the one that it learned from."""
        pictures, labels = views(["house"], poses, elevation=25)
        pictures = [cv2.GaussianBlur(each, (0, 0), 1.2) for each in pictures]
        change = (
            behind_a_finger
            if option == "occlusion"
            else lambda p: in_clutter((p, 240, 180, 1))[80:280, 110:370]
        )
        return {"source": list(map(change, pictures)), **labels, option: True}

    model = learn_toys(["house"], range(0, 360, 10), tolerance=0.7 if option == "search" else 0.5)
    tuned = reloaded(eigenview.tune(model, **shown(range(4, 360, 17))).model, tmp_path)
    before, after = (
        eigenview.evaluate(each, **shown(range(9, 360, 37))).named for each in (model, tuned)
    )
    assert before + 0.2 < after
    assert tuned.recognize(shoot("house", 52)) == model.recognize(shoot("house", 52))


def test_the_caution_of_a_plain_tuning_holds_under_occlusion():
    model, (pictures, labels) = learn_toys(poses=range(0, 360, 10)), views(poses=range(4, 360, 23))
    labels["parameters"]["pose"] += np.random.default_rng(0).normal(0, 1.5, len(pictures))
    tuned, hidden = (
        eigenview.tune(model, pictures, **labels).model,
        behind_a_finger(shoot("house", 33)),
    )
    before, after = (
        each.recognize(hidden, occlusion=True)[0].uncertainty["pose"] for each in (model, tuned)
    )
    assert after > 2 * before


@pytest.mark.parametrize("seed", range(6))
def test_any_sequence_of_edits(seed, tmp_path):
    """Beside the model, a plain record of what each object's angle should be."""
    random, model = np.random.default_rng(seed), learn_toys(["duck", "mug"], fixed=seed % 2 == 1)
    expected = dict.fromkeys(model.objects, (1, 0.0))  # direction and offset
    zeroed, corners = set(), np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    for edit in random.choice(
        ["add", "remove", "extend", "replace", "zero", "zero", "tune", "calibrate", "save"], 10
    ):
        name, start = str(random.choice(list(expected))), int(random.integers(360))
        way, offset = expected[name]
        if edit == "add" and (absent := sorted({*LEARNED, "truck"} - expected.keys())):
            model, expected[absent[0]] = model.add(**turn(absent[0], start)), (1, -start)
        elif edit == "remove" and len(expected) > 1:
            model = model.remove(name)
            zeroed.discard(name), expected.pop(name)
        elif edit in ("extend", "replace"):
            model = model.add(**turn(name, start), repeated=str(edit))
            if edit == "replace" and name not in zeroed:
                expected[name] = 1, -start
        elif edit == "zero":
            reverse = [None, True, False][random.integers(3)]
            model = eigenview.zero(model, shoot(name, start), 40, reverse=reverse)
            way = way if reverse is None else -1 if reverse else 1
            expected[name] = way, 40 - way * start
            zeroed.add(name)
        elif edit == "tune":
            pictures, labels = views(expected, np.arange(0.5, 360, 17).tolist())
            poses = [
                expected[n][0] * p + expected[n][1]
                for n, p in zip(labels["objects"], labels["parameters"]["pose"], strict=True)
            ]
            model = eigenview.tune(
                model, pictures, objects=labels["objects"], parameters={"pose": poses}
            ).model
        elif edit == "calibrate":
            model = eigenview.calibrate(
                model, points=np.hstack([Studio().pixels(corners), 50 * corners])
            )
        elif edit == "save":
            model = reloaded(model, tmp_path)
        assert list(model.objects) == sorted(expected)
        for name, (way, offset) in expected.items():
            roi = (8, 4, 226, 170) if random.random() < 0.5 else None
            assert_is(model.recognize(shoot(name, 77), roi=roi), name, way * 77 + offset, 2.5)
        assert model.recognize(shoot("pawn", 0))[0].object is None
