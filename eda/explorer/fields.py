"""What the page's boxes hold, checked in the words that the page uses."""

from __future__ import annotations

import csv
from collections.abc import Iterable, Mapping

from depnet.io.tables.opening import Reading

#: The label of each option for reading a table.
READING_BOXES = {
    "sheet": "Sheet",
    "encoding": "Encoding",
    "separator": "Separator",
    "decimal": "Decimal mark",
    "missing": "Missing values",
    "header": "Header",
    "skip_rows": "Rows to skip",
    "labels": "Text columns",
}
_HEADERS = {"": None, "yes": True, "no": False}


def whole_box(label: str, value: float | None, least: int, most: int | None = None) -> int:
    """The whole number in the box with that `label`. The page sends an empty box as None."""
    if value is not None and value == int(value) and least <= value <= (most or value):
        return int(value)
    span = f"of at least {least:,}" if most is None else f"from {least:,} to {most:,}"
    found = "empty" if value is None else f"{value:,}"
    raise ValueError(f"“{label}” is {found}; it must be a whole number {span}.")


def optional_box(label: str, value: float | None, least: int) -> int | None:
    return None if value is None else whole_box(label, value, least)


def list_box(text: str) -> list[str]:
    """Items between commas or, if there are any, semicolons. Quotes keep an item whole.

    >>> list_box('KOH, "2,6-lutidine"'), list_box("0,5; 1")
    (['KOH', '2,6-lutidine'], ['0,5', '1'])
    """
    marks = (csv.reader([text], delimiter=mark, skipinitialspace=True) for mark in ";,")
    by_semicolons, by_commas = map(next, marks)
    items = by_semicolons if ";" in "".join(text.split('"')[::2]) else by_commas
    return [item.strip() for item in items if item.strip()]


def listed(items: Iterable[object]) -> str:
    """As `list_box` reads it."""
    texts = map(str, items)
    return ", ".join('"' + t.replace('"', '""') + '"' if set(t) & set(',;"') else t for t in texts)


def reading_in(boxes: Mapping[str, str]) -> Reading:
    """An empty box leaves its option to be worked out. Quotes, as in a message, are dropped."""
    text = {name: boxes[name].strip() for name in READING_BOXES}
    text = {name: t[1:-1] if t[:1] == t[1:][-1:] == "'" else t for name, t in text.items()}
    skipped = text["skip_rows"]
    if skipped and not skipped.isdecimal():
        raise ValueError(f"“Rows to skip” is {skipped}; it must be a whole number.")
    return Reading(
        text["separator"] or None,
        text["decimal"] or None,
        text["sheet"] or None,
        text["encoding"] or Reading.encoding,
        _HEADERS[text["header"]],
        tuple(list_box(text["missing"])) or None,
        int(skipped) if skipped else None,
        tuple(list_box(text["labels"])),
    )


def boxes_of(reading: Reading) -> dict[str, str]:
    values = {name: getattr(reading, name) for name in READING_BOXES} | {
        "header": {value: text for text, value in _HEADERS.items()}[reading.header],
        "missing": listed(reading.missing or ()),
        "labels": listed(reading.labels),
    }
    return {name: "" if value is None else str(value) for name, value in values.items()}
