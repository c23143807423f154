"""The sheets of an .ods workbook.

One element can stand for a million rows or cells, so the XML is streamed, and repeats are counted
before they are made.
"""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import Element

import pandas as pd

from depnet.io.tables import limits
from depnet.io.tables.numbers import quantity
from depnet.io.tables.workbooks.cells import UNCALCULATED, Cell, Formatted, Merge, Sheet, elements

_OFFICE, _STYLE, _TABLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("office", "style", "table", "text")
)
_SHEET, _ROW = f"{_TABLE}table", f"{_TABLE}table-row"
_CELLS = (f"{_TABLE}table-cell", f"{_TABLE}covered-table-cell")
_BREAKS = {f"{_TEXT}tab": "\t", f"{_TEXT}line-break": "\n", f"{_TEXT}s": " "}
_MOST_SPACES = 1000


def ods_sheets(path: Path) -> list[Sheet]:
    hidden_styles, sheets = set(), list[Sheet]()
    for element in elements(path, "content.xml", "table-row"):
        if element.tag == f"{_STYLE}style":
            if any(part.get(f"{_TABLE}display") == "false" for part in element):
                hidden_styles.add(element.get(f"{_STYLE}name"))
        elif element.tag == _SHEET:
            is_visible = element.get(f"{_TABLE}style-name") not in hidden_styles
            cells = partial(_cells, path, len(sheets))
            sheets.append(Sheet(element.get(f"{_TABLE}name", ""), is_visible, cells))
    return sheets


def _cells(path: Path, wanted: int) -> Iterator[Cell | Merge]:
    sheet, line = 0, 1
    for row in elements(path, "content.xml", "table-row"):
        if row.tag == _SHEET and (sheet := sheet + 1) > wanted:
            return
        if row.tag != _ROW or sheet != wanted:
            continue
        lines, end = range(line, line := line + _count(row, "rows-repeated")), 0
        for cell in (cell for cell in row if cell.tag in _CELLS):
            columns = range(end, end := end + _count(cell, "columns-repeated"))
            if (value := _value(cell)) is not None:
                limits.require_sheet_shape(line - 2, len(lines) * end)
                yield from ((i, j, value) for i in lines for j in columns)
                down, across = (_count(cell, f"{way}-spanned") - 1 for way in ("rows", "columns"))
                if down or across:
                    yield Merge(lines[0], columns[0], lines[0] + down, columns[0] + across)


def _count(element: Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))


def _value(cell: Element) -> object:
    kind = cell.get(f"{_OFFICE}value-type")
    text = "\n".join(map(_text, cell.findall(f"{_TEXT}p")))
    stored = cell.get(f"{_OFFICE}{kind}-value") or cell.get(f"{_OFFICE}value")
    is_formula = f"{_TABLE}formula" in cell.attrib
    if is_formula and not kind and not len(cell):
        return UNCALCULATED
    if not stored or kind == "string" or (is_formula and text.startswith(("#", "Err:"))):
        return text or stored or None
    if kind == "boolean":
        return stored.lower() not in ("false", "0")
    if kind == "time":
        code = "[h]:mm" if re.fullmatch(r"-?\d:[\d:.,]+", text) else "[hh]:mm"
        return Formatted(
            pd.Timedelta(stored).to_pytimedelta(), code + ":ss" * (text.count(":") > 1)
        )
    if kind == "date":
        if not re.match(r"\d{4}-", stored):  # past the year 9999, LibreOffice keeps no value
            return text
        code = "yyyy-mm-dd" + " hh:mm:ss" * ("T" in stored)
        return Formatted(datetime.fromisoformat(stored), code)
    number = int(stored) if stored.isdecimal() else float(stored)
    return Formatted(number, own) if (own := _format(kind, text.strip())) else number


def _format(kind: str | None, text: str) -> str | None:
    """A number format that means what the cell's text shows."""
    if kind == "percentage":
        return "0.0#%"
    if re.fullmatch(r"0\d+|\(?\d[\d() ]*-[\d-]*\d", text):
        return re.sub(r"\d", "0", text)
    if not re.search(r"\d", text):
        return f'"{text}"'
    read = quantity(text, ".")
    return f'General" {read.unit}"' if read and read.unit else None


def _text(element: Element) -> str:
    if element.tag in _BREAKS:
        return _BREAKS[element.tag] * min(int(element.get(f"{_TEXT}c", 1)), _MOST_SPACES)
    return (element.text or "") + "".join(_text(part) + (part.tail or "") for part in element)
