"""Whole frames, other backdrops, films and tracking."""

import tempfile
from pathlib import Path

import cv2
import numpy as np

import eigenview
from benchmarks import scenes, speed
from benchmarks.common import Split, around, data, header, one_by_one, picture, row, sides
from benchmarks.trust import interval_figures
from eigenview.evaluation.scores import Evaluation, Outcome
from eigenview.rig.solids import TOYS
from eigenview.rig.studio import Studio


def masks():
    """Outlines from the pictures alone, against the masks of ETH-80 and of rendered scenes."""
    model = eigenview.learn([Studio().shoot(TOYS["duck"])], objects="any")  # only masks are read
    scores = {}
    for path in sorted(data("eth80", "images").iterdir()):
        truth = picture(data("eth80", "masks", f"{path.stem}.png"))[:, :, 0] > 127
        found = model.recognize(path)[0].mask
        grey = cv2.cvtColor(picture(path), cv2.COLOR_RGB2GRAY)
        otsu = cv2.threshold(grey, 0, 255, cv2.THRESH_OTSU)[1] > 0
        overlaps = [np.sum(each & truth) / np.sum(each | truth) for each in (found, otsu)]
        scores.setdefault(path.stem.split("-")[0], []).append(overlaps)
    header("`eth80`, mean IoU", "eigenview", "Grey Otsu")
    names = sorted(scores)
    for label, chosen in (("all", names), ("chosen on", names[::2]), ("checked on", names[1::2])):
        means = np.mean([scores[name] for name in chosen], axis=(0, 1))
        row(
            label if label == "all" else f"{label}: {', '.join(chosen)}",
            *(f"{m:.3f}" for m in means),
        )

    print()
    header("Rendered", "Mean IoU", "Lowest")
    webcam, belt = data("rendered", "webcam"), data("rendered", "cell", "belt")
    scenes_and_truths = {
        f"`webcam/{case}`": [
            (path, webcam / "masks" / case / f"{path.stem}.png")
            for path in sorted((webcam / case).glob("*.jpg"))
        ]
        for case in ("same", "lamp", "all_on_cloth")
    }
    scenes_and_truths["`cell/belt`, with hard shadows"] = [
        (path, belt / f"labels_{path.stem}.png") for path in sorted(belt.glob("apart_*.jpg"))
    ]
    for label, pairs in scenes_and_truths.items():
        overlaps = []
        for path, labels in pairs:
            truth = picture(labels)[:, :, 0]
            truth = truth > (127 if truth.max() == 255 else 0)
            found = np.any([each.mask for each in model.recognize(path)], axis=0)
            overlaps.append(np.sum(found & truth) / np.sum(found | truth))
        row(label, f"{np.mean(overlaps):.3f}", f"{min(overlaps):.3f}")


def frames():
    """Test views enlarged, anywhere in a frame of their backdrop colour.

    The exposure is 0.6 to 1, and the noise 2 grey levels.
    """
    learn, test = sides("coil100-36")
    model = learn.learn()
    half = model.remove(np.random.default_rng(0).choice(list(model.objects), 50, replace=False))
    header(
        "640 x 480 frames of `coil100-36`",
        "Right",
        "Error",
        "Right `object`",
        "Held",
        "Held, hardest third",
        "Median half-width",
        '"ok"',
        '"ok" but wrong',
        "Strangers named, 50 learned",
    )
    for label, count, most in (
        ("One object, 1 to 2.5x", 1, 2.5),
        ("One, 1 to 1.6x", 1, 1.6),
        ("Three, 1 to 1.6x", 3, 1.6),
    ):
        ours, theirs = (
            Evaluation.of(each, _in_frames(each, test, count, most)) for each in (model, half)
        )
        figures = f"{ours.right:.2%}", f"{ours.errors['pose'].mean:.2f}°", f"{ours.named:.2%}"
        row(
            label,
            *figures,
            *interval_figures([each for each in ours.outcomes if each.match]),
            f"{theirs.strangers_named:.2%}",
        )

    print()
    speed.columns()
    random = np.random.default_rng(1)
    shots = [scenes.frame([test.images[i]], random) for i in random.permutation(3600)[:200]]

    def otsu(shot):
        return cv2.threshold(cv2.cvtColor(shot, cv2.COLOR_RGB2GRAY), 0, 255, cv2.THRESH_OTSU)[1]

    peers = {
        "OpenCV grey, Otsu, components with boxes": lambda shot: cv2.connectedComponentsWithStats(
            otsu(shot)
        ),
        "The same, labels only": lambda shot: cv2.connectedComponents(otsu(shot)),
    }
    peers = {name: one_by_one(work, shots) for name, work in peers.items()}
    speed.compare("`recognize`, 640 x 480", one_by_one(model.recognize, shots), peers, len(shots))


