"""Rows of text from one sheet of a workbook: .xlsx, .xls or .ods."""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager
from datetime import datetime, time
from itertools import islice
from pathlib import Path

from depnet.data.labels import as_seen
from depnet.io.files import damage_reported
from depnet.io.tables import limits
from depnet.io.tables.rows import Row, listed, option
from depnet.io.tables.workbooks.sheets import Sheet

_LOOKS_GROUPED = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def sheet_rows(
    path: Path, kind: str, sheet: str | int | None, skip_rows: int, decimal: str, notes: list[str]
) -> Iterator[Row]:
    with damage_reported(), _opened(path, kind, notes) as sheets:
        cells = size = 0
        for line, values in _choose(sheets, sheet, notes).rows():
            texts = [_text(value, decimal) for value in values]
            cells, size = cells + len(texts), size + sum(map(len, texts))
            limits.require_sheet_shape(line - 1, cells)
            limits.require_bytes(size)  # one stored text can fill any number of cells
            if line > skip_rows:
                yield line, texts


def _opened(path: Path, kind: str, notes: list[str]) -> AbstractContextManager[list[Sheet]]:
    if kind == "ods":
        from depnet.io.tables.workbooks.open_document import ods_sheets

        return ods_sheets(path)
    from depnet.io.tables.workbooks.excel import xls_sheets, xlsx_sheets

    return xls_sheets(path) if kind == "xls" else xlsx_sheets(path, notes)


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
    return sum(len(row) - row.count(None) > 1 for _, row in islice(sheet.rows(), 200)) > 1


def _text(value: object, decimal: str) -> str:
    """A cell as it would stand in a CSV file. A number never has a spare zero, as text may."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        text = repr(value).removesuffix(".0")
        # As 1.234e0, since the text 1.234 could also be over a thousand.
        return text.replace(".", decimal) + ("e0" if _LOOKS_GROUPED.fullmatch(text) else "")
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return "" if value is None else as_seen(str(value))
