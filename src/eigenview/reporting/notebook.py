"""How a model and a match show themselves in a notebook."""

from eigenview import figures
from eigenview.model.match import Match
from eigenview.model.model import Model
from eigenview.reporting.report import TEMPLATES, address

_MOST_ROWS = 12


def of_model(model: Model) -> str:
    """Its eigenimages, and a row for each of its first objects."""
    rows = [
        (name, f"{learned.views} views", ", ".join(map(str, learned.axes)))
        for name, learned in list(model.objects.items())[:_MOST_ROWS]
    ]
    title = f"A model of {len(model.objects)} object(s); method: {model.settings.method}"
    picture = address(figures.eigenimages(model, 5).encoded("png", 80), "png")
    return TEMPLATES.get_template("notebook.html").render(title=title, picture=picture, rows=rows)


def of_match(match: Match) -> str:
    """Its status, name, and values with their error bars."""
    rows = [
        (axis, f"{v:.2f} ± {match.uncertainty[axis]:.2f}") for axis, v in match.parameters.items()
    ]
    rows += [
        ("nearest", match.nearest),
        ("confidence", f"{match.confidence:.1%}"),
        ("box", str(match.box)),
    ]
    title = f"{match.status}: {match.object}" if match.object else match.status
    return TEMPLATES.get_template("notebook.html").render(title=title, rows=rows)
