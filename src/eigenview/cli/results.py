"""Recognition results, printed as they come: a table, JSON lines or CSV."""

import csv
import json
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from eigenview.cli.terminal import aligned
from eigenview.files.table import as_text

if TYPE_CHECKING:
    from eigenview import Match


class Result(NamedTuple):
    """The answer for one picture or frame."""

    source: str
    frame: int | None
    matches: list[Any]  # of Match, or of Hit
    error: str | None = None


Printer = Callable[[Result], None]


def print_json(result: Result) -> None:
    """One line of JSON for each picture."""
    line = {
        "source": result.source,
        "frame": result.frame,
        "matches": [m.to_dict() for m in result.matches],
    }
    print(json.dumps(line | ({"error": result.error} if result.error else {})), flush=True)


def write_row(cells: Sequence[object]) -> None:
    """Print a row of CSV."""
    rounded = [round(cell, 4) if isinstance(cell, float) else as_text(cell) for cell in cells]
    csv.writer(sys.stdout, lineterminator="\n").writerow(rounded)
    sys.stdout.flush()


def csv_printer(axes: Sequence[str]) -> Printer:
    """A row for each match, or one for a picture that has none."""
    measures = [name for axis in axes for name in (axis, f"{axis}_uncertainty")]
    header = [
        "source",
        "frame",
        "status",
        "object",
        "nearest",
        "stance",
        *measures,
        "confidence",
        "distance",
    ]
    header += ["x", "y", "width", "height", "position_x", "position_y", "scale", "visible"]
    header += ["period", "place_x", "place_y", "error", "reason", "anomaly", "defects"]
    header += [f"defect_{name}" for name in ("x", "y", "width", "height", "area", "area_mm2")]
    write_row(header)

    def print_rows(result: Result) -> None:
        for m in result.matches:
            values = [each.get(axis) for axis in axes for each in (m.parameters, m.uncertainty)]
            labels = m.status, m.object, m.nearest, m.stance
            write_row(
                [
                    *result[:2],
                    *labels,
                    *values,
                    m.confidence,
                    m.distance,
                    *m.box,
                    *m.position,
                    m.scale,
                    m.visible,
                    m.period,
                    *(m.place or (None, None)),
                    None,
                    m.reason,
                    *_inspection(m),
                ]
            )
        if not result.matches:
            status = "error" if result.error else "empty"
            cells = {"source": result.source, "frame": result.frame, "status": status}
            write_row(list(map((cells | {"error": result.error}).get, header)))

    return print_rows


def _inspection(match: Match) -> list[object]:
    """The anomaly, the number of defects, and the worst of them."""
    counted = [match.anomaly, None if match.anomaly is None else len(match.defects)]
    if not match.defects:
        return [*counted, *[None] * 6]
    worst = match.defects[0]
    return [*counted, *worst.box, worst.area, worst.area_mm2]


def table_printer(axes: Sequence[str], sources: Sequence[str], names: Sequence[str]) -> Printer:
    """A table whose columns are sized in advance, so that each row can be printed at once."""
    header = ["source", "status", "object", *axes, "confidence", "note"]
    longest = (max(map(len, [*texts, "object"])) for texts in (sources, names))
    widths = [next(longest), 9, next(longest), *(max(14, len(axis)) for axis in axes), 10, 4]
    print(aligned(header, widths), aligned(["-" * width for width in widths], widths), sep="\n")

    def print_rows(result: Result) -> None:
        source = result.source if result.frame is None else f"{result.source} #{result.frame}"
        for match in result.matches:
            named = match.object is not None
            values = [measured(match, axis) if named else "-" for axis in axes]
            cells = [
                source,
                match.status,
                match.object or "-",
                *values,
                f"{match.confidence:.1%}",
                _note(match),
            ]
            print(aligned(cells, widths), flush=True)
        if not result.matches:
            print(aligned([source, "error" if result.error else "empty"], widths), flush=True)

    return print_rows


def measured(match: Match, axis: str) -> str:
    """A value with its error bar."""
    if axis not in match.parameters:
        return "-"
    return f"{match.parameters[axis]:6.1f} ± {max(match.uncertainty[axis], 0.1):.1f}"


def _note(match: Match) -> str:
    notes: list[str] = [match.reason] if match.reason else []
    if match.status == "defective":
        x, y, width, height = match.defects[0].box
        more = f" and {len(match.defects) - 1} more" * (len(match.defects) > 1)
        notes = [f"anomaly {match.anomaly:.1f} at pixel {x + width // 2} {y + height // 2}{more}"]
    if match.stance and match.object:
        notes.append(f"stance {match.stance}")
    if match.place and match.object:
        notes.append("at {:.1f}, {:.1f} mm".format(*match.place))
    if match.object and match.period not in (None, 360):
        notes.append(f"period {match.period:g}" if match.period else "round")
    if match.visible < 0.995:
        notes.append(f"{match.visible:.0%} visible")
    if match.object is None:
        notes.append(f"nearest is {match.nearest}")
    if match.status == "ambiguous" and match.alternatives:
        other = match.alternatives[0]
        values = "".join(f" {axis} {value:.1f}" for axis, value in other.parameters.items())
        notes.append(f"or {other.object}{values}")
    return ", ".join(notes)
