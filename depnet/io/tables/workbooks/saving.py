"""Write an .xlsx workbook anew, or change some cells of one and nothing else."""

import io
import math
import re
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from pathlib import Path
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

import openpyxl
from openpyxl.cell import WriteOnlyCell
from openpyxl.utils.cell import column_index_from_string, get_column_letter
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, to_excel

from depnet.data.labels import plain
from depnet.data.variables import is_missing
from depnet.io.tables.rows import guarded
from depnet.io.tables.workbooks.cells import UNCALCULATED, Formatted
from depnet.io.tables.workbooks.xlsx import Workbook

_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b-\x1f]|_(?=x[0-9A-Fa-f]{4}_)")
_ROWS, _COLUMNS, _CHARACTERS = 2**20, 2**14, 2**15 - 1
# By pattern, since ElementTree drops the unused namespaces that Excel insists on.
_ROW, _CELL = (
    re.compile(rf"(?s)<((?:\w+:)?){tag}(\s[^>]*?)?(?:/>|>(.*?)</\1{tag}>)") for tag in ("row", "c")
)


def new_workbook(rows: Sequence[Sequence[object]], title: str = "table") -> bytes:
    if len(rows) > _ROWS or max(map(len, rows), default=0) > _COLUMNS:
        raise ValueError(f"a sheet holds {_ROWS:,} rows and {_COLUMNS:,} columns; write .csv.")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet(re.sub(r"[\\*?:/\[\]]", "_", title)[:31])

    def stored(value: object) -> object:
        if isinstance(value, Formatted):
            cell = WriteOnlyCell(sheet, value.value)
            cell.number_format = value.code
            return cell
        if value is UNCALCULATED or is_missing(value):
            return None
        if _fits(value := plain(value)):
            return value
        cell = WriteOnlyCell(sheet, _as_text(value))
        cell.data_type = "s"  # or a leading = would make it a formula
        return cell

    for row in rows:
        sheet.append([stored(value) for value in row])
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def edited_workbook(path: Path, title: str, edits: Mapping[int, Mapping[int, object]]) -> bytes:
    """`edits` has values by line and column, in rows that exist."""
    book, line = Workbook(path), 0

    def edited(row: re.Match[str]) -> str:
        nonlocal line
        prefix, attributes = row[1], row[2] or ""
        line = int(_attribute(attributes, "r") or line + 1)
        if line not in edits:
            return row[0]
        cells, column = dict[int, tuple[str, str]](), -1
        for cell in _CELL.finditer(row[3] or ""):
            letters = _attribute(cell[2] or "", "r").rstrip("0123456789")
            column = column_index_from_string(letters) - 1 if letters else column + 1
            cells[column] = cell[0], _attribute(cell[2] or "", "s")
        for column, value in edits[line].items():
            place, style = f"{get_column_letter(column + 1)}{line}", cells.get(column, ("", ""))[1]
            cells[column] = _cell(book, prefix, place, value, int(style or 0)), style
        attributes = re.sub(r'\sspans="[^"]*"', "", attributes)
        inside = "".join(cells[column][0] for column in sorted(cells))
        return f"<{prefix}row{attributes}>{inside}</{prefix}row>"

    with ZipFile(path) as old, ZipFile(buffer := io.BytesIO(), "w", ZIP_DEFLATED) as new:
        for member in old.infolist():
            content = old.read(member)
            if member.filename == book.parts[title]:
                content = _ROW.sub(edited, content.decode()).encode()
            new.writestr(member, content)
    return buffer.getvalue()


def _attribute(attributes: str, name: str) -> str:
    return found[1] if (found := re.search(rf"""\s{name}=["'](\w*)""", attributes)) else ""


def _cell(book: Workbook, prefix: str, place: str, value: object, style: int) -> str:
    """It keeps its own style, unless that has another number format than the value needs."""
    value, code = value if isinstance(value, Formatted) else (value, "General")
    if not isinstance(value, str) and book.codes[style] != code and code in book.codes:
        style = book.codes.index(code)
    if isinstance(value, date | timedelta):
        value = to_excel(value, MAC_EPOCH if book.is_1904 else WINDOWS_EPOCH)
    if isinstance(value, bool):
        kind, inside = "b", f"<v>{value:d}</v>"
    elif _fits(value):
        kind, inside = "n", f"<v>{value!r}</v>"
    else:
        kind = "inlineStr"
        inside = f'<is><t xml:space="preserve">{escape(_as_text(value))}</t></is>'
    return re.sub("<(/?)", rf"<\1{prefix}", f'<c r="{place}" s="{style}" t="{kind}">{inside}</c>')


def _fits(value: object) -> bool:
    """Whether a sheet has a type that keeps the value whole."""
    if isinstance(value, int):
        return abs(value) < 10**15
    if isinstance(value, float):
        return math.isfinite(value)
    return isinstance(value, date) and getattr(value, "tzinfo", None) is None


def _as_text(value: object) -> str:
    text = _NOT_IN_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", str(value))
    if len(text) > _CHARACTERS:
        raise ValueError(f"a cell holds {_CHARACTERS:,} characters; write .csv instead.")
    return guarded(text) if text.startswith("'") else text
