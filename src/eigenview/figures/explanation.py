"""One picture of every step of a match."""

from typing import Any, Unpack

import numpy as np
from matplotlib.patches import Rectangle

from eigenview.core.options import checked, only
from eigenview.core.vectors import unit
from eigenview.figures.style import BLUE, ORANGE, Figure, plot, show, text, with_unit
from eigenview.files.images import Image, read_bytes
from eigenview.imaging.regions import Regions
from eigenview.learning.appearance import Appearance
from eigenview.learning.pixel_space import PixelSpace, flattened
from eigenview.learning.record import MARGIN
from eigenview.learning.training import StanceViews
from eigenview.model.model import Model
from eigenview.recognition.match import Match, status_with_reason
from eigenview.recognition.request import RecognizeOptions, RegionOptions

_RUNNERS_UP = 6
_DIMENSIONS = 48  # of the pixels' eigenspace, for the reconstruction


@checked
def explain(
    model: Model, image: Image, which: int = 0, **options: Unpack[RecognizeOptions]
) -> Figure:
    """How a picture's largest match came about, or another's. The options are ``recognize``'s."""
    matches = model.recognize(image, **options)
    pixels, figure = read_bytes(image, bgr=options.get("bgr", False))[0], Figure(11, 5.8)
    if which >= len(matches):
        show(figure.subplots(), pixels, "Nothing was found in this picture.")
        return figure
    match = matches[which]
    region, plain = _region(model, image, match, options)
    appearance = model.objects[match.nearest].stances[match.stance]
    vector, grid = model.describe(region)[1][0], figure.add_gridspec(2, 1)
    top, bottom = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
    values = ", ".join(
        f"{text(a)} {v:.1f} ± {match.uncertainty[a]:.1f}" for a, v in match.parameters.items()
    )
    name = text(match.object) if match.object else f"nearest is {text(match.nearest)}"
    parts = f"{status_with_reason(match)}: {name}", values, f"confidence {match.confidence:.1%}"
    figure.suptitle(", ".join(filter(None, parts)))

    first, *others = top.subplots(1, 5)
    _show_region(first, pixels, match)
    _show_pixels(others, model, appearance, region, vector)
    widths = (3, 2) if match.anomaly is None else (3, 2, 2)
    along, rivals, *inspection = bottom.subplots(1, len(widths), width_ratios=widths)
    for axes in inspection:
        _show_anomalies(axes, match)
    threshold = (
        match.distance
        / max(match.normalised_distance, 1e-9)
        * (options.get("tolerance") or model.settings.tolerance)
    )
    # What an overlay found is measured with its outline filled in, and against another threshold.
    _plot_along(along, appearance, vector, threshold if plain else None, model)
    _plot_runners_up(rivals, model, vector, match.nearest)
    return figure


def _region(
    model: Model, image: Image, match: Match, options: RecognizeOptions
) -> tuple[Regions, bool]:
    """The region that a match is of, and whether it is plain. Any other is cut by its mask."""
    scene = only(RegionOptions, options)
    regions = model.regions(image, **scene, boxes=options.get("boxes"), masks=options.get("masks"))
    boxes = regions.geometry["box"] + (*(scene.get("roi") or (0, 0))[:2], 0, 0)
    if len(same := np.flatnonzero(np.all(boxes == match.box, axis=1))):
        return regions.take(same[:1]), match.visible == 1
    return model.regions(image, masks=[match.mask], bgr=scene.get("bgr", False)), False


