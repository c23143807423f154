"""Suggest the next experiments, from a space and a table of the runs so far.

depnet suggest --space space.toml --data runs.csv --maximize yield -n 8
depnet suggest --space space.toml --data runs.xlsx --maximize yield --minimize cost --out next.csv

The table has a column for each variable and result; others are passed over. A row with no result
is pending, and is not suggested again. The table is only read.
"""

from __future__ import annotations

import argparse
import json
from pathlib import Path

import eda
from eda.cli.earlier_option import add_earlier
from eda.cli.outputs import add_output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--space", type=Path, required=True, metavar="FILE", help="the variables, in TOML")
    add("--data", type=Path, metavar="FILE", help="the runs so far, as CSV or a workbook")
    for flag, better in (("--maximize", "higher"), ("--minimize", "lower")):
        meaning = f"results for which {better} is better"
        add(flag, nargs="+", action="extend", metavar="COLUMN", help=meaning)
    add_earlier(add)
    add("-n", "--count", type=int, default=1, metavar="N", help="how many points (default: 1)")
    add("--seed", type=int, default=0, metavar="N", help="for other points from the same table")
    add_output(parser, "--out", "table", help="write them as rows to fill in: .csv or .xlsx")
    add("--json", action="store_true", help="print one JSON object")
    add = parser.add_argument_group("reading the table (worked out unless given)").add_argument
    add("--separator", metavar="CHAR", help="one character, 'tab' or 'space'")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, '.' or ','")
    add("--sheet", metavar="NAME", help="a workbook's sheet, by name or by position from 0")
    add("--encoding", default="utf-8", metavar="NAME", help="of a text file (default: utf-8)")


def run(args: argparse.Namespace) -> None:
    from depnet.io.files import write_bytes
    from eda.campaigns.replacing import require_copied
    from eda.campaigns.wording import account
    from eda.sheets.new_rows import file_of, text_of

    if not (args.maximize or args.minimize):
        raise ValueError("name the result and its direction, as in --maximize yield.")
    if args.data and not Path(args.data).exists():
        raise FileNotFoundError(f"there is no {args.data}; for a first round, leave out --data.")
    names = ("maximize", "minimize", "earlier", "seed", "separator", "decimal", "sheet", "encoding")
    options = {name: getattr(args, name) for name in names}
    plan = eda.plan_round(eda.Space.read(args.space), args.data, args.count, **options)
    if args.out:
        if args.out.is_file():
            require_copied(args.out, plan.space, plan.runs)
        write_bytes(args.out, file_of(plan.space, plan.runs, plan.rows, args.out))
    print(json.dumps(plan.to_dict(), default=str) if args.json else "\n".join(account(plan)))
    if args.data and len(plan.rows) and not (args.json or args.out):
        print(
            f"\nAs rows for {args.data.name}:\n{text_of(plan.space, plan.runs, plan.rows)}", end=""
        )
