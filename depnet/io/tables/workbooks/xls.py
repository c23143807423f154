"""The sheets of an .xls workbook, through xlrd."""

import io
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import xlrd

from depnet.io.tables import limits
from depnet.io.tables.workbooks.cells import Cell, Merge, Sheet, formatted


def xls_sheets(path: Path) -> list[Sheet]:
    limits.require_bytes(path.stat().st_size, limits.MAX_XLS_BYTES)
    try:
        book = xlrd.open_workbook(path, io.StringIO(), formatting_info=True, ragged_rows=True)
    except xlrd.XLRDError as error:
        raise ValueError(
            f"it is not a workbook, is protected by a password, or is damaged ({error})."
        ) from None
    return [Sheet(each.name, not each.visibility, partial(_cells, each)) for each in book.sheets()]


def _cells(sheet: xlrd.sheet.Sheet) -> Iterator[Cell | Merge]:
    book = sheet.book
    for line, cells in enumerate(sheet.get_rows(), 1):
        for column, cell in enumerate(cells):
            value = cell.value
            if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
                code = book.format_map[book.xf_list[cell.xf_index].format_key].format_str
                usual = "yyyy-mm-dd" if cell.ctype == xlrd.XL_CELL_DATE else "General"
                value = formatted(value, code or usual, book.datemode)
            elif cell.ctype == xlrd.XL_CELL_BOOLEAN:
                value = bool(value)
            elif cell.ctype == xlrd.XL_CELL_ERROR:
                value = xlrd.error_text_from_code[value]
            if value != "":
                yield line, column, value
    for top, bottom, left, right in sheet.merged_cells:
        yield Merge(top + 1, left, bottom, right - 1)
