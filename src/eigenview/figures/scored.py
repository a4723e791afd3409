"""Figures of an evaluation."""

from typing import Any, Unpack

import numpy as np

from eigenview.core.errors import OptionError
from eigenview.core.options import checked
from eigenview.core.threads import in_order
from eigenview.evaluation.scores import Evaluation, Outcome
from eigenview.figures.style import BLUE, ORANGE, Figure, plot, show, text, with_unit
from eigenview.files.images import read_bytes
from eigenview.imaging.regions import joined
from eigenview.model.model import Model
from eigenview.recognition.request import RegionOptions

_MOST_VIEWS, _MOST_SAMPLES = 1200, 12_000


def shares_right(model: Model, scores: Evaluation, **options: Unpack[RegionOptions]) -> np.ndarray:
    """The share of views whose nearest manifold is right, in 1, 2, 3 ... universal dimensions."""
    known = [each for each in scores.outcomes if each.match and each.object in model.objects]
    known = [each for each in known if not each.faulty]
    known = known[:: 1 + len(known) // _MOST_VIEWS]
    regions = list(
        in_order(lambda each: model.regions(each.image, **options).take(slice(1)), known)
    )
    names = np.array(
        [each.object for each, cut in zip(known, regions, strict=True) if len(cut.patches)]
    )
    if not len(names):
        return np.empty(0)
    points = model.universal.project(model.describe(joined(regions))[0])
    stances = [each for learned in model.objects.values() for each in learned.stances.values()]
    step = 1 + sum(len(each.name_points) for each in stances) // _MOST_SAMPLES
    samples = np.vstack([each.name_points[::step] for each in stances])
    owners = np.concatenate([[each.object] * len(each.name_points[::step]) for each in stances])
    squares, shares = np.zeros((len(points), len(samples)), np.float32), []
    for k in range(min(points.shape[1], 40)):
        squares += (points[:, k, None] - samples[:, k]) ** 2
        shares.append(np.mean(owners[squares.argmin(axis=1)] == names))
    return np.array(shares)


@checked
def accuracy_by_dimensions(
    model: Model, scores: Evaluation, within: Any = None, shares: np.ndarray | None = None
) -> Figure:
    """How often the universal eigenspace alone gives the right name, as it gains dimensions."""
    shares = shares_right(model, scores) if shares is None else shares
    figure, axes = plot("dimensions of the universal eigenspace", "nearest name right (%)", within)
    axes.plot(np.arange(1, len(shares) + 1), 100 * shares, "o-", markersize=4, label="measured")
    axes.set_ylim(0, 103)
    axes.locator_params("x", integer=True)
    return figure


def _errors(
    model: Model, scores: Evaluation, axis: str | None
) -> tuple[str, np.ndarray, np.ndarray]:
    axis = axis or next(iter(scores.errors), None)
    if axis is None or axis not in scores.errors:
        raise OptionError(f"These scores have errors for {list(scores.errors) or 'no axis'}.")
    found = ((each, each.errors(model, in_period=True)) for each in scores.outcomes)
    truths, errors = np.array(
        [(each.parameters[axis], own[axis]) for each, own in found if axis in own]
    ).T
    return axis, truths, errors


def _reach(errors: np.ndarray) -> float:
    return 1.3 * float(np.quantile(np.abs(errors), 0.99)) + 1e-3 if len(errors) else 1.0


@checked
def error_histogram(
    model: Model, scores: Evaluation, axis: str | None = None, within: Any = None
) -> Figure:
    """The errors along an axis, by default the first. The end bars hold all that lie beyond."""
    axis, _, errors = _errors(model, scores, axis)
    figure, axes = plot(with_unit(axis, "error"), "views", within)
    reach = _reach(errors)
    axes.hist(errors.clip(-reach, reach), np.linspace(-reach, reach, 42))
    return figure


@checked
def error_by_pose(model: Model, scores: Evaluation, axis: str | None = None) -> Figure:
    """The error against the true value. Triangles stand for errors beyond the edge."""
    axis, truths, errors = _errors(model, scores, axis)
    figure, axes = plot(f"true {with_unit(axis)}", with_unit(axis, "error"))
    reach, some = _reach(errors), slice(None, None, 1 + len(errors) // 4000)
    beyond = np.abs(errors) > reach
    axes.plot(
        truths[~beyond][some], errors[~beyond][some], ".", markersize=3, alpha=0.5, rasterized=True
    )
    axes.plot(
        truths[beyond], errors[beyond].clip(-reach, reach), "^", markersize=4, rasterized=True
    )
    return figure


@checked
def confusions(scores: Evaluation, most: int = 10) -> Figure:
    """The commonest confusions. A full matrix of many objects would be nearly empty."""
    figure, axes = plot("views", "object → nearest name")
    shown = scores.confusions[:most]
    axes.barh(range(len(shown)), [count for *_, count in shown], color=ORANGE)
    axes.set_yticks(range(len(shown)), [f"{text(a, 14)} → {text(b, 14)}" for a, b, _ in shown])
    axes.set_ylim(max(len(shown), 4) - 0.5, -0.5)
    axes.locator_params("x", integer=True)
    if not shown:
        axes.text(
            0.5, 0.5, "No view was taken for another object.", ha="center", transform=axes.transAxes
        )
        axes.set_xticks([])
    return figure


@checked
def distances(model: Model, scores: Evaluation) -> Figure:
    """How far known objects and strangers lie from their nearest manifold."""
    figure, axes = plot('distance, over the threshold for "unknown"', "views")
    matched = [
        (each.object in model.objects, each.match.normalised_distance)
        for each in scores.outcomes
        if each.match and not each.faulty
    ]
    known, ratios = np.array(matched).reshape(-1, 2).T
    ratios = (ratios / model.settings.tolerance).clip(0.02, 30)
    bins = np.geomspace(min(ratios.min(initial=1), 0.5), max(ratios.max(initial=1), 2) * 1.01, 50)
    axes.hist(ratios[known == 1], bins, color=BLUE, label="learned objects")
    if not known.all():
        axes.hist(ratios[known == 0], bins, color=ORANGE, alpha=0.7, hatch="//", label="strangers")
    axes.axvline(1, color="black", linestyle="--", linewidth=1, label="threshold")
    axes.set_xscale("log")
    ticks = [each for each in (0.03, 0.1, 0.3, 0.5, 1, 2, 3, 10, 30) if bins[0] <= each <= bins[-1]]
    axes.set_xticks(ticks, [f"{each:g}" for each in ticks])
    axes.minorticks_off()
    axes.legend(frameon=False, fontsize=8)
    return figure


def worst(model: Model, scores: Evaluation, count: int) -> list[tuple[np.ndarray, str]]:
    """The worst views as small pictures, with captions: wrong names, misses, then large errors."""
    import cv2

    axis = next(iter(scores.errors), "")

    def badness(each: Outcome) -> tuple[float, ...]:
        match, known = each.match, each.object in model.objects
        error = abs(each.errors(model, in_period=True).get(axis, 0))
        if each.faulty:
            return (1, 1, 0, 0) if match and match.status == "ok" else (-1, 0, 0, 0)
        if match is None:
            return 0, known, 0, 0
        return (
            match.object not in (None, each.object),
            known and match.object is None,
            error,
            known * match.distance,
        )

    cases = []
    for each in sorted(scores.outcomes, key=badness, reverse=True)[:count]:
        pixels, match = read_bytes(each.image, bgr=scores.bgr)[0], each.match
        said = "nothing found"
        if match:
            x, y, width, height = match.box
            room = max(width, height) // 8
            pixels = pixels[
                max(y - room, 0) : y + height + room, max(x - room, 0) : x + width + room
            ]
            value = (
                f" {match.parameters[axis]:.1f}"
                if match.object and axis in match.parameters
                else ""
            )
            said = f"{match.status}: {match.nearest}{value}"
        size = np.maximum(np.multiply(pixels.shape[1::-1], 128 / max(pixels.shape)), 1).astype(int)
        truth = f" {each.parameters[axis]:g}" if axis in each.parameters else ""
        small = np.atleast_3d(cv2.resize(pixels, size.tolist(), interpolation=cv2.INTER_AREA))
        cases.append(
            (small, f"{each.source}\nis {'faulty' if each.faulty else each.object}{truth}\n{said}")
        )
    return cases


@checked
def worst_cases(model: Model, scores: Evaluation, count: int = 8) -> Figure:
    """The worst views, each with the truth and the answer."""
    cases = worst(model, scores, count)
    rows = max(1, -(-len(cases) // 4))
    figure = Figure(8, 2.3 * rows)
    for i, (picture, caption) in enumerate(cases):
        show(figure.add_subplot(rows, 4, i + 1), picture, "\n".join(map(text, caption.split("\n"))))
    return figure
