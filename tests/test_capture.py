import io
import json
import os
import select
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager

import pytest

import eigenview
from eigenview.files import images
from eigenview.rig.devices import Keyboard, VirtualRig
from eigenview.rig.gcode import GCode
from eigenview.rig.solids import TOYS
from tests.toys import around, assert_is

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")


@contextmanager
def grbl(rig, fault=None):
    """A pseudo-terminal that answers as Grbl does. A move takes effect only at the next dwell."""
    master, slave = os.openpty()
    done = threading.Event()

    def serve():
        pending, planned, moves = b"", [], 0
        while not done.is_set():
            if select.select([master], [], [], 0.01)[0]:
                *lines, pending = (pending + os.read(master, 256)).split(b"\n")
                for words in (line.decode().split() for line in lines):
                    if words[0] == "G1":
                        planned.append(words[1])
                        moves += 1
                    elif words[0] == "G4" and float(words[1][1:]) > 0:
                        for word in planned:
                            {"X": rig.turn_to, "Y": rig.move_to}[word[0]](float(word[1:]))
                        planned.clear()
                    answer = fault[1] if fault and moves >= fault[0] else b"[MSG:note]\r\nok\r\n"
                    os.write(master, answer)

    server = threading.Thread(target=serve)
    server.start()
    try:
        yield os.ttyname(slave)
    finally:
        done.set()
        server.join()
        os.close(master)
        os.close(slave)


@posix
def test_a_gcode_rig(tmp_path):
    rig = VirtualRig(TOYS["duck"])
    with grbl(rig) as port, closing(GCode(port, patience=0.5)) as controller:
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
    with grbl(rig, fault) as port, refused(words), closing(GCode(port, patience=0.5)) as controller:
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
