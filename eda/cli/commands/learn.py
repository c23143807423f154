"""Learn a dependency network from a table, and summarise, save or export it.

depnet learn survey.csv
depnet learn survey.xlsx --gate tree --out net.json --out net.graphml
"""

import argparse

from eda.cli.learning_options import add_learning_options, learned
from eda.cli.options import table_from
from eda.cli.outputs import add_json, add_output, print_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_output(
        parser,
        "--out",
        "network",
        action="append",
        default=[],
        help=".json to save; .graphml, .gexf, .dot, .csv, .html, .png, .svg or .pdf to export; "
        "may be repeated",
    )
    add_json(parser.add_argument)
    add_learning_options(parser, one_gate=True)


def run(args: argparse.Namespace) -> None:
    network = learned(table_from(args, args.table, to_learn=True), args)
    for path in args.out:
        network.export(path)
    if args.json:
        facts = {
            **network.graph,
            "variables": [{"name": name, "states": s} for name, s in network.nodes(data="states")],
            "links": network.links().to_dict("records"),
            "out": args.out,
        }
        print_json(facts, spells_infinity=True)
    else:
        network.graph["notes"] = []  # they have been said
        print(network.summary())
