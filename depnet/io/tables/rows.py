"""Rows of text cells, as text files and sheets both give them."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from depnet.data.labels import as_seen

#: A line number from 1, and the cells there.
Row = tuple[int, list[str]]

# The start of a cell that a spreadsheet would run, even after the apostrophes that guard it.
_FORMULA = r"'*[\s\x00-\x1f]*[=+\-@＝＋－＠]"
_NEEDS_GUARD = re.compile(rf"(?!-(\d+(\.\d+)?(e[+-]?\d+)?|inf)\Z){_FORMULA}")
_NO_BREAK = re.compile("[\xa0\u2000-\u200a\u202f\u205f]")
_GUARDED = re.compile(rf"(?s)^'({_FORMULA}(.*[^'])?)$")  # '-1' is a label in quotes
_PREVIEW_ROWS = 200
_PREVIEW_CELLS = 200_000


def guarded(text: str) -> str:
    return f"'{text}" if _NEEDS_GUARD.match(text) else text


def tidied(cell: str) -> str:
    """Trimmed, with plain spaces, and without the apostrophe that guards a formula."""
    cell = (cell if cell.isascii() else _NO_BREAK.sub(" ", as_seen(cell))).strip()
    return _GUARDED.sub(r"\1", cell) if cell.startswith("'") else cell


def is_comment(cells: list[str]) -> bool:
    """But #7 numbers a row."""
    return cells[0].lstrip().startswith("#") and not (cells[1:] and cells[0][1:].isdecimal())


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
