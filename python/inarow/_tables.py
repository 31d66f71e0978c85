"""Results as rows."""

import csv
import html
import io
from pathlib import Path
from typing import Any

from inarow._native import unguarded

# These may look like numbers, as Connect Four's moves do.
TEXT_COLUMNS = {
    "name",
    "first",
    "second",
    "move",
    "opening",
    "setting",
    "against",
    "file",
    "detail",
}
MOST_ROWS_SHOWN = 30


def value_of(column: str, cell: str) -> int | float | str | None:
    if column == "moves":
        return cell.replace(" ", "")
    if column in TEXT_COLUMNS:
        return unguarded(cell)
    for number in (int, float):
        try:
            return number(cell)
        except ValueError:
            continue
    return cell or None


class Table(list[dict[str, Any]]):
    """A list with a dict for each row. `pandas.DataFrame(table)` takes it as it is."""

    def column(self, name: str) -> list[Any]:
        """One value from each row."""
        return [row[name] for row in self]

    def _lines(self) -> list[list[str]]:
        """The header and the first rows, without the columns that are empty."""
        names = [name for name in self[0] if any(row[name] not in (None, "") for row in self)]
        rows = ([row[name] for name in names] for row in self[:MOST_ROWS_SHOWN])
        return [names, *(["" if cell is None else str(cell) for cell in row] for row in rows)]

    def _rest(self) -> str:
        return f"and {len(self) - MOST_ROWS_SHOWN} more rows" if len(self) > MOST_ROWS_SHOWN else ""

    def __str__(self) -> str:
        if not self:
            return "no rows"
        lines = self._lines()
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        padded = ("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
        return "\n".join([*padded, self._rest()]).rstrip()

    def _repr_html_(self) -> str | None:
        if not self:
            return None

        def row(tag: str, cells: list[str]) -> str:
            return f"<tr>{''.join(f'<{tag}>{html.escape(cell)}</{tag}>' for cell in cells)}</tr>"

        header, *rows = self._lines()
        body = "".join(row("td", cells) for cells in rows)
        return f"<table><thead>{row('th', header)}</thead>{body}</table>{self._rest()}"


def parse_table(text: str) -> Table:
    rows = csv.DictReader(io.StringIO(text))
    return Table({name: value_of(name, cell) for name, cell in row.items()} for row in rows)


def read_table(path: Path) -> Table:
    """One of the library's own CSV files."""
    return parse_table(path.read_text(encoding="utf-8"))
