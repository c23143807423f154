"""Find the cells of a table that do not fit the rest of their rows.

depnet surprise survey.csv
depnet surprise new.xlsx --network net.json --out scores.xlsx

A cell's surprise is the logarithm of the odds against it. Of sound cells, under one in 20 passes 3.
The network is learned from the table itself, unless --network names one.
"""

from __future__ import annotations

import argparse
import warnings

from eda.cli.learning_options import add_network_options, network_for
from eda.cli.options import table_from
from eda.cli.outputs import add_json, add_output, deliver_table, print_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_output(parser, "--out", "table", help="every cell's surprise: .csv, .tsv, .xlsx, .parquet")
    add("--top", type=int, default=20, metavar="N", help="how many cells to list (default: 20)")
    add_json(add)
    add_network_options(parser)


def run(args: argparse.Namespace) -> None:
    from depnet.checks import whole_number
    from eda.reports.odd_cells import oddest

    top = whole_number("--top", args.top, least=0)
    table = table_from(args, args.table, to_learn=not args.network)
    network = network_for(table, args)
    scores = network.surprise(table)
    if args.out:
        deliver_table(scores.round(3), args.out)
    with warnings.catch_warnings(action="ignore"):  # that the row is odd is what is being said
        found = oddest(network, table, scores, top)
    cells = [cell | {"surprise": round(cell["surprise"], 2)} for cell in found]
    if args.json:
        print_json({"cells": cells}, spells_infinity=True)
    elif cells:
        print(_shown(cells))


def _shown(cells: list[dict]) -> str:
    import pandas as pd

    shown = pd.DataFrame(cells, dtype=object)
    shown["expected"] = [f"{x:.5g}" if isinstance(x, float) else x for x in shown["expected"]]
    return shown.astype(str).to_string(index=False)
