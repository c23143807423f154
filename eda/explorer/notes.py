"""Warnings and advice, on their way to the page whose question caused them."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from eda.explorer.fields import READING_BOXES
from eda.explorer.files import without_folders

#: Errors that are the user's to mend. The page shows them as they are.
MISTAKES = (ValueError, TypeError, OSError, ImportError)

_notes: ContextVar[list[str]] = ContextVar("notes")
_OPTION = re.compile(rf"\b({'|'.join(READING_BOXES)})(?:=(.+?))? \(--[\w-]+(?: \2)?\)")


@contextmanager
def warnings_as_notes() -> Iterator[None]:
    """For the whole process, since `catch_warnings` cannot tell one thread from another."""

    def keep(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
        if category is UserWarning:
            _notes.get([]).append(str(message))

    with warnings.catch_warnings():
        warnings.simplefilter("always", UserWarning)
        warnings.showwarning = keep
        yield


@contextmanager
def kept_notes() -> Iterator[list[str]]:
    """The warnings of this thread, inside `warnings_as_notes`."""
    token = _notes.set(notes := list[str]())
    try:
        yield notes
    finally:
        _notes.reset(token)


def for_the_page(text: str) -> str:
    """With the page's box in place of each keyword and flag.

    >>> for_the_page("For another, give sheet='May (2)' (--sheet 'May (2)').")
    "For another, give 'May (2)' as “Sheet” in Reading options."
    """

    def box(found: re.Match[str]) -> str:
        value = {"True": "yes", "False": "no"}.get(found[2], found[2])
        return f"{value} as " * bool(value) + f"“{READING_BOXES[found[1]]}” in Reading options"

    return _OPTION.sub(box, without_folders(text))
