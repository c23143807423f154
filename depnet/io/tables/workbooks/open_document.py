"""The sheets of an .ods workbook.

One element can stand for a million rows or cells, so the XML is streamed, and repeats are counted
before they are made.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import Element, iterparse
from zipfile import ZipFile

import pandas as pd

from depnet.io.tables import limits
from depnet.io.tables.workbooks.sheets import Sheet, SheetRow

_OFFICE, _STYLE, _TABLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("office", "style", "table", "text")
)
_SHEET, _ROW = f"{_TABLE}table", f"{_TABLE}table-row"
_CELLS = (f"{_TABLE}table-cell", f"{_TABLE}covered-table-cell")
_BREAKS = {f"{_TEXT}tab": "\t", f"{_TEXT}line-break": "\n", f"{_TEXT}s": " "}
_MOST_SPACES = 1000


@contextmanager
def ods_sheets(path: Path) -> Iterator[list[Sheet]]:
    hidden_styles, sheets = set(), list[Sheet]()
    for element in _elements(path):
        if element.tag == f"{_STYLE}style":
            if any(part.get(f"{_TABLE}display") == "false" for part in element):
                hidden_styles.add(element.get(f"{_STYLE}name"))
        elif element.tag == _SHEET:
            is_visible = element.get(f"{_TABLE}style-name") not in hidden_styles
            rows = partial(_rows, path, len(sheets))
            sheets.append(Sheet(element.get(f"{_TABLE}name", ""), is_visible, rows))
    yield sheets


def _elements(path: Path) -> Iterator[Element]:
    """Each element as it ends. Rows are emptied once they have been seen."""
    with ZipFile(path) as archive, archive.open("content.xml") as content:
        for _, element in iterparse(content):
            yield element
            if element.tag == _ROW:
                element.clear()


def _rows(path: Path, wanted: int) -> Iterator[SheetRow]:
    sheet, line = 0, 1
    for element in _elements(path):
        if element.tag == _SHEET and (sheet := sheet + 1) > wanted:
            return
        if element.tag == _ROW and sheet == wanted:
            repeats = int(element.get(f"{_TABLE}number-rows-repeated", 1))
            if values := _values(element):
                limits.require_sheet_shape(line + repeats - 2, repeats * len(values))
                yield from ((at, values) for at in range(line, line + repeats))
            line += repeats


def _values(row: Element) -> list[object]:
    """Up to the last cell that holds something."""
    values: list[object] = []
    blanks = 0
    for cell in (cell for cell in row if cell.tag in _CELLS):
        repeats = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        if (value := _value(cell)) is None:
            blanks += repeats
            continue
        limits.require_shape(0, len(values) + blanks + repeats)
        values += [None] * blanks + [value] * repeats
        blanks = 0
    return values


def _value(cell: Element) -> object:
    kind = cell.get(f"{_OFFICE}value-type")
    shown = "\n".join(map(_text, cell.findall(f"{_TEXT}p")))
    if kind in ("float", "percentage", "currency") and not shown.startswith(("#", "Err:")):
        return float(cell.attrib[f"{_OFFICE}value"])
    if kind == "boolean":
        return cell.attrib[f"{_OFFICE}boolean-value"].lower() == "true"
    if kind == "date":
        return datetime.fromisoformat(cell.attrib[f"{_OFFICE}date-value"])
    if kind == "time":
        return str(pd.Timedelta(cell.attrib[f"{_OFFICE}time-value"])).removeprefix("0 days ")
    return cell.get(f"{_OFFICE}string-value") or shown or None


def _text(element: Element) -> str:
    if element.tag in _BREAKS:
        return _BREAKS[element.tag] * min(int(element.get(f"{_TEXT}c", 1)), _MOST_SPACES)
    return (element.text or "") + "".join(_text(part) + (part.tail or "") for part in element)
