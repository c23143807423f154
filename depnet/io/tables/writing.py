"""Write a table so that its text stays text: in one cell, and never run as a formula."""

import io
import math
import re
from datetime import date
from itertools import chain
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from depnet.data.columns import plain_column
from depnet.data.labels import plain
from depnet.data.variables import is_missing
from depnet.io.files import uncompressed_suffix, write_bytes, write_text

#: The start of a cell that a spreadsheet would run, even after the apostrophes that guard it.
FORMULA = r"'*[\s\x00-\x1f]*[=+\-@＝＋－＠]"
_NEEDS_GUARD = re.compile(rf"(?!-(\d+(\.\d+)?(e[+-]?\d+)?|inf)\Z){FORMULA}")
# Whichever separator the reader expects, and whatever it takes for the end of a line.
_NEEDS_QUOTES = re.compile(r'[",;\x00-\x1f\x7f-\x9f\u2028\u2029]')
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b-\x1f]|_(?=x[0-9A-Fa-f]{4}_)")
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 2**20 - 1, 2**14, 2**15 - 1
_BLOCK_CELLS = 1_000_000
_UNWRITTEN = (".xls", ".xlsm", ".xlsb", ".ods", ".numbers", ".zip", ".json", ".jsonl")


def write_table(frame: pd.DataFrame, path: str | PathLike[str]) -> None:
    """Replace the file with the table, without its index: as .xlsx, .parquet, .tsv, or else CSV."""
    path = Path(path).expanduser()
    suffix = table_suffix(path)
    if suffix == ".xlsx":
        write_bytes(path, _workbook(frame))
    elif suffix in (".parquet", ".pq"):
        write_bytes(path, _parquet(frame))
    else:
        write_text(path, csv_text(frame, "\t" if uncompressed_suffix(path) == ".tsv" else ","))


def table_suffix(path: Path) -> str:
    """Refuses an extension that promises a format that is not written."""
    if (suffix := path.suffix.lower()) in _UNWRITTEN:
        raise ValueError(f"{path}: a table is written as .csv, .tsv, .xlsx or .parquet.")
    return suffix


def csv_text(frame: pd.DataFrame, separator: str = ",") -> str:
    """The header and rows. A formula gets an apostrophe, which `read_table` takes off again.

    >>> print(csv_text(pd.DataFrame({"note": ["=1+1", "a,b"], "change": [-1.5, None]})), end="")
    note,change
    '=1+1,-1.5
    "a,b",
    """
    blocks = [separator.join(map(_cell, names)) for names in _header(frame)]
    step = _BLOCK_CELLS // (frame.shape[1] + 1)
    for start in range(0, len(frame), step + 1):
        columns = [_cells(column) for _, column in frame.iloc[start : start + step + 1].items()]
        blocks.append("\n".join(separator.join(row) or '""' for row in zip(*columns, strict=True)))
    return "\n".join(blocks) + "\n"


def _header(frame: pd.DataFrame) -> list[list]:
    """No row if the columns are only numbered, since those numbers would be read back as data."""
    names = list(frame.columns)
    return [] if names and names == list(range(len(names))) else [names]


def _cells(column: pd.Series) -> list[str]:
    text = str if column.dtype.kind in "iufb" else _cell
    cells = zip(plain_column(column).tolist(), column.isna().tolist(), strict=True)
    return ["" if is_gap else text(cell) for cell, is_gap in cells]


def _guarded(text: str) -> str:
    return f"'{text}" if _NEEDS_GUARD.match(text) else text


def _cell(value: object) -> str:
    text = _guarded(str(plain(value)))
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _workbook(frame: pd.DataFrame) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    if len(frame) > _SHEET_ROWS or frame.shape[1] > _SHEET_COLUMNS:
        raise ValueError(
            f"a sheet holds {_SHEET_ROWS:,} rows and {_SHEET_COLUMNS:,} columns; write .csv."
        )
    book = Workbook(write_only=True)
    sheet = book.create_sheet("table")

    def stored(value: object) -> object:
        if is_missing(value):
            return None
        if _fits_sheet(value := plain(value)):
            return value
        text = _NOT_IN_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", str(value))
        if len(text) > _CELL_CHARACTERS:
            raise ValueError(f"a cell holds {_CELL_CHARACTERS:,} characters; write .csv instead.")
        cell = WriteOnlyCell(sheet, _guarded(text) if text.startswith("'") else text)
        cell.data_type = "s"  # or a leading = would make it a formula
        return cell

    rows = frame.itertuples(index=False, name=None)
    for row in chain([map(str, names) for names in _header(frame)], rows):
        sheet.append([stored(value) for value in row])
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def _fits_sheet(value: object) -> bool:
    """Whether a sheet has a type that keeps the value whole."""
    if isinstance(value, int):
        return abs(value) < 10**15
    if isinstance(value, float):
        return math.isfinite(value)
    return isinstance(value, date) and getattr(value, "tzinfo", None) is None


def _parquet(frame: pd.DataFrame) -> bytes:
    """A column has one type there, so one of mixed labels becomes text."""
    frame = frame.set_axis([str(name) for name in frame.columns], axis=1)
    for name, column in frame.items():
        if "mixed" in pd.api.types.infer_dtype(np.asarray(column.dropna())):
            frame[name] = column.astype(object).map(str, na_action="ignore")
    return frame.to_parquet(index=False)
