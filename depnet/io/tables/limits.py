"""How large a table may be."""

MAX_BYTES = 2**30  # decompressed
MAX_LINE_CHARACTERS = 2**24
MAX_ROWS = 20_000_000
MAX_COLUMNS = 100_000
MAX_CELLS = 250_000_000


def require_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"its content, decompressed, is above the limit of {MAX_BYTES:,} bytes.")


def require_shape(rows: int, columns: int) -> None:
    for what, count, most in (
        ("columns", columns, MAX_COLUMNS),
        ("rows", rows, MAX_ROWS),
        ("cells", rows * columns, MAX_CELLS),
    ):
        if count > most:
            raise ValueError(f"the table is above the limit of {most:,} {what}.")
