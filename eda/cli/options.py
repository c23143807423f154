"""The flags that several commands share, and how their values are read."""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

    from depnet.io.tables.opening import Reading

#: The options of `depnet.read_table`.
_READING: dict[str, dict[str, Any]] = {
    "header": {"action": argparse.BooleanOptionalAction, "help": "the first row names the columns"},
    "separator": {"metavar": "CHAR", "help": "one character, 'tab' or 'space'"},
    "decimal": {"choices": [".", ","], "metavar": "MARK", "help": "the decimal mark, '.' or ','"},
    "missing": {
        "action": "append",
        "metavar": "TEXT",
        "help": "a text that means no value, such as -999; may be repeated",
    },
    "sheet": {"metavar": "NAME", "help": "a workbook's sheet, by name or by position from 0"},
    "encoding": {"default": "utf-8", "metavar": "NAME", "help": "of a text file (default: utf-8)"},
    "labels": {
        "action": "append",
        "default": [],
        "metavar": "COLUMN",
        "help": "a column to keep as text though it looks like numbers; may be repeated",
    },
    "skip_rows": {"type": int, "metavar": "N", "help": "how many lines stand above the table"},
}
#: Those that apply to a table of runs. They are keywords of `eda.plan_round` and `eda.explain`.
RUNS_READING = ("separator", "decimal", "missing", "sheet", "encoding")


def add_table_options(parser: argparse.ArgumentParser, names: Collection[str] = _READING) -> None:
    group = parser.add_argument_group("reading the table (worked out from the file unless given)")
    for name in names:
        group.add_argument(f"--{name.replace('_', '-')}", **_READING[name])


def reading_from(args: argparse.Namespace, *, to_learn: bool = False) -> Reading:
    """A table `to_learn` from is refused unread if it is too wide for that."""
    from depnet.data.tables import MAX_VARIABLES
    from depnet.io.tables.opening import Reading

    reading = Reading(**picked(args, *_READING))
    return replace(reading, max_columns=MAX_VARIABLES) if to_learn else reading


def table_from(
    args: argparse.Namespace, path: str | PathLike[str], *, to_learn: bool = False
) -> pd.DataFrame:
    from depnet.io.tables import table_and_frame

    return table_and_frame(path, reading_from(args, to_learn=to_learn))[1]


def picked(args: argparse.Namespace, *names: str) -> dict[str, Any]:
    """Those of these flags that have a value, as the keywords of the same names."""
    return {name: value for name in names if (value := getattr(args, name)) is not None}


def add_earlier(add: Callable[..., object]) -> None:
    meaning = "related campaigns to start from: tables, journals or networks"
    add("--earlier", type=Path, nargs="+", action="extend", metavar="FILE", help=meaning)


def add_worker_options(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    """Adds `workers` and `scheduler`, as `open_executor` takes them. Returns their group."""
    group = parser.add_argument_group("workers")
    add = group.add_mutually_exclusive_group().add_argument
    add("--workers", type=int, metavar="N", help="work in N processes on this machine")
    add("--scheduler", metavar="ADDRESS", help="work on a Dask cluster, as in tcp://HOST:8786")
    return group


def add_aims(add: Callable[..., object]) -> None:
    many = {"action": "append", "default": []}
    limit = 'a limit on a result, in quotes: "purity>=97" or "pH=6..8"; may be repeated'
    add("--require", **many, metavar="LIMIT", help=limit)
    add("--match", **many, metavar="NAME=VALUE", help="a result that is to hit this value")


def limits_in(texts: Sequence[str]) -> dict[str, str]:
    """As `require=` takes them. Two limits on one name both hold."""
    limits: dict[str, list[str]] = {}
    for text in texts:
        if found := re.fullmatch(r"\s*([-+.\deE]+)\s*(<=?|≤)\s*([^<>=≤]+?)\s*([<≤].*)", text):
            low, sign, name, high = found.groups()
            limit = f"{sign.replace('<', '>').replace('≤', '≥')} {low} and {high}"
        elif found := re.fullmatch(
            r"\s*([^<>=≤≥]+?)\s*(?:=(?![<>]))*\s*((?<==).+|[<>=≤≥].+)", text
        ):
            name, limit = found.groups()
        else:
            raise ValueError(
                f'--require takes a limit such as "purity>=97", not {text!r}. Put it in quotes, '
                "or the shell takes > and < for files."
            )
        limits.setdefault(name, []).append(limit)
    return {name: " and ".join(parts) for name, parts in limits.items()}


def values_in(texts: Sequence[str], flag: str) -> dict[str, str]:
    values: dict[str, str] = {}
    for text in texts:
        name, _, value = (part.strip() for part in text.partition("="))
        if not (name and value):
            raise ValueError(f"{flag} takes NAME=VALUE, not {text!r}.")
        if values.setdefault(name, value) != value:
            raise ValueError(f"{flag} has two values for {name!r}.")
    return values
