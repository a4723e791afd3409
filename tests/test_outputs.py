"""No output replaces an input, another output, or a file of another kind."""

import os
import shutil
import subprocess
import sys

import pytest

import eigenview
from eigenview.files import images, table
from eigenview.files.outputs import locked
from tests.toys import POSES, shoot


def test_drawings_never_replace_an_input_or_each_other(run, model_file, tmp_path):
    for place in ("a", "b"):
        images.write(tmp_path / place / "1.png", shoot("duck", 52))
    assert run("recognize", model_file, tmp_path / "a", "--draw", tmp_path / "a")[0] == 1
    assert (
        run("recognize", model_file, tmp_path / "a", tmp_path / "b", "--draw", tmp_path / "c")[0]
        == 0
    )
    assert len(list((tmp_path / "c").iterdir())) == 2


@pytest.fixture
def desk(model_file, tmp_path, monkeypatch):
    """A working folder with a little of everything."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(model_file, "m")
    for pose in range(0, 360, 30):
        images.write(f"eigenview-models/duck__{pose}.png", shoot("duck", pose))
    rows = [(f"eigenview-models/duck__{pose}.png", "duck", pose, "") for pose in range(0, 360, 30)]
    table.write(
        tmp_path / "list.csv",
        [("file", "object", "pose", "mask"), *rows[1:], (*rows[0][:3], "mask.png")],
    )
    for name in ("new.png", "empty.png", "photos/new.png"):
        images.write(name, shoot("duck", 52))
    images.write("mask.png", 255 * (shoot("duck", 0).max(axis=2) > 45).astype("uint8"))
    os.link("new.png", "same.png")
    for name in ("notes.png", "notes.html", "notes.webm", "notes"):
        (tmp_path / name).write_text("an eigenview model, in my own words")
    return tmp_path


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("learn list.csv -o n --preview eigenview-models/duck__30.png", "is an input"),
        ("learn eigenview-models -o n --preview eigenview-models/duck__30.png", "is an input"),
        ("learn list.csv -o n --preview mask.png", "is an input"),
        ("learn list.csv -o n.png --preview n.png", "two outputs"),
        ("learn list.csv -o n --preview notes.png", "is no picture"),
        ("learn list.csv -o list.csv", "is an input"),
        ("learn list.csv -o notes", "is no model"),
        ("add m list.csv -o new.png", "is no model"),
        ("zero m new.png -o notes", "is no model"),
        ("recognize m new.png --background empty.png --draw empty.png", "is an input"),
        ("recognize m new.png --mask mask.png --explain mask.png", "is an input"),
        ("recognize m new.png --draw same.png", "is an input"),
        ("recognize m new.png --draw out.png --explain out.png", "two outputs"),
        ("recognize m new.png --draw out --explain out", "two outputs"),
        ("recognize m new.png --draw photos", "is no drawing"),
        ("recognize m new.png --draw m", "is an input"),
        ("recognize m new.png --draw notes.webm", "is no film"),
        ("match mask.png new.png --draw mask.png", "is an input"),
        ("report m -o notes.html", "is no page"),
        ("compress photos -o m", "is no archive"),
    ],
)
def test_nothing_is_lost(desk, run, command, words):
    def files():
        return {path: path.read_bytes() for path in desk.rglob("*") if path.is_file()}

    before = files()
    status, _, err = run(*command.split())
    assert (status, words in err, files() == before) == (1, True, True), err


@pytest.mark.parametrize(
    "command",
    [
        "learn list.csv -o m --preview empty.png",
        "recognize m new.png --draw drawn --explain why.png",
        "recognize m new.png --draw out.webm",
        "zero m new.png -o m",
        "report m",
        "compress photos -o packed",
    ],
)
def test_a_command_may_replace_its_own_outputs(desk, run, command):
    assert [run(*command.split())[0] for _ in range(2)] == [0, 0]


def test_two_changes_at_once_are_both_kept(desk):
    def start(*arguments):
        command = [sys.executable, "-m", "eigenview", *arguments]
        return subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        )

    for pose in POSES:
        images.write(f"truck/{pose}.png", shoot("truck", pose))
    with locked(desk / "m", print):  # both are then waiting before either has read the model
        commands = [start("add", "m", "truck"), start("remove", "m", "mug")]
        assert all("Waiting" in each.stderr.readline() for each in commands)
    assert [(each.communicate(), each.returncode)[1] for each in commands] == [0, 0]
    assert list(eigenview.load("m").objects) == ["duck", "house", "truck"]


@pytest.mark.parametrize("command", ["recognize {model}", "compress -o {out}", "match {picture}"])
def test_skipped_files_are_counted(run, model_file, tmp_path, command):
    pictures = tmp_path / "pictures"
    images.write(pictures / "duck.png", shoot("duck", 0))
    (pictures / "duck.cr2").write_bytes(b"raw")
    names = {"model": model_file, "out": tmp_path / "a.eigenpack", "picture": pictures / "duck.png"}
    status, _, err = run(*(word.format(**names) for word in command.split()), pictures)
    assert status == 0
    assert "skipped 1 file(s), not pictures: duck.cr2" in err
