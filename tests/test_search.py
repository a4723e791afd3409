"""A search with no option, following, and the parts that a search is made of."""

import cv2
import numpy as np
import pytest

import eigenview
from eigenview.clutter import fitting, search, sweep
from eigenview.clutter.edges import edges_of
from eigenview.files import images
from eigenview.rig.sensor import Sensor
from eigenview.rig.solids import box, union
from eigenview.rig.studio import Studio
from tests.test_robust import POSES, in_clutter
from tests.test_templates import texture
from tests.toys import BACKDROP, around, assert_is, learn_toys, shoot


@pytest.fixture(scope="module")
def dense():
    return learn_toys(poses=POSES)


@pytest.fixture
def searches(monkeypatch):
    """The frames that are searched whole."""
    calls = []

    def counted(*arguments):
        calls.append(arguments)
        return search.search(*arguments)

    monkeypatch.setattr("eigenview.clutter.frames.search", counted)
    return calls


def test_a_frame_with_no_backdrop_is_searched_unless_that_is_forbidden(dense):
    frame = in_clutter((shoot("house", 33), 130, 120, 1.3), (shoot("duck", 204), 360, 250, 0.8))
    house, duck = dense.recognize(frame)
    assert_is([house], "house", 33, 3)
    assert_is([duck], "duck", 204, 3)
    assert {match.reason for match in dense.recognize(frame, search=False)} == {"no_backdrop"}
    assert list(dense.recognize_many([frame])) == [[house, duck]]


def test_a_search_that_finds_nothing_still_says_why(dense):
    frame = in_clutter((shoot("truck", 30), 200, 170, 1))
    assert {(m.object, m.reason) for m in dense.recognize(frame)} == {(None, "no_backdrop")}


def test_a_plain_backdrop_is_not_searched(dense, searches):
    assert [match.status for match in dense.recognize(shoot("truck", 30))] == ["unknown"]
    assert not searches


def test_a_rough_scene_of_one_hue_is_searched(dense):
    duck, grain = shoot("duck", 52), np.atleast_3d(texture((360, 480), 2, grain=4)) / 255
    fur = ((0.3 + 0.9 * grain) * (190, 160, 70)).astype(np.uint8)
    shown = np.abs(duck - np.array(BACKDROP)).max(axis=2) > 25
    fur[90:270, 120:360][shown] = duck[shown]
    (unsearched, *_) = dense.recognize(fur, search=False)
    assert unsearched.object is None and unsearched.reason != "no_backdrop"
    assert [match.object for match in dense.recognize(fur)] == ["duck"]


def test_what_a_search_only_just_finds_is_not_ok(dense, monkeypatch):
    frame = in_clutter((shoot("duck", 52), 200, 170, 1))
    assert_is(dense.recognize(frame), "duck", 52, within=3)
    monkeypatch.setattr(fitting, "log_odds", lambda *_: np.array([0.1]))
    (match,) = dense.recognize(frame)
    assert (match.object, match.status, match.reason) == ("duck", "ambiguous", "faint")


def test_the_back_of_a_box_is_not_taken_for_its_front():
    carton = union(
        box((1.4, 1.0, 0.6), (200, 200, 200)),
        box((0.6, 0.4, 0.02), (150, 110, 100), (0, 0.3, 0.3)),
        box((0.6, 0.4, 0.02), (100, 120, 150), (0, 0.3, -0.3)),
    )
    views = [Studio().shoot(carton, pose) for pose in POSES]
    model = eigenview.learn(views, objects=["carton"] * len(views), parameters={"pose": POSES})
    for pose in (24, 45, 204, 225):
        frame = in_clutter((Studio().shoot(carton, pose), 200, 170, 1), seed=pose)
        (match,) = model.recognize(frame)
        assert (match.object, around(match.pose, pose) < 5) == ("carton", True)


def test_a_model_with_no_outlines_is_not_asked_to_search():
    model = learn_toys(cropped=True)
    assert {m.reason for m in model.recognize(in_clutter(), cropped=False)} == {"no_backdrop"}


def test_many_of_one_kind(dense):
    places = [(x, y) for x in range(50, 480, 75) for y in range(45, 360, 90)]
    frame = in_clutter(*((shoot("house", 7 * i), *at, 0.6) for i, at in enumerate(places)))
    assert [match.object for match in dense.recognize(frame)] == ["house"] * len(places)


def test_each_box_in_clutter_gets_one_answer(dense):
    frame = in_clutter((shoot("duck", 204), 360, 250, 1))
    boxes = [(20, 20, 100, 100), dense.recognize(frame)[0].box]
    assert [match.object for match in dense.recognize(frame, boxes=boxes)] == [None, "duck"]


@pytest.mark.parametrize("factor", [0.6, 3])
def test_a_camera_of_another_resolution(dense, factor):
    frame = in_clutter((shoot("house", 33), 200, 170, 1))
    (match,) = dense.recognize(cv2.resize(frame, None, fx=factor, fy=factor))
    assert (match.object, match.scale) == ("house", pytest.approx(factor, rel=0.04))


