"""Filling a table's gaps as a step of a scikit-learn pipeline."""

import warnings
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from depnet.data.columns import plain_column
from depnet.data.kinds import Kinds
from depnet.data.labels import Label, listed
from depnet.data.tables import DEFAULT_BINS, Bins, NothingToLearnError
from depnet.data.variables import DiscreteVariable, as_frame, label_index
from depnet.gates import REGRESSION, GateLike
from depnet.inference.prediction import with_cells
from depnet.learning.learner import learn
from depnet.network.graph import DependencyNetwork


class Imputer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Fills each missing cell from the rest of its row, by a network that `fit` learns.

    gate, max_parents, significance, bins, kinds: as for `learn`.
    draw: draw each cell at random, as multiple imputation needs, and not at its likeliest.
    seed: the same seed gives the same cells; None gives new ones each time.

    `transform` returns a DataFrame for a DataFrame, with its labels and types, and otherwise an
    array. The network is `network_`. A column that it leaves out, such as an identifier, is filled
    with its median or its commonest label, and an empty one is left so.

    >>> table = pd.DataFrame({"sky": ["sun", "rain"] * 20, "coat": ["off", "on"] * 20})
    >>> imputer = Imputer().fit(table)
    >>> imputer.transform(pd.DataFrame({"sky": ["rain", None], "coat": [None, "off"]}))
        sky coat
    0  rain   on
    1   sun  off
    """

    def __init__(
        self,
        gate: GateLike = REGRESSION,
        *,
        max_parents: int | None = None,
        significance: float = 0.05,
        bins: Bins = DEFAULT_BINS,
        kinds: Kinds | None = None,
        draw: bool = False,
        seed: int | None = 0,
    ) -> None:
        self.gate, self.max_parents, self.significance = gate, max_parents, significance
        self.bins, self.kinds, self.draw, self.seed = bins, kinds, draw, seed

    def fit(self, X: pd.DataFrame | ArrayLike, y: object = None) -> Self:
        """Learn from the rows of `X`, which may have gaps; `y` is not used. Returns the imputer."""
        frame = self._frame(X, reset=True)
        options = {
            name: getattr(self, name) for name in ("max_parents", "significance", "bins", "kinds")
        }
        self.network_: DependencyNetwork | None
        try:
            with warnings.catch_warnings():  # the notes are kept, and would recur in every fold
                warnings.filterwarnings("ignore", "Binned|Left out|Constant|Labels that|Taken as")
                self.network_ = learn(frame, self.gate, **options)
        except NothingToLearnError:
            self.network_ = None
        left_out = [name for name in frame if self.network_ is None or name not in self.network_]
        self.columns_ = frame.columns
        self.fallbacks_ = {n: _typical(frame[n]) for n in left_out if frame[n].notna().any()}
        if empty := [name for name in left_out if name not in self.fallbacks_]:
            warnings.warn(f"Empty, so not filled: {listed(empty)}.", stacklevel=2)
        return self

    def transform(self, X: pd.DataFrame | ArrayLike) -> pd.DataFrame | np.ndarray:
        """Returns a copy of `X` with its gaps filled. The other cells stay as they are."""
        check_is_fitted(self, "fallbacks_")
        given = self._frame(X, reset=False)
        filled = given.set_axis(self.columns_, axis=1).copy()
        if self.network_ is not None:
            known = filled.copy()
            for name, attributes in self.network_.nodes.items():
                known[name] = _recognisable(known[name], DiscreteVariable.of_node(name, attributes))
            answers = self.network_.impute(known, draw=self.draw, seed=self.seed)
            for name in self.network_:
                gaps = filled[name].isna().to_numpy()
                if known[name].equals(filled[name]):
                    filled[name] = answers[name]
                elif gaps.any():
                    cells = label_index(answers[name][gaps].tolist())
                    filled[name] = with_cells(filled[name], gaps, cells)
        for name, typical in self.fallbacks_.items():
            if (gaps := filled[name].isna().to_numpy()).any():
                filled[name] = with_cells(filled[name], gaps, label_index([typical] * gaps.sum()))
        filled = filled.set_axis(given.columns, axis=1)
        return filled if isinstance(X, pd.DataFrame) else filled.to_numpy()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _frame(self, X: pd.DataFrame | ArrayLike, *, reset: bool) -> pd.DataFrame:
        if isinstance(X, pd.DataFrame):
            return validate_data(self, as_frame(X), reset=reset, skip_check_array=True)
        cells = X if isinstance(X, np.ndarray) else np.asarray(X, dtype=object)
        has_text = cells.dtype.kind in "OU" and any(isinstance(cell, str) for cell in cells.flat)
        kind = object if has_text else float
        array = validate_data(self, X, reset=reset, dtype=kind, ensure_all_finite="allow-nan")
        return pd.DataFrame(array).infer_objects()


def _typical(column: pd.Series) -> Label:
    known = column.dropna()
    if known.dtype.kind in "iuf":
        return known.sort_values().iloc[len(known) // 2]
    return known.value_counts().index[0]


def _recognisable(column: pd.Series, variable: DiscreteVariable) -> pd.Series:
    """Nothing new stops a pipeline: a new label counts as none."""
    if variable.is_number:
        return column
    codes, labels = pd.factorize(plain_column(column))
    is_new = np.array([*(not variable.has(label) for label in labels), False])[codes]
    return column.mask(is_new) if is_new.any() else column
