"""A G-code rig's labels stay true through restarts, interruptions and kills."""

import shutil
import signal
import threading
import time
from contextlib import closing

import numpy as np
import pytest

import eigenview
from eigenview.files import images
from eigenview.rig.devices import VirtualRig
from eigenview.rig.gcode import GCode
from eigenview.rig.position import AT_ZERO
from eigenview.rig.shots import shots_in
from eigenview.rig.solids import TOYS
from tests.grbl import Board, posix

pytestmark = posix


@pytest.fixture
def rig():
    return VirtualRig(TOYS["duck"])


@pytest.fixture
def ctrl_c():
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)

    def press():
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        time.sleep(0.2)  # the move goes on

    yield press
    signal.signal(signal.SIGINT, usual)


def capture(board, folder, name, **options):
    board.rig.solid = TOYS[name]
    with closing(GCode(board.port, patience=0.5)) as both:
        options |= {"poses": 3, "lights": (-30, 30), "wait": 0}
        eigenview.capture(folder, name, board.rig, both, both, **options)


def assert_labels_are_true(folder, name):
    shots = shots_in(folder / name)
    assert len(shots) == 6
    for path, pose, light in shots:
        truth = VirtualRig(TOYS[name], pose=pose, light=light).shoot()
        assert np.abs(images.read_bytes(path)[0] - truth.astype(int)).max() < 12


def killed(board, folder, name="duck"):
    """Leave the folder and the rig as they are after the fourth picture."""
    stood, live = {}, folder.with_name("live")

    def note(_, done, total):
        if done == 4:
            shutil.copytree(live, folder)
            stood.update(board.angles())

    capture(board, live, name, progress=note)
    board.rig.pose, board.rig.light = stood.values()


@pytest.mark.parametrize("kind", [{}, {"restarts": False}, {"offset": (10, 20)}])
def test_a_second_object_gets_true_labels(rig, tmp_path, kind):
    with Board(rig, **kind) as board:
        for name in ("duck", "mug"):
            capture(board, tmp_path, name)
            assert_labels_are_true(tmp_path, name)
    assert {angle for axis, angle in board.moves if axis == "Y"} == {-30, 0, 30}
    assert sorted(each.name for each in tmp_path.iterdir()) == ["duck", "mug", "views.csv"]


def test_ctrl_c_during_a_move_returns_to_0(rig, tmp_path, ctrl_c):
    with Board(rig) as board:
        board.on_dwell = lambda: ctrl_c() if len(board.moves) == 5 else time.sleep(0.02)
        with pytest.raises(KeyboardInterrupt):
            capture(board, tmp_path, "duck")
        assert (rig.pose, rig.light) == (0, 0)
        capture(board, tmp_path, "duck")
    assert_labels_are_true(tmp_path, "duck")


def test_a_second_ctrl_c_stops_the_rig(rig, tmp_path, ctrl_c, refused):
    with Board(rig) as board:
        board.on_dwell = lambda: len(board.moves) in (5, 6) and ctrl_c()
        with pytest.raises(KeyboardInterrupt):
            capture(board, tmp_path, "duck")
        time.sleep(0.3)
        with refused("back at 0 degrees"):
            capture(board, tmp_path, "duck")
    assert (len(board.moves), b"!" in board.heard) == (6, True)


def test_a_camera_that_fails_leaves_the_rig_at_0(rig, tmp_path, refused):
    def fail(_, done, total):
        if done == 4:
            raise eigenview.DeviceError("unplugged")

    with Board(rig) as board:
        with refused("unplugged"):
            capture(board, tmp_path, "duck", progress=fail)
        capture(board, tmp_path, "mug")
    assert_labels_are_true(tmp_path, "mug")


@pytest.mark.parametrize("name", ["duck", "mug"])
def test_after_a_kill_nothing_moves_until_the_rig_is_back(rig, tmp_path, refused, name):
    folder = tmp_path / "shots"
    with Board(rig) as board:
        killed(board, folder)
        board.moves.clear()
        for _ in range(2):
            with refused("back at 0 degrees by hand"):
                capture(board, folder, name)
        assert not board.moves
        rig.pose = rig.light = 0
        if name == "mug":  # the duck is seen to be back
            (folder / AT_ZERO).unlink()
        capture(board, folder, name)
    assert_labels_are_true(folder, name)
    assert (folder / "views.csv").read_text().count("duck/") == (6 if name == "duck" else 4)


def test_a_round_object_does_not_hide_that_the_lamp_is_away(rig, tmp_path, refused):
    with Board(rig) as board:
        killed(board, tmp_path / "shots", "pawn")
        with refused("back at 0 degrees"):
            capture(board, tmp_path / "shots", "pawn")


def test_a_board_that_restarts_while_it_stands_is_not_moved(rig, refused):
    with Board(rig) as board, closing(GCode(board.port, patience=0.5)) as controller:
        controller.move_to(30)
        board.restart()
        time.sleep(0.1)
        with refused("restarted"):
            controller.move_to(40)
    assert board.moves == [("Y", 30)]


def test_a_board_with_switches_is_homed_even_after_a_kill(rig, tmp_path):
    with Board(rig, switches=(365, 60), offset=(-365, -60)) as board:
        killed(board, tmp_path / "shots")
        capture(board, tmp_path / "shots", "duck")
    assert_labels_are_true(tmp_path / "shots", "duck")


@pytest.mark.parametrize(
    ("state", "words"),
    [
        ({"greeting": b"start\necho:Marlin 2.1.2\n"}, "does not answer as Grbl"),
        ({"greeting": b""}, "does not answer as Grbl"),
        ({"switches": (365, 60)}, "G10 L20"),
        ({"locked": True}, "locked by an alarm"),
    ],
)
def test_a_board_that_is_refused_before_anything_moves(rig, tmp_path, refused, state, words):
    with Board(rig) as board, refused(words):
        vars(board).update(state)
        capture(board, tmp_path, "duck")
    assert (rig.pose, rig.light, b"G1 " in board.heard) == (0, 0, False)
