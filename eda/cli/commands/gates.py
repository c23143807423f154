"""Compare the gates on a table, by how well each predicts rows that it did not learn from.

depnet gates survey.csv
depnet gates survey.csv --curve --gate mean --gate table
"""

import argparse

import depnet
from eda.cli.learning_options import add_learning_options, learning_options
from eda.cli.options import table_from
from eda.cli.outputs import add_json, print_json

_FORMATS = {
    "pseudo_log_likelihood": ("held-out PLL", "{:.3f}"),
    "train_pseudo_log_likelihood": ("training PLL", "{:.3f}"),
    "accuracy": ("accuracy", "{:.1%}"),
    "parameters": ("parameters", "{:,}"),
    "links": ("links", "{:,}"),
    "seconds": ("seconds", "{:.3f}"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--gate", action="append", help="a gate to try; may be repeated (default: all that suit)")
    add("--holdout", type=float, default=0.25, help="the share of rows to score (default: 0.25)")
    add("--curve", action="store_true", help="repeat for several sizes of training set")
    add("--sizes", type=int, nargs="+", metavar="N", help="the sizes of training set for --curve")
    add("--seed", type=int, default=0, help="chooses the held-out rows (default: 0)")
    add_json(add)
    add_learning_options(parser)


def run(args: argparse.Namespace) -> None:
    options = {"gates": args.gate, "holdout": args.holdout, "seed": args.seed}
    options |= learning_options(args)
    table = table_from(args, args.table, to_learn=True)
    if args.curve or args.sizes:
        scores = depnet.learning_curve(table, sizes=args.sizes, **options)
    else:
        scores = depnet.compare_gates(table, **options)
    if args.json:
        print_json({"gates": scores.reset_index().to_dict("records")})
        return
    shown = scores[list(_FORMATS)].set_axis([title for title, _ in _FORMATS.values()], axis=1)
    print(shown.to_string(formatters={title: form.format for title, form in _FORMATS.values()}))
    print("\nPLL is the pseudo-log-likelihood per row; nearer 0 is better.")
