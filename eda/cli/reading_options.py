"""The flags that say how a table of runs is written."""

import argparse

#: They are keywords of `eda.plan_round` and `eda.explain` as they stand.
READING = ("separator", "decimal", "sheet", "encoding", "missing")


def add_reading(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading the table (worked out unless given)").add_argument
    add("--separator", metavar="CHAR", help="one character, 'tab' or 'space'")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, '.' or ','")
    add("--sheet", metavar="NAME", help="a workbook's sheet, by name or by position from 0")
    add("--encoding", default="utf-8", metavar="NAME", help="of a text file (default: utf-8)")
    add("--missing", action="append", metavar="TEXT", help="a code for no value, such as -999")
