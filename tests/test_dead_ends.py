"""A command whose output or workers are gone ends with one line of error."""

import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import eigenview
from eigenview.files import images
from tests.toys import shoot


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize(
    "command", ["--help", "info {0}", "recognize {0} {1} --json --draw a.webm"]
)
def test_a_full_standard_output(model_file, folder, tmp_path, command):
    words = [each.format(model_file, folder) for each in command.split()]
    with Path("/dev/full").open("w") as full:
        ended = subprocess.run(
            [sys.executable, "-m", "eigenview", *words],
            stdout=full,
            stderr=subprocess.PIPE,
            text=True,
            cwd=tmp_path,
        )
    (line,) = (each for each in ended.stderr.splitlines() if "Compiling" not in each)
    assert (ended.returncode, "standard output: No space left" in line) == (1, True)


def test_a_scheduler_with_no_workers(run, model_file, folder, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("eigenview.cli.cluster._PATIENCE", 0.5)
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=0, processes=False, **options) as cluster:
        for command in (("recognize", model_file, folder), ("learn", folder, "-o", tmp_path / "m")):
            status, _, err = run(*command, "--scheduler", cluster.scheduler_address)
            assert (status, "no workers. Start one" in err) == (1, True)


def test_the_pick_loop_on_a_model_of_rotations(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    images.write(Path("eigenview-demo/test/duck.png"), shoot("duck", 0))
    learned = eigenview.learn([shoot("duck", 0)], objects=["duck"], rotations=True)
    learned.save("eigenview-demo/toys.eigenview")
    runpy.run_path(str(Path(__file__).parents[1] / "examples/pick_loop.py"))
    *_, axis, angle, _ = capfd.readouterr().out.split()
    assert (axis, round(float(angle)) % 360) == ("rotation", 0)
