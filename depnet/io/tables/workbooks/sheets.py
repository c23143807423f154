"""A sheet, whichever program saved it."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

#: A line number from 1, and the values there. Empty lines may be left out.
SheetRow = tuple[int, Sequence[object]]


class Sheet(NamedTuple):
    """`rows` are streamed, so that one stray cell far from the table cannot fill the memory."""

    title: str
    is_visible: bool
    rows: Callable[[], Iterator[SheetRow]]
