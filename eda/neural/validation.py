"""How well a trained network does, on given rows and by cross-validation."""

from collections.abc import Iterator
from typing import NamedTuple
from warnings import catch_warnings

import numpy as np
import pandas as pd
from sklearn.base import clone

from eda.neural.classifier import NeuralClassifier
from eda.neural.features import as_text
from eda.neural.tuning import deal_folds
from problems.checks import whole_number
from problems.neural import class_targets


class Scores(NamedTuple):
    """`correct_pct` asks that every rounded output is right; `accuracy_pct`, only the highest."""

    rmse: float
    correct_pct: float
    accuracy_pct: float


def scores(model: NeuralClassifier, X: pd.DataFrame, y: pd.Series) -> Scores:
    """A row of a class that the model never saw is wrong."""
    known = pd.Index(map(as_text, model.classes_.tolist()))
    codes, outputs = known.get_indexer(list(map(as_text, y.tolist()))), model.outputs(X)
    targets = class_targets(codes, len(known))
    is_correct = ((outputs > 0.5) == targets).all(axis=1) & (codes >= 0)
    is_highest = model.predict_proba(X).argmax(axis=1) == codes
    rmse = np.sqrt(np.mean((outputs - targets) ** 2))
    return Scores(float(rmse), float(100 * is_correct.mean()), float(100 * is_highest.mean()))


def stratified_folds(y: pd.Series, folds: int, seed: int | None) -> list[np.ndarray]:
    """For each fold, which rows it holds."""
    whole_number("the number of folds", folds, least=2, most=len(y))
    fold_of = deal_folds(pd.factorize(y)[0], folds, seed)
    for fold in range(folds):
        if y[fold_of != fold].nunique() < 2:
            raise ValueError("cross-validation needs two classes that have two rows or more.")
    return [fold_of == fold for fold in range(folds)]


def fold_scores(
    model: NeuralClassifier, X: pd.DataFrame, y: pd.Series, folds: list[np.ndarray]
) -> Iterator[Scores]:
    """Train afresh without each fold, scaling included, and score on that fold."""
    for held_out in folds:
        with catch_warnings(action="ignore", category=UserWarning):  # said once, for all the rows
            fitted = clone(model).fit(X[~held_out], y[~held_out])
        yield scores(fitted, X[held_out], y[held_out])


def mean_scores(each: list[Scores]) -> Scores:
    return Scores(*np.mean(each, axis=0).tolist())
