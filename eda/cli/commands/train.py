"""Train a neural network to predict one column of a table.

depnet train patients.csv --target diagnosis --cv 5 --out model.json
depnet train bc --target class --layers 4,3 --algorithm es

Columns of text are taken as categories, a missing number counts as its column's mean, and rows
with no target are left out. With no header, columns are named 0, 1, 2 and so on.
"""

from __future__ import annotations

import argparse
import sys
from collections.abc import Hashable
from pathlib import Path
from typing import TYPE_CHECKING
from warnings import warn

import eda
from eda.cli.options import add_table_options, picked, table_from
from eda.cli.outputs import add_json, add_output, print_json

if TYPE_CHECKING:
    import pandas as pd

    from eda.neural.validation import Scores


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("table", help="a file, or one of the shipped tables bc and ecoli")
    add("--target", required=True, metavar="COLUMN", help="the column that holds the class")
    add("--ignore", action="append", default=[], metavar="COLUMN", help="a column to leave out")
    add("--keep", action="append", default=[], metavar="COLUMN", help="use one that is like an id")
    add("--cv", type=int, metavar="FOLDS", help="also cross-validate")
    add_output(parser, "--out", "model", help="save the model as JSON, for `depnet predict`")
    add_json(add)
    add = parser.add_argument_group("training").add_argument
    add("--layers", type=_sizes, metavar="N,N", help="hidden layers, or 'none' (default: 16)")
    add("--algorithm", help="any for reals from `depnet list` (default: L-BFGS with restarts)")
    add("--budget", type=int, help="most evaluations (default: 50,000; fewer on a large table)")
    add("--penalty", type=float, help="on squared weights (default: tuned; 0 with --algorithm)")
    add("--scaling", help="of numeric columns: standard (the default), range or none")
    add("--seed", type=int, help="default: 0")
    add_table_options(parser)


def run(args: argparse.Namespace) -> None:
    from rich.console import Console
    from rich.progress import track

    from eda.neural.validation import fold_scores, mean_scores, scores, stratified_folds

    X, y, ignored = _examples(args)
    settings = picked(args, "layers", "algorithm", "budget", "penalty", "scaling", "seed")
    model = eda.NeuralClassifier(ignore=ignored, **settings)
    folds = None if args.cv is None or y.nunique() < 2 else stratified_folds(y, args.cv, model.seed)
    console = Console(stderr=True, quiet=not sys.stderr.isatty())
    with console.status("training"):
        model.fit(X, y)
    if args.out:
        model.save(args.out)
    measured = {"train": scores(model, X, y)}
    if folds:
        each = track(fold_scores(model, X, y, folds), "folds", len(folds), console=console)
        measured["cv"] = mean_scores(list(each))
    facts = {
        "target": y.name,
        "classes": model.classes_.tolist(),
        "rows": len(X),
        "ignored": [feature.name for feature in model.features_ if not feature.width],
        "layers": model.layers_,
        "algorithm": model.algorithm or "lbfgs",
        "penalty": model.penalty_,
        "evaluations": model.evaluations_,
        "seed": model.seed,
        "folds": args.cv,
        "out": args.out,
    }
    if args.json:
        for rows, figures in measured.items():
            facts |= {f"{rows}_{name}": figure for name, figure in figures._asdict().items()}
        print_json(facts)
    else:
        _print(model, len(X), args, measured)


def _sizes(text: str) -> tuple[int, ...]:
    try:
        return () if text.lower() == "none" else tuple(map(int, text.split(",")))
    except ValueError:
        raise argparse.ArgumentTypeError(f"write the sizes as in 4,3, not {text!r}") from None


def _examples(args: argparse.Namespace) -> tuple[pd.DataFrame, pd.Series, list[Hashable]]:
    from problems import data

    is_shipped = args.table in data.TABLES and not Path(args.table).is_file()
    frame = data.table(args.table) if is_shipped else table_from(args, args.table)
    target = _column(frame, args.target)
    has_target = frame[target].notna()
    if not has_target.any():
        raise ValueError(f"the target column {target!r} is empty.")
    if not has_target.all():
        warn(f"{(~has_target).sum():,} rows with no {target!r} are left out.", stacklevel=1)
    X = frame[has_target].drop(columns=target)
    if missing := X.isna().to_numpy().sum():
        warn(f"{missing:,} missing cells count as the column's mean, or no category.", stacklevel=1)
    return X, frame.loc[has_target, target], _ignored(frame.drop(columns=target), args)


def _column(frame: pd.DataFrame, typed: str) -> Hashable:
    from problems.checks import unknown

    names = {str(name): name for name in frame.columns.tolist()}
    alike = [name for name in names if name.casefold() == typed.strip().casefold()]
    if typed not in names and len(alike) != 1:
        raise unknown("column", typed, names)
    return names[typed if typed in names else alike[0]]


def _ignored(columns: pd.DataFrame, args: argparse.Namespace) -> list[Hashable]:
    """In a table sorted by class, row numbers would give the class away, even in the folds."""
    from depnet.data.tables import numbers_the_rows

    ignored, kept = ([_column(columns, name) for name in each] for each in (args.ignore, args.keep))
    for place, (name, column) in enumerate(columns.items()):
        if name in ignored or name in kept:
            continue
        is_varied = len(column) >= 20 and column.nunique() > 0.9 * len(column)
        if numbers_the_rows(name, column):
            warn(f"column {name!r} is left out as an id; to use it, --keep it.", stacklevel=1)
            ignored.append(name)
        elif place == 0 and is_varied and column.dtype.kind in "iu":
            warn(f"column {name!r} may only number the rows; if so, --ignore it.", stacklevel=1)
    return ignored


def _print(
    model: eda.NeuralClassifier, count: int, args: argparse.Namespace, measured: dict[str, Scores]
) -> None:
    from depnet.data.labels import counted

    print(f"target    {model.target_}: {len(model.classes_)} classes, {count:,} rows")
    print(f"network   {'-'.join(map(str, model.layers_))}")
    spent = counted(model.evaluations_, "evaluation")
    print(f"trained   by {model.algorithm or 'lbfgs'}, in {spent}")
    print(f"penalty   {model.penalty_:g}")
    if args.out:
        print(f"saved in  {args.out}")
    print(f"\n{'':24}{'RMSE':>6}  accuracy  every output right")
    titles = {"train": "training rows", "cv": f"held out, {args.cv} folds"}
    for rows, (rmse, correct, accuracy) in measured.items():
        print(f"{titles[rows]:24}{rmse:6.4f}  {accuracy:7.2f}%  {correct:17.2f}%")
