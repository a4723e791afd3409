"""Add rows to a user's CSV table, or drop some, and leave every other byte as it is."""

import csv
import io
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from eigenview.files import table
from eigenview.files.atomic import replacing

_BOM = "\ufeff"


class Line(NamedTuple):
    """A row as it is written, and its cells by column. The header and blank rows have none."""

    text: str
    cells: dict[str, str]


class Sheet:
    """A table that ``table.read`` accepts, or a new one with the columns ``fresh``.

    Attributes:
        columns: In the file's order, with "" for one that has no heading.
        lines: All of the file. Remove one to drop it.
    """

    def __init__(self, path: Path, required: Collection[str], fresh: Collection[str]) -> None:
        self._path = path
        if path.exists():
            table.read(path, required)  # it says what is wrong with a table
            text, self._separator = path.read_bytes().decode(), table.separator_of(path, required)
        else:
            text, self._separator = f"{_BOM}{','.join(fresh)}\r\n", ","
        self._start, text = _BOM * text.startswith(_BOM), text.removeprefix(_BOM)
        records = list(_records(text, self._separator))
        top, header, self.columns = next(
            (number, raw, columns)
            for number, (raw, cells) in enumerate(records)
            if set(required) <= set(columns := list(map(table.column_name, cells)))
        )
        self._ending = header[len(header.rstrip("\r\n")) :] or "\r\n"
        self.lines = [
            Line(raw, dict(zip(self.columns, cells, strict=False)) if number > top else {})
            for number, (raw, cells) in enumerate(records)
        ]

    def append(self, cells: Mapping[str, object]) -> None:
        """Add a row, with the file's own separator and line ending."""
        if not (last := self.lines[-1]).text.endswith(("\r", "\n")):
            self.lines[-1] = last._replace(text=last.text + self._ending)
        row = io.StringIO()
        writer = csv.writer(row, delimiter=self._separator)
        writer.writerow(self._written(cells.get(name)) for name in self.columns)
        self.lines.append(Line(row.getvalue().removesuffix("\r\n") + self._ending, {}))

    def save(self) -> None:
        """Replace the file in one step."""
        with replacing(self._path) as temporary:
            temporary.write_bytes((self._start + "".join(e.text for e in self.lines)).encode())

    def _written(self, cell: object) -> object:
        if isinstance(cell, float) and self._separator == ";":  # where decimals take a comma
            return str(cell).replace(".", ",")
        return table.as_text(cell)


def _records(text: str, separator: str) -> Iterator[tuple[str, list[str]]]:
    """Each row's text and cells. A quoted cell may span lines."""
    lines, start = io.StringIO(text, newline="").readlines(), 0
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for cells in reader:
        yield "".join(lines[start : reader.line_num]), list(map(table.as_meant, cells))
        start = reader.line_num
