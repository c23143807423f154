"""Read tables as people save them."""

import warnings
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

import pandas as pd

from depnet.data.labels import Label
from depnet.io.tables import limits
from depnet.io.tables.frames import frame_of
from depnet.io.tables.opening import Reading, Table, open_table

__all__ = ["Reading", "read_table", "table_and_frame"]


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
    reading = Reading(
        separator, decimal, sheet, encoding, header, missing, skip_rows, labels, max_columns
    )
    return table_and_frame(path, reading)[1]


def table_and_frame(path: str | PathLike[str], reading: Reading) -> tuple[Table, pd.DataFrame]:
    """`read_table`'s result, beside the cells that it was made of."""
    notes: list[str] = []
    try:
        table = open_table(Path(path).expanduser(), reading, notes)
        frame = frame_of(table, notes)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    for note in notes:
        warnings.warn(f"{path}: {note}", stacklevel=3)
    return table, frame
