import numpy as np
import pytest

import eigenview
from eigenview.rig.solids import TOYS
from eigenview.rig.studio import Studio
from tests.test_films import BRICK
from tests.toys import POSES, around, assert_is, shoot


def test_tracking_is_steadier(model):
    frames = [Studio(noise=6).shoot(TOYS["mug"], 97, seed=seed) for seed in range(40)]
    tracked, alone = (
        [each[0].pose for each in answers][5:]
        for answers in (model.track(frames), map(model.recognize, frames))
    )
    assert np.std(tracked) < 0.7 * np.std(alone)


def test_tracking_follows_jumps_swaps_and_newcomers(model):
    def frame(*placed):
        canvas = Studio(size=(800, 600)).shoot(None)
        for name, pose, x in placed:
            canvas[200:380, x : x + 240] = shoot(name, pose)
        return canvas

    script = [
        *([("duck", pose, 50)] for pose in (350, 355, 0, 5, 200)),
        [("mug", 97, 50)],
        [("mug", 97, 50), ("house", 52, 500)],
        [("mug", 97, 300)],
        [],
        [("duck", 52, 50)],
    ]
    for placed, matches in zip(script, model.track(frame(*each) for each in script), strict=True):
        for (name, pose, _), match in zip(
            placed, sorted(matches, key=lambda each: each.box), strict=True
        ):
            assert_is([match], name, pose)
            assert 0 <= match.pose < 360


@pytest.mark.parametrize(("order", "status"), [(1, "ambiguous"), (2, "ok")])
def test_tracking_keeps_to_one_of_two_like_poses(order, status):
    learned = eigenview.learn(
        [Studio().shoot(BRICK, p, seed=p) for p in POSES],
        objects="brick",
        parameters={"pose": POSES},
        symmetry={"brick": order},
    )
    matches = [
        each[0]
        for each in learned.track(Studio().shoot(BRICK, p, seed=p) for p in range(20, 200, 4))
    ]
    assert (
        around([each.pose for each in matches[1:]], [each.pose for each in matches[:-1]]).max() < 10
    )
    assert {each.status for each in matches} == {status}
