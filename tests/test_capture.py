import io
import json
import subprocess
import sys
import time
from contextlib import closing

import numpy as np
import pytest

import eigenview
from eigenview.files import images
from eigenview.rig.devices import Keyboard, VirtualRig
from eigenview.rig.gcode import GCode
from eigenview.rig.sensor import Sensor
from eigenview.rig.solids import TOYS
from eigenview.rig.studio import Studio
from tests.grbl import Board, posix
from tests.toys import around, assert_is


@posix
def test_a_gcode_rig(tmp_path):
    rig = VirtualRig(TOYS["duck"])
    with Board(rig) as board, closing(GCode(board.port, patience=0.5)) as controller:
        manifest = eigenview.capture(
            tmp_path, "=duck/1", rig, controller, controller, poses=18, lights=(-30, 30), wait=0
        )
    rig.turn_to(52)
    rig.move_to(-30)
    matches = eigenview.learn(manifest).recognize(rig.shoot())
    assert_is(matches, "=duck/1", 52)
    assert matches[0].parameters["light"] == pytest.approx(-30, abs=5)


@posix
@pytest.mark.parametrize(
    ("fault", "words", "kept"),
    [
        ((0, b""), "does not answer", 0),
        ((4, b"error:9\r\n"), "error:9", 3),
        ((4, b"ALARM:1\r\n"), "ALARM:1", 3),
    ],
)
def test_a_controller_that_fails(tmp_path, refused, fault, words, kept):
    rig = VirtualRig(TOYS["duck"])
    with (
        Board(rig, fault=fault) as board,
        refused(words),
        closing(GCode(board.port, patience=0.5)) as controller,
    ):
        eigenview.capture(tmp_path, "duck", rig, controller, wait=0)
    assert len(list(tmp_path.glob("duck/*.png"))) == kept


def test_a_port_that_is_not_there(tmp_path, refused):
    with refused("Cannot open"):
        GCode(str(tmp_path / "absent"))


def test_resuming_checks_that_the_table_is_where_it_was(tmp_path, refused, monkeypatch, capsys):
    rig = VirtualRig(TOYS["duck"])

    class Person(Keyboard):
        slip = 0

        def turn_to(self, pose):
            super().turn_to(pose)
            rig.turn_to(pose + self.slip)

    def capture(presses):
        monkeypatch.setattr("sys.stdin", io.StringIO("\n" * presses))
        return eigenview.capture(tmp_path, "duck", rig, Person(), poses=12, wait=0)

    with refused("no keyboard"):
        capture(5)
    assert "Turn the table to 120 degrees" in capsys.readouterr().err
    first = {path: path.read_bytes() for path in tmp_path.glob("duck/*")}
    Person.slip = 15
    with refused("no longer sees"):
        capture(20)
    Person.slip = 0
    assert eigenview.learn(capture(20)).objects["duck"].views == 12
    assert (len(first), first) == (5, {path: path.read_bytes() for path in first})


def test_a_users_own_manifest_is_not_replaced(run, tmp_path):
    (tmp_path / "views.csv").write_text("file,object,note\na.png,a,mine\n")
    assert "Rename it" in run("capture", tmp_path, "duck", "--virtual")[2]
    assert "mine" in (tmp_path / "views.csv").read_text()


def capture_by_hand(folder, name, poses):
    rig = VirtualRig(TOYS[name])
    return eigenview.capture(folder, name, rig, rig, poses=poses, wait=0)


def test_edits_to_the_manifest_are_kept(tmp_path):
    path = capture_by_hand(tmp_path, "duck", 4)
    edited = (
        "My toys;;;;\n"
        "Object;File;Pose (deg);;Note\n"
        'Ente;duck\\r0.png;1,5;x;"two\nlines"\n'
        "Ente;./duck/r90.png;93;;\n"
        "Ente;duck/r270.png;270;;\n"
        "cup;elsewhere/cup.png;0;;"
    )
    path.write_bytes(edited.encode())
    capture_by_hand(tmp_path, "duck", 4)
    assert path.read_bytes().decode() == edited
    capture_by_hand(tmp_path, "mug", 1)
    capture_by_hand(tmp_path, "duck", 3)
    added = "\nmug;mug/r0.png;0,0;;\nEnte;duck/r120.png;120,0;;\nEnte;duck/r240.png;240,0;;\n"
    assert path.read_bytes().decode() == edited + added


