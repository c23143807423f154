"""Write every evaluation in a checkpoint as CSV. The run may still be going.

depnet journal run.db --out evaluations.csv
"""

import argparse
import csv
import io
from pathlib import Path

from eda.cli.outputs import require_writable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("checkpoint", type=Path, help="a file written by --checkpoint")
    parser.add_argument("--out", type=Path, metavar="FILE", help="default: standard output")


def run(args: argparse.Namespace) -> None:
    from depnet.io.exporting import spreadsheet_cells
    from depnet.io.files import write_text
    from eda.checkpoint.table import read_journal

    if args.out:
        require_writable(args.out, keep=[args.checkpoint])
    table, text = read_journal(args.checkpoint).fillna({"error": ""}).reset_index(), io.StringIO()
    rows = [table.columns, *table.itertuples(index=False)]
    csv.writer(text, lineterminator="\n").writerows(map(spreadsheet_cells, rows))
    if args.out:
        write_text(args.out, text.getvalue())
    else:
        print(text.getvalue(), end="")
