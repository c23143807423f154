"""What the commands that learn a network share: the table, and the options of `depnet.learn`."""

from __future__ import annotations

import argparse
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

import depnet
from eda.cli.evidence import network_from
from eda.cli.options import add_table_options, picked

if TYPE_CHECKING:
    import pandas as pd


def add_learning_options(parser: argparse.ArgumentParser, *, one_gate: bool = False) -> None:
    parser.add_argument("table", type=Path, metavar="TABLE", help="text, a workbook or Parquet")
    add = parser.add_argument_group("learning").add_argument
    if one_gate:
        gates = "regression (the default), mean, noisy-or, log-odds, table, logistic or tree"
        add("--gate", default="regression", help=gates)
        pairs: dict[str, Any] = {"action": "append", "nargs": 2, "metavar": ("A", "B")}
        add("--require", **pairs, help="two columns that must be linked; may be repeated")
        add("--forbid", **pairs, help="two columns that must not be; may be repeated")
        add("--weights", metavar="COLUMN", help="of sampling weights, or of counts of like rows")
    add("--structure", choices=["merit", "score"], help="how to choose parents (default: by gate)")
    add(
        "--max-parents",
        type=int,
        metavar="N",
        help="default: 8; any for regression, logistic and tree",
    )
    add("--significance", type=float, default=0.05, help="lower gives fewer links (default: 0.05)")
    add("--bins", type=int, default=5, metavar="N", help="for numeric columns (default: 5)")
    add(
        "--kind",
        action="append",
        default=[],
        metavar="COLUMN=KIND",
        help="label, ordered, count or real; or its labels in order, as in size=S,M,L; may be "
        "repeated",
    )
    add_table_options(parser)


def add_network_options(parser: argparse.ArgumentParser) -> None:
    """For a command that works on a table, by a saved network or else the table's own."""
    text = "a saved network to use, in place of learning"
    parser.add_argument("--network", type=Path, metavar="NET", help=text)
    add_learning_options(parser, one_gate=True)


def network_for(table: pd.DataFrame, args: argparse.Namespace) -> depnet.DependencyNetwork:
    with warnings.catch_warnings():  # such a command says what matters of the notes on learning
        warnings.filterwarnings("ignore", "Binned|Left out|Constant")
        return network_from(args.network) if args.network else learned(table, args)


def learning_options(args: argparse.Namespace) -> dict[str, Any]:
    kinds = dict(map(_kind, args.kind))
    return picked(args, "structure", "max_parents", "significance", "bins") | {"kinds": kinds}


def _kind(text: str) -> tuple[str, str | list[str]]:
    name, is_split, kind = text.rpartition("=")
    if not is_split:
        raise ValueError(f"--kind takes COLUMN=KIND, as in grade=ordered, not {text!r}.")
    return name, kind.split(",") if "," in kind else kind


def learned(table: pd.DataFrame, args: argparse.Namespace) -> depnet.DependencyNetwork:
    pairs = {"required": args.require, "forbidden": args.forbid}
    return depnet.learn(table, args.gate, weights=args.weights, **pairs, **learning_options(args))
