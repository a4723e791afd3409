"""Figures of a model alone."""

from typing import Any

import numpy as np

from eigenview.core.errors import OptionError, listed
from eigenview.core.manifold import Manifold
from eigenview.core.options import checked
from eigenview.figures.style import ORANGE, PALETTE, Figure, plot, show, text, with_unit
from eigenview.learning.pixel_space import PixelSpace
from eigenview.model.model import Model

_MOST_CURVES = 9


@checked
def eigenimages(model: Model, count: int = 11, pixels: PixelSpace | None = None) -> Figure:
    """The mean and first eigenimages of the stored views' pixels, with shares of the variance."""
    pixels = pixels or PixelSpace.of(model.record.regions, model.settings, count)
    pictures = pixels.captioned(count)
    rows = -(-len(pictures) // 6)
    figure = Figure(7.2, 1.45 * rows / min(pixels.aspect, 1.2) ** 0.7)
    for i, (caption, picture) in enumerate(pictures.items(), 1):
        show(figure.add_subplot(rows, 6, i), picture, caption)
    return figure


@checked
def variances(model: Model, count: int = 30, pixels: PixelSpace | None = None) -> Figure:
    """The share of the pixels' variance that each eigenimage keeps, and that all up to it do."""
    pixels = pixels or PixelSpace.of(model.record.regions, model.settings, count)
    shares = 100 * pixels.space.variances[:count] / max(pixels.total_variance, 1e-9)
    figure, axes = plot("eigenimage", "variance kept (%)")
    numbers = np.arange(1, len(shares) + 1)
    axes.bar(numbers, shares, label="by each")
    axes.plot(numbers, shares.cumsum(), ".-", color=ORANGE, label="by all up to it")
    axes.set_ylim(0, 102)
    axes.legend(frameon=False)
    return figure


def in_three(points: np.ndarray) -> np.ndarray:
    """The first three coordinates, with zeros where a space has fewer."""
    return np.pad(points[:, :3], [(0, 0), (0, max(3 - points.shape[1], 0))])


def curves(of: Manifold, steps: int = 144) -> list[np.ndarray]:
    """Places along the first axis, for a few values of the others."""
    if not of.axes or of.spline is None:
        return []
    others = np.unique(of.places[:, 1:], axis=0) if len(of.axes) > 1 else np.empty((1, 0))
    along = np.linspace(of.axes[0].low, of.axes[0].high, steps + 1)
    chosen = others[:: -(-len(others) // _MOST_CURVES)]
    return [np.column_stack([along, np.tile(each, (len(along), 1))]) for each in chosen]


def _space(within: Any) -> Any:
    axes = Figure(5, 4.4).add_subplot(projection="3d") if within is None else within
    axes.set(xlabel="dimension 1", ylabel="dimension 2", zlabel="dimension 3")
    axes.set_box_aspect(None, zoom=0.85)
    axes.locator_params(nbins=4)
    return axes


@checked
def manifold(model: Model, name: str, within: Any = None) -> Figure:
    """One object's manifold, in the first three dimensions of its own eigenspace."""
    if name not in model.objects:
        raise OptionError(f"The model has no {name!r}. It has {listed(list(model.objects))}.")
    own, axes = model.objects[name].manifold, _space(within)
    for places in curves(own):
        axes.plot(*in_three(own.at(places)).T, color="0.6", linewidth=0.8)
    dots = axes.scatter(
        *in_three(own.points).T, s=10, c=own.places[:, 0] if own.axes else PALETTE[0]
    )
    if own.axes:
        axes.figure.colorbar(dots, ax=axes, label=with_unit(own.axes[0].name), shrink=0.6, pad=0.08)
    axes.set_title(text(name))
    return axes.figure


@checked
def manifolds(model: Model, within: Any = None) -> Figure:
    """Up to seven objects, in the first three dimensions of the universal eigenspace."""
    axes, dots = _space(within), []
    for colour, marker, learned in zip(PALETTE, "o^sDv<>", model.objects.values(), strict=False):
        points = in_three(next(iter(learned.stances.values())).name_points)
        dots.append(
            axes.scatter(*points[:: 1 + len(points) // 1500].T, s=2, color=colour, marker=marker)
        )
    axes.legend(
        dots,
        list(map(text, model.objects))[: len(dots)],
        markerscale=4,
        frameon=False,
        loc="upper left",
        fontsize=8,
    )
    return axes.figure
