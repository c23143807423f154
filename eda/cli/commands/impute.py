"""Fill the gaps of a table, each from the rest of its row.

depnet impute survey.csv --out filled.csv
depnet impute new.xlsx --network net.json --draw --seed 1 --out drawn.xlsx

A gap gets its likeliest label, or a number's mean. The network is learned from the table itself,
unless --network names one.
"""

import argparse
import sys
import warnings
from pathlib import Path

from eda.cli.evidence import network_from
from eda.cli.learning_options import add_learning_options, learned
from eda.cli.outputs import add_table_output, deliver_table
from eda.cli.table_options import table_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_table_output(parser)
    add("--network", type=Path, metavar="NET", help="a saved network to use, in place of learning")
    add("--draw", action="store_true", help="draw each cell at random, for multiple imputation")
    add("--seed", type=int, help="makes the draws repeat")
    add_learning_options(parser, one_gate=True)


def run(args: argparse.Namespace) -> None:
    from depnet.data.labels import counted, listed

    table = table_from(args, args.table, to_learn=not args.network)
    with warnings.catch_warnings():  # of the notes on learning, only the unfilled columns matter
        warnings.filterwarnings("ignore", "Binned|Left out|Constant")
        network = network_from(args.network) if args.network else learned(table, args)
    seed = 0 if args.seed is None and not args.draw else args.seed
    filled = network.impute(table, draw=args.draw, seed=seed)
    deliver_table(filled, args.out)
    before, after = table.isna().sum(), filled.isna().sum()
    print(f"depnet: filled {counted(int((before - after).sum()), 'cell')}.", file=sys.stderr)
    if after.any():
        warnings.warn(
            f"Not filled, since the network leaves them out: {listed(after.index[after > 0])}.",
            stacklevel=1,
        )
