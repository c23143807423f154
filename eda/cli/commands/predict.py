"""Predict the class of each row of a table, with a model from `depnet train`.

depnet predict model.json new-patients.csv --probabilities > predictions.csv

It prints CSV, with a line for each row. If the table has the target column, the scores on it go
to standard error.
"""

from __future__ import annotations

import argparse
import sys
from typing import TYPE_CHECKING

import eda
from eda.cli.options import add_table_options, table_from
from eda.cli.outputs import add_json, print_json

if TYPE_CHECKING:
    import pandas as pd


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="a file from `depnet train --out`")
    parser.add_argument("table", help="with the columns that the model was trained on")
    parser.add_argument("--probabilities", action="store_true", help="add one for each class")
    add_json(parser.add_argument)
    add_table_options(parser)


def run(args: argparse.Namespace) -> None:
    import pandas as pd

    from depnet.io.tables.writing import csv_text
    from eda.neural.validation import scores

    model = eda.NeuralClassifier.load(args.model)
    X, y = _split(table_from(args, args.table), model)
    classes, probabilities = model.classes_.tolist(), model.predict_proba(X)
    predictions = [classes[code] for code in probabilities.argmax(axis=1)]
    measured = None
    if y is not None and y.notna().any():
        measured = scores(model, X[y.notna()], y.dropna())
    if args.json:
        facts = {"predictions": predictions, "classes": classes}
        facts |= {"probabilities": probabilities.tolist()} if args.probabilities else {}
        print_json(facts | (measured._asdict() if measured else {}))
        return
    table = pd.DataFrame({"prediction": predictions})
    if args.probabilities:
        table[[f"P({label})" for label in classes]] = probabilities.round(6)
    print(csv_text(table), end="")
    if measured:
        print(f"depnet: accuracy {measured.accuracy_pct:.2f}%", file=sys.stderr)


def _split(
    frame: pd.DataFrame, model: eda.NeuralClassifier
) -> tuple[pd.DataFrame, pd.Series | None]:
    """The features, and the target if it is there. Columns with no names go by position."""
    target, count = model.target_, len(model.features_)
    if hasattr(model, "feature_names_in_"):
        return frame, frame.get(target) if isinstance(target, str) else None
    frame = frame.set_axis(range(frame.shape[1]), axis=1)
    if frame.shape[1] == count:
        return frame, None
    if frame.shape[1] == count + 1 and target in range(count + 1):
        return frame.drop(columns=target), frame[target]
    raise ValueError(
        f"the model was trained on {count} unnamed columns beside the target, "
        f"but the table has {frame.shape[1]}."
    )
