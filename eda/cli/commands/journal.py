"""Write every evaluation in a checkpoint as CSV. The run may still be going.

depnet journal run.db --out evaluations.csv
"""

import argparse
from pathlib import Path

import eda
from eda.cli.outputs import add_table_output, deliver_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("checkpoint", type=Path, help="a file written by --checkpoint")
    add_table_output(parser)


def run(args: argparse.Namespace) -> None:
    deliver_table(eda.read_journal(args.checkpoint).reset_index(), args.out)
