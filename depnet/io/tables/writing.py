"""Write a table so that its text stays text: in one cell, and never run as a formula."""

import re
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from depnet.data.columns import plain_column
from depnet.data.labels import plain
from depnet.io.files import uncompressed_suffix, write_bytes, write_text
from depnet.io.tables.rows import guarded

# Whichever separator the reader expects, and whatever it takes for the end of a line.
_NEEDS_QUOTES = re.compile(r'[",;\x00-\x1f\x7f-\x9f\u2028\u2029]')
_BLOCK_CELLS = 1_000_000
_UNWRITTEN = (".xls", ".xlsm", ".xlsb", ".ods", ".numbers", ".zip", ".json", ".jsonl")


def write_table(frame: pd.DataFrame, path: str | PathLike[str]) -> None:
    """Replace the file with the table, without its index: as .xlsx, .parquet, .tsv, or else CSV."""
    path = Path(path).expanduser()
    suffix = table_suffix(path)
    if suffix == ".xlsx":
        from depnet.io.tables.workbooks.saving import new_workbook

        header = [list(map(str, names)) for names in _header(frame)]
        write_bytes(path, new_workbook([*header, *frame.itertuples(index=False, name=None)]))
    elif suffix in (".parquet", ".pq"):
        write_bytes(path, parquet_bytes(frame))
    else:
        write_text(path, csv_text(frame, separator_for(path)))


def separator_for(path: Path, own: str | None = None) -> str:
    """A table keeps its `own` separator, unless the name promises another."""
    suffix, own = uncompressed_suffix(path), own or ","
    return "\t" if suffix == ".tsv" else "," if suffix == ".csv" and own in " \t" else own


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


def _cell(value: object) -> str:
    return quoted(guarded(str(plain(value))))


def quoted(text: str, separator: str = ",") -> str:
    """A decimal comma needs no quotes between semicolons."""
    rest = text if separator == "," else re.sub(r"^(\D?-?\d+),(?=\d)", r"\1", text)
    needs_quotes = separator in text or _NEEDS_QUOTES.search(rest)
    return '"' + text.replace('"', '""') + '"' if needs_quotes else text


def parquet_bytes(frame: pd.DataFrame) -> bytes:
    """A column has one type there, so one of mixed labels becomes text."""
    frame = frame.set_axis([str(name) for name in frame.columns], axis=1)
    for name, column in frame.items():
        if "mixed" in pd.api.types.infer_dtype(np.asarray(column.dropna())):
            frame[name] = column.astype(object).map(str, na_action="ignore")
    return frame.to_parquet(index=False)
