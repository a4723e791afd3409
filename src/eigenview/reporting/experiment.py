"""Murase and Nayar's experiment, run again, with their figures beside ours."""

from itertools import product
from typing import Any, NamedTuple

import numpy as np

from eigenview import figures
from eigenview.core.threads import Progress, in_order
from eigenview.evaluation.scores import evaluate
from eigenview.figures.scored import shares_right
from eigenview.figures.style import ORANGE, Figure
from eigenview.presets.entry import learn
from eigenview.rig.solids import LOOK_ALIKES
from eigenview.rig.studio import Studio
from eigenview.sources.gather import Source

_PUBLISHED_ERROR = 0.5  # degrees


class Experiment(NamedTuple):
    """Rows of (what, published, measured), and figures by name."""

    rows: list[tuple[str, str, str]]
    figures: dict[str, Figure]


def experiment(sources: tuple[Source, Source] | None, poses: int, progress: Progress) -> Experiment:
    """Learn one source by the published method and test on another; or render ``poses`` a turn."""
    step = 360 / poses
    to_learn, to_test = (
        ({"source": each} for each in sources)
        if sources
        else (
            _rendered(np.arange(0, 360, step), (-60, -30, 0, 30, 60), progress),
            _rendered(np.arange(step / 2, 360, step), (-45, -15, 15), progress),
        )
    )
    model = learn(**to_learn, method="paper", progress=progress)
    scores = evaluate(model, **to_test, progress=progress)
    shares = shares_right(model, scores)

    figure = Figure(11, 8)
    figure.suptitle("The experiment of Murase and Nayar (1993), run again")
    figures.manifolds(model, space := figure.add_subplot(2, 2, 1, projection="3d"))
    space.set_title("the universal eigenspace")
    figures.manifold(model, next(iter(model.objects)), figure.add_subplot(2, 2, 2, projection="3d"))
    figures.accuracy_by_dimensions(model, scores, rates := figure.add_subplot(2, 2, 3), shares)
    rates.axvspan(0.5, 3.5, color=ORANGE, alpha=0.12, label="published: poor below 4")
    rates.plot(
        10, 100, "*", color=ORANGE, markersize=14, zorder=1, label="published: near 100% at 10"
    )
    rates.legend(frameon=False, loc="lower right")
    rows = [("views learned, tested", "1800, 1080", f"{len(model.record.labels)}, {scores.views}")]
    rows += [
        (f"right in {count} dimension(s)", published, f"{shares[count - 1]:.1%}")
        for count, published in ((1, "poor"), (2, "poor"), (3, "poor"), (10, "near 100%"))
        if count <= len(shares)
    ]
    if "pose" in scores.errors:
        mean = scores.errors["pose"].mean
        figures.error_histogram(model, scores, "pose", errors := figure.add_subplot(2, 2, 4))
        errors.set_title(f"mean absolute error {mean:.2f}°; published: {_PUBLISHED_ERROR}°")
        rows.append(("mean pose error", f"{_PUBLISHED_ERROR}°", f"{mean:.2f}°"))
    teaching = {"distances": figures.distance_kept(model), "outlier": figures.one_outlier()}
    return Experiment(rows, {"experiment": figure} | teaching)


def _rendered(poses: np.ndarray, lights: tuple[int, ...], progress: Progress) -> dict[str, Any]:
    shots, pictures = list(product(LOOK_ALIKES, poses.tolist(), lights)), []

    def shoot(number: int) -> np.ndarray:
        name, pose, light = shots[number]
        return Studio().shoot(LOOK_ALIKES[name], pose, light, number)

    for picture in in_order(shoot, range(len(shots))):
        pictures.append(picture)
        progress("Photographing", len(pictures), len(shots))
    names, angles, lamps = zip(*shots, strict=True)
    return {"source": pictures, "objects": names, "parameters": {"pose": angles, "light": lamps}}