def _window(match: Match) -> tuple[slice, ...]:
    """The rows and columns round a match; of a large one, only some."""
    x, y, width, height = match.box
    room = max(width, height) // 3
    rows, columns = (
        slice(max(y - room, 0), y + height + room),
        slice(max(x - room, 0), x + width + room),
    )
    return tuple(slice(each.start, each.stop, 1 + room // 100) for each in (rows, columns))


def _show_anomalies(axes: Any, match: Match) -> None:
    scores, (rows, columns) = match.anomaly_map, _window(match)
    assert scores is not None
    own = scores[rows.start : rows.stop, columns.start : columns.stop]
    title = f"8. anomaly: {match.anomaly:.2f}, {len(match.defects)} defect(s)"
    shown = show(axes, own, title, cmap="magma", vmax=2)
    axes.figure.colorbar(shown, ax=axes, label="1 is the threshold", shrink=0.6)
    for x, y, width, height in (each.box for each in match.defects):
        corner = x - columns.start - 1.5, y - rows.start - 1.5
        axes.add_patch(Rectangle(corner, width + 2, height + 2, fill=False, color="#56B4E9"))


def _show_region(axes: Any, pixels: np.ndarray, match: Match) -> None:
    window = _window(match)
    show(axes, pixels[window], "1. region")
    for mask, colour in ((match.mask[window], "#56B4E9"), (match.hidden[window], "#CC79A7")):
        if mask.any() and not mask.all() and min(mask.shape) > 1:
            axes.contour(mask, [0.5], colors=colour, linewidths=1)


def _show_pixels(
    panels: list[Any], model: Model, appearance: Appearance, region: Regions, vector: np.ndarray
) -> None:
    views = model.record.stances()[appearance.key]
    stored = StanceViews.of(
        model.record, views, rotations=model.settings.rotations
    ).regions.trimmed(MARGIN)
    best = int(np.argmax(model.describe(stored)[1] @ vector))
    space, seen = PixelSpace.of(stored, model.settings, _DIMENSIONS), flattened(region)[0]
    learned = flattened(stored.take([best]))[0]
    seen *= np.linalg.norm(learned) / (np.linalg.norm(seen) + 1e-9)
    rebuilt = space.rebuilt(seen, _DIMENSIONS)
    source = (
        "" if model.settings.rotations else f"\n{text(model.record.labels[views][best].source)}"
    )
    show(panels[0], space.picture(seen), "2. normalised")
    show(panels[1], space.picture(learned), f"3. best learned view{source}")
    show(
        panels[2],
        space.picture(rebuilt),
        f"4. rebuilt from {space.space.dimensions}\neigenimages of its pixels",
    )
    residual = space.picture(np.abs(seen - rebuilt)).max(axis=2)
    shown = show(panels[3], residual, "5. residual", cmap="magma", vmax=64)
    panels[3].figure.colorbar(shown, ax=panels[3], label="grey levels", shrink=0.6)


def _distances(
    model: Model, appearance: Appearance, points: np.ndarray, vector: np.ndarray
) -> np.ndarray:
    vectors = appearance.space.reconstruct(points)
    return np.linalg.norm((unit(vectors) if model.settings.spherical else vectors) - vector, axis=1)


def _plot_along(
    axes: Any, appearance: Appearance, vector: np.ndarray, threshold: float | None, model: Model
) -> None:
    own = appearance.manifold
    plot(
        f"{with_unit(own.axes[0].name)}, as learned" if own.axes else "learned view",
        "distance",
        axes,
    )
    axes.set_title(f"6. distance from {text(appearance.object)}", fontsize=9)
    if own.spline is None:
        places = own.places[:, 0] if own.axes else np.arange(1, len(own.points) + 1)
        axes.plot(places, _distances(model, appearance, own.points, vector), "o", markersize=4)
    else:
        nearest = _distances(model, appearance, own.at(appearance.samples), vector).argmin()
        places = np.tile(appearance.samples[nearest], (721, 1))
        places[:, 0] = np.linspace(own.axes[0].low, own.axes[0].high, len(places))
        axes.plot(places[:, 0], _distances(model, appearance, own.at(places), vector))
    if threshold is not None:
        axes.axhline(
            threshold, color=ORANGE, linestyle="--", linewidth=1, label='threshold for "unknown"'
        )
        axes.legend(frameon=False, fontsize=8, loc="upper right")
    axes.set_ylim(0, 1.2 * axes.get_ylim()[1])


def _plot_runners_up(axes: Any, model: Model, vector: np.ndarray, nearest: str) -> None:
    def distance(each: Appearance) -> float:
        own = each.manifold
        points = (
            own.points
            if own.spline is None
            else own.at(each.samples[:: 1 + len(each.samples) // 2000])
        )
        return float(_distances(model, each, points, vector).min())

    found = {
        name: min(map(distance, each.stances.values())) for name, each in model.objects.items()
    }
    names = sorted(found, key=found.__getitem__)[:_RUNNERS_UP]
    plot("distance from its nearest sample", "", axes)
    axes.set_title("7. runners-up", fontsize=9)
    axes.barh(
        range(len(names)),
        [found[n] for n in names],
        color=[BLUE if n == nearest else "0.65" for n in names],
    )
    axes.set_yticks(range(len(names)), map(text, names))
    axes.set_ylim(max(len(names), 3) - 0.5, -0.5)