def test_deleted_pictures_lose_their_rows_and_a_deleted_manifest_is_made_again(tmp_path):
    path = capture_by_hand(tmp_path, "duck", 2)
    (tmp_path / "duck/r180.png").unlink()
    whole = "file,object,pose,light\nduck/r0.png,duck,0.0,\nmug/r0.png,mug,0.0,\n"
    assert capture_by_hand(tmp_path, "mug", 1).read_text("utf-8-sig") == whole
    path.unlink()
    assert capture_by_hand(tmp_path, "mug", 1).read_text("utf-8-sig") == whole


def test_capture_kill_resume_learn_track(run, tmp_path):
    arguments = ["capture", tmp_path / "shots", "mug", "--virtual", "--wait"]
    with subprocess.Popen([sys.executable, "-m", "eigenview", *arguments, "0.1"]) as process:
        while len(list(tmp_path.glob("shots/mug/r*.png"))) < 3 and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    assert 3 <= len(list(tmp_path.glob("shots/mug/r*.png"))) < 36
    assert run(*arguments, 0)[0] == 0
    assert (
        run(
            "learn",
            tmp_path / "shots/views.csv",
            "-o",
            tmp_path / "m",
            "--preview",
            tmp_path / "p.png",
        )[0]
        == 0
    )

    poses = range(3, 90, 7)
    for pose in poses:
        images.write(tmp_path / "new" / f"{pose}.png", VirtualRig(TOYS["mug"], pose=pose).shoot())
    out = run("recognize", tmp_path / "m", tmp_path / "new", "--track", "--json")[1]
    assert (
        around([json.loads(line)["matches"][0]["pose"] for line in out.splitlines()], poses).max()
        < 1
    )


def test_a_rolled_camera_turns_the_picture_and_its_places():
    level, rolled = (Studio(size=(160, 160), noise=0, roll=roll) for roll in (0, 90))
    expected = np.rot90(level.shoot(TOYS["duck"], 30)).astype(int)
    assert np.abs(rolled.shoot(TOYS["duck"], 30) - expected).mean() < 0.05
    ((x, y),) = level.pixels([(0.5, 0.2)])
    assert rolled.pixels([(0.5, 0.2)])[0] == pytest.approx((y, 159 - x))


@pytest.mark.parametrize(
    ("sensor", "top_left", "bottom_right"),
    [
        (Sensor(), (100, 100, 100), (100, 100, 100)),
        (Sensor(gains=(3, 1, 0.5)), (255, 100, 50), (255, 100, 50)),
        (Sensor(gamma=2), (39, 39, 39), (39, 39, 39)),
        (Sensor(slope=(0.2, -0.1)), (90, 90, 90), (110, 110, 110)),
        (Sensor(gains=(1.5, 1, 0.5), jpeg=90), (150, 100, 50), (150, 100, 50)),
    ],
)
def test_a_sensor_records_a_grey_wall(sensor, top_left, bottom_right):
    picture = Studio(backdrop=(100, 100, 100), noise=0, sensor=sensor).shoot(None)
    assert picture.dtype == np.uint8
    assert np.abs(picture[[0, -1], [0, -1]] - np.array([top_left, bottom_right])).max() <= 1


def test_a_sensor_blurs_compresses_and_slopes_across_a_box():
    line = np.zeros((32, 41, 3), np.uint8)
    line[:, 20] = 255
    profile = Sensor(blur=2).record(line)[16, :, 0]
    spread = np.average(np.arange(-20, 21) ** 2, weights=profile) ** 0.5
    assert spread == pytest.approx(2, abs=0.1)
    fine, coarse = (np.abs(Sensor(jpeg=q).record(line) - line.astype(int)).mean() for q in (95, 20))
    assert fine < coarse / 3
    sloped = Sensor(slope=(0.5, 0)).record(np.full_like(line, 100), box=(10, 0, 5, 32))
    assert sloped[0, [0, 9, 12, 15, 40], 0].tolist() == [50, 50, 100, 150, 150]
