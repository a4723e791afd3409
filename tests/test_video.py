"""Reading and writing films, and live cameras."""

import json
import os
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest

import eigenview
from benchmarks.scenes import film_angles, write_film
from eigenview.files.video import Film, writing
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


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg states the pixels' shape")
@pytest.mark.parametrize(
    ("stored", "turn"), [(180, 0), (270, 0), (180, 90), (180, 180), (270, 270)]
)
def test_a_film_whose_pixels_are_not_square(tmp_path, stored, turn):
    def ffmpeg(words):
        subprocess.run(["ffmpeg", *words.split()], cwd=tmp_path, check=True, capture_output=True)

    write_film(tmp_path / "a.avi", [duck := shoot("duck", 52)] * 3)
    ffmpeg(f"-i a.avi -vf scale={stored}:180,setsar=240/{stored} -q:v 1 -c:v mpeg4 b.mp4")
    try:
        ffmpeg(f"-display_rotation {turn} -i b.mp4 -c copy c.mp4")
    except subprocess.CalledProcessError:  # before ffmpeg 6
        ffmpeg(f"-i b.mp4 -c copy -metadata:s:v rotate={turn} c.mp4")
    first, *_ = Film(tmp_path / "c.mp4")
    assert np.abs(first.pixels.astype(int) - np.rot90(duck, turn // 90)).mean() < 5


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_names_that_are_not_utf8(run, model_file, film, tmp_path):
    name = os.fsdecode(b"caf\xe9")
    (folder := tmp_path / name).mkdir()
    source, model = shutil.copy(film, folder / f"{name}.mp4"), tmp_path / "m"
    assert run("learn", source, "-o", model)[0] == 0
    learned = eigenview.load(model)
    assert_is(learned.recognize(shoot("duck", 52)), *learned.objects, 52, 2)
    assert run("recognize", model_file, source, "--draw", folder / f"{name}.webm")[0] == 0
    assert sum(1 for _ in Film(folder / f"{name}.webm")) == Film(film).length


@pytest.mark.skipif(sys.platform == "win32", reason="limits the size of files")
@pytest.mark.parametrize("room", [0, 0.5, 0.999])
def test_a_full_disk_leaves_the_old_film(tmp_path, refused, room):
    import resource

    def write():
        with writing(tmp_path / "out.webm", 10) as add_frame:
            for pose in range(0, 360, 30):
                add_frame(shoot("duck", pose))

    write()
    old, usual = (tmp_path / "out.webm").read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    with refused("the disk"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (int(len(old) * room), usual[1]))
        try:
            write()
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    with refused("no picture to draw"), writing(tmp_path / "out.webm", 10):
        pass
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [old]
