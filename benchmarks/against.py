"""Compare this checkout with another commit: python -m benchmarks.against COMMIT.

Each runs its own benchmarks, in a process of its own, and only public calls are watched.
"""

import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from contextlib import ExitStack, redirect_stdout
from functools import partial
from pathlib import Path

import numpy as np

import eigenview
from benchmarks import cell, faces, robust, speed
from benchmarks.common import around, duration, header, one_by_one, row, sides

ROOT = Path(__file__).parent.parent
ANSWERS = {
    "coil100-36": lambda: _scored("coil100-36"),
    "cars": lambda: _scored("cars"),
    "orl": lambda: _scored("orl", faces.learned, cropped=True),
    "occlusion": robust.occlusion,
    "search": robust.search,
    "twins": cell.twins,
    "symmetry": cell.symmetry,
    "table": cell.on_the_table,
}
ROUNDS = {"one image": 61, "a batch": 31, "learning": 9, "--help": 31}
ROUNDS |= {"one image, `nearest`": 61, "a batch, `nearest`": 31}


def _scored(split, learn=lambda views: views.learn(), **options):
    to_learn, to_test = sides(split)
    to_test.evaluate(learn(to_learn, **options))


def serve():
    """Answer each line of standard input with a benchmark's matches, or with a time."""
    learn, test = sides("coil100-36")
    images = [test.images[i] for i in np.random.default_rng(0).permutation(len(test.images))]
    command = [sys.executable, "-m", "eigenview", "--help"]
    timed = {"learning": learn.learn, "--help": partial(subprocess.check_output, command)}
    for label, model in (("", learn.learn()), (", `nearest`", learn.learn(**speed.NEAREST))):
        timed[f"one image{label}"] = one_by_one(model.recognize, images[:900])
        timed[f"a batch{label}"] = lambda model=model: list(model.recognize_many(images))
    for name in map(str.strip, sys.stdin):
        start = time.perf_counter()
        result = _matches_of(ANSWERS[name]) if name in ANSWERS else timed[name]()
        print(json.dumps(result if name in ANSWERS else time.perf_counter() - start), flush=True)


def _matches_of(benchmark):
    matches, recognize, evaluate = [], eigenview.Model.recognize, eigenview.evaluate

    def recognized(*arguments, **options):
        matches.extend(found := recognize(*arguments, **options))
        return found

    def evaluated(*arguments, **options):
        scores = evaluate(*arguments, **options)
        matches.extend(each.match for each in scores.outcomes if each.match)
        return scores

    eigenview.Model.recognize, eigenview.evaluate = recognized, evaluated
    with redirect_stdout(io.StringIO()):
        benchmark()
    eigenview.Model.recognize, eigenview.evaluate = recognize, evaluate
    return [(match.status, match.object, match.nearest, match.pose or 0) for match in matches]


def compare(commit):
    with ExitStack() as stack:
        other = stack.enter_context(tempfile.TemporaryDirectory())
        archive = subprocess.check_output(["git", "archive", commit, "src", "benchmarks"], cwd=ROOT)
        stack.enter_context(tarfile.open(fileobj=io.BytesIO(archive))).extractall(
            other, filter="data"
        )
        servers = [stack.enter_context(_server(each)) for each in (other, ROOT)]

        def ask(server, name):
            print(name, file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())

        header("Benchmark", "Matches", "Other statuses or names", "Largest change of pose")
        for name in ANSWERS:
            pairs = list(zip(*(ask(server, name) for server in servers), strict=True))
            changed = sum(old[:3] != new[:3] for old, new in pairs)
            row(name, len(pairs), changed, f"{max(around(a[3], b[3]) for a, b in pairs):.4f}°")
        print()
        header("Work", commit, "This checkout", "Median of the ratios")
        for name, rounds in ROUNDS.items():
            times = np.array([[ask(server, name) for server in servers] for _ in range(rounds)])
            row(
                name,
                *map(duration, times.min(axis=0)),
                f"{np.median(times[:, 1] / times[:, 0]):.3f}",
            )


def _server(root):
    environment = os.environ | {"PYTHONPATH": str(Path(root, "src")), "PYTHONDONTWRITEBYTECODE": ""}
    command = [sys.executable, "-c", f"import runpy; runpy.run_path({__file__!r})['serve']()"]
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    return subprocess.Popen(command, cwd=root, env=environment, text=True, **pipes)


if __name__ == "__main__":
    compare(*sys.argv[1:])
