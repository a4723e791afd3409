import csv
import json
import shutil
import subprocess
import sys

import pytest

import eigenview
from eigenview.files import images
from tests.toys import POSES, shoot, views


@pytest.fixture
def picture(tmp_path):
    images.write(tmp_path / "new view.png", shoot("duck", 52))
    return tmp_path / "new view.png"


def test_learn_says_what_it_understood(run, folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    (copy / "Thumbs.db").touch()
    status, out, err = run(
        "learn", copy, "-o", tmp_path / "m", "--method", "paper", "--size", 24, "--no-colour"
    )
    assert status == 0
    assert "3 object(s), 72 view(s), in grey" in out
    assert "pose: full turn" in out
    assert "skipped 1 file(s)" in err
    settings = json.loads(run("info", tmp_path / "m", "--json")[1])["settings"]
    assert (settings["size"], settings["dimensions"]) == (24, 10)


def test_recognize_in_each_format(run, model, model_file, picture):
    (match,) = model.recognize(picture)
    line = json.loads(run("recognize", model_file, picture, "--json")[1])
    assert line == {
        "source": str(picture),
        "frame": None,
        "matches": [json.loads(json.dumps(match.to_dict()))],
    }
    (row,) = csv.DictReader(run("recognize", model_file, picture.parent, "--csv")[1].splitlines())
    assert (row["object"], float(row["pose"])) == ("duck", pytest.approx(match.pose, abs=1e-3))
    assert f"{match.pose:.1f} ±" in run("recognize", model_file, picture)[1]


def test_a_batch_goes_on_past_a_bad_file(run, model_file, picture):
    status, out, err = run("recognize", model_file, "absent.png", picture, "--json")
    first, second = map(json.loads, out.splitlines())
    assert (status, first["matches"], second["matches"][0]["object"]) == (1, [], "duck")
    assert "absent.png" in first["error"]
    assert "absent.png" in err


def test_evaluate(run, model_file, folder):
    scores = json.loads(run("evaluate", model_file, folder, "--json")[1])
    assert (scores["views"], scores["right"]) == (72, 1)
    assert scores["errors"]["pose"]["p95"] < 0.1
    assert "95th percentile" in run("evaluate", model_file, folder)[1]
    assert len(run("evaluate", model_file, folder, "--csv")[1].splitlines()) == 73


def test_add_and_remove(run, model_file, tmp_path):
    path = shutil.copy(model_file, tmp_path / "m")
    for pose in POSES:
        images.write(tmp_path / "shots" / f"{pose}.png", shoot("truck", pose))
    assert run("add", path, tmp_path / "shots", "--object", "007")[0] == 0
    assert run("remove", path, "duck", "mug", "-o", tmp_path / "less")[0] == 0
    assert list(eigenview.load(path).objects) == ["007", "duck", "house", "mug"]
    assert list(eigenview.load(tmp_path / "less").objects) == ["007", "house"]


def test_names_stay_text(run, tmp_path, picture):
    pictures, labels = views(["duck"])
    eigenview.learn(pictures, **labels | {"objects": "=1+1 [red]<b>\x1b[2J"}).save(tmp_path / "m")
    for command in (("info", tmp_path / "m"), ("recognize", tmp_path / "m", picture)):
        assert "=1+1 [red]<b>\\x1b[2J" in run(*command)[1]
    assert ",'=1+1" in run("recognize", tmp_path / "m", picture, "--csv")[1]


def test_bad_input_is_one_line_and_spares_the_model(run, model_file, folder, tmp_path, picture):
    path = shutil.copy(model_file, tmp_path / "m.eigenview")
    (tmp_path / "bad.csv").write_text("file,object,pose\na.png,a,x\n")
    for arguments, words in [
        (("learn", tmp_path / "absent", "-o", path), "absent"),
        (("learn", tmp_path / "bad.csv", "-o", path), "bad.csv, row 2"),
        (("learn", folder, "-o", tmp_path / "bad.csv"), "is no model"),
        (("learn", folder, "-o", tmp_path), "folder"),
        (("add", path, folder), "--repeated"),
        (("remove", path, "cat"), "'cat'"),
        (("info", picture), "new view.png"),
        (("demo", tmp_path), "in use"),
    ]:
        status, out, err = run(*arguments)
        assert (status, out, err.count("\n")) == (1, "", 1)
        assert words in err
    assert path.read_bytes() == model_file.read_bytes()


@pytest.mark.parametrize(
    "arguments",
    [
        ("learn", "x"),
        ("lern",),
        ("learn", "x", "-o", "y", "--size", "0"),
        ("recognize", "m", "x", "--json", "--csv"),
    ],
)
def test_bad_usage(run, arguments):
    assert run(*arguments)[0] == 2


def test_demo(run, tmp_path):
    status, out, _ = run("demo", tmp_path / "demo")
    assert (status, out.count(" ok "), out.count(" unknown ")) == (0, 12, 1)
    toys = eigenview.load(tmp_path / "demo/toys.eigenview")
    scores = eigenview.evaluate(toys, tmp_path / "demo/test.csv")
    assert scores.errors["pose"].mean < 0.5
    assert scores.errors["light"].mean < 5
    second = eigenview.evaluate(toys, tmp_path / "demo/second-camera.csv")
    assert f"\n{round(12 * second.named)} of 12 get the right name" in out
    assert (second.views, second.right, second.misnamed, second.strangers_named) == (12, 1, 0, 0)
    assert second.named > 0.8
    assert scores.errors["pose"].mean < second.errors["pose"].mean < 2


def test_help_loads_no_numeric_library():
    code = (
        "import sys; from eigenview.cli.main import app, main;"
        "[main([name, '--help']) for name in app if not name.startswith('-')];"
        "sys.exit(bool({'numpy', 'numba', 'cv2', 'scipy'} & set(sys.modules)))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True)
    assert (done.returncode, b"--pattern" in done.stdout) == (0, True)