def test_a_rolled_camera_in_another_light(dense):
    roll = cv2.getRotationMatrix2D((120, 90), 4, 1)
    toy = cv2.warpAffine(shoot("house", 33), roll, (240, 180), borderMode=cv2.BORDER_REPLICATE)
    sensor = Sensor(gains=(1.12, 1.0, 0.88), slope=(0.2, 0.0))
    frame = sensor.record(in_clutter((toy, 200, 170, 1)), (150, 120, 100, 100))
    assert_is(dense.recognize(frame), "house", 33, 3)


@pytest.mark.parametrize("options", [{}, {"occlusion": True}])
def test_a_search_names_no_look_alike_that_the_plain_path_refuses(dense, options):
    refused = 0
    for pose in range(3, 360, 45):
        toy = shoot("house", pose)
        toy = cv2.rectangle(toy.copy(), (110, 85), (128, 103), (40, 200, 220), -1)
        if not dense.recognize(toy)[0].object:
            refused += 1
            assert dense.recognize(toy, search=True, **options) == []
            assert not dense.recognize(in_clutter((toy, 200, 170, 1)), **options)[0].object
    assert refused > 5


def test_tracking_searches_once_and_then_follows(dense, searches):
    poses = range(30, 66, 3)
    frames = [in_clutter((shoot("house", pose), 150 + pose, 170, 1)) for pose in poses]
    for (match,), pose in zip(dense.track(frames), poses, strict=True):
        assert (match.object, around(match.pose, pose) < 3) == ("house", True)
    assert len(searches) == 1


def test_tracking_finds_what_jumped_and_what_came(dense):
    house, duck = shoot("house", 33), (shoot("duck", 204), 380, 270, 1)
    frames = [in_clutter((house, 330, 100, 1)), in_clutter((house, 110, 120, 1))]
    frames += [in_clutter((house, 110, 120, 1), duck)] * 9 + [in_clutter(duck)]
    answers = list(dense.track(frames))
    assert answers[1][0].box[0] < 110
    names = [{match.object for match in each} for each in answers]
    assert (names[1], names[-2], names[-1]) == ({"house"}, {"house", "duck"}, {"duck"})


def test_the_options(dense, run, tmp_path):
    model, picture = tmp_path / "m", tmp_path / "desk.png"
    dense.save(model)
    images.write(picture, frame := in_clutter((shoot("duck", 204), 360, 250, 0.8)))
    assert "duck" in run("recognize", model, picture)[1]
    assert "no_backdrop" in run("recognize", model, picture, "--no-search")[1]
    assert run("recognize", model, picture, "--explain", tmp_path / "why.png")[0] == 0
    assert not dense.recognize(frame, scales=(1.3, 1.7))[0].object
    for wrong in ({"search": "auto"}, {"search": False, "scales": (1, 2)}):
        with pytest.raises(eigenview.OptionError):
            dense.recognize(frame, **wrong)


@pytest.mark.parametrize("seed", range(6))
def test_frames_of_odd_shapes_and_objects_at_their_edges(dense, seed):
    random = np.random.default_rng(seed)
    frame = in_clutter((shoot("house", 33), *random.integers(0, 60, 2), 1), seed=seed)
    height, width = random.integers(1, (360, 480))
    for part in (frame[:height, :width], frame[:3], frame[:, :3]):
        matches = dense.recognize(part, search=True, occlusion=seed % 2 == 0)
        assert {match.object for match in matches} <= {"house", None}


@pytest.mark.parametrize("floor", [0, sweep.HIDDEN_SCORE])
def test_the_sweep_agrees_with_a_loop(floor):
    random, columns, cells = np.random.default_rng(0), 50, (200, 2500)
    maps = random.integers(0, 16, 6000, np.uint8)
    starts = random.integers(-100, 3000, (5, sweep.SECTORS * sweep.SECTOR_CUES))
    sectors = maps[np.arange(*cells)[:, None, None] + starts].reshape(-1, 5, sweep.SECTORS, 16)
    sums = sectors.sum(axis=3, dtype=int)
    worst = (sums + np.roll(sums, 1, axis=2)).min(axis=2)
    scores = sums.sum(axis=2) + np.maximum(floor - worst, 0)
    peaks = sweep.sweep(
        sweep.Templates(maps, starts, floor), np.array([0, 2, 5]), cells, columns, 4
    )
    assert peaks["score"][[0, 4]].tolist() == [scores[:, :2].max(), scores[:, 2:].max()]
    assert scores[peaks["cell"] - cells[0], peaks["template"]].tolist() == peaks["score"].tolist()


@pytest.mark.parametrize("degrees", range(0, 360, 50))
def test_an_edge_reads_the_same_whatever_its_contrast(degrees):
    angle, (y, x) = np.radians(degrees), np.mgrid[-8:9, -8:9]
    step = np.tanh((x * np.cos(angle) + y * np.sin(angle)) / 2)
    for contrast in (100, -60):
        cosine, sine, flat = edges_of((128 + contrast * step[None]).astype(np.float32))[:, 8, 8]
        assert (cosine, sine, flat) == pytest.approx(
            (np.cos(2 * angle), np.sin(2 * angle), 0), abs=0.1
        )
