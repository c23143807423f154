"""Where a command's results go."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def require_writable(path: Path, *, keep: Iterable[str | Path | None] = ()) -> None:
    """Refuse, before any work is done, a path that cannot be written or is one of `keep`."""
    if not path.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {path.parent}.")
    if path.is_dir():
        raise IsADirectoryError(f"cannot write {path}: it is a folder.")
    if not os.access(path.parent, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise PermissionError(f"cannot write {path}: permission denied.")
    if any(other and _is_same(Path(other), path) for other in keep):
        raise ValueError(f"cannot write {path}: the command has another use for that file.")


def _is_same(one: Path, other: Path) -> bool:
    """Two names can be one file by a link, or where letter case does not count."""
    both_exist = one.exists() and other.exists()
    return one.samefile(other) if both_exist else one.resolve() == other.resolve()


def add_table_output(parser: argparse.ArgumentParser) -> None:
    formats = ".csv, .tsv, .xlsx or .parquet (default: print CSV)"
    parser.add_argument("--out", type=Path, metavar="FILE", help=formats)


def require_table_output(path: Path | None, *, keep: Iterable[str | Path | None]) -> None:
    from depnet.io.tables.writing import table_suffix

    if path:
        table_suffix(path)
        require_writable(path, keep=keep)


def deliver_table(table: pd.DataFrame, path: Path | None) -> None:
    from depnet.io.tables.writing import csv_text, write_table

    if path:
        write_table(table, path)
    else:
        print(csv_text(table), end="")


@contextmanager
def stdout_kept_clear() -> Iterator[None]:
    """Send what the user's code prints, in workers and libraries too, to standard error."""
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(saved, 1)
        os.close(saved)
