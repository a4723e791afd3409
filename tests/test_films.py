"""The angles of a film's frames."""

import numpy as np
import pytest

import eigenview
from benchmarks.scenes import write_film
from eigenview.rig.solids import TOYS, ball, box, union
from eigenview.rig.studio import Studio
from tests.toys import around

BRICK = box((1.4, 0.8, 0.7), (200, 120, 80))
MARKED = union(BRICK, ball((0.12, 0.12, 0.05), (60, 90, 220), (0.3, 0.4, 0.35)))


def filmed(path, solid, angles):
    studio = Studio(size=(160, 120), noise=2)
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
