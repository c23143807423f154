"""Learn a dependency network from a table, and summarise, save or export it.

depnet learn survey.csv
depnet learn survey.xlsx --gate tree --out net.json --out net.graphml
"""

import argparse
import json

from eda.cli.learning_options import add_learning_options, learned
from eda.cli.outputs import add_output
from eda.cli.table_options import table_from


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
    parser.add_argument("--json", action="store_true", help="print one JSON object")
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
        # JSON has no infinity, so such a state becomes text.
        print(json.dumps(json.loads(json.dumps(facts, default=str), parse_constant=str)))
    else:
        network.graph["notes"] = []  # they have been said
        print(network.summary())
