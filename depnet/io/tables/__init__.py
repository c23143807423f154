"""Read tables as people save them."""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import chain
from numbers import Integral
from os import PathLike
from pathlib import Path

import pandas as pd

from depnet.io.tables.frames import build_frame
from depnet.io.tables.layout import find_layout
from depnet.io.tables.parquet import read_parquet
from depnet.io.tables.rows import Row, option, take_preview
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
) -> pd.DataFrame:
    """The table in a text file (plain, .gz, .bz2 or .xz), an Excel workbook or a Parquet file.

    A column holds integers, reals or labels. An option left at None is worked out from the file;
    where that is in doubt, a warning or an error names the option that settles it.

    path:      the file.
    header:    whether the first row names the columns. Without one they are 0, 1, 2, ...
    separator: one character, "tab", or "space" for runs of spaces and tabs.
    decimal:   "." or ",".
    missing:   the texts that mean no value, in place of ?, NA, N/A and NaN. Empty cells always do.
    sheet:     a workbook's sheet, by name or by position from 0.
    encoding:  of a text file.
    skip_rows: how many lines stand above the table.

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
    try:
        kind = _kind(path)
        if sheet is not None and kind != "excel":
            raise ValueError("only an Excel workbook has sheets; leave out sheet (--sheet).")
        if kind == "parquet":
            return read_parquet(path, markers)
        find = partial(find_layout, header=header, missing=markers, skipped=skip_rows, notes=notes)
        if kind == "excel":
            rows = sheet_rows(path, sheet, skip_rows or 0, decimal or ".", notes)
            preview = _padded(take_preview(rows))
            # A sheet does not store the empty cells at the end of a row.
            layout = replace(find(preview), least_width=0)
            body = chain((row for row in preview if row[0] >= layout.first_line), rows)
            frame = build_frame(layout, body, markers, decimal, "", notes)
        else:
            text = TextFile(path, separator, encoding, skip_rows or 0)
            layout = find(take_preview(text.rows()))
            cells = text.body(layout.first_line, layout.width)
            frame = build_frame(layout, cells, markers, decimal, text.separator, notes)
    except UnicodeError:
        raise ValueError(
            f"{path}: it is not {encoding} text. Save it as UTF-8, or name its encoding, as in "
            f"{option('encoding', 'cp1252')} or {option('encoding', 'utf-16')}."
        ) from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    for note in notes:
        warnings.warn(f"{path}: {note}", stacklevel=2)
    return frame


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


def _kind(path: Path) -> str:
    if not path.is_file():
        raise ValueError("it is not a regular file.")
    suffix = path.suffix.lower()
    if suffix in (".xls", ".xlsb", ".ods", ".numbers", ".zip", ".json", ".jsonl"):
        raise ValueError(f"{suffix} files are not read. Save the table as .xlsx or .csv.")
    if suffix in (".xlsx", ".xlsm"):
        return "excel"
    return "parquet" if suffix in (".parquet", ".pq") else "text"


def _padded(preview: list[Row]) -> list[Row]:
    width = max((len(cells) for _, cells in preview), default=0)
    return [(line, cells + [""] * (width - len(cells))) for line, cells in preview]
