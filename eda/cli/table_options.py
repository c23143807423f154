"""The options of `depnet.read_table`, as flags for every command that takes a table."""

from __future__ import annotations

import argparse
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

    from depnet.io.tables.opening import Reading


def add_table_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading the table (worked out from the file unless given)")
    add = group.add_argument
    add("--header", action=argparse.BooleanOptionalAction, help="the first row names the columns")
    add("--separator", metavar="CHAR", help="one character, 'tab' or 'space'")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, '.' or ','")
    add(
        "--missing",
        action="append",
        metavar="TEXT",
        help="a text that means no value, in place of ?, NA, N/A and NaN; may be repeated",
    )
    add("--sheet", metavar="NAME", help="a workbook's sheet, by name or by position from 0")
    add("--encoding", default="utf-8", metavar="NAME", help="of a text file (default: utf-8)")
    add(
        "--labels",
        action="append",
        default=[],
        metavar="COLUMN",
        help="a column to keep as text though it looks like numbers; may be repeated",
    )
    add("--skip-rows", type=int, metavar="N", help="how many lines stand above the table")


def reading_from(args: argparse.Namespace, *, to_learn: bool = False) -> Reading:
    """A table `to_learn` from is refused unread if it is too wide for that."""
    from depnet.data.tables import MAX_VARIABLES
    from depnet.io.tables.opening import Reading

    flags = [
        "header",
        "separator",
        "decimal",
        "missing",
        "sheet",
        "encoding",
        "skip_rows",
        "labels",
    ]
    reading = Reading(**{flag: getattr(args, flag) for flag in flags})
    return replace(reading, max_columns=MAX_VARIABLES) if to_learn else reading


def table_from(
    args: argparse.Namespace, path: str | PathLike[str], *, to_learn: bool = False
) -> pd.DataFrame:
    from depnet.io.tables import table_and_frame

    return table_and_frame(path, reading_from(args, to_learn=to_learn))[1]
