"""How large a table may be."""

MAX_BYTES = 2**29  # of text or a workbook's XML, decompressed
MAX_PARQUET_BYTES = 2**30  # expanded
MAX_LINE_CHARACTERS = 2**24
MAX_ROWS = 20_000_000
MAX_COLUMNS = 100_000
MAX_CELLS = 125_000_000
MAX_SHEET_CELLS = 30_000_000  # with the blanks and repeats that a sheet does not store
MAX_XLS_BYTES = 2**27  # such a workbook is held whole in memory


def require_bytes(size: int, most: int | None = None) -> None:
    if size > (most := most or MAX_BYTES):
        raise ValueError(f"its content, decompressed, is above the limit of {most:,} bytes.")


def require_shape(rows: int, columns: int, most_columns: int = MAX_COLUMNS) -> None:
    _require(columns, min(most_columns, MAX_COLUMNS), "columns")
    _require(rows, MAX_ROWS, "rows")
    _require(rows * columns, MAX_CELLS, "cells")


def require_sheet_shape(rows: int, cells: int) -> None:
    _require(rows, MAX_ROWS, "rows")
    _require(cells, min(MAX_CELLS, MAX_SHEET_CELLS), "cells")


def _require(count: int, most: int, what: str) -> None:
    if count > most:
        raise ValueError(f"the table is above the limit of {most:,} {what}.")
