"""Data, timing and printing for the benchmarks."""

import csv
import os
import platform
import re
import time
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

import eigenview
from eigenview.files.images import read_bytes


def data(*parts):
    return Path(os.environ["EIGENVIEW_DATA"], *parts)


def processor():
    details = Path("/proc/cpuinfo")
    names = re.findall(r"model name\s*: (.*)", details.read_text() if details.exists() else "")
    return " ".join([platform.machine(), *names[:1]])


@cache
def picture(path):
    return read_bytes(path)[0]


class Split(NamedTuple):
    """One side of a split, decoded."""

    images: list
    objects: np.ndarray
    parameters: dict

    @classmethod
    def read(cls, name):
        with data("splits", f"{name}.csv").open(newline="") as file:
            rows = list(csv.DictReader(file))
        axes = [column for column in rows[0] if column not in ("file", "object")]
        return cls(
            [picture(data("splits", row["file"])) for row in rows],
            np.array([row["object"] for row in rows]),
            {axis: np.array([float(row[axis]) for row in rows]) for axis in axes},
        )

    def where(self, kept):
        images = [image for image, keep in zip(self.images, kept, strict=True) if keep]
        return Split(images, self.objects[kept], {k: v[kept] for k, v in self.parameters.items()})

    def learn(self, **options):
        return eigenview.learn(
            self.images, objects=self.objects, parameters=self.parameters, **options
        )

    def evaluate(self, model, **options):
        return eigenview.evaluate(
            model, self.images, objects=self.objects, parameters=self.parameters, **options
        )


def sides(name):
    return Split.read(f"{name}-learn"), Split.read(f"{name}-test")


def around(first, second):
    """The absolute difference of angles, round the circle."""
    return np.abs((np.subtract(first, second) + 180) % 360 - 180)


def race(contestants, rounds=5):
    """Each contestant's best time in seconds, after a warm-up. They take turns, to share drift."""
    times = {name: [] for name in contestants}
    for _ in range(rounds + 1):
        for name, work in contestants.items():
            time.sleep(0.2)  # the last one's BLAS threads spin for a while
            start = time.perf_counter()
            work()
            times[name].append(time.perf_counter() - start)
    return {name: min(taken[1:]) for name, taken in times.items()}


def duration(seconds):
    return f"{seconds:.2f} s" if seconds > 0.3 else f"{seconds * 1e3:.1f} ms"


def one_by_one(work, items):
    def run():
        for item in items:
            work(item)

    return run


def header(*cells):
    row(*cells)
    print("|" + "---|" * len(cells))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
