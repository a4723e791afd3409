"""A robot cell: size twins, position, symmetry, millimetres, and requests."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

import eigenview
from benchmarks import scenes, shapes
from benchmarks.common import Split, around, data, header, row, sides
from benchmarks.photographs import noisy
from eigenview.rig.solids import TOYS, union
from eigenview.rig.studio import Studio

POSES = range(0, 360, 10)


def framed(image, scale, random, shift=0.0):
    """A picture in 640 x 480 of its own backdrop, up to ``shift`` from the middle; and how far."""
    moved, image = random.uniform(-shift, shift, 2), image + np.zeros(3, np.uint8)
    corner = np.add((319.5, 239.5), moved) - scale * (np.array(image.shape[1::-1]) - 1) / 2
    warp, fill = np.column_stack([scale * np.eye(2), corner]), scenes.backdrop_of(image).tolist()
    return noisy(cv2.warpAffine(image, warp, (640, 480), borderValue=fill), random, 2), moved


def twins():
    """Objects in whole frames. A twin is the same object, 15% larger."""
    random, chosen = np.random.default_rng(0), [f"obj{n}" for n in range(4, 101, 10)]
    coil, raw = (
        [s.where(np.isin(s.objects, chosen)) for s in sides("coil100-36")],
        sides("coil20-raw-36"),
    )

    def frames(side, sizes, shift):
        views = [
            (
                framed(image, base * (size or random.uniform(0.6, most)), random, shift)[0],
                f"{label} {name} {size or 1}",
                pose,
            )
            for label, base, most, each in (
                ("coil", 1.5, 2, coil[side]),
                ("raw", 0.5, 2, raw[side]),
            )
            for image, name, pose in zip(
                each.images, each.objects, each.parameters["pose"], strict=True
            )
            for size in sizes
        ]
        images, names, poses = zip(*views, strict=True)
        return Split(list(images), np.array(names), {"pose": np.array(poses)})

    header("10 objects of COIL-100 and both of `coil20-raw`", "Named", "Misnamed", "Pose error")
    paired, single = frames(0, (1, 1.15), 0).learn(), frames(0, (1,), 0).learn()
    for label, model, test in (
        ("Each with a twin", paired, frames(1, (1, 1.15), 60)),
        ("No twins, at the learned size", single, frames(1, (1,), 30)),
        ("No twins, at 0.6 to 2x", single, frames(1, (None,), 30)),
    ):
        scores = test.evaluate(model)
        row(
            label,
            f"{scores.named:.1%}",
            f"{scores.misnamed:.1%}",
            f"{scores.errors['pose'].mean:.2f}°",
        )

    print()
    header(
        "`coil20-raw-36`, shifted by up to 70 px",
        "Standard deviation of `position`",
        "Of the box's centre",
    )
    model = raw[0].learn()
    for name in model.objects:
        positions, centres = [], []
        for image in raw[1].where(raw[1].objects == name).images:
            shift = random.uniform(-70, 70, 2)
            warp = np.column_stack([np.eye(2), shift + 80])
            match = model.recognize(
                cv2.warpAffine(image, warp, (608, 576), borderMode=cv2.BORDER_REPLICATE)
            )[0]
            positions.append(match.position - shift)
            centres.append(match.box[:2] + np.divide(match.box[2:], 2) - shift)
        row(
            name,
            *(f"{np.linalg.norm(np.std(each, axis=0)):.2f} px" for each in (positions, centres)),
        )


def symmetry():
    """Rendered parts: 36 views, 2% off centre, noise of 2 grey levels."""
    header("Order", "Found", '"ok" on new views', "Error in the period", "Found with a small mark")
    studio, poses = Studio(size=(320, 240), noise=2), np.arange(3.0, 360, 7)
    for order, solid in shapes.SYMMETRIC.items():
        plain, dotted = (
            eigenview.learn(
                shapes.off_centre(each, studio, POSES), objects="part", parameters={"pose": POSES}
            )
            for each in (solid, shapes.marked(solid))
        )
        test = shapes.off_centre(solid, studio, poses)
        scores = eigenview.evaluate(plain, test, objects="part", parameters={"pose": poses})
        found = [each.advice.symmetric.get("part", "none") or "round" for each in (plain, dotted)]
        ok = scores.statuses.get("ok", 0) / scores.views
        row(
            order or "round",
            found[0],
            f"{ok:.0%}",
            f"{scores.errors_in_period['pose'].mean:.2f}°",
            found[1],
        )
    splits = ("cars", "coil100-36", "coil100-18", "coil100-8")
    advice = {name: sides(name)[0].learn().advice for name in splits}
    counts = ", ".join(
        f"`{n}` {len(a.symmetric)} ({len(a.likely_symmetric)})" for n, a in advice.items()
    )
    print(f"\nObjects taken for symmetric (and named as likely): {counts}.")


def on_the_table():
    """Rendered scenes: a table of 300 x 200 mm, seen at 50° from 400 mm, calibrated by the board.

    Objects are learned in the middle, and shown anywhere. Without the correction, the pose is as
    the camera sees it, and the place is that of the region's centre. "Held" is how often the
    interval of an "ok" answer then holds the pose on the table.
    """
    header(
        "Object",
        "Named",
        '"ok"',
        "Place, of the table's width",
        "The same, after `zero`",
        "Pose error",
        "Without: named, place, pose, held",
    )
    solids = {"flat": shapes.FLAT} | {
        name: TOYS[name] for name in ("truck", "house", "mug", "duck")
    }
    pictures = [
        shapes.CELL.shoot(solid, pose, seed=pose) for solid in solids.values() for pose in POSES
    ]
    plain = eigenview.learn(
        pictures,
        objects=np.repeat(list(solids), len(POSES)),
        parameters={"pose": [*POSES] * len(solids)},
    )
    board, origin = shapes.board_picture()
    model, random = eigenview.calibrate(plain, board, square=30), np.random.default_rng(0)
    for name, solid in solids.items():
        results, held, axis = [], [], shapes.CELL.pixels([(0, 0)])[0]
        zeroed = eigenview.zero(model, shapes.CELL.shoot(solid), position=axis)
        for seed in range(40):
            place, pose = random.uniform(-0.5, 0.5, 2) * (shapes.TABLE - 60), random.uniform(0, 360)
            picture = shapes.CELL.shoot(solid, pose, seed=seed, at=place / shapes.MM)
            match, seen = model.recognize(picture)[0], plain.recognize(picture)[0]
            centre = model.record.cell.camera.on_table(seen.box[:2] + np.divide(seen.box[2:], 2))
            misses = [
                np.linalg.norm(each + origin - place) / shapes.TABLE[0]
                for each in (match.place, zeroed.recognize(picture)[0].place, centre)
            ]
            if seen.status == "ok":
                held.append(around(seen.pose, pose) <= seen.uncertainty["pose"])
            flags = match.object == name, match.status == "ok", seen.object == name
            results.append((*flags, *misses, around(match.pose, pose), around(seen.pose, pose)))
        named, ok, plain_named, miss, set_miss, plain_miss, error, plain_error = np.mean(
            results, axis=0
        )
        without = f"{plain_named:.0%}, {plain_miss:.1%}, {plain_error:.1f}°, {np.mean(held):.0%}"
        row(
            name,
            f"{named:.0%}",
            f"{ok:.0%}",
            f"{miss:.2%}",
            f"{set_miss:.2%}",
            f"{error:.2f}°",
            without,
        )

    lone = 0
    for seed in range(60):
        (first, second), poses = random.choice(list(solids), 2), random.uniform(0, 360, 3)
        beside = solids[second].turned(poses[0]).moved((1.1, 0, 0)).turned(poses[1])
        matches = plain.recognize(
            shapes.CELL.shoot(union(solids[first], beside), poses[2], seed=seed)
        )
        lone += len(matches) == 1 and matches[0].status == "ok"
    print(f'\nOf 60 pictures of two parts that touch, {lone} give one match that is "ok".')


def requests():
    """`recognize MODEL -` on COIL-100: 10,000 requests, one at a time, one in ten of them bad."""
    files = sorted(map(str, data("coil100").glob("*.png")))
    with tempfile.TemporaryDirectory() as folder:
        sides("coil100-36")[0].learn().save(model := Path(folder, "m"))
        command = [sys.executable, "-m", "eigenview", "recognize", model, "-"]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with subprocess.Popen(command, text=True, bufsize=1, **pipes) as process:
            process.stderr.readline()
            times, memory, in_order = [], [], 0
            for i in range(10_000):
                request = files[i * 7 % len(files)] if i % 10 else ("", "gone.png", __file__)[i % 3]
                start = time.perf_counter()
                print(request, file=process.stdin)
                answer = json.loads(process.stdout.readline())
                times.append(time.perf_counter() - start)
                in_order += answer["source"] == request and ("error" in answer) == (i % 10 == 0)
                if i in (1000, 9999):
                    memory.append(
                        int(subprocess.check_output(["ps", "-o", "rss=", str(process.pid)]))
                    )
    header(
        "Answered rightly, in order",
        "Median",
        "99th percentile",
        "Memory after 1,000 and after 10,000",
    )
    median, slow = np.percentile(times, [50, 99]) * 1e3
    row(
        in_order,
        f"{median:.2f} ms",
        f"{slow:.2f} ms",
        ", ".join(f"{each / 1e3:.0f} MB" for each in memory),
    )
