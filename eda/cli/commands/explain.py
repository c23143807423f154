"""Say which variables matter and which interact, from a journal or a table of runs.

depnet explain run.db
depnet explain --space space.toml --data runs.csv --target yield --report yield.html
depnet explain --space space.toml --data runs.xlsx --maximize yield

Given a direction, by --maximize or --minimize or by the journal, it says what to set them to.
"""

from __future__ import annotations

import argparse
from pathlib import Path

import eda
from eda.cli.options import RUNS_READING, add_table_options, picked
from eda.cli.outputs import add_json, add_output, print_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("journal", nargs="?", type=Path, help="a file written by --checkpoint")
    add("--space", type=Path, metavar="FILE", help="the variables of --data, in TOML")
    add("--data", type=Path, metavar="FILE", help="a table of runs, as CSV or a workbook")
    aim = parser.add_mutually_exclusive_group().add_argument
    aim("--target", metavar="NAME", help="the column to explain, or one of a journal's objectives")
    aim("--maximize", metavar="NAME", help="as --target, and higher is better")
    aim("--minimize", metavar="NAME", help="as --target, and lower is better")
    add_output(parser, "--report", "page", help="write an HTML report")
    add_json(add)
    add_table_options(parser, RUNS_READING)


def run(args: argparse.Namespace) -> None:
    name = args.target or args.maximize or args.minimize
    sense = "max" if args.maximize else "min" if args.minimize else None
    if (args.space or args.data) if args.journal else not (args.space and args.data and name):
        raise ValueError("give a journal, or else all of --space, --data and --target.")
    subject: eda.Result | eda.Explanation
    if args.journal:
        subject = eda.read_result(args.journal)
        names = [name] if name else subject.objectives
        explanations = [eda.explain(subject, objective=each, sense=sense) for each in names]
    else:
        reading = picked(args, *RUNS_READING)
        subject = eda.explain(eda.Space.read(args.space), args.data, name, sense=sense, **reading)
        explanations = [subject]
    if args.json:
        found = {each.name: each.to_dict(most=None) for each in explanations}
        print_json({"objectives": found} if len(found) > 1 else found.popitem()[1])
    else:
        print("\n\n".join(f"{'objective':13}{_aim(each)}\n{each}" for each in explanations))
    if args.report:
        eda.write_report(subject, args.report, title=(args.journal or args.data).name)


def _aim(explanation: eda.Explanation) -> str:
    better = {"max": " (higher is better)", "min": " (lower is better)", None: ""}
    return explanation.name + better[explanation.sense]
