"""Threads, processes, a cluster, and changes to a large model."""

import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest

import eigenview
from eigenview.cli.main import app
from eigenview.files import images
from tests.test_robust import behind_a_finger
from tests.toys import assert_is, learn_toys, saved, shoot, views

PICTURES = [shoot(name, pose) for name in ("duck", "mug", "truck") for pose in range(4, 360, 50)]


def test_one_model_serves_many_threads(model):
    pictures = [*PICTURES, behind_a_finger(shoot("house", 30))] * 4
    fresh = pickle.loads(pickle.dumps(model))  # its lazy parts are then made in the race
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda each: fresh.recognize(each, occlusion=True), pictures))
    assert answers == [model.recognize(each, occlusion=True) for each in pictures]


@pytest.mark.parametrize("kind", ["threads", "processes"])
def test_any_executor_gives_the_same_model_and_answers(model, kind, tmp_path):
    spawn, failed = multiprocessing.get_context("spawn"), []
    with ThreadPoolExecutor(2) if kind == "threads" else ProcessPoolExecutor(1, spawn) as executor:
        assert saved(learn_toys(executor=executor), tmp_path) == saved(model, tmp_path)
        options = {"executor": executor, "on_error": lambda image, _: failed.append(image)}
        answers = list(model.recognize_many(["gone.png", *PICTURES], **options))
    assert (answers[0], failed) == ([], ["gone.png"])
    assert answers[1:] == list(map(model.recognize, PICTURES))


@pytest.mark.filterwarnings("ignore")  # the killed worker leaves its sockets behind
def test_a_cluster_that_loses_a_worker(model, folder, run, tmp_path):
    import dask
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 100}
    # Dask would give its workers' BLAS one thread, which splits sums, and so rounds, otherwise.
    as_here = {f"{each}_NUM_THREADS": None for each in ("OMP", "MKL", "OPENBLAS")}
    with (
        dask.config.set({"distributed.nanny.pre-spawn-environ": as_here}),
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        victims = list(client.run(os.getpid).values())[:1]

        def kill(task, *_):
            if task == "Describing views" and victims:
                os.kill(victims.pop(), signal.SIGKILL)

        learned = learn_toys(executor=client.get_executor(), progress=kill)
        assert not victims
        assert saved(learned, tmp_path) == saved(model, tmp_path)
        far = "--scheduler", cluster.scheduler_address
        assert run("learn", folder, "-o", tmp_path / "m", *far)[0] == 0
        assert run("recognize", tmp_path / "m", folder, *far) == run(
            "recognize", tmp_path / "m", folder
        )


def test_a_large_model_learns_only_what_changed(tmp_path):
    pictures, labels = views(["duck", "house"], range(0, 360, 30))
    tints = np.random.default_rng(0).uniform(0.3, 1, (30, 3))
    large = eigenview.learn(
        [(each * tint).astype(np.uint8) for tint in tints for each in pictures],
        objects=[f"{name} {i}" for i in range(30) for name in labels["objects"]],
        parameters={"pose": labels["parameters"]["pose"] * 30},
    )
    pictures, labels = views(["mug"], range(0, 360, 30))
    grown = large.add(pictures, **labels).remove("duck 3")
    grown.save(tmp_path / "m")
    assert grown.universal is large.universal and "duck 3" not in grown.objects
    assert_is(eigenview.load(tmp_path / "m").recognize(shoot("mug", 45)), "mug", 45, 4)
    twinned = grown.add(pictures, **labels | {"objects": "mug again"})
    assert ("mug", "mug again") in twinned.advice.alike
    assert twinned.remove("house 1").universal is not large.universal  # the changes have added up


def test_help_imports_no_numeric_library():
    commands = [[name] for name in app if not name.startswith("-")] + [["faces", "learn"], []]
    script = (
        "import sys; from eigenview.cli.main import main;"
        f"[main([*c, '--help']) for c in {commands}];"
        "sys.exit(str({'numpy', 'numba', 'scipy', 'cv2', 'PIL'} & set(sys.modules)))"
    )
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True).stderr.strip()
        == b"set()"
    )


@pytest.mark.skipif(sys.platform != "linux", reason="it caps memory as Linux does")
def test_absurd_sizes_are_refused_under_a_cap_on_memory_and_time(model_file, tmp_path):
    (tmp_path / "huge.pgm").write_bytes(b"P5 60000 60000 255 ")
    (tmp_path / "header.eigenview").write_bytes((1 << 60).to_bytes(8, "little") + b"{}")
    for name, size in (("large.eigenview", 17 << 30), ("large.csv", 1 << 30)):
        with (tmp_path / name).open("wb") as file:
            file.truncate(size)
    images.write(tmp_path / "small.png", shoot("duck", 0))
    script = f"""
import resource, numpy as np, eigenview
model = eigenview.load({str(model_file)!r})
model.recognize("small.png"), eigenview.learn, eigenview.compress, eigenview.templates
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + (400 << 20),) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (int(sum(resource.getrusage(0)[:2])) + 10,) * 2)
for call in (
    lambda: model.recognize("huge.pgm"),
    lambda: model.recognize(np.broadcast_to(np.uint8(0), (20000, 20000, 3))),
    lambda: eigenview.templates.find("small.png", "huge.pgm"),
    lambda: eigenview.compress("huge.pgm", "a"),
    lambda: eigenview.load("header.eigenview"),
    lambda: eigenview.load("large.eigenview"),
    lambda: eigenview.learn("large.csv"),
    lambda: eigenview.learn(["small.png"] * 1_000_001, objects="duck"),
):
    try:
        call()
    except eigenview.EigenviewError as error:
        print(error)
"""
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    wanted = ["150 megapixels"] * 4 + ["not an eigenview model", "16 GB", "200 MB", "250,000"]
    assert [w in line for w, line in zip(wanted, done.stdout.splitlines(), strict=True)] == [
        True
    ] * 8
