"""What `depnet learn` and `depnet gates` share: the table, and the options of `depnet.learn`."""

import argparse
from pathlib import Path
from typing import Any

from eda.cli.table_options import add_table_options


def add_learning_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("table", type=Path, metavar="TABLE", help="a text, Excel or Parquet file")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    add = parser.add_argument_group("learning").add_argument
    add("--structure", choices=["merit", "score"], help="how to choose parents (default: by gate)")
    add("--max-parents", type=int, metavar="N", help="default: 8, or 100 for logistic and tree")
    add("--significance", type=float, default=0.05, help="lower gives fewer links (default: 0.05)")
    add("--bins", type=int, default=5, metavar="N", help="for numeric columns (default: 5)")
    add_table_options(parser)


def learning_options(args: argparse.Namespace) -> dict[str, Any]:
    return {name: vars(args)[name] for name in ("structure", "max_parents", "significance", "bins")}
