"""The sheets of an .xlsx workbook, Transitional or Strict, which differ only in namespaces.

The XML is read here because openpyxl gives no merged cells while it streams, gives a formula or
its value but not both, and does not open Strict files.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import Element, fromstring
from zipfile import ZipFile

from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils.cell import coordinate_to_tuple, range_boundaries

from depnet.io.tables.workbooks.cells import (
    UNCALCULATED,
    Cell,
    Formula,
    Merge,
    Sheet,
    elements,
    formatted,
)

# These numbers stand for dates in East Asian editions.
_BUILT_IN = dict.fromkeys([*range(27, 37), *range(50, 59)], "yyyy-mm-dd") | BUILTIN_FORMATS


class Workbook:
    """`parts` has the name, within the archive, of each sheet's XML by its title."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with ZipFile(path) as archive:
            main = dict(_related(archive, "").values())["officeDocument"]
            book, related = fromstring(archive.read(main)), _related(archive, main)
            by_kind = dict(related.values())
            styles = fromstring(archive.read(by_kind["styles"]) if "styles" in by_kind else "<_/>")
        own = {f.get("numFmtId"): f.get("formatCode") for f in styles.iterfind("{*}numFmts/*")}
        ids = (style.get("numFmtId", "0") for style in styles.iterfind("{*}cellXfs/*"))
        self.codes = [own.get(i) or _BUILT_IN.get(int(i), "General") for i in ids] or ["General"]
        strings = (
            elements(path, by_kind["sharedStrings"], "si") if "sharedStrings" in by_kind else ()
        )
        self._strings = [_text(each) for each in strings if each.tag.endswith("}si")]
        flags = {k for part in book for k, v in part.items() if v in ("1", "true")}
        self.is_1904, self._is_stale = "date1904" in flags, "fullCalcOnLoad" in flags
        self.parts, self.sheets = dict[str, str](), list[Sheet]()
        for sheet in book.iterfind("{*}sheets/*"):
            kind, part = related[next(v for k, v in sheet.items() if k.endswith("}id"))]
            if kind == "worksheet":
                self.parts[title := sheet.attrib["name"]] = part
                is_visible = sheet.get("state", "visible") == "visible"
                self.sheets.append(Sheet(title, is_visible, partial(self._cells, part)))

    def _cells(self, part: str) -> Iterator[Cell | Merge | Formula]:
        line, zeros, calculated = 0, defaultdict[int, list[int]](list), set()
        for row in elements(self._path, part, "row"):
            if row.tag.endswith("}mergeCell"):
                left, top, right, bottom = range_boundaries(row.attrib["ref"])
                yield Merge(top, left - 1, bottom, right - 1)
            if not row.tag.endswith("}row"):
                continue
            line, column, space = int(row.get("r", line + 1)), -1, row.tag.removesuffix("row")
            for cell in row:
                column = coordinate_to_tuple(at)[1] - 1 if (at := cell.get("r")) else column + 1
                stored = cell.findtext(space + "v")
                if cell.find(space + "f") is not None:
                    yield Formula(line, column)
                    if not stored and cell.get("t") != "str":  # which is the empty text
                        yield line, column, UNCALCULATED
                    elif stored == "0" and self._is_stale:
                        zeros[column].append(line)
                    else:
                        calculated.add(column)
                if (value := self._value(cell, stored)) != "":
                    yield line, column, value
        # A script stores 0 for each formula, and asks that the workbook be calculated on opening.
        for column in zeros.keys() - calculated:
            yield from ((line, column, UNCALCULATED) for line in zeros[column])

    def _value(self, cell: Element, stored: str | None) -> object:
        kind = cell.get("t", "n")
        if not stored:
            return "".join(map(_text, cell.iterfind("{*}is"))) if kind == "inlineStr" else ""
        if kind in ("s", "b"):
            return self._strings[int(stored)] if kind == "s" else stored in ("1", "true")
        if kind not in ("n", "d"):
            return stored
        code = self.codes[min(int(cell.get("s", 0)), len(self.codes) - 1)]
        if kind == "d":
            iso = stored if "-" in stored else f"1899-12-30T{stored.removeprefix('T')}"
            since = datetime.fromisoformat(iso).replace(tzinfo=None) - datetime(1899, 12, 30)
            return formatted(since / timedelta(1), code.replace("General", "yyyy-mm-dd"), False)
        return formatted(int(stored) if stored.isdecimal() else float(stored), code, self.is_1904)


def _related(archive: ZipFile, part: str) -> dict[str, tuple[str, str]]:
    """The kind and name of each part that this one refers to, by id."""
    folder, name = posixpath.split(part)
    links = fromstring(archive.read(posixpath.join(folder, "_rels", f"{name}.rels")))
    return {
        link.attrib["Id"]: (
            posixpath.basename(link.attrib["Type"]),
            posixpath.normpath(posixpath.join(folder, link.attrib["Target"])).lstrip("/"),
        )
        for link in links
    }


def _text(string: Element) -> str:
    """Without its phonetic guides. Excel writes a control character as _x000D_."""
    text = "".join(t.text or "" for t in string.findall("{*}t") or string.iterfind("{*}r/{*}t"))
    return re.sub("_x(00[01][0-9A-F]|005F)_", lambda found: chr(int(found[1], 16)), text)
