"""Reading and writing films, and live cameras."""

import json
import shutil
import signal
import subprocess
import sys
import time

import cv2
import pytest

import eigenview
from benchmarks.scenes import film_angles, write_film
from eigenview.files.video import Film
from eigenview.rig.solids import TOYS
from tests.test_films import filmed
from tests.toys import around, assert_is, shoot


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    return filmed(tmp_path_factory.mktemp("film") / "duck.mp4", TOYS["duck"], film_angles(step=3))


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
