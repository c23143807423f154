"""Read tables as people save them."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, tee
from numbers import Integral
from os import PathLike
from pathlib import Path

import pandas as pd

from depnet.data.labels import Label
from depnet.data.variables import is_missing
from depnet.io.files import head_of
from depnet.io.signatures import binary_kind
from depnet.io.tables import limits
from depnet.io.tables.containers import table_file
from depnet.io.tables.frames import CellRules, build_frame
from depnet.io.tables.layout import Layout, find_layout
from depnet.io.tables.parquet import read_parquet
from depnet.io.tables.rows import Row, option, take_preview, tidied
from depnet.io.tables.text import TextFile
from depnet.io.tables.workbooks import sheet_rows

__all__ = ["read_table"]

_MISSING = ("?", "NA", "N/A", "NaN")


def read_table(
    path: str | PathLike[str],
    *,
    header: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    missing: str | Iterable[str] | None = None,
    sheet: str | int | None = None,
    encoding: str = "utf-8",
    skip_rows: int | None = None,
    labels: str | Iterable[Label] = (),
    max_columns: int = limits.MAX_COLUMNS,
) -> pd.DataFrame:
    """The table in text, a workbook (.xlsx, .xls, .ods) or Parquet; text may be compressed.

    A column holds integers, reals or labels. An option left at None is worked out from the file;
    where that is in doubt, a warning or an error names the option that settles it.

    path:      the file, or a .zip that holds it.
    header:    whether the first row names the columns. Without one they are 0, 1, 2, ...
    separator: one character, "tab", or "space" for runs of spaces and tabs.
    decimal:   "." or ",".
    missing:   the texts that mean no value, in place of ?, NA, N/A and NaN. Empty cells always do.
    sheet:     a workbook's sheet, by name or by position from 0.
    encoding:  of a text file.
    skip_rows: how many lines stand above the table.
    labels:    columns to keep as text though they look like numbers, as versions 3.1 and 3.10 do.
    max_columns: a wider table is refused before it is read.

    Returns a DataFrame.

    >>> _ = Path("plants.csv").write_text("Trial 4\\n\\nplant;height\\nfern;0,5\\noak;?\\n")
    >>> read_table("plants.csv", skip_rows=1)
      plant  height
    0  fern     0.5
    1   oak     NaN
    """
    _check_options(header, decimal, skip_rows, encoding)
    markers = _markers(missing)
    path = Path(path).expanduser()
    path.stat()  # so that a wrong path is reported as such, whatever its extension
    notes: list[str] = []
    rules = CellRules(markers, decimal, [labels] if isinstance(labels, str) else list(labels))

    def find(preview: list[Row]) -> Layout:
        layout = find_layout(preview, header, markers, skip_rows, notes)
        limits.require_shape(0, layout.least_width, max_columns)
        return layout

    try:
        with table_file(path) as (file, kind):
            if sheet is not None and kind in ("text", "parquet"):
                raise ValueError("only a workbook has sheets; leave out sheet (--sheet).")
            if kind == "parquet":
                return read_parquet(file, markers, max_columns)
            if kind == "text":
                with _as_text(file, encoding):
                    text = TextFile(file, separator, encoding, skip_rows or 0)
                layout = find(take_preview(text.rows()))
                cells = text.body(layout.first_line, layout.width)
                frame = build_frame(layout, cells, rules, text.separator, notes)
            else:
                rows = sheet_rows(file, kind, sheet, skip_rows or 0, decimal or ".", notes)
                frame = build_frame(*_sheet_table(rows, find), rules, "", notes)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    for note in notes:
        warnings.warn(f"{path}: {note}", stacklevel=2)
    return frame


def read_rows(
    path: Path, notes: list[str], separator: str | None, sheet: str | int | None, encoding: str
) -> Iterator[tuple[Row, bool]]:
    """A file's rows as text, header and all, for a caller who knows what to look for in them.

    Each comes with whether it was split from a line of text, where cells can slip sideways.
    """
    _check_options(None, None, None, encoding)
    path.stat()
    with table_file(path) as (file, kind):
        if sheet is not None and kind in ("text", "parquet"):
            raise ValueError("only a workbook has sheets; leave out sheet (--sheet).")
        if kind == "text":
            with _as_text(file, encoding):
                rows = TextFile(file, separator, encoding, 0).rows()
        elif kind == "parquet":
            frame = read_parquet(file, frozenset([""]), limits.MAX_COLUMNS)
            lines = chain([frame.columns], frame.itertuples(index=False, name=None))
            rows = enumerate((["" if is_missing(x) else str(x) for x in line] for line in lines), 1)
        else:
            rows = sheet_rows(file, kind, sheet, 0, ".", notes)
        for line, cells in rows:
            if "".join(cells).strip():
                yield (line, list(map(tidied, cells))), kind == "text"


def _check_options(header: object, decimal: object, skip_rows: object, encoding: str) -> None:
    if header is not None and not isinstance(header, bool):
        raise TypeError(f"header must be True, False or None, not {header!r}.")
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {decimal!r}.")
    if skip_rows is not None and not (isinstance(skip_rows, Integral) and int(skip_rows) >= 0):
        raise ValueError(f"skip_rows must be a whole number from 0, not {skip_rows!r}.")
    try:
        "".encode(encoding)
    except LookupError:
        raise ValueError(f"unknown encoding {encoding!r}. Try utf-8, cp1252 or utf-16.") from None


def _markers(missing: str | Iterable[str] | None) -> frozenset[str]:
    if missing is None:
        missing = _MISSING
    elif isinstance(missing, str) or not isinstance(missing, Iterable):
        missing = [missing]
    return frozenset(["", *(str(marker).strip() for marker in missing)])


@contextmanager
def _as_text(path: Path, encoding: str) -> Iterator[None]:
    """Say why a file turned out not to be text."""
    try:
        yield
    except UnicodeError:
        if kind := binary_kind(head_of(path)):
            raise ValueError(f"it is {kind}, not a table.") from None
        raise ValueError(
            f"it is not {encoding} text. Save it as UTF-8, or name its encoding, as in "
            f"{option('encoding', 'cp1252')} or {option('encoding', 'utf-16')}."
        ) from None


def _sheet_table(
    rows: Iterator[Row], find: Callable[[list[Row]], Layout]
) -> tuple[Layout, Iterator[Row]]:
    """A sheet does not store the empty cells at the end of a row, so they are put back."""
    top, rows = tee(rows)
    preview = take_preview(top)
    layout = find(list(_padded(preview, max((len(cells) for _, cells in preview), default=0))))
    body = (row for row in rows if row[0] >= layout.first_line and any(row[1]))
    return layout, _padded(body, layout.width)


def _padded(rows: Iterable[Row], width: int) -> Iterator[Row]:
    return ((line, cells + [""] * (width - len(cells))) for line, cells in rows)
