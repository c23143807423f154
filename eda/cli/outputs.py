"""Where a command's results go."""

from __future__ import annotations

import argparse
import json
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    import pandas as pd

Kind = Literal["table", "network", "page", "model", "folder"]


def add_output(parser: argparse._ActionsContainer, flag: str, kind: Kind, **options: Any) -> None:
    """Add a flag that names something to write, and so put it under `eda.cli.guard`."""
    metavar = "FOLDER" if kind == "folder" else "FILE"
    name = parser.add_argument(flag, type=_path, metavar=metavar, **options).dest
    parser.set_defaults(outputs={**(parser.get_default("outputs") or {}), name: kind})


def add_table_output(parser: argparse.ArgumentParser) -> None:
    add_output(parser, "--out", "table", help=".csv, .tsv, .xlsx or .parquet (default: print CSV)")


def _path(text: str) -> Path:
    return Path(os.path.expanduser(text))


def suffixes_for(path: Path, kind: Kind) -> set[str]:
    """The extensions that such a file has. Refuses a path that promises another format."""
    if kind == "network":
        from depnet.io.exporting import export_suffix

        return {export_suffix(path)}
    if kind == "table":
        from depnet.io.tables.writing import table_suffix

        table_suffix(path)
        return {".csv", ".tsv", ".xlsx", ".parquet", ".pq"}
    return {".html", ".htm"} if kind == "page" else {".json"}


def in_flags(message: str) -> str:
    """With only the command's spelling of each option that it gives in Python's too.

    >>> in_flags("Give decimal=',' (--decimal ',').")
    "Give --decimal ','."
    """
    return re.sub(r"\b\w+(?:=\S+)? \((--[a-z][^()]*)\)", r"\1", message)


def add_json(add: Callable[..., object]) -> None:
    add("--json", action="store_true", help="print one JSON object")


def print_json(facts: object, *, spells_infinity: bool = False) -> None:
    """JSON has no NaN or infinity, so they are null. A state or a cell may be "Infinity"."""

    def constant(word: str) -> str | None:
        return word if spells_infinity and word != "NaN" else None

    print(json.dumps(json.loads(json.dumps(facts, default=str), parse_constant=constant)))


def deliver_table(table: pd.DataFrame, path: Path | None) -> None:
    from depnet.io.tables.writing import csv_text, write_table

    if path:
        write_table(table, path)
    else:
        print(csv_text(table), end="")


@contextmanager
def running_users_code() -> Iterator[None]:
    """What it prints, in workers too, goes to standard error, and a change of folder is undone."""
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr), chdir(Path.cwd()):
            yield
    finally:
        os.dup2(saved, 1)
        os.close(saved)
