"""The angles of a film's frames."""

import numpy as np
import pytest

import eigenview
from benchmarks.scenes import by_hand, write_film
from eigenview.files import images
from eigenview.rig.solids import TOYS, ball, box, lathe, prism, union
from eigenview.rig.studio import Studio
from tests.toys import around

BRICK = box((1.4, 0.8, 0.7), (200, 120, 80))
MARKED = union(BRICK, ball((0.12, 0.12, 0.05), (60, 90, 220), (0.3, 0.4, 0.35)))
STEADY = np.arange(0, 470, 5.0)


def finned(fold):
    fin = box((0.5, 0.5, 0.25), (70, 150, 220), (0.6, 0, 0))
    core = prism(0.45, 0.9, (200, 160, 90), 4 * fold)
    return union(core, *(fin.turned(360 / fold * i) for i in range(fold)))


def filmed(path, solid, angles, **studio):
    studio = Studio(size=(160, 120), noise=2, **studio)
    return write_film(path, (studio.shoot(solid, angle, seed=i) for i, angle in enumerate(angles)))


def label_errors(learned, angles):
    labels = learned.record.labels
    return around(
        [each.parameters["pose"] for each in labels],
        [angles[int(each.source.split("#")[1])] for each in labels],
    )


@pytest.mark.parametrize("solid", [TOYS["duck"], MARKED], ids=["duck", "nearly symmetric"])
def test_a_lead_in_a_slow_start_a_pause_and_a_stop(tmp_path, solid):
    speeds = np.r_[
        [0] * 15,
        np.linspace(0, 2.3, 20),
        [2.3] * 90,
        [0] * 25,
        [2.3] * 110,
        np.linspace(2.3, 0, 10),
        [0] * 9,
    ]
    learned = eigenview.learn(filmed(tmp_path / "my part.mp4", solid, np.cumsum(speeds)))
    assert 30 < learned.objects["my part"].views < 60
    assert label_errors(learned, np.cumsum(speeds)).max() < 1.5


def test_films_whose_turn_cannot_be_told(tmp_path, refused):
    for solid, angles, words in [
        (TOYS["duck"], np.arange(0, 290, 5), "pass its start"),
        (MARKED, np.arange(0, 290, 5), "pass its start"),
        (BRICK, np.arange(0, 500, 5), "more than one period"),
        (TOYS["pawn"], np.arange(0, 500, 10), "hardly changes"),
        (TOYS["duck"], np.r_[0:400:5, 400:300:-5], "turns back"),
    ]:
        with refused(f"{words}.*--span"):
            eigenview.learn(filmed(tmp_path / "part.mp4", solid, angles))


@pytest.mark.parametrize("span", [200, 500])
def test_a_stated_span(tmp_path, span):
    angles = np.r_[[0] * 10, np.arange(0, span + 1, 4), [span] * 10]
    learned = eigenview.learn(filmed(tmp_path / "duck.mp4", TOYS["duck"], angles), span=span)
    assert label_errors(learned, angles).max() < 1
    assert learned.objects["duck"].axes[0].loop == (span > 360)


@pytest.mark.parametrize(
    ("name", "elevation", "angles"),
    [
        ("duck", 20, by_hand(STEADY)),
        ("house", 0, -by_hand(STEADY)),
        ("truck", 60, by_hand(STEADY, 0.4, 1)),
    ],
    ids=["smooth", "level and backwards", "the same in each turn"],
)
def test_an_uneven_turn_is_measured(tmp_path, name, elevation, angles):
    learned = eigenview.learn(filmed(tmp_path / "a.mp4", TOYS[name], angles, elevation=elevation))
    assert label_errors(learned, np.abs(angles)).max() < 3


@pytest.mark.parametrize("way", [1, -1])
def test_an_uneven_turn_within_a_stated_span(tmp_path, way):
    angles = way * by_hand(STEADY[:55])
    learned = eigenview.learn(filmed(tmp_path / "a.mp4", TOYS["truck"], angles), span=angles[-1])
    assert label_errors(learned, angles).max() < 3


@pytest.mark.parametrize("span", [None, 270])
def test_an_uneven_turn_that_cannot_be_measured(tmp_path, refused, span):
    angles = by_hand(STEADY[:55] if span else STEADY)
    with refused("steady speed.*motorised"):
        eigenview.learn(filmed(tmp_path / "a.mp4", TOYS["duck"], angles, elevation=3), span=span)


