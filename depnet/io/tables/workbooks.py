"""Rows from a sheet of an Excel workbook."""

import re
import warnings
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING
from zipfile import ZipFile

from depnet.data.labels import as_seen
from depnet.io.files import damage_reported
from depnet.io.tables import limits
from depnet.io.tables.rows import Row, listed, option

if TYPE_CHECKING:
    from openpyxl.worksheet.worksheet import Worksheet as Sheet

# A formula whose result is the empty text also has an empty value, but its type is "str".
_UNCALCULATED = re.compile(rb'<c (?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(<v ?/>|<v></v>)?</c>')


def sheet_rows(
    path: Path, sheet: str | int | None, skip_rows: int, decimal: str, notes: list[str]
) -> Iterator[Row]:
    """Streamed, so that one stray cell far from the table cannot fill the memory."""
    from openpyxl import load_workbook

    with damage_reported(), ZipFile(path) as archive:
        limits.require_bytes(sum(member.file_size for member in archive.infolist()))
        if _has_uncalculated_formulas(archive):
            notes.append(
                "it has formulas with no saved value, which are read as empty cells. "
                "To calculate them, open the workbook in a spreadsheet program and save it."
            )
    with damage_reported():
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            book = load_workbook(path, read_only=True, data_only=True)
        with closing(book):
            chosen = _choose(book.worksheets, sheet, notes)
            chosen.reset_dimensions()  # some programs write them wrongly
            for line, values in enumerate(chosen.iter_rows(values_only=True), 1):
                limits.require_shape(line - 1, len(values))
                if line > skip_rows:
                    yield line, [_text(value, decimal) for value in values]


def _has_uncalculated_formulas(archive: ZipFile) -> bool:
    """Near the top of any sheet. Scripts write them, and openpyxl gives them as blanks."""
    for name in archive.namelist():
        if name.startswith("xl/worksheets/"):
            with archive.open(name) as sheet:
                if _UNCALCULATED.search(sheet.read(2**20)):
                    return True
    return False


def _choose(sheets: list["Sheet"], sheet: str | int | None, notes: list[str]) -> "Sheet":
    names = [each.title for each in sheets]
    if sheet is None:
        filled = [each for each in sheets if each.sheet_state == "visible" and _holds_table(each)]
        if len(filled) > 1:
            notes.append(
                f"read the sheet {filled[0].title!r}. For another, give "
                f"{option('sheet', filled[1].title)}."
            )
        return (filled or sheets)[0]
    if sheet in names:
        return sheets[names.index(sheet)]
    if str(sheet).isdecimal() and int(sheet) < len(sheets):
        return sheets[int(sheet)]
    raise ValueError(f"there is no sheet {sheet!r}. Its sheets, from 0, are {listed(names, 30)}.")


def _holds_table(sheet: "Sheet") -> bool:
    """Whether two of its first rows have several values, unlike a cover sheet."""
    rows = islice(sheet.iter_rows(values_only=True), 200)
    return sum(len(row) - row.count(None) > 1 for row in rows) > 1


def _text(value: object, decimal: str) -> str:
    """A cell as it would stand in a CSV file."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        # As 1.2340, since the text 1.234 could also be over a thousand.
        text = re.sub(r"^-?[1-9]\d{0,2}\.\d{3}$", r"\g<0>0", repr(value))
        return text.removesuffix(".0").replace(".", decimal)
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return "" if value is None else as_seen(str(value))
