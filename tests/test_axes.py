"""Models over none to three axes, stances and rotations."""

from itertools import product

import numpy as np
import pytest

import eigenview
from benchmarks import parts
from eigenview.rig.solids import TOYS
from eigenview.rig.studio import Studio
from tests.toys import LEARNED, POSES, around, assert_is, learn_toys, shoot, views


def duck(pose, light=0, elevation=20):
    return shoot("duck", pose, light, elevation=elevation, size=(120, 90))


def learn_duck(rows, names):
    parameters = dict(zip(names, np.transpose(rows), strict=True))
    pictures = [duck(**dict(zip(names, row, strict=True))) for row in rows]
    return eigenview.learn(pictures, objects="duck", parameters=parameters)


def test_no_axes():
    pictures, labels = views()
    learned = eigenview.learn(pictures, objects=labels["objects"])
    (match,) = learned.recognize(shoot("mug", 97))
    assert (match.status, match.object, match.pose, match.parameters) == ("ok", "mug", None, {})
    assert learned.recognize(shoot("truck", 97))[0].status == "unknown"


def test_three_axes():
    names = ("pose", "light", "elevation")
    learned = learn_duck(list(product(range(0, 360, 20), (-30, 0, 30), (10, 25, 40))), names)
    (match,) = learned.recognize(duck(131, 12, 31))
    assert match.status == "ok"
    assert match.parameters == pytest.approx({"pose": 131, "light": 12, "elevation": 31}, abs=3)


@pytest.mark.parametrize("layout", ["holes", "scattered"])
def test_views_off_a_full_grid(layout):
    random = np.random.default_rng(0)
    rows = [row for row in product(POSES, (10, 20, 30, 40)) if random.random() > 0.15]
    if layout == "scattered":
        rows = random.uniform((0, 5), (360, 45), (100, 2)).tolist()
    learned = learn_duck(rows, ("pose", "elevation"))
    assert learned.objects["duck"].axes[0].loop
    for pose, elevation in ((52, 17), (200, 33), (358, 25)):
        matches = learned.recognize(duck(pose, elevation=elevation))
        assert_is(matches, "duck", pose, 2)
        assert matches[0].parameters["elevation"] == pytest.approx(elevation, abs=2)


@pytest.mark.parametrize(
    ("poses", "stated"), [(range(-45, 46, 15), -20), ((315, 330, 345, 0, 15, 30, 45), 340)]
)
def test_an_arc_keeps_its_angles_and_its_ends(poses, stated):
    learned = learn_toys(["duck"], poses)
    assert learned.recognize(shoot("duck", -20))[0].pose == pytest.approx(stated, abs=1)
    assert_is(learned.recognize(shoot("duck", 45, noise=2)), "duck", 45)
    for beyond in (50, 60, 180, 305):
        assert learned.recognize(shoot("duck", beyond))[0].status != "ok"


def test_an_axis_of_the_users_own():
    poses = range(0, 91, 15)
    pictures, _ = views(["duck"], poses)
    learned = eigenview.learn(
        pictures, objects="duck", parameters={"stroke": np.array(poses) * 100}
    )
    assert learned.recognize(shoot("duck", 52))[0].parameters == pytest.approx(
        {"stroke": 5200}, abs=100
    )


def test_stances(model):
    fallen = TOYS["mug"].turned(90, axis=0).moved((0, 0.5, -0.5))
    pictures = [Studio().shoot(fallen, pose) for pose in POSES]
    both = model.add(pictures, objects="mug", stances="fallen", parameters={"pose": POSES})
    assert list(both.objects) == list(LEARNED)
    for picture, stance in ((Studio().shoot(fallen, 52), "fallen"), (shoot("mug", 52), None)):
        assert_is(both.recognize(picture), "mug", 52)
        assert both.recognize(picture)[0].stance == stance


def test_flat_parts_at_any_rotation():
    seeds = range(4)
    learned = eigenview.learn([parts.shoot(seed) for seed in seeds], objects=seeds, rotations=True)
    for seed, rotation in product(seeds, (33.3, 181, 359.8)):
        (match,) = learned.recognize(parts.shoot(seed, rotation, (140.3, 131.7), shot=1))
        assert (match.status, match.object) == ("ok", str(seed))
        assert around(match.parameters["rotation"], rotation) < 0.4
        assert learned.recognize(parts.shoot(seed, rotation, upside_down=True))[0].status != "ok"


def test_rotation_is_counter_clockwise_and_combines_with_pose():
    learned = learn_toys(["duck"], rotations=True)
    (match,) = learned.recognize(np.rot90(shoot("duck", 52)))
    assert match.parameters == pytest.approx({"pose": 52, "rotation": 90}, abs=1.5)
