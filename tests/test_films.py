"""Learning from a film, and tracking."""

import json
import shutil
import signal
import subprocess
import sys
import time

import cv2
import numpy as np
import pytest

import eigenview
from benchmarks.scenes import film_angles, write_film
from eigenview.files import images
from eigenview.files.video import Film
from eigenview.rig.solids import TOYS, ball, box, union
from eigenview.rig.studio import Studio
from tests.toys import POSES, around, assert_is, shoot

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


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    return filmed(tmp_path_factory.mktemp("film") / "duck.mp4", TOYS["duck"], film_angles(step=3))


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


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg makes the phone film")
def test_a_phone_film_hevc_rotated_and_of_variable_rate(film, tmp_path):
    def ffmpeg(*arguments):
        subprocess.run(
            ["ffmpeg", "-v", "error", *arguments], cwd=tmp_path, check=True, capture_output=True
        )

    thinned = "select='lt(n,90)+gt(n,140)+not(mod(n,3))',transpose=cclock"
    ffmpeg(
        "-i", film, "-vf", thinned, "-vsync", "vfr", "-c:v", "libx265", "-crf", "18", "sideways.mov"
    )
    try:
        ffmpeg("-display_rotation", "-90", "-i", "sideways.mov", "-c", "copy", "duck.MOV")
    except subprocess.CalledProcessError:  # before ffmpeg 6
        ffmpeg("-i", "sideways.mov", "-c", "copy", "-metadata:s:v", "rotate=270", "duck.MOV")
    learned = eigenview.learn(tmp_path / "duck.MOV")
    for pose in (52, 200, 310):
        assert_is(learned.recognize(shoot("duck", pose)), "duck", pose, 2)


def test_a_film_cut_short_is_used_and_said_to_be(run, model_file, tmp_path):
    path = write_film(
        tmp_path / "duck.avi", (shoot("duck", pose % 360) for pose in range(0, 720, 15))
    )
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 7 // 10])
    status, out, err = run("recognize", model_file, path, "--json")
    assert (status, "stated 48 frames" in err) == (0, True)
    assert 24 < len(out.splitlines()) < 48
    assert "stated 48 frames" in run("learn", path, "-o", tmp_path / "m")[1]


def test_an_unreadable_film(run, model_file, tmp_path):
    (tmp_path / "junk.mp4").write_text("junk")
    for arguments in (
        ("learn", tmp_path / "junk.mp4", "-o", tmp_path / "m"),
        ("recognize", model_file, tmp_path / "junk.mp4"),
    ):
        status, _, err = run(*arguments)
        assert (status, "junk.mp4 is not a film" in err) == (1, True)


def test_recognize_a_film_and_draw_it(run, model_file, film, tmp_path):
    status, out, _ = run("recognize", model_file, film, "--json", "--draw", tmp_path / "out.webm")
    lines, angles = [json.loads(line) for line in out.splitlines()], film_angles(step=3)
    assert (status, [line["frame"] for line in lines]) == (0, list(range(len(angles))))
    assert around([line["matches"][0]["pose"] for line in lines], angles).mean() < 1
    assert sum(1 for _ in Film(tmp_path / "out.webm")) == len(angles)
    assert b"V_VP8" in (tmp_path / "out.webm").read_bytes()[:1000]
    assert ".webm" in run("recognize", model_file, film, "--draw", tmp_path / "out.mp4")[2]


def test_drawings_never_replace_an_input_or_each_other(run, model_file, tmp_path):
    for place in ("a", "b"):
        images.write(tmp_path / place / "1.png", shoot("duck", 52))
    assert run("recognize", model_file, tmp_path / "a", "--draw", tmp_path / "a")[0] == 1
    assert (
        run("recognize", model_file, tmp_path / "a", tmp_path / "b", "--draw", tmp_path / "c")[0]
        == 0
    )
    assert len(list((tmp_path / "c").iterdir())) == 2


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_leaves_valid_output(model_file, film, tmp_path):
    command = [
        sys.executable,
        "-m",
        "eigenview",
        "recognize",
        model_file,
        *[film] * 50,
        "--json",
        "--draw",
        tmp_path / "out.webm",
    ]

    def hear_ctrl_c():  # a job in the background starts deaf to it
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, preexec_fn=hear_ctrl_c
    ) as process:
        lines = [process.stdout.readline() for _ in range(5)]
        process.send_signal(signal.SIGINT)
        lines += process.stdout.readlines()
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode == 130
    assert len([json.loads(line) for line in lines]) == sum(1 for _ in Film(tmp_path / "out.webm"))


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


class Webcam:
    """Stands in for OpenCV's capture: a duck that turns 15 degrees a frame, for 40 frames."""

    def __init__(self, number):
        self.number, self.sent = number, 0

    def isOpened(self):
        return self.number == 0

    def read(self):
        time.sleep(0.01)
        self.sent += 1
        return True, shoot("duck", 15 * (self.sent - 1) % 360)[
            :, :, ::-1
        ].copy() if self.sent <= 40 else None

    def release(self):
        pass


def test_a_live_camera_drops_frames_for_a_slow_reader(model, monkeypatch, refused):
    webcam = Webcam(0)
    monkeypatch.setattr(cv2, "VideoCapture", lambda number: Webcam(number) if number else webcam)
    answers = model.track(0)
    next(answers)
    while webcam.sent <= 40:
        time.sleep(0.01)
    assert_is(next(answers), "duck", 15 * 39 % 360)
    with refused("Camera 0 has stopped"):
        next(answers)
    with refused("Camera 3 cannot be opened"):
        next(model.track(3))
