"""Statuses, error bars, advice and scores."""

import numpy as np
import pytest

import eigenview
from eigenview.rig.solids import box, prism, union
from eigenview.rig.studio import Studio
from tests.toys import LEARNED, POSES, around, assert_is, learn_toys, shoot, views


@pytest.mark.parametrize("poses", [POSES, range(0, 360, 45)])
@pytest.mark.parametrize("known", LEARNED)
def test_one_object_refuses_strangers(known, poses):
    learned = learn_toys([known], poses)
    for name in {*LEARNED, "pawn", "truck"} - {known}:
        for pose in (0, 100, 200):
            (match,) = learned.recognize(shoot(name, pose))
            assert (match.status, match.object, match.nearest) == ("unknown", None, known)
            assert match.confidence < 0.3
    assert learned.recognize(shoot(known, 52))[0].object == known


def test_tolerance_trades_misses_for_names(model):
    assert model.recognize(shoot("duck", 52), tolerance=0.01)[0].status == "unknown"
    assert model.recognize(shoot("truck", 52), tolerance=50)[0].object is not None


def test_twins_are_ambiguous_and_spoil_nothing_else(model):
    pictures, labels = views(["duck"], range(5, 360, 15))
    twins = model.add(pictures, objects="twin", parameters=labels["parameters"])
    (match,) = twins.recognize(shoot("duck", 62.5))
    assert (match.status, match.object) == ("ambiguous", None)
    assert {match.nearest, match.alternatives[0].object} == {"duck", "twin"}
    assert match.confidence < 0.95
    assert (twins.advice.alike, model.advice.alike) == ([("duck", "twin")], [])
    assert_is(twins.recognize(shoot("mug", 97)), "mug", 97)


def test_the_same_from_behind_is_named_but_ambiguous():
    brick = union(box((1.4, 0.6, 0.7), (200, 120, 80)), prism(0.2, 1, (90, 160, 220)))
    pictures = [Studio().shoot(brick, pose, seed=pose) for pose in POSES]
    learned = eigenview.learn(pictures, objects="brick", parameters={"pose": POSES})
    (match,) = learned.symmetric({"brick": "none"}).recognize(Studio().shoot(brick, 52))
    assert (match.status, match.object) == ("ambiguous", "brick")
    assert sorted([match.pose, match.alternatives[0].parameters["pose"]]) == pytest.approx(
        [52, 232], abs=2
    )
    assert match.uncertainty["pose"] == 180


def test_the_same_from_all_round_has_no_sure_pose():
    learned, undeclared = learn_toys(["pawn"]), learn_toys(["pawn"], symmetry={"pawn": "none"})
    for pose in (4, 52, 97, 200):
        (match,) = learned.recognize(shoot("pawn", pose))
        assert (match.object, match.period, match.uncertainty) == ("pawn", 0, {"pose": 180})
        assert undeclared.recognize(shoot("pawn", pose))[0].status == "ambiguous"


def test_scores_match_a_count_by_hand(model):
    poses = np.random.default_rng(0).uniform(0, 360, 25).round(1).tolist()
    pictures, labels = views((*LEARNED, "truck"), poses)
    labels["objects"][0] = "mug"  # a planted confusion
    scores = eigenview.evaluate(model, pictures, **labels)
    errors = around([model.recognize(each)[0].pose for each in pictures[1:75]], (poses * 3)[1:])
    assert (scores.views, scores.strangers, scores.strangers_named) == (75, 25, 0)
    assert (scores.right, scores.misnamed) == pytest.approx((74 / 75, 1 / 75))
    assert scores.confusions == [("mug", "duck", 1)]
    pose = scores.errors["pose"]
    assert (pose.mean, pose.median, pose.p95) == pytest.approx(
        (errors.mean(), *np.percentile(errors, [50, 95]))
    )
    assert pose.coverage > 0.8
    assert pose.half_width < 2
    expected = np.mean([each["pose"] for each in model.advice.errors.values()])
    assert 0.5 * pose.mean < expected < 5 * pose.mean


def test_advice_finds_the_thin_stretch():
    learned = learn_toys(["duck"], [*range(0, 100, 10), *range(140, 200, 10)])
    assert [(each.start, each.end) for each in learned.advice.sparse] == [(90, 140)]


def test_a_single_view_says_what_it_cannot_know():
    learned = learn_toys(["duck"], [45])
    assert any("too few views" in note for note in learned.advice.assumed)
    (match,) = learned.recognize(shoot("duck", 45.5))
    assert (match.object, match.pose, match.uncertainty) == ("duck", 45, {"pose": 180})
    assert learned.recognize(shoot("duck", 180))[0].status == "unknown"
