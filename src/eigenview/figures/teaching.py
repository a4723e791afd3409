"""Two figures for teaching: what an eigenspace keeps, and what one outlier does to it."""

import numpy as np

from eigenview.core.eigenspace import Eigenspace
from eigenview.core.options import checked
from eigenview.figures.style import BLUE, GREEN, ORANGE, Figure, plot
from eigenview.learning.pixel_space import flattened
from eigenview.learning.record import MARGIN
from eigenview.model.model import Model


@checked
def distance_kept(model: Model, dimensions: tuple[int, ...] = (1, 3, 10, 30)) -> Figure:
    """The distance between two views in the eigenspace against that between their pictures."""
    random, regions = np.random.default_rng(0), model.record.regions
    rows = flattened(regions.take(random.permutation(len(regions.patches))[:600]).trimmed(MARGIN))
    rows /= np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9
    points = Eigenspace.fit(rows, max(dimensions)).project(rows)
    first, second = random.integers(len(rows), size=(2, 400))
    true = np.linalg.norm(rows[first] - rows[second], axis=1)
    figure = Figure(2.4 * len(dimensions), 2.8)
    panels = figure.subplots(1, len(dimensions), sharey=True, squeeze=False)[0]
    for count, axes in zip(dimensions, panels, strict=True):
        plot("between the pictures", "distance in the eigenspace" * (axes is panels[0]), axes)
        axes.plot(
            true,
            np.linalg.norm((points[first] - points[second])[:, :count], axis=1),
            ".",
            markersize=3,
        )
        axes.plot([0, true.max()], [0, true.max()], "k--", linewidth=0.8)
        axes.set_title(f"{count} dimension{'s' * (count > 1)}")
    return figure


@checked
def one_outlier() -> Figure:
    """The first axis of some points in a plane: alone, with one outlier, and fitted robustly."""
    random = np.random.default_rng(1)
    points = random.normal(size=(30, 1)) * (1.6, 0.6) + random.normal(0, 0.2, (30, 2))
    spoiled = np.vstack([points, (-3, 9)])
    figure, axes = plot("first pixel", "second pixel", Figure(5, 4).subplots())
    axes.plot(*points.T, "k.")
    axes.plot(*spoiled[-1], "X", color=ORANGE, markersize=9, label="the outlier")
    for label, space, style in (
        ("without it", Eigenspace.fit(points, 1), {"color": BLUE, "linewidth": 4, "alpha": 0.5}),
        ("with it", Eigenspace.fit(spoiled, 1), {"color": ORANGE, "linestyle": "--"}),
        (
            "with it, robust=True",
            Eigenspace.fit(spoiled, 1, robust=True),
            {"color": GREEN, "linestyle": ":"},
        ),
    ):
        axes.plot(*space.reconstruct([[-5], [5]]).T, label=label, **style)
    axes.set_aspect("equal", "datalim")
    axes.legend(frameon=False, loc="lower right")
    return figure