def _in_frames(model, test, count, most):
    random, outcomes = np.random.default_rng(0), []
    for chosen in random.permutation(len(test.images)).reshape(-1, count):
        matches = model.recognize(scenes.frame([test.images[i] for i in chosen], random, most))
        for lane, i in enumerate(chosen):
            within = [each for each in matches if each.position[0] * count // 640 == lane]
            truth = {"pose": test.parameters["pose"][i]}
            outcomes.append(Outcome("", test.objects[i], truth, within[0] if within else None))
    return outcomes


def films():
    """Learning from films made of `coil20-raw` frames, and from rendered ones."""
    learn, test = sides("coil20-raw-36")
    header(
        "Film of 36 views: 1.4 turns, still lead-in, slow start, MP4",
        "Error on the other views, after one offset",
    )
    with tempfile.TemporaryDirectory() as folder:
        for fade in (False, True):
            errors = []
            for name in ("obj1", "obj2"):
                views, others = (side.where(side.objects == name) for side in (learn, test))
                pictures = (
                    scenes.between(views.images, angle, fade=fade) for angle in scenes.film_angles()
                )
                model = eigenview.learn(scenes.write_film(Path(folder, f"{name}.mp4"), pictures))
                errors.append(f"{name} {_after_offset(model, others):.2f}°")
            row(
                "Cross-faded between views" if fade else "Each view held until the next",
                ", ".join(errors),
            )
        print()
        _uneven_films(Path(folder))


def _uneven_films(folder):
    steady = np.arange(0, 470, 5.0)
    names = ("duck", "house", "mug", "truck")
    header("Rendered film: worst error of a label", *names)
    for label, angles, stated in (
        ("Steady, 1.3 turns", steady, False),
        ("Speed ±60%", scenes.by_hand(steady), False),
        ("Speed ±40%, the same in each turn", scenes.by_hand(steady, 0.4, 1), False),
        ("Speed ±60%, 0.75 turns, with `span`", scenes.by_hand(steady[:55]), True),
    ):
        cells = []
        for name in names:
            shots = (Studio().shoot(TOYS[name], angle, 10, i) for i, angle in enumerate(angles))
            film = scenes.write_film(folder / f"{name}.mp4", shots)
            try:
                model = eigenview.learn(film, span=angles[-1] if stated else None)
            except eigenview.EigenviewError:
                cells.append("refused")
                continue
            errors = [
                around(each.parameters["pose"], angles[int(each.source.split("#")[1])])
                for each in model.record.labels
            ]
            cells.append(f"{max(errors):.1f}°")
        row(label, *cells)


def _after_offset(model, test: Split):
    found = np.array([model.recognize(image)[0].pose for image in test.images])
    offset = np.degrees(np.angle(np.exp(1j * np.radians(found - test.parameters["pose"])).mean()))
    return around(found - offset, test.parameters["pose"]).mean()


def tracking():
    """`track` against `recognize` on the same frames."""
    studio = Studio(size=(1920, 1080), zoom=0.15, noise=3)
    poses = range(0, 360, 10)
    model = eigenview.learn(
        [studio.shoot(TOYS["duck"], pose, seed=pose) for pose in poses],
        objects="duck",
        parameters={"pose": poses},
    )
    still = [studio.shoot(TOYS["duck"], 52, seed=seed) for seed in range(40)]
    speed.columns()
    speed.compare(
        "`track`, rendered 1920 x 1080",
        lambda: list(model.track(still)),
        {"`recognize`": one_by_one(model.recognize, still)},
        len(still),
    )
    spreads = [
        np.std([each[0].pose for each in answers][5:])
        for answers in (model.track(still), map(model.recognize, still))
    ]
    print(
        f"\nThe pose of a still object varies by {spreads[0]:.3f}° with `track`, "
        f"{spreads[1]:.3f}° without."
    )
