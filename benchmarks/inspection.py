"""Faulty parts, parts that touch, and what inspecting them costs."""

import csv
import json
import time
from collections import Counter
from functools import cache, partial

import cv2
import numpy as np

import eigenview
from benchmarks.backbone import NETWORK
from benchmarks.common import data, duration, header, one_by_one, picture, race, row, sides
from eigenview.recognition.request import Query
from eigenview.rig.backlight import Backlight, Placed

CAMERA = Backlight()  # the rendered cell has the same frame and scale
CELLS = {
    "`backlight`, one picture a part": ("backlight", "learn1.csv", True),
    "`belt`, 24 pictures a part": ("belt", "learn24.csv", False),
    "`belt`, one picture a part": ("belt", "learn1.csv", True),
}
NEAR = 20  # pixels between a match and its part


@cache
def cell_model(scene, manifest, rotations):
    return eigenview.learn(data("rendered/cell", scene, manifest), rotations=rotations, fixed=True)


def _rows(*path):
    with data(*path).open(newline="") as file:
        return list(csv.DictReader(file))


def singles(scene):
    """Each picture of one part: its true name, its pixels, and the map from mm on the part."""
    for each in _rows("rendered/cell", scene, "single.csv"):
        placed = Placed(None, *(float(each[name]) for name in ("x", "y", "rotation")))
        origin, *axes = CAMERA.on_part(placed, [(0, 0), (1, 0), (0, 1)])
        to_picture = np.column_stack([*(axis - origin for axis in axes), origin])
        yield each["object"], picture(data("rendered/cell", scene, each["file"])), to_picture


@cache
def true_defect(scene, name):
    """Where a kind of fault lies on its part, in mm, from the true poses and not from a model."""
    steps = np.array([[0.3, 0, -21], [0, 0.3, -21], [0, 0, 1]])

    def usual(wanted):
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        upright = [
            cv2.warpAffine(pixels, to_picture @ steps, (140, 140), flags=flags)
            for each, pixels, to_picture in singles(scene)
            if each == wanted
        ]
        return np.atleast_3d(np.median(upright, axis=0)).mean(axis=2)

    change = cv2.GaussianBlur(np.abs(usual(name) - usual(name.split("_")[0])), (0, 0), 1)
    return steps @ (*np.argwhere(change > 0.6 * change.max()).mean(axis=0)[::-1], 1)


def _covers(match, point):
    boxes = (defect.box for defect in match.defects)
    return any(0 <= point[0] - x <= w and 0 <= point[1] - y <= h for x, y, w, h in boxes)


def cell_counts(scene, manifest, rotations):
    """Of the good parts, the scratched and the other faulty ones: how many, and what was said."""
    model, counts = cell_model(scene, manifest, rotations), Counter()
    for name, pixels, to_picture in singles(scene):
        match = model.recognize(pixels)[0]
        kind = "good" if name in model.objects else "scratch" if "scratch" in name else "faulty"
        counts.update([kind, (kind, match.status)])
        counts[kind, "named"] += match.object == name.split("_")[0]
        if kind != "good" and "flipped" not in name and (kind, scene) != ("scratch", "backlight"):
            counts["local"] += 1
            counts["covered"] += _covers(match, to_picture @ true_defect(scene, name))
    return counts


def screw_scores(**options):
    model = eigenview.learn(data("real/screws/more.csv"), fixed=True, **options)
    good, faulty = (data("real/screws", name) for name in ("test.csv", "faulty.csv"))
    return eigenview.evaluate(model, good, faulty=faulty)


def _stained(model, pixels, random):
    """With a square a tenth as wide as the object, and 85 grey levels darker or lighter."""
    (match,), pixels = model.recognize(pixels, inspect=False), pixels.copy()
    half = max(match.box[2:]) // 20
    inside = cv2.erode(match.mask.view(np.uint8), np.ones((2 * half + 1,) * 2))
    y, x = random.choice(np.argwhere(inside))
    spot = pixels[y - half : y + half + 1, x - half : x + half + 1]
    spot[:] = (spot + np.where(spot.mean() < 128, 85, -85)).clip(0, 255)
    return pixels


