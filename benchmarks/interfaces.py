"""Each feature through each interface, beside its peer or its floor."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import cv2
import numpy as np

import eigenview
from benchmarks import browser, clutter, scenes
from benchmarks.common import data, duration, header, one_by_one, picture, race, row, sides
from benchmarks.photographs import photograph
from eigenview.files.video import Film
from eigenview.rig.solids import TOYS
from eigenview.rig.studio import Studio

EIGENVIEW, SCRIPT = ("-m", "eigenview"), (Path(__file__).with_name("plain_script.py"),)


def measured_run(*arguments, **environment):
    """The seconds and peak bytes of a Python command. A launcher keeps this process's peak out."""
    launcher = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-c", launcher, sys.executable, *map(str, arguments)]
    done = subprocess.run(command, check=True, capture_output=True, env=os.environ | environment)
    seconds, peak = done.stdout.split()
    return float(seconds), int(peak) * (1 if sys.platform == "darwin" else 1024)


def whole_process():
    """The command line on COIL-100, from start to exit, beside a scikit-learn script at 128 px."""
    header("Command", "Time", "Peak memory", "Peer", "Peer's time", "Speed-up")
    with tempfile.TemporaryDirectory() as folder:
        model, theirs, learn, test = (Path(folder, n) for n in ("m", "joblib", "learn", "test"))
        for path in data("coil100").glob("*.png"):
            side = test if int(path.stem.split("__")[1]) % 10 else learn
            side.mkdir(exist_ok=True)
            (side / path.name).symlink_to(path.resolve())
        one, numpy = test / "obj1__5.png", ("-c", "import numpy")
        for label, ours, peer in (
            (
                "`learn`, 3,600 files",
                ("learn", learn, "-o", model),
                (*SCRIPT, "learn", learn, theirs),
            ),
            (
                "`recognize`, 3,600 files",
                ("recognize", model, test),
                (*SCRIPT, "recognize", theirs, test),
            ),
            (
                "`recognize`, one file",
                ("recognize", model, one),
                (*SCRIPT, "recognize", theirs, one),
            ),
            ("`--help`", ("--help",), numpy),
            ("`learn --help`", ("learn", "--help"), numpy),
        ):
            rounds = [
                (measured_run(*EIGENVIEW, *ours), measured_run(*peer))
                for _ in range(2 if "3,6" in label else 5)
            ]
            (seconds, peak), (other, _) = map(min, zip(*rounds, strict=True))
            name = "`import numpy`" if peer is numpy else "The script"
            row(
                label,
                f"{seconds:.2f} s",
                f"{peak / 1e6:.0f} MB",
                name,
                f"{other:.2f} s",
                f"{other / seconds:.2f}x",
            )

        page = Path(folder, "report.html")
        built = measured_run(
            *EIGENVIEW, "report", model, data("splits", "coil100-36-test.csv"), "-o", page
        )[0]
        opening = ""
        if browser.CHROMIUM:
            with browser.opened(page) as (opened, _):
                taken = opened.evaluate("performance.getEntriesByType('navigation')[0].duration")
                opening = f", and {taken / 1e3:.2f} s to open in Chromium"
        cold = [
            measured_run(*EIGENVIEW, "demo", Path(folder, "demo"), NUMBA_CACHE_DIR=folder)[0]
            for _ in range(2)
        ]
        print(
            f"\nThat model takes {model.stat().st_size / 100e6:.2f} MB for each object of 36 views."
            f"\nIts report, with the test split, is {page.stat().st_size / 1e6:.1f} MB; it takes "
            f"{built:.1f} s to build{opening}.\n`demo` takes {cold[0]:.0f} s the first time, while "
            "it compiles into a cache outside the package, as a read-only install\ndoes, and "
            f"{cold[1]:.0f} s after that."
        )


def _as_webp(pixels):
    return cv2.imencode(".webp", pixels, [cv2.IMWRITE_WEBP_QUALITY, 90])


def every_feature():
    """What the sections above leave out, at a small and a large input, beside its floor."""
    header("Work", "eigenview", "Floor", "Its time", "Times the floor")

    def beside(label, ours, name, floor):
        times = race({"ours": ours, "floor": floor}, rounds=2)
        row(
            label,
            duration(times["ours"]),
            name,
            duration(times["floor"]),
            f"{times['ours'] / times['floor']:.1f}",
        )

    learn, test = sides("coil100-36")
    some = learn.where(np.arange(len(learn.images)) < 36 * 5)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "m")
        for label, model in (("5 objects", some.learn()), ("100 objects", learn.learn())):
            model.save(path)
            beside(
                f"`load`, {label}",
                partial(eigenview.load, path),
                "Reading the file",
                path.read_bytes,
            )
            frame = clutter.pasted(test.images[:3], np.random.default_rng(0))[0]
            blur = partial(cv2.GaussianBlur, frame.astype(np.float32), (0, 0), 2)
            beside(
                f"`search=True`, 640 x 480, {label}",
                partial(model.recognize, frame, search=True),
                "One blur",
                blur,
            )
            hidden = scenes.frame(
                [clutter.cut_away(test.images[0], 0.25, np.random.default_rng(0))],
                np.random.default_rng(0),
            )
            beside(
                f"`occlusion=True`, 640 x 480, {label}",
                partial(model.recognize, hidden, occlusion=True),
                "One blur",
                blur,
            )
        files = sorted(data("coil100").glob("*.png"))
        for count in (20, 2000):
            decode = lambda count=count: [picture.__wrapped__(each) for each in files[:count]]  # noqa: E731
            beside(
                f"`recognize_many`, {count} files",
                lambda count=count: list(model.recognize_many(files[:count])),
                "Decoding, one core",
                decode,
            )
        large = cv2.resize(scenes.frame(test.images[:1], np.random.default_rng(0)), (6000, 4000))
        beside(
            "`recognize`, 24 megapixels", partial(model.recognize, large), "Copying it", large.copy
        )
        for size in ((320, 240), (1920, 1080)):
            shots = (
                cv2.resize(Studio().shoot(TOYS["mug"], pose), size) for pose in range(0, 470, 4)
            )
            film = scenes.write_film(Path(folder, "mug.mp4"), shots)
            label, decode = (
                "a film of {} x {}".format(*size),
                lambda film=film: sum(1 for _ in Film(film)),
            )
            beside(f"`learn`, {label}", partial(eigenview.learn, film), "Decoding", decode)
            mug = eigenview.learn(film)
            beside(
                f"`track`, {label}",
                lambda film=film, mug=mug: list(mug.track(film)),
                "Decoding",
                decode,
            )
        for count in (12, 360):
            pictures = learn.images[:count]
            encode = one_by_one(_as_webp, pictures)
            beside(
                f"`compress`, {count} pictures",
                partial(eigenview.compress, pictures, Path(folder, "a")),
                "Saving WebP",
                encode,
            )
        heads = sides("heads")[0]
        people = eigenview.faces.learn(heads.images[18:30], objects=heads.objects[18:30])
        cascade = cv2.CascadeClassifier(cv2.data.haarcascades + "haarcascade_frontalface_alt2.xml")
        for size in ((512, 512), (4000, 4000)):
            grey = photograph("astronaut.png", size)
            beside(
                "A face in {} x {}".format(*size),
                partial(people.recognize, grey),
                "The cascade alone",
                partial(cascade.detectMultiScale, grey, 1.1, 4),
            )
