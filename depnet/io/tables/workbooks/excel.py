"""The sheets of Excel's workbooks: .xlsx through openpyxl, and .xls through xlrd."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from zipfile import ZipFile

import xlrd
from openpyxl import load_workbook
from openpyxl.worksheet.worksheet import Worksheet

from depnet.io.tables import limits
from depnet.io.tables.workbooks.sheets import Sheet, SheetRow

# A formula whose result is the empty text also has an empty value, but its type is "str".
_UNCALCULATED = re.compile(rb'<c (?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(<v ?/>|<v></v>)?</c>')


@contextmanager
def xlsx_sheets(path: Path, notes: list[str]) -> Iterator[list[Sheet]]:
    if _has_uncalculated_formulas(path):
        notes.append(
            "it has formulas with no saved value, which are read as empty cells. "
            "To calculate them, open the workbook in a spreadsheet program and save it."
        )
    with path.open("rb") as file:  # given a path, openpyxl would judge it by its extension
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            book = load_workbook(file, read_only=True, data_only=True)
        with closing(book):
            yield [
                Sheet(sheet.title, sheet.sheet_state == "visible", partial(_xlsx_rows, sheet))
                for sheet in book.worksheets
            ]


def _xlsx_rows(sheet: Worksheet) -> Iterator[SheetRow]:
    sheet.reset_dimensions()  # some programs write them wrongly
    for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
        yield line, [_unescaped(v) if isinstance(v, str) and "_x" in v else v for v in values]


def _unescaped(text: str) -> str:
    """Excel writes a control character as _x000D_, which openpyxl leaves so."""
    return re.sub("_x(00[01][0-9A-F]|005F)_", lambda found: chr(int(found[1], 16)), text)


def _has_uncalculated_formulas(path: Path) -> bool:
    """Near the top of any sheet. Scripts write them, and openpyxl gives them as blanks."""
    with ZipFile(path) as archive:
        for name in archive.namelist():
            if name.startswith("xl/worksheets/"):
                with archive.open(name) as sheet:
                    if _UNCALCULATED.search(sheet.read(2**20)):
                        return True
    return False


@contextmanager
def xls_sheets(path: Path) -> Iterator[list[Sheet]]:
    limits.require_workbook_bytes(path.stat().st_size)
    try:
        book = xlrd.open_workbook(path, logfile=io.StringIO(), ragged_rows=True)
    except xlrd.XLRDError as error:
        raise ValueError(
            f"it is not a workbook, is protected by a password, or is damaged ({error})."
        ) from None
    with book:
        yield [
            Sheet(sheet.name, not sheet.visibility, partial(_xls_rows, sheet, book.datemode))
            for sheet in book.sheets()
        ]


def _xls_rows(sheet: xlrd.sheet.Sheet, date_mode: int) -> Iterator[SheetRow]:
    for line, cells in enumerate(sheet.get_rows(), 1):
        yield line, [_xls_value(cell, date_mode) for cell in cells]


def _xls_value(cell: xlrd.sheet.Cell, date_mode: int) -> object:
    if cell.ctype == xlrd.XL_CELL_DATE:
        moment = xlrd.xldate_as_datetime(cell.value, date_mode)
        return moment.time() if 0 <= cell.value < 1 else moment
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return bool(cell.value)
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return xlrd.error_text_from_code[cell.value]
    return None if cell.value == "" else cell.value
