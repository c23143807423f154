"""What an analyst would use in depnet's place on a table: a scikit-learn model for each column."""

from collections.abc import Sequence
from functools import partial
from importlib.util import find_spec

import numpy as np
import pandas as pd
from sklearn import ensemble, linear_model, tree

# A regressor and a classifier each.
LINEAR = (
    partial(linear_model.RidgeCV, np.logspace(-1, 3, 9)),
    partial(linear_model.LogisticRegression, C=0.3, max_iter=200),
)
BOOSTED = tuple(
    partial(
        model,
        max_iter=60,
        learning_rate=0.08,
        max_leaf_nodes=12,
        l2_regularization=5,
        random_state=0,
    )
    for model in (ensemble.HistGradientBoostingRegressor, ensemble.HistGradientBoostingClassifier)
)
EXTRA = tuple(
    partial(model, 60, min_samples_leaf=3, max_features=0.5, random_state=0)
    for model in (ensemble.ExtraTreesRegressor, ensemble.ExtraTreesClassifier)
)
AVERAGE = [LINEAR, BOOSTED, EXTRA]


def is_number(column: pd.Series) -> bool:
    return column.dtype.kind in "if" and column.nunique() > 2


def _features(table: pd.DataFrame, without: str) -> np.ndarray:
    """Standardised numbers, and a column of 0 and 1 for each label."""
    parts = [
        (own - own.mean()) / own.std() if is_number(own) else pd.get_dummies(own)
        for name, own in table.items()
        if name != without
    ]
    return np.column_stack([np.zeros(len(table)), *parts]).astype(float)


def _guess(models: Sequence[tuple], table: pd.DataFrame, name: str, seen: np.ndarray) -> np.ndarray:
    """The column in the rows not `seen`, by the plain average of the models."""
    inputs, outcome = _features(table, name), table[name][seen]
    if is_number(outcome):
        fits = [regressor().fit(inputs[seen], outcome) for regressor, _ in models]
        return np.mean([fit.predict(inputs[~seen]) for fit in fits], axis=0)
    codes, labels = pd.factorize(outcome)
    fits = [classifier().fit(inputs[seen], codes) for _, classifier in models]
    return np.asarray(labels)[sum(fit.predict_proba(inputs[~seen]) for fit in fits).argmax(axis=1)]


def each_from_the_rest(
    models: list[tuple], train: pd.DataFrame, test: pd.DataFrame
) -> pd.DataFrame:
    both = pd.concat([train, test], ignore_index=True)
    seen = np.arange(len(both)) < len(train)
    return pd.DataFrame({name: _guess(models, both, name, seen) for name in both})


def chained(sweeps: list[list[tuple]], gappy: pd.DataFrame) -> pd.DataFrame:
    """Chained equations that fill in their best guess, from the means and modes."""
    typical = {n: own.mean() if is_number(own) else own.mode()[0] for n, own in gappy.items()}
    filled = gappy.fillna(typical)
    for models in sweeps:
        for name, gaps in gappy.isna().items():
            filled.loc[gaps, name] = _guess(models, filled, name, ~gaps.to_numpy())
    return filled


def by_miceforest(gappy: pd.DataFrame) -> pd.DataFrame:
    import miceforest

    labels = {name: "category" for name, own in gappy.items() if not is_number(own)}
    kernel = miceforest.ImputationKernel(
        gappy.astype(labels), mean_match_candidates=0, random_state=0
    )
    kernel.mice(3)
    return kernel.complete_data().astype(gappy.dtypes)


def sequential_trees(train: pd.DataFrame, count: int, seed: int) -> pd.DataFrame:
    """synthpop's method: a tree for each column given the earlier ones, drawing from its leaves."""
    rng, both = np.random.default_rng(seed), pd.DataFrame(index=range(len(train) + count))
    for name, own in train.items():
        grower = tree.DecisionTreeRegressor if is_number(own) else tree.DecisionTreeClassifier
        inputs, outcome = _features(both, name), own if is_number(own) else pd.factorize(own)[0]
        leaves = (
            grower(min_samples_leaf=5, random_state=0)
            .fit(inputs[: len(own)], outcome)
            .apply(inputs)
        )
        members = own.groupby(leaves[: len(own)]).indices
        donors = [rng.choice(members[leaf]) for leaf in leaves[len(own) :]]
        both[name] = pd.concat([own, own.iloc[donors]], ignore_index=True)
    return both[len(train) :]


def forest_residuals(table: pd.DataFrame) -> pd.DataFrame:
    """Each cell's out-of-bag residual, in units of its column's root mean square."""
    found = {}
    for name, own in table.items():
        grower = (
            ensemble.RandomForestRegressor if is_number(own) else ensemble.RandomForestClassifier
        )
        forest = grower(60, min_samples_leaf=3, max_features=0.33, oob_score=True, random_state=0)
        outcome = own if is_number(own) else pd.factorize(own)[0]
        forest.fit(_features(table, name), outcome)
        if is_number(own):
            misses = abs(own.to_numpy() - forest.oob_prediction_)
        else:
            misses = 1 - forest.oob_decision_function_[np.arange(len(own)), outcome]
        found[name] = misses / np.sqrt(np.mean(misses**2) + 1e-12)
    return pd.DataFrame(found)


PREDICTORS = {
    "linear": partial(each_from_the_rest, [LINEAR]),
    "boosted": partial(each_from_the_rest, [BOOSTED]),
    "average": partial(each_from_the_rest, AVERAGE),
}
FILLERS = {
    "linear": partial(chained, [[LINEAR]] * 3),
    "average": partial(chained, [[LINEAR], [LINEAR], AVERAGE]),
} | ({"miceforest": by_miceforest} if find_spec("miceforest") else {})
