"""Rows of text cells, as text files and sheets both give them."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from unicodedata import normalize

import pyarrow as pa
import pyarrow.compute as pc

from depnet.io.tables.writing import FORMULA

#: A line number from 1, and the cells there.
Row = tuple[int, list[str]]

#: About how many cells are handled at a time.
BLOCK_CELLS = 60_000

_NO_BREAK = "[\xa0\u2000-\u200a\u202f\u205f]"
_FULL_WIDTH_NUMBER = "^[-+－＋]?[0-9.,．，]*[０-９][0-9.,０-９．，]*$"
_GUARDED = rf"(?s)^'({FORMULA}(.*[^'])?)$"  # '-1' is a label in quotes
_PREVIEW_ROWS = 200
_PREVIEW_CELLS = 200_000
_NUMBER = re.compile(r"[+\-−]?[.,]?[0-9][0-9.,]*([eE][+-]?[0-9]+)?|-?inf")


def is_number(cell: str) -> bool:
    """Whether a cell looks like a number, whatever its decimal mark."""
    return _NUMBER.fullmatch(cell) is not None


def tidied(cell: str) -> str:
    """Trimmed, with plain spaces and digits, and without the apostrophe that guards a formula."""
    cell = (cell if cell.isascii() else re.sub(_NO_BREAK, " ", cell)).strip()
    if not cell.isascii() and re.match(_FULL_WIDTH_NUMBER, cell):
        return normalize("NFKC", cell)
    return re.sub(_GUARDED, r"\1", cell) if cell.startswith("'") else cell


def all_tidied(cells: pa.Array) -> pa.Array:
    """`tidied`, for many cells at once."""
    if not pc.all(pc.string_is_ascii(cells), min_count=0).as_py():
        cells = pc.utf8_trim_whitespace(pc.replace_substring_regex(cells, _NO_BREAK, " "))
        if pc.any(is_wide := pc.match_substring_regex(cells, _FULL_WIDTH_NUMBER)).as_py():
            cells = pc.if_else(is_wide, pc.utf8_normalize(cells, "NFKC"), cells)
    cells = pc.utf8_trim_whitespace(cells)
    is_guarded = pc.any(pc.starts_with(cells, "'")).as_py()
    return pc.replace_substring_regex(cells, _GUARDED, r"\1") if is_guarded else cells


def is_comment(cells: list[str]) -> bool:
    return cells[0].lstrip().startswith("#")


def take_preview(rows: Iterator[Row]) -> list[Row]:
    """The first rows that hold anything, with their cells trimmed."""
    preview: list[Row] = []
    for line, cells in islice((row for row in rows if "".join(row[1]).strip()), _PREVIEW_ROWS):
        preview.append((line, list(map(tidied, cells))))
        if len(preview) >= 20 and len(preview) * len(cells) > _PREVIEW_CELLS:
            break
    return preview


def option(name: str, value: object) -> str:
    """An option as both Python and the command spell it.

    >>> option("skip_rows", 2)
    'skip_rows=2 (--skip-rows 2)'
    """
    flag = name.replace("_", "-")
    if isinstance(value, bool):
        return f"{name}={value} (--{'' if value else 'no-'}{flag})"
    return f"{name}={value!r} (--{flag} {value!r})"


def listed(items: Iterable[object], most: int = 5) -> str:
    shown = [repr(item)[:60] for item in islice(items, most + 1)]
    return ", ".join(shown[:most]) + (", ..." if len(shown) > most else "")
