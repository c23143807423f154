"""The options of `depnet.read_table`, as flags for every command that takes a table."""

from __future__ import annotations

import argparse
from os import PathLike
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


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


def table_from(
    args: argparse.Namespace, path: str | PathLike[str], *, to_learn: bool = False
) -> pd.DataFrame:
    """A table `to_learn` from is refused unread if it is too wide for that."""
    from depnet.data.tables import MAX_VARIABLES
    from depnet.io.tables import limits, read_table

    return read_table(
        path,
        header=args.header,
        separator=args.separator,
        decimal=args.decimal,
        missing=args.missing,
        sheet=args.sheet,
        encoding=args.encoding,
        skip_rows=args.skip_rows,
        labels=args.labels,
        max_columns=MAX_VARIABLES if to_learn else limits.MAX_COLUMNS,
    )
