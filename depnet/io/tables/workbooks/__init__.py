"""Rows of text from one sheet of a workbook: .xlsx, .xls or .ods."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from depnet.io.files import damage_reported
from depnet.io.tables import limits
from depnet.io.tables.numbers import decimal_marks
from depnet.io.tables.rows import Row, listed, option
from depnet.io.tables.workbooks.cells import UNCALCULATED, Cell, Formula, Merge, Sheet, shown
from depnet.io.tables.workbooks.ods import ods_sheets
from depnet.io.tables.workbooks.xls import xls_sheets
from depnet.io.tables.workbooks.xlsx import Workbook

_SHEETS = {"xlsx": lambda path: Workbook(path).sheets, "xls": xls_sheets, "ods": ods_sheets}


class Grid(NamedTuple):
    """The values of a sheet's rows, by line. A merged cell's value is in each place under it."""

    title: str
    values: dict[int, list[object]]
    formulas: set[tuple[int, int]]

    def decimal(self) -> str | None:
        """The mark of the numbers that are typed as text, if they agree."""
        marks = decimal_marks({v for row in self.values.values() for v in row if type(v) is str})
        return marks.pop() if len(marks) == 1 else None

    def rows(self, decimal: str | None, units: bool) -> Iterable[Row]:
        """As in a CSV file with this decimal mark."""
        width, size = max(map(len, self.values.values()), default=0), 0
        limits.require_shape(len(self.values), width)
        for line, values in sorted(self.values.items()):
            texts = [shown(value, decimal or ".", units) for value in values]
            limits.require_bytes(size := size + sum(map(len, texts)))  # one text can fill them all
            yield line, texts + [""] * (width - len(texts))


def read_sheet(path: Path, kind: str, sheet: str | int | None, notes: list[str]) -> Grid:
    rows, merges, size = defaultdict[int, list[object]](list), [], 0

    formulas: set[tuple[int, int]] = set()

    def put(line: int, column: int, value: object) -> None:
        nonlocal size
        row = rows[line]
        limits.require_sheet_shape(line - 1, size := size + max(column + 1 - len(row), 1))
        row += [None] * (column + 1 - len(row))
        row[column] = value

    with damage_reported():
        chosen = _choose(_SHEETS[kind](path), sheet, notes)
        for item in chosen.cells():
            if isinstance(item, Merge):
                merges.append(item)
            elif isinstance(item, Formula):
                formulas.add(item)
            else:
                put(*item)
    last = max(rows, default=0)
    for top, left, bottom, right in merges:
        value = next(iter(rows.get(top, [])[left:]), None)
        for line in filter(rows.__contains__, range(top, min(bottom, last) + 1)):
            # A title or a heading is not spread sideways, or it would pass for the header.
            beside = rows[line][:left] + rows[line][right + 1 :]
            is_data = any(not isinstance(each, str | None) for each in beside)
            for column in range(left, (right if is_data else left) + 1):
                put(line, column, value)
    if lines := [line for line, row in sorted(rows.items()) if UNCALCULATED in row]:
        notes.append(
            f"it has formulas with no saved value, first in row {lines[0]}, which are read as "
            "empty cells. They are not calculated until a spreadsheet program recalculates the "
            "workbook and saves it."
        )
    return Grid(chosen.title, dict(rows), formulas)


def _choose(sheets: list[Sheet], sheet: str | int | None, notes: list[str]) -> Sheet:
    names = [each.title for each in sheets]
    if not sheets:
        raise ValueError("it is a document with no sheet.")
    if sheet is None:
        filled = [
            each for each in sheets if len(sheets) > 1 and each.is_visible and _holds_table(each)
        ]
        if len(filled) > 1:
            notes.append(
                f"read the sheet {filled[0].title!r}. For another, give "
                f"{option('sheet', filled[1].title)}."
            )
        return (filled or sheets)[0]
    if isinstance(sheet, str) and sheet in names:
        return sheets[names.index(sheet)]
    if str(sheet).isdecimal() and int(sheet) < len(sheets):
        return sheets[int(sheet)]
    raise ValueError(f"there is no sheet {sheet!r}. Its sheets, from 0, are {listed(names, 30)}.")


def _holds_table(sheet: Sheet) -> bool:
    """Whether two of its first rows have several values, unlike a cover sheet."""
    cells: list[Cell] = [cell for cell in islice(sheet.cells(), 40_000) if len(cell) == 3]
    return sum(count > 1 for count in Counter(line for line, _, _ in cells).values()) > 1
