"""Fill the gaps of a table, each from the rest of its row.

depnet impute survey.csv --out filled.csv
depnet impute new.xlsx --network net.json --draw --seed 1 --out drawn.xlsx

A gap gets its likeliest label, or a number's mean. Every other cell comes out as it went in. The
network is learned from the table itself, unless --network names one.
"""

from __future__ import annotations

import argparse
import sys
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from eda.cli.evidence import network_from
from eda.cli.learning_options import add_learning_options, learned
from eda.cli.outputs import add_table_output
from eda.cli.table_options import reading_from

if TYPE_CHECKING:
    from depnet.io.tables.filling import Filling


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_table_output(parser)
    add("--network", type=Path, metavar="NET", help="a saved network to use, in place of learning")
    add("--draw", action="store_true", help="draw each cell at random, for multiple imputation")
    add("--seed", type=int, help="makes the draws repeat")
    add_learning_options(parser, one_gate=True)


def run(args: argparse.Namespace) -> None:
    from depnet.io.tables import table_and_frame
    from depnet.io.tables.filling import Filling

    source, table = table_and_frame(args.table, reading_from(args, to_learn=not args.network))
    with warnings.catch_warnings():  # of the notes on learning, only the unfilled columns matter
        warnings.filterwarnings("ignore", "Binned|Left out|Constant")
        network = network_from(args.network) if args.network else learned(table, args)
    seed = 0 if args.seed is None and not args.draw else args.seed
    filling = Filling(source, table, network.impute(table, draw=args.draw, seed=seed))
    if args.out:
        filling.write(args.out)
    else:
        print(filling.text(), end="")
    _report(filling)


def _report(filling: Filling) -> None:
    from depnet.data.labels import counted, listed

    done = {name: len(cells) for name, cells in filling.cells.items()}
    lines = [f"depnet: filled {counted(sum(done.values()), 'cell')}."]
    for name, gaps in filling.gaps().items():
        kinds = ", ".join(f"{n:,} {repr(word) if word else 'empty'}" for word, n in gaps.items())
        lines.append(f"  {name}: filled {done[name]:,} of {counted(gaps.total(), 'gap')} ({kinds})")
    print(*lines, sep="\n", file=sys.stderr)
    for why, names in filling.left.items():
        warnings.warn(f"Not filled, since {why}: {listed(names)}.", stacklevel=1)
