"""Fill the gaps of a table, each from the rest of its row.

depnet impute survey.csv --out filled.csv
depnet impute new.xlsx --network net.json --draw --seed 1 --out drawn.xlsx
depnet impute survey.csv --draws 20 --out imputations.csv

A gap gets its likeliest label, or a number's mean. Every other cell comes out as it went in. The
network is learned from the table itself, unless --network names one.
"""

from __future__ import annotations

import argparse
import sys
import warnings
from typing import TYPE_CHECKING

from eda.cli.learning_options import add_network_options, network_for
from eda.cli.options import reading_from
from eda.cli.outputs import add_table_output

if TYPE_CHECKING:
    from depnet.io.tables.filling import Filling


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_table_output(parser)
    add("--draw", action="store_true", help="draw the model and each cell at random")
    add(
        "--draws",
        type=int,
        metavar="N",
        help="multiple imputation: so many drawn copies, one below another, numbered in a first "
        "column",
    )
    add("--seed", type=int, help="makes the draws repeat")
    add_network_options(parser)


def run(args: argparse.Namespace) -> None:
    from depnet.checks import whole_number
    from depnet.data.labels import generator
    from depnet.io.tables import table_and_frame
    from depnet.io.tables.filling import Filling, write_stacked

    source, table = table_and_frame(args.table, reading_from(args, to_learn=not args.network))
    if args.draws is not None:
        whole_number("--draws", args.draws)
    network = network_for(table, args)
    if args.draws:
        seeds = generator(args.seed).integers(2**63, size=args.draws).tolist()
        each = [Filling(source, table, network.impute(table, draw=True, seed=s)) for s in seeds]
        write_stacked(each, args.out)
        _report(each[0])
        return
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
