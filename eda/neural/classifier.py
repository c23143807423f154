"""The multilayer perceptron as a scikit-learn classifier."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Sequence
from os import PathLike
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from depnet.data.columns import look_alikes, plain_column
from eda.core.algorithm import Algorithm
from eda.methods.quasi_newton import RestartedQuasiNewton
from eda.neural import storage
from eda.neural.features import fit_features, inputs_of
from eda.neural.tuning import choose_penalty
from eda.runtime.optimise import solve
from problems.checks import unknown, whole_number
from problems.neural import (
    SCALINGS,
    class_targets,
    layer_sizes,
    network_outputs,
    neural_network,
    weight_count,
)

MAX_CLASSES = 1_000
MAX_DEFAULT_BUDGET, MIN_DEFAULT_BUDGET = 50_000, 500
_DEFAULT_WORK = 4e10  # evaluations times rows times weights: about half a minute
_DEFAULT_ALGORITHM = RestartedQuasiNewton(patience=10, tolerance=1e-5)


class NeuralClassifier(ClassifierMixin, BaseEstimator):
    """A network of sigmoid units, trained to the least squared error by any algorithm for reals.

    layers:    the hidden layers' sizes.
    algorithm: a name or an algorithm, as for `minimize`; by default L-BFGS with restarts.
    budget:    the most passes over the table; by default 50,000, and fewer on a large one.
    penalty:   this times the squared weights is added to the summed squared error. By default
               it is chosen by cross-validation, or is 0 if `algorithm` is given.
    scaling:   of numeric columns: "standard", "range" (0 to 1) or "none".
    ignore:    columns to leave out.
    seed:      the same seed gives the same network; None gives a new one each time.

    In a DataFrame, a column of text is taken as categories. A missing number counts as its
    column's mean. After `fit` there are `classes_`, `layers_` (with inputs and outputs),
    `weights_`, `penalty_`, `evaluations_`, and the optimiser's `result_`.

    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], ["even", "odd", "odd", "even"]
    >>> model = NeuralClassifier(layers=(3,), penalty=0.001).fit(X, y)
    >>> model.predict([[1, 0]]).tolist()
    ['odd']
    >>> model.predict_proba(X).shape, model.outputs(X).shape
    ((4, 2), (4, 1))
    >>> model.save("parity.json")
    >>> NeuralClassifier.load("parity.json").predict(X).tolist() == y
    True
    """

    def __init__(
        self,
        *,
        layers: Sequence[int] = (16,),
        algorithm: str | Algorithm | None = None,
        budget: int | None = None,
        penalty: float | None = None,
        scaling: str = "standard",
        ignore: Collection[Hashable] = (),
        seed: int | None = 0,
    ) -> None:
        self.layers, self.algorithm, self.budget = layers, algorithm, budget
        self.penalty, self.scaling, self.ignore, self.seed = penalty, scaling, ignore, seed

    def fit(self, X: pd.DataFrame | ArrayLike, y: ArrayLike) -> Self:
        """Train on the rows of `X`, whose classes are `y`. Returns the classifier itself."""
        if self.scaling not in SCALINGS:
            raise unknown("scaling", self.scaling, SCALINGS)
        frame = self._frame(X, reset=True)
        if y is None:
            raise ValueError("fit requires y to be passed, but the target y is None.")
        if isinstance(y, pd.Series):  # or pandas' nullable whole numbers would become floats
            y = _plain_classes(y)
        check_consistent_length(frame, labels := column_or_1d(y, warn=True))
        classes, codes = _classes(labels)
        ignore = [self.ignore] if isinstance(self.ignore, str) else self.ignore
        for name in ignore:
            if name not in frame.columns:
                raise unknown("column", name, map(str, frame.columns))
        features = fit_features(frame, self.scaling, ignore)
        inputs, targets = inputs_of(frame, features), class_targets(codes, len(classes))
        self._train(inputs, targets)
        self.classes_, self.features_ = classes, features
        self.target_ = y.name if isinstance(y, pd.Series) else None
        return self

    def _train(self, inputs: np.ndarray, targets: np.ndarray) -> None:
        sizes = layer_sizes(inputs.shape[1], self.layers, targets.shape[1])
        affordable = int(_DEFAULT_WORK / (len(inputs) * weight_count(sizes)))
        default = min(MAX_DEFAULT_BUDGET, max(MIN_DEFAULT_BUDGET, affordable))
        budget = default if self.budget is None else whole_number("budget", self.budget)
        penalty, spent, seed = self.penalty or 0.0, 0, self.seed
        if self.algorithm is None and self.penalty is None:
            penalty, spent = choose_penalty(inputs, targets, self.layers, budget // 2, seed)
        problem = neural_network(inputs, targets, layers=self.layers, penalty=penalty)
        algorithm = _DEFAULT_ALGORITHM if self.algorithm is None else self.algorithm
        self.result_ = solve(problem, algorithm=algorithm, budget=budget - spent, seed=seed)
        self.layers_, self.weights_ = tuple(sizes.tolist()), np.asarray(self.result_.x)
        self.penalty_, self.evaluations_ = penalty, spent + self.result_.evaluations

    def outputs(self, X: pd.DataFrame | ArrayLike) -> np.ndarray:
        """Returns the output units' values for each row of `X`.

        There is one unit for the second of two classes, or else one for each class.
        """
        check_is_fitted(self, "weights_")
        inputs = inputs_of(self._frame(X, reset=False), self.features_)
        return network_outputs(self.weights_, np.array(self.layers_), inputs)

    def predict_proba(self, X: pd.DataFrame | ArrayLike) -> np.ndarray:
        """Returns a share for each of `classes_` in each row of `X`: the outputs, summing to 1."""
        outputs = self.outputs(X)
        shares = np.hstack([1 - outputs, outputs]) if outputs.shape[1] == 1 else outputs
        return shares / shares.sum(axis=1, keepdims=True)

    def predict(self, X: pd.DataFrame | ArrayLike) -> np.ndarray:
        """Returns the likeliest class of each row of `X`."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def save(self, path: str | PathLike[str]) -> None:
        """Write the trained model to `path`, as JSON."""
        check_is_fitted(self, "weights_")
        storage.save(self.get_params(deep=False), vars(self), path)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Returns the model saved at `path`, ready to predict."""
        settings, fitted = storage.load(path)
        model = cls(**settings)
        for name, value in fitted.items():
            setattr(model, name, value)
        return model

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _frame(self, X: pd.DataFrame | ArrayLike, *, reset: bool) -> pd.DataFrame:
        """Named columns are found by name, so a new table may have others, in any order."""
        if not isinstance(X, pd.DataFrame):
            array = validate_data(self, X, reset=reset, dtype=float, ensure_all_finite="allow-nan")
            return pd.DataFrame(array)
        if not len(X):
            raise ValueError("the table has no rows.")
        for name in X.columns[X.columns.duplicated()][:1]:
            raise ValueError(f"the table has two columns called {name!r}.")
        if not reset and hasattr(self, "feature_names_in_"):
            lacking = [f.name for f in self.features_ if f.width and f.name not in X.columns]
            if lacking:
                raise ValueError(f"the table lacks the columns {', '.join(map(repr, lacking))}.")
            X = X.reindex(columns=self.feature_names_in_)
        return validate_data(self, X, reset=reset, skip_check_array=True)


def _plain_classes(y: pd.Series) -> pd.Series:
    """Whole numbers as they are, and one spelling for each text."""
    y = plain_column(y).astype(object)
    plainest = look_alikes(y.drop_duplicates().tolist())
    return (y.map(lambda label: plainest.get(label, label)) if plainest else y).infer_objects()


def _classes(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if missing := pd.isna(labels).sum():
        raise ValueError(f"the target y is missing (NaN) in {missing:,} rows; leave those out.")
    if labels.dtype.kind == "f" and not (np.isfinite(labels) & (labels == labels.round())).all():
        raise ValueError("the target is continuous, but a classifier needs classes.")
    check_classification_targets(labels)
    classes, codes = np.unique(labels, return_inverse=True)
    if len(classes) < 2:
        raise ValueError(f"the target has only one class, {classes.tolist()[0]!r}; it needs two.")
    if len(classes) > MAX_CLASSES:
        raise ValueError(f"the target may have {MAX_CLASSES:,} classes, not {len(classes):,}.")
    return classes, codes
