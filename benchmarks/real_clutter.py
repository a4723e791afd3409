"""Objects in real clutter, on a desk and in a hand, without a network and with one."""

import csv
import time
from functools import partial
from itertools import groupby
from typing import NamedTuple

import cv2
import numpy as np

import eigenview
from benchmarks import backbone, shoots
from benchmarks.common import around, data, duration, header, one_by_one, picture, race, row
from benchmarks.second_shoot import FAR_OFF

SAME_BOX = 0.3  # intersection over union
DENSE_SIZE = 896, 672


class Truth(NamedTuple):
    """An object in a frame. A case is "whole", "hidden", "optional" or "stranger"."""

    object: str
    case: str = "whole"
    pose: float | None = None
    box: tuple[float, ...] | None = None

    def is_met_by(self, match):
        if match.object != self.object or self.box is None:
            return match.object == self.object
        corners = np.array([self.box, match.box])
        starts, sizes = corners[:, :2], corners[:, 2:]
        shared = np.maximum((starts + sizes).min(axis=0) - starts.max(axis=0), 0).prod()
        return shared / (sizes.prod(axis=1).sum() - shared) > SAME_BOX


def clutter():
    """The model of `real/clutter`, and each frame with what is in it."""
    folder = data("real", "clutter")
    with (folder / "test.csv").open(newline="") as file:
        frames = [
            (picture(folder / name), [_truth(each) for each in rows])
            for name, rows in groupby(csv.DictReader(file), key=lambda each: each["file"])
        ]
    return eigenview.learn(folder / "learn.csv"), frames


def _truth(cells):
    box = tuple(float(cells[name]) for name in ("x", "y", "width", "height"))
    return Truth(cells["object"], cells["case"], float(cells["pose"]), box)


def frames_of(model, shots):
    """Pictures of one object each, in the same form."""
    cases = ("whole" if shot.object in model.objects else "stranger" for shot in shots)
    return [
        (shot.image, [Truth(shot.object, case, shot.angle)])
        for shot, case in zip(shots, cases, strict=True)
    ]


class Tally(NamedTuple):
    """The answers on some frames, for the objects of one case."""

    found: list[bool]
    poses: np.ndarray  # the error and the half-width of each that is "ok"
    false: int
    strangers_named: int
    seconds: float

    @classmethod
    def of(cls, model, frames, case="whole", **options):
        found, poses, times, false, strangers = [], [], [], 0, 0
        for image, truths in frames:
            start = time.perf_counter()
            left = [each for each in model.recognize(image, **options) if each.object]
            times.append(time.perf_counter() - start)
            for truth in truths:
                match = next(filter(truth.is_met_by, left), None)
                left = [each for each in left if each is not match]
                if truth.case == case:
                    found.append(match is not None)
                    if match and match.status == "ok" and truth.pose is not None:
                        poses.append((around(match.pose, truth.pose), match.uncertainty["pose"]))
            if truths[0].case == "stranger":
                strangers += bool(left)
            else:
                false += len(left)
        return cls(found, np.reshape(poses, (-1, 2)), false, strangers, float(np.median(times)))

    def cells(self, frames):
        errors, widths = self.poses.T
        strangers = sum(truths[0].case == "stranger" for _, truths in frames)
        return (
            f"{np.mean(self.found):.0%}",
            f"{self.false / len(frames):.3f}",
            f"{self.strangers_named} of {strangers}" if strangers else "-",
            f"{len(errors) / len(self.found):.0%}" if len(errors) else "-",
            f"{np.median(errors):.1f}°" if len(errors) else "-",
            f"{np.mean(errors <= widths):.0%}" if len(errors) else "-",
            str(np.sum(errors > np.maximum(FAR_OFF, 2 * widths))) if len(errors) else "-",
            duration(self.seconds),
        )


def real_clutter():
    """No option is given but `occlusion`, where it is stated.

    Each cell has the figure without a network, and then with `facebook/dinov2-small` if the extra
    `deep` is installed. In `clutter`, a match finds an object if it has its name and their boxes
    overlap by an IoU over 0.3; any other name is false. Pose figures are of the answers that are
    "ok", and a wrong pose is off by over both 10° and twice its interval. The weights of an
    overlay's evidence were fitted on every second frame of these sets. All other limits were chosen
    with all of the frames in view, so these figures are optimistic.
    """
    try:
        backbone.network()
        versions = (lambda model: model, backbone.with_backbone)
    except eigenview.OptionError:
        versions = (lambda model: model,)
    header(
        *("Set", "Objects", "Named", "False names a frame", "Look-alike named", '"ok"'),
        *("Median pose error", "Held", "Wrong poses", "Time"),
    )

    def report(label, models, frames, case="whole", **options):
        tallies = [Tally.of(model, frames, case, **options) for model in models]
        pairs = zip(*(each.cells(frames) for each in tallies), strict=True)
        row(label, len(tallies[0].found), *(" → ".join(dict.fromkeys(each)) for each in pairs))

    model, cluttered = clutter()
    in_clutter = [version(model) for version in versions]
    report("`clutter`, whole", in_clutter, cluttered)
    report(
        "`clutter`, 10 to 50% hidden, `occlusion`", in_clutter, cluttered, "hidden", occlusion=True
    )
    model = shoots.webcam().model
    models = [version(model) for version in versions]
    for name in ("desk", "room", "hand", "room_hand"):
        frames = frames_of(model, shoots.listed(data("rendered", "webcam", f"{name}.csv")))
        held = name.endswith("hand")
        report(f"`webcam`, `{name}`" + ", `occlusion`" * held, models, frames, occlusion=held)
    for load, name, occlusion in (
        (shoots.home_rig, "`home-rig`, the other", False),
        (shoots.lamps, "`lamps`", True),
    ):
        model, _, tests = load()
        models, frames = [version(model) for version in versions], frames_of(model, tests[name])
        report(name + ", `occlusion`" * occlusion, models, frames, occlusion=occlusion)
    if len(in_clutter) > 1:
        print()
        _beside_dense(in_clutter[1], [image for image, _ in cluttered[::8]])


def _beside_dense(model, images):
    """The peer only runs the network over the frame, and compares nothing."""
    import torch
    from transformers import AutoModel

    network = AutoModel.from_pretrained(backbone.NETWORK).eval()

    def dense(image):
        pixels = torch.from_numpy(cv2.resize(image, DENSE_SIZE)).permute(2, 0, 1)[None] / 255
        with torch.inference_mode():
            network(pixel_values=pixels)

    header(
        "A frame of `clutter`, with the backbone", "eigenview", "The network, densely", "Speed-up"
    )
    ways = {
        "No option": model.recognize,
        "`occlusion`": partial(model.recognize, occlusion=True),
        "dense": dense,
    }
    times = race({name: one_by_one(work, images) for name, work in ways.items()}, rounds=2)
    peer = times.pop("dense")
    for name, ours in times.items():
        row(name, duration(ours / len(images)), duration(peer / len(images)), f"{peer / ours:.1f}x")
