"""List new pictures in the manifest. It is the user's to edit, so no other row is rewritten."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote

from eigenview.core.errors import OptionError
from eigenview.files.atomic import replacing
from eigenview.files.sheet import Line, Sheet
from eigenview.rig.shots import Shot, shot_at, shots_under

MANIFEST = "views.csv"
_COLUMNS = ("file", "object", "pose", "light")
# The pictures that are still owed a row. After a kill, it tells them from rows that were deleted.
_OWED = ".unlisted"


@contextmanager
def listing(root: Path, coming: Sequence[Shot]) -> Iterator[None]:
    """Give a row to each picture that the block takes, however it ends."""
    ledger = root / _OWED
    owed = set(ledger.read_text("utf-8", "replace").split("\n")) if ledger.exists() else set()
    _sheet(root, coming)  # refuse now, and not after the turn
    if coming:
        owed |= {_file(shot) for shot in coming}
        with replacing(ledger) as temporary:
            temporary.write_text("\n".join(sorted(owed)), "utf-8")
    try:
        yield
    finally:
        if root.is_dir():
            _update(root, owed)
            ledger.unlink(missing_ok=True)


def _sheet(root: Path, shots: Sequence[Shot]) -> Sheet:
    sheet = Sheet(root / MANIFEST, _COLUMNS[:2], _COLUMNS)
    for column in _COLUMNS[2:]:
        if column not in sheet.columns and any(getattr(s, column) is not None for s in shots):
            raise OptionError(
                f"{root / MANIFEST} has no column {column!r} for the new pictures. Rename it, add "
                "that column, or use a new folder."
            )
    return sheet


def _update(root: Path, owed: set[str]) -> None:
    afresh = not (root / MANIFEST).exists()
    shots = [shot for shot in shots_under(root) if afresh or _file(shot) in owed]
    sheet = _sheet(root, shots)
    before = list(sheet.lines)
    sheet.lines = [line for line in before if not _is_gone(root, _path(root, line))]
    listed = {_path(root, line) for line in sheet.lines}
    rows = defaultdict(list)
    for line in sheet.lines:
        rows[_path(root, line).parent].append(line.cells)
    shared = {folder: _shared(cells) for folder, cells in rows.items()}
    for shot in shots:
        if shot.path not in listed:
            folder = shot.path.parent
            own = {"file": _file(shot), "pose": shot.pose, "light": shot.light}
            sheet.append({"object": unquote(folder.name)} | shared.get(folder, {}) | own)
    if sheet.lines != before:
        sheet.save()


def _shared(rows: list[dict[str, str]]) -> dict[str, object]:
    """What the user wrote in all of an object's rows, such as a new name, holds for the rest."""
    return {
        column: cell
        for column, cell in rows[0].items()
        if column
        and (len(rows) > 1 or column in ("object", "stance"))
        and all(row.get(column) == cell for row in rows)
    }


def _is_gone(root: Path, path: Path) -> bool:
    """Whether this is one of capture's own pictures, and the user has deleted it."""
    return path.parent.parent == root and shot_at(path) is not None and not path.exists()


def _path(root: Path, line: Line) -> Path:
    return root / line.cells.get("file", "").replace("\\", "/")


def _file(shot: Shot) -> str:
    return f"{shot.path.parent.name}/{shot.path.name}"
