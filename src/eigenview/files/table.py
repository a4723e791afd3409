"""CSV tables as spreadsheets save them: any separator, decimal commas, rows above the header."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path

from eigenview.core.errors import SourceError
from eigenview.files.atomic import replacing

MOST_BYTES = 200 << 20
_HEADER_WITHIN = 50  # rows
_NUMBER = re.compile(r"([+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d{1,2})?)\s*(?:°|º|deg|degrees)?")
_FORMULA = ("=", "+", "-", "@", "\t", "\r")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")

_Lines = Iterator[tuple[int, list[str]]]  # the number and the cells of each


@dataclass(frozen=True)
class Row:
    """One row's cells by column, stripped of spaces. Columns are in lower case."""

    where: str
    cells: dict[str, str]
    separator: str

    def number(self, column: str) -> float | None:
        """The cell as a number, or None if it is empty."""
        text = self.cells[column]
        if not text:
            return None
        found = _NUMBER.fullmatch(text.lower().replace("\N{MINUS SIGN}", "-"))
        if not found:
            raise SourceError(f"{self.where}: {column} is {text!r}. Write a number, such as 12.5.")
        # Where commas separate cells, the point is the decimal mark and a comma may group digits.
        if self.separator == "," and _THOUSANDS.fullmatch(found[1]):
            raise SourceError(f"{self.where}: {column} {text!r} is ambiguous. Leave the comma out.")
        return float(found[1].replace(",", "."))


def column_name(text: str) -> str:
    """A heading as a name: ``" Pose (deg) "`` is ``"pose"``, and ``"Pixel X"`` ``"pixel_x"``."""
    return re.sub(r"\s*[(\[].*[)\]]$", "", text.strip()).lower().replace(" ", "_")


def read(path: Path, required: Collection[str]) -> tuple[list[str], list[Row]]:
    """The columns and rows of a table whose header is the first row with the required columns."""
    columns, lines, separator = _opened(path, required)
    return [name for name in columns if name], _rows(path, columns, lines, separator)


def count(path: Path, required: Collection[str], most: int) -> int:
    """How many rows ``read`` would give, but no more than ``most``. It is far quicker."""
    return sum(1 for _ in islice(_opened(path, required)[1], most))


def separator_of(path: Path, required: Collection[str]) -> str:
    """The separator with which ``read`` finds the header."""
    return _opened(path, required)[2]


def _opened(path: Path, required: Collection[str]) -> tuple[list[str], _Lines, str]:
    """The header, the lines of data below it, and the separator."""
    try:
        if path.stat().st_size > MOST_BYTES:
            raise SourceError(f"{path} is over {MOST_BYTES >> 20} MB, the limit for a manifest.")
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise SourceError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8".') from None
    except OSError as error:
        raise SourceError(f"Cannot open {path}: {error.strerror}. Check the path.") from None
    for separator in ",;\t|":
        lines = _lines(path, text, separator)
        for number, cells in lines:
            columns = list(map(column_name, cells))
            if set(required) <= set(columns):
                return columns, _data(lines, columns), separator
            if number > _HEADER_WITHIN:
                break
    raise SourceError(
        f"{path} has no header row with the columns {', '.join(required)}. "
        'Add one, and save it as "CSV UTF-8".'
    )


def as_text(cell: object) -> object:
    """A cell as it may be written: text that a spreadsheet would run gets an apostrophe."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA) else cell


def write(path: Path, rows: Iterable[Sequence[object]]) -> None:
    """Save a table that ``read`` and spreadsheets both open."""
    with (
        replacing(path) as temporary,
        temporary.open("w", encoding="utf-8-sig", newline="") as file,
    ):
        csv.writer(file).writerows(map(as_text, row) for row in rows)


def _lines(path: Path, text: str, separator: str) -> _Lines:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            yield reader.line_num, list(map(as_meant, cells))
    except csv.Error as error:
        raise SourceError(f"{path}, row {reader.line_num}: {error}. Check its quotes.") from None


def as_meant(cell: str) -> str:
    """A cell as it is read: without its spaces, or the apostrophe that ``as_text`` adds."""
    cell = cell.strip()
    return cell[1:] if cell[:1] == "'" and cell[1:].startswith(_FORMULA) else cell


def _data(lines: _Lines, columns: list[str]) -> _Lines:
    """The lines that are neither blank nor the header again."""
    for number, cells in lines:
        if any(cells) and any(a != b for a, b in zip_longest(map(column_name, cells), columns)):
            yield number, cells


def _rows(path: Path, columns: list[str], lines: _Lines, separator: str) -> list[Row]:
    for name in columns:
        if name and columns.count(name) > 1:
            raise SourceError(f"{path} has two columns named {name!r}. Rename or remove one.")
    last = max(i for i, name in enumerate(columns) if name)
    rows = []
    for number, cells in lines:
        where = f"{path}, row {number}"
        if any(cells[last + 1 :]):
            raise SourceError(
                f"{where} has more cells than the header. Put quotes round a cell that "
                f"holds {separator!r}, or name the extra column."
            )
        cells += [""] * (len(columns) - len(cells))
        rows.append(Row(where, dict(zip(columns, cells, strict=False)), separator))
    return rows
