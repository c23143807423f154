"""Draw new rows from a saved network.

depnet sample net.json -n 1000 --out rows.csv
depnet sample net.json -n 5 --given weather=rain
"""

import argparse

from eda.cli.evidence import add_evidence_options, evidence_from, network_from
from eda.cli.outputs import add_table_output, deliver_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_evidence_options(parser)
    add = parser.add_argument
    add("-n", "--count", type=int, default=10, metavar="N", help="how many rows (default: 10)")
    add("--bins", action="store_true", help="give a numeric column's bins, not its numbers")
    add("--seed", type=int, help="makes the rows repeat")
    add_table_output(parser)


def run(args: argparse.Namespace) -> None:
    network = network_from(args.network)
    evidence = evidence_from(args.given, network)
    options = {"numbers": not args.bins, "method": args.method, "seed": args.seed}
    deliver_table(network.sample(args.count, evidence, **options), args.out)