def faulty_parts():
    """Good and faulty parts under a fixed camera. All models have `fixed=True`.

    The cell is rendered, with 40 good parts and 64 faulty ones in each scene. Models of one picture
    a part have `rotations=True`. The faults are an extra hole, a notch, a wrong bore, a burr, a
    crack, a missing hole, a part that is upside down, and a scratch, which cannot show on the
    backlight. A defect is *covered* if a reported box holds its middle.

    The screws are photographs: 84 good ones are learned, and 40 good and 25 faulty ones are shown.
    On the turntable, a square a tenth as wide as the object is also planted on each test view, 85
    grey levels darker or lighter.

    The constants of inspection were chosen with all of these pictures in view.
    """
    header(
        "Cell", 'Good: "ok"', "Named", 'Faulty: "ok"', '"defective"', 'Scratched: "ok"', "Covered"
    )
    for label, cell in CELLS.items():
        n = cell_counts(*cell)
        keys = ("good", "ok"), ("good", "named"), ("faulty", "ok"), ("faulty", "defective")
        cells = (f"{n[key]} of {n[key[0]]}" for key in (*keys, ("scratch", "ok")))
        row(label, *cells, f"{n['covered']} of {n['local']}")

    print()
    header("Screws", "Area under the ROC curve", 'Good: "ok"', 'Faulty: "ok"')
    for label, options in {
        "With `rotations=True`": {"rotations": True},
        "With that and DINOv2-small": {"rotations": True, "backbone": NETWORK},
        "With neither": {},
    }.items():
        scores = screw_scores(**options)
        faults, good = scores.faults, scores.statuses.get("ok", 0) / scores.views
        row(label, f"{faults.auroc:.3f}", f"{good:.0%}", f"{faults.misses:.0%}")

    print()
    header("Turntable", "Views", 'Good: "defective"', 'With a spot: "ok"')
    for name in ("coil20-raw-36", "cars"):
        (learn, test), random = sides(name), np.random.default_rng(0)
        model = learn.learn(fixed=True)
        stained = [_stained(model, each, random) for each in test.images]
        faults = test.evaluate(model, faulty=stained).faults
        row(f"`{name}`", len(stained), f"{faults.false_alarms:.1%}", f"{faults.misses:.1%}")


def group_counts(cell, kind, **options):
    """What was said of the parts in the pictures of one kind, and how many other names were."""
    model, counts = cell_model(*cell), Counter()
    truth = json.loads(data("rendered/cell", cell[0], "truth.json").read_text())
    for file in (each for each in truth if each.startswith(kind)):
        left = model.recognize(data("rendered/cell", cell[0], file), **options)
        for name, x, y, *_ in truth[file]:
            at = CAMERA.pixels((x, y))
            own = [m for m in left if m.object == name and np.hypot(*(at - m.position)) < NEAR][:1]
            counts.update(["parts", *("named" for _ in own), *(each.status for each in own)])
            left = [each for each in left if each not in own]
        counts["false"] += sum(each.object is not None for each in left)
    return counts


def touching():
    """Good parts that touch or overlap, in the rendered cell of [inspection](#inspection).

    Each row has five pictures of two pairs. A part is *named* if a match within 20 pixels has its
    name, and any other name is false. The constants were chosen with these pictures in view.
    """
    header("Cell", "Parts", "Named", '"ok"', '"defective"', "False names")
    for label, cell in CELLS.items():
        for case, kind, options in (
            ("Touching", "touching", {}),
            ("Overlapping", "overlapping", {}),
            ("Overlapping, `occlusion=True`", "overlapping", {"occlusion": True}),
        ):
            n = group_counts(cell, kind, **options)
            row(label, case, f"{n['named']} of {n['parts']}", n["ok"], n["defective"], n["false"])


def _resnet_pass():
    import torch
    from transformers import ResNetConfig, ResNetModel

    config = ResNetConfig(layer_type="basic", depths=[2] * 4, hidden_sizes=[64, 128, 256, 512])
    network = ResNetModel(config).eval().to(memory_format=torch.channels_last)
    pixels = torch.rand(1, 3, 256, 256).to(memory_format=torch.channels_last)
    return torch.inference_mode()(lambda _: network(pixels))


def speed():
    """One good part, beside one forward pass of ResNet-18 at 256 pixels.

    That pass is the least that PatchCore costs. It runs in PyTorch on all cores, with its channels
    last and with random weights. *In all* is `recognize` on a decoded frame, and *inspection* is
    that stage of it. The first call for an object builds its
    variation model.
    """
    forward, cases = _resnet_pass(), {}
    for label, cell in CELLS.items():
        model = cell_model.__wrapped__(*cell)
        shown = [pixels for name, pixels, _ in singles(cell[0]) if name in model.objects]
        cases[label] = model, shown
    cases["`screws`, 84 pictures, 450 pixels long"] = (
        eigenview.learn(data("real/screws/more.csv"), fixed=True, rotations=True),
        [picture(data("real/screws", each["file"])) for each in _rows("real/screws/test.csv")],
    )
    for name in ("coil20-raw-36", "cars"):
        learn, test = sides(name)
        cases[f"`{name}`"] = learn.learn(fixed=True), test.images[:: len(test.images) // 36]
    _load_machine_code()
    header("Model", "First call", "In all", "Inspection", "ResNet-18", "Times as fast")
    for label, (model, shown) in cases.items():
        start = time.perf_counter()
        model.recognize(shown[0])
        first = time.perf_counter() - start
        contestants = {
            "whole": one_by_one(model.recognize, shown),
            "stage": one_by_one(lambda call: call(), [_stage(model, each) for each in shown]),
            "peer": one_by_one(forward, shown),
        }
        whole, stage, peer = (each / len(shown) for each in race(contestants).values())
        times = map(duration, (first, whole, stage, peer))
        row(label, *times, f"{peer / stage:.0f}")


def _stage(model, pixels):
    pipeline, request = model.pipeline, model.request({"search": False})
    (found,) = pipeline.find(Query(pixels), request)
    (decisions,) = pipeline.identify([found], request._replace(inspect=False))
    return partial(pipeline.inspected, found.picture, decisions, request)


def _load_machine_code():
    cell = next(iter(CELLS.values()))
    eigenview.sensitivity(cell_model(*cell))
