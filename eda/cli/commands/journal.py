"""Write every evaluation in a checkpoint as CSV. The run may still be going.

depnet journal run.db --out evaluations.csv
"""

import argparse
from pathlib import Path

from eda.cli.outputs import require_writable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("checkpoint", type=Path, help="a file written by --checkpoint")
    parser.add_argument("--out", type=Path, metavar="FILE", help="default: standard output")


def run(args: argparse.Namespace) -> None:
    from depnet.io.tables.writing import csv_text, write_table
    from eda.checkpoint.table import read_journal

    if args.out:
        require_writable(args.out, keep=[args.checkpoint])
    table = read_journal(args.checkpoint).reset_index()
    if args.out:
        write_table(table, args.out)
    else:
        print(csv_text(table), end="")
