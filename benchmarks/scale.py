"""A thousand objects, and a long film."""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from benchmarks import scenes
from benchmarks.common import Split, header, one_by_one, race, row, sides
from benchmarks.interfaces import EIGENVIEW, measured_run
from eigenview.rig.solids import TOYS
from eigenview.rig.studio import Studio


class Variant(NamedTuple):
    """A COIL picture, turned by quarters and narrowed. It is made only when it is read."""

    image: np.ndarray
    number: int

    def __array__(self, *_, **__):
        turn = cv2.getRotationMatrix2D((63.5, 63.5), 90 * self.number, 1)
        narrow = (1, 0.78, 0.6)[self.number // 4]
        warp = turn @ [[narrow, 0, 63.5 * (1 - narrow)], [0, 1, 0], [0, 0, 1]]
        return cv2.warpAffine(self.image, warp, (128, 128), borderValue=self.image[0, 0].tolist())


def derived(splits, variants):
    views = [
        (Variant(image, number), f"{name}-{number}", pose)
        for number in variants
        for split in splits
        for image, name, pose in zip(
            split.images, split.objects, split.parameters["pose"], strict=True
        )
    ]
    images, names, poses = zip(*views, strict=True)
    return Split(list(images), np.array(names), {"pose": np.array(poses)})


def measure(objects):
    """Run in a process of its own, so that the peak memory is this work's."""
    both = sides("coil100-36")
    extra = derived([side.where(side.objects == "obj1") for side in both], [10])
    extra.learn().add(
        extra.images, objects="again", parameters=extra.parameters
    )  # loads the machine code
    variants, names = 10, np.unique(both[0].objects)[:: 1000 // objects]
    both = [side.where(np.isin(side.objects, names)) for side in both]
    views, start = derived(both, range(variants)), time.perf_counter()
    model = views.learn()
    learning, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    random = np.random.default_rng(0)
    shown = [np.asarray(views.images[i]) for i in random.integers(len(views.images), size=2000)]
    one = race({"": one_by_one(model.recognize, shown)}, rounds=2)[""] / len(shown)
    start = time.perf_counter()
    model.add(extra.images, objects=extra.objects, parameters=extra.parameters)
    adding = time.perf_counter() - start
    del model
    test = derived(both[1:], range(variants))
    scores = test.where(random.random(len(test.images)) < 100 / objects).evaluate(
        derived(both[:1], range(variants)).learn()
    )
    return (
        learning,
        peak * 1024,
        one,
        adding,
        scores.right,
        scores.errors["pose"].mean,
        scores.misnamed,
    )


def thousand_objects():
    """Objects derived from COIL-100, by turning its pictures by quarters and narrowing them.

    Times are with 72 views each. Accuracy is with 36 learned, and the others tested. The peak
    memory includes 0.35 GB of source pictures.
    """
    header(
        "Objects", "Learn", "Peak memory", "One image", "Add one", "Right", "Pose error", "Misnamed"
    )
    for objects in (100, 1000):
        command = [sys.executable, "-m", "benchmarks.scale", str(objects)]
        learning, peak, one, adding, right, error, wrong = json.loads(
            subprocess.check_output(command)
        )
        times = (
            f"{learning:.1f} s",
            f"{peak / 1e9:.1f} GB",
            f"{one * 1e6:.0f} µs",
            f"{adding:.2f} s",
        )
        row(f"{objects:,}", *times, f"{right:.2%}", f"{error:.2f}°", f"{wrong:.2%}")

    print()
    header("A film of 640 x 480", "Peak memory of `learn`", "Of `recognize`")
    turn = [Studio(size=(640, 480)).shoot(TOYS["mug"], pose) for pose in range(0, 360, 3)]
    with tempfile.TemporaryDirectory() as folder:
        for frames in (300, 3000):
            shots = (
                scenes.between(turn, angle, fade=True) for angle in np.linspace(0, 470, frames)
            )
            film, model = scenes.write_film(Path(folder, "mug.mp4"), shots), Path(folder, "m")
            commands = ("learn", film, "-o", model), ("recognize", model, film)
            row(
                f"{frames:,} frames",
                *(f"{measured_run(*EIGENVIEW, *each)[1] / 1e6:.0f} MB" for each in commands),
            )


if __name__ == "__main__":
    print(json.dumps(measure(int(sys.argv[1]))))
