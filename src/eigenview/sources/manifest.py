"""A manifest: a CSV table with a row for each view."""

from math import dist
from pathlib import Path

from eigenview.core.axes import ANGLES
from eigenview.core.errors import SourceError, listed
from eigenview.files import table
from eigenview.sources.views import Reading, View, Views, clean_name

REQUIRED = ("file", "object")
_LABELS = (*REQUIRED, "stance", "mask", "faulty")
_YES, _NO = ("yes", "y", "true", "1", "x"), ("no", "n", "false", "0", "")
LANDMARKS = tuple(f"{part}_{axis}" for part in ("left_eye", "right_eye", "mouth") for axis in "xy")


def read(path: Path, reading: Reading) -> Views:
    """The views that a manifest lists. Its paths are relative to the manifest."""
    columns, rows = table.read(path, REQUIRED)
    axes = [name for name in columns if name in ANGLES or name in reading.periods]
    # A column of nothing but empty cells is no axis.
    axes = [name for name in axes if any(row.cells[name] for row in rows)]
    found = Views()
    if unused := [name for name in columns if name not in (*_LABELS, *LANDMARKS, *ANGLES, *axes)]:
        found.notes.append(f"{path}: ignored the column {listed(unused)}; --axis NAME learns one.")

    for row in rows:
        for column in REQUIRED:
            if not row.cells[column]:
                raise SourceError(f"{row.where}: {column} is empty. Fill it in, or delete the row.")
        image, mask = (_path(path, row.cells.get(column, "")) for column in ("file", "mask"))
        assert image is not None
        found.views.append(
            View(
                image,
                where=row.where,
                name=image.name,
                object=clean_name(row.cells["object"]),
                parameters={
                    name: value for name in axes if (value := row.number(name)) is not None
                },
                stance=clean_name(row.cells.get("stance", "")),
                mask=mask,
                landmarks=_landmarks(row),
                faulty=_is_faulty(row),
            )
        )
    if not rows:
        raise SourceError(f"{path} has a header but no rows. Add a row for each picture.")
    return found


def _is_faulty(row: table.Row) -> bool:
    text = row.cells.get("faulty", "")
    if text.lower() not in (*_YES, *_NO):
        raise SourceError(f"{row.where}: faulty is {text!r}. Write yes or no.")
    return text.lower() in _YES


def _landmarks(row: table.Row) -> tuple[float, ...]:
    values = [
        value for name in LANDMARKS if name in row.cells and (value := row.number(name)) is not None
    ]
    eyes_apart = len(values) == len(LANDMARKS) and dist(values[:2], values[2:4]) >= 2
    if values and not (eyes_apart and max(map(abs, values)) < 1e6):
        raise SourceError(f"{row.where}: give all of {', '.join(LANDMARKS)}, in pixels, or none.")
    return tuple(values)


def _path(manifest: Path, text: str) -> Path | None:
    return manifest.parent / text.replace("\\", "/") if text else None
