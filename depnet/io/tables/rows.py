"""Rows of text cells, as text files and sheets both give them."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

#: A line number from 1, and the cells there.
Row = tuple[int, list[str]]

#: About how many cells are handled at a time.
BLOCK_CELLS = 60_000

_PREVIEW_ROWS = 200
_PREVIEW_CELLS = 200_000
_NUMBER = re.compile(r"[+\-−]?[.,]?[0-9][0-9.,]*([eE][+-]?[0-9]+)?|-?inf")


def is_number(cell: str) -> bool:
    """Whether a cell looks like a number, whatever its decimal mark."""
    return _NUMBER.fullmatch(cell) is not None


def is_comment(cells: list[str]) -> bool:
    return cells[0].lstrip().startswith("#")


def take_preview(rows: Iterator[Row]) -> list[Row]:
    """The first rows that hold anything, with their cells trimmed."""
    preview: list[Row] = []
    for line, cells in islice((row for row in rows if "".join(row[1]).strip()), _PREVIEW_ROWS):
        preview.append((line, [cell.strip() for cell in cells]))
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
