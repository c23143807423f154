"""Suggest the next experiments, from a space and a table of the runs so far.

depnet suggest --space space.toml --data runs.csv --maximize yield -n 8
depnet suggest --space space.toml --data runs.xlsx --maximize yield --minimize cost --out next.csv
depnet suggest --space space.toml --data runs.csv --maximize yield --require "purity>=97" -n 8

The table has a column for each variable and result; others are passed over. A row with no result
is pending, and is not suggested again. The table is only read.
"""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

import eda
from eda.cli.options import (
    RUNS_READING,
    add_aims,
    add_earlier,
    add_table_options,
    limits_in,
    picked,
    values_in,
)
from eda.cli.outputs import add_json, add_output, in_flags, print_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--space", type=Path, required=True, metavar="FILE", help="the variables, in TOML")
    add("--data", type=Path, metavar="FILE", help="the runs so far, as CSV or a workbook")
    for flag, better in (("--maximize", "higher"), ("--minimize", "lower")):
        meaning = f"results for which {better} is better"
        add(flag, nargs="+", action="extend", metavar="COLUMN", help=meaning)
    add_aims(add)
    many: dict[str, Any] = {"action": "append", "default": []}
    add("--given", **many, metavar="NAME=VALUE", help="a condition that holds for this round")
    shared = "settings that all of this round's runs must share"
    add("--same", nargs="+", action="extend", metavar="NAME", help=shared)
    add_earlier(add)
    add("-n", "--count", type=int, default=1, metavar="N", help="how many points (default: 1)")
    add("--seed", type=int, default=0, metavar="N", help="for other points from the same table")
    add_output(parser, "--out", "table", help="write them as rows to fill in: .csv or .xlsx")
    add_output(parser, "--report", "page", help="write the campaign as one HTML page to hand over")
    add_json(add)
    add_table_options(parser, RUNS_READING)


def run(args: argparse.Namespace) -> None:
    from depnet.io.files import write_bytes
    from eda.campaigns.replacing import require_copied
    from eda.campaigns.wording import printout
    from eda.sheets.new_rows import file_of, text_of

    if not (args.maximize or args.minimize or args.match):
        raise ValueError("name the result and its direction, as in --maximize yield.")
    if args.data and not Path(args.data).exists():
        raise FileNotFoundError(f"there is no {args.data}; for a first round, leave out --data.")
    options = picked(args, "maximize", "minimize", "same", "earlier", "seed", *RUNS_READING)
    options["require"] = limits_in(args.require)
    options |= {name: values_in(getattr(args, name), f"--{name}") for name in ("match", "given")}
    plan = eda.plan_round(eda.Space.read(args.space), args.data, args.count, **options)
    plan.notes = list(map(in_flags, plan.notes))
    if args.out:
        if args.out.is_file():
            require_copied(args.out, plan.space, plan.runs)
        write_bytes(args.out, file_of(plan.space, plan.runs, plan.rows, args.out))
    if args.report:
        from eda.campaigns.report import plan_page

        write_bytes(
            args.report, plan_page(plan, f"Campaign: {(args.data or args.space).stem}").encode()
        )
    if args.json:
        print_json(plan.to_dict())
        return
    print(*printout(plan), sep="\n")
    if args.data and len(plan.rows) and not args.out:
        print(
            f"\nAs rows for {args.data.name}:\n{text_of(plan.space, plan.runs, plan.rows)}", end=""
        )