@pytest.mark.parametrize(("fold", "end"), [(2, 340), (2, 180), (3, 210), (4, 160)])
def test_a_symmetric_object_repeats_before_it_has_turned(tmp_path, refused, fold, end):
    angles = np.arange(0, end, 4)
    film = filmed(tmp_path / "a.mp4", finned(fold), angles)
    with refused("symmetric.*--span"):
        eigenview.learn(film)
    assert label_errors(eigenview.learn(film, span=angles[-1]), angles).max() < 1


def test_noise_is_no_turn(tmp_path, refused):
    with refused("hardly changes"):
        eigenview.learn(filmed(tmp_path / "a.mp4", TOYS["duck"], np.zeros(60)))


def test_a_short_span_of_a_smooth_object_is_believed(tmp_path):
    learned = eigenview.learn(filmed(tmp_path / "a.mp4", TOYS["mug"], STEADY[:19]), span=90)
    assert label_errors(learned, STEADY).max() < 1


def test_a_span_that_the_motion_belies(tmp_path, refused):
    with refused(r"about 1[78]\d degrees, not by 360"):
        eigenview.learn(filmed(tmp_path / "a.mp4", TOYS["house"], STEADY[:37]), span=360)


@pytest.mark.parametrize(("end", "step"), [(360, 6), (361, 6), (360, 20)])
def test_one_turn_and_no_more(tmp_path, end, step):
    angles = np.arange(0, end, step)
    learned = eigenview.learn(filmed(tmp_path / "a.mp4", TOYS["house"], angles))
    assert label_errors(learned, angles).max() < 1


@pytest.mark.parametrize(
    ("stripes", "grey", "start"),
    [(14, 110, 0), (14, 125, 0), (4, 22, 220)],
    ids=["on grey", "on nearly its own grey", "a bare back is no pause"],
)
def test_a_round_bottle_with_a_label(tmp_path, stripes, grey, start):
    bottle = union(
        lathe([(0, 0), (0.36, 0), (0.36, 0.9), (0.13, 1.2), (0.13, 1.45), (0, 1.45)], (150,) * 3),
        *(
            box((0.02, 0.2 + i % 4 / 10, 0.1), colour, (0.36, 0.2, 0)).turned(16 * i)
            for i, colour in enumerate(np.random.default_rng(0).integers(30, 250, (stripes, 3)))
        ),
    )
    angles = np.arange(0, 450, 4)
    film = filmed(tmp_path / "a.mp4", bottle, start + angles, backdrop=(grey,) * 3)
    assert label_errors(eigenview.learn(film), angles).max() < 1.5


def test_stop_motion_in_a_room(data):
    learned = eigenview.learn(data / "real/home-rig/stop-motion.mp4")
    assert label_errors(learned, np.arange(16) * 22.5).max() < 1


@pytest.mark.parametrize(("fold", "step"), [(2, 10), (2, 15), (3, 10)])
def test_numbered_frames_that_close_by_symmetry(tmp_path, refused, fold, step):
    for i, angle in enumerate(range(0, 360 // fold, step)):
        images.write(tmp_path / f"part__{i}.png", Studio().shoot(finned(fold), angle, seed=i))
    with refused("symmetric.*--span"):
        eigenview.learn(tmp_path)


def test_error_bars_carry_the_doubt_of_measured_angles(tmp_path):
    studio, poses = Studio(size=(160, 120), noise=2), np.arange(3, 360, 9)
    eigenview.learn(filmed(tmp_path / "a.mp4", TOYS["duck"], by_hand(STEADY))).save(tmp_path / "m")
    learned = eigenview.load(tmp_path / "m")
    matches = [learned.recognize(studio.shoot(TOYS["duck"], pose))[0] for pose in poses]
    bars = np.array([match.uncertainty["pose"] for match in matches])
    assert np.mean(around([match.pose for match in matches], poses) <= bars) >= 0.9
    assert bars.min() > 1.2 and np.median(bars) < 4


def test_a_turn_that_nothing_vouches_for_has_wide_error_bars(tmp_path):
    duck, bars = TOYS["duck"], {}
    for name, angles, span in [("passes its start", STEADY, None), ("stops", STEADY[:55], 270)]:
        learned = eigenview.learn(filmed(tmp_path / "a.mp4", duck, angles, elevation=5), span=span)
        (match,) = learned.recognize(Studio(size=(160, 120), elevation=5).shoot(duck, 93))
        assert (match.status, around(match.pose, 93) < 1) == ("ok", True)
        bars[name] = match.uncertainty["pose"]
    assert bars["passes its start"] < 2 < 10 < bars["stops"]
    assert "error bars allow for that" in learned.record.assumed["a"][0]
