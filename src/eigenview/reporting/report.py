"""The report: one HTML file that works offline."""

from dataclasses import asdict, dataclass
from os import PathLike
from typing import Any, Unpack

import jinja2
import numpy as np

from eigenview import figures
from eigenview.core.options import checked, only
from eigenview.core.threads import Progress, silent
from eigenview.evaluation.pictures import EvaluateOptions
from eigenview.evaluation.scores import Evaluation, evaluate
from eigenview.figures.learned import curves, in_three
from eigenview.figures.scored import shares_right, worst
from eigenview.figures.style import Figure
from eigenview.files.atomic import replacing
from eigenview.files.html import data_url, picture_url
from eigenview.files.outputs import Outputs
from eigenview.learning.appearance import Appearance
from eigenview.learning.pixel_space import PixelSpace, flattened
from eigenview.learning.record import MARGIN
from eigenview.learning.training import StanceViews
from eigenview.model.model import Model
from eigenview.recognition.request import RegionOptions
from eigenview.reporting.verdict import Verdict
from eigenview.sources.gather import Source
from eigenview.sources.used import files_used

_TEMPLATES = jinja2.Environment(loader=jinja2.PackageLoader("eigenview.reporting"), autoescape=True)

_TILES = 3600  # views on all the sliders together, as long as each object gets a few
_TILE = 64
_DIMENSIONS = 8  # of a reconstruction


@dataclass(frozen=True, repr=False)
class Report:
    """A finished report. It shows itself in a notebook."""

    html: str

    @checked
    def save(self, path: str | PathLike[str]) -> None:
        """Write it to a file."""
        with replacing(path) as temporary:
            temporary.write_text(self.html, "utf-8", "replace")

    def _repr_html_(self) -> str:
        return _TEMPLATES.from_string(
            '<iframe srcdoc="{{ html }}" width="100%" height="800"></iframe>'
        ).render(html=self.html)


@checked
def report(
    model: Model,
    source: Source | None = None,
    output: str | PathLike[str] | None = None,
    *,
    progress: Progress = silent,
    **options: Unpack[EvaluateOptions],
) -> Report:
    """What a model learned and, given test pictures, how it did. The options are ``evaluate``'s."""
    if output is not None:
        Outputs(files_used(source)).claim(output, "page")
    scores = None if source is None else evaluate(model, source, progress=progress, **options)
    pixels, stances = (
        PixelSpace.of(model.record.regions, model.settings, 30),
        model.record.stances(),
    )
    tours = []
    for appearance, views in zip(model.appearances, stances.values(), strict=True):
        tours.append(_tour(model, appearance, views, int(np.clip(_TILES // len(stances), 6, 90))))
        progress("Drawing objects", len(tours), len(stances))
    scene = only(RegionOptions, options)
    finished = Report(
        _TEMPLATES.get_template("report.html").render(
            verdict=Verdict.of(model, scores),
            settings=asdict(model.settings),
            eigenimages=data_url(
                figures.eigenimages(model, pixels=pixels).encoded("png", 130), "png"
            ),
            variances=_drawn(figures.variances(model, pixels=pixels)),
            tours=tours,
            dimensions=_DIMENSIONS,
            tests=_tests(model, scores, scene) if scores else [],
            worst=[(_jpeg(each), caption) for each, caption in worst(model, scores, 12)]
            if scores
            else [],
        )
    )
    if output is not None:
        finished.save(output)
    return finished


def _tests(model: Model, scores: Evaluation, scene: dict[str, Any]) -> list[tuple[str, str]]:
    drawn = {}
    if len(shares := shares_right(model, scores, **scene)):
        drawn["Names from the universal eigenspace alone"] = figures.accuracy_by_dimensions(
            model, scores, shares=shares
        )
    for axis in scores.errors:
        drawn[f"Errors of {axis}"] = figures.error_histogram(model, scores, axis)
        drawn[f"Errors against {axis}"] = figures.error_by_pose(model, scores, axis)
    drawn["Confusions"] = figures.confusions(scores)
    drawn["Known against strangers"] = figures.distances(model, scores)
    return [(title, _drawn(figure)) for title, figure in drawn.items()]


def _tour(model: Model, appearance: Appearance, views: slice, most: int) -> dict[str, Any]:
    """What the page needs to show one stance: its manifold, and some views with their rebuilds."""
    regions, _, places = StanceViews.of(model.record, views, rotations=model.settings.rotations)
    regions, own = regions.trimmed(MARGIN), appearance.manifold
    # The slider runs along the first axis, at one value of the others after another.
    order = np.lexsort(places.T) if own.axes else np.arange(len(places))
    chosen = order[:: -(-len(order) // most)]
    pixels, rows = (
        PixelSpace.of(regions, model.settings, _DIMENSIONS),
        flattened(regions.take(chosen)),
    )
    strips = rows, pixels.space.reconstruct(pixels.space.project(rows))
    height = min(_TILE, model.settings.size)
    points = own.at(places[chosen]) if own.axes else own.points[chosen]
    captions = [
        ", ".join(
            f"{axis.name} {axis.report(value):.4g}{'°' * bool(axis.period)}"
            for axis, value in zip(own.axes, places[i].tolist(), strict=True)
        )
        or model.record.labels[views][i].source
        for i in chosen
    ]
    return {
        "name": appearance.object + (f" ({appearance.stance})" if appearance.stance else ""),
        "captions": captions,
        "points": _rounded(points),
        "curves": [_rounded(own.at(each)) for each in curves(own, min(2 * most, 144))],
        "pictures": _jpeg(
            np.vstack([np.hstack([pixels.picture(row, height) for row in each]) for each in strips])
        ),
    }


def _rounded(points: np.ndarray) -> list[list[float]]:
    return in_three(points).astype(float).round(4).tolist()


def _drawn(figure: Figure) -> str:
    return data_url(figure.encoded("svg", 200), "svg+xml")


def _jpeg(pixels: np.ndarray) -> str:
    return picture_url(pixels, "jpeg", quality=85, optimize=True)
