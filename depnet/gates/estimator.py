"""A scikit-learn classifier as a gate.

A clone is fitted for each variable, and its answers are stored as a CPD, so that kernels and saved
files need no Python object. With few configurations of the parents that is their table. With more,
it is a softmax or a tree that imitates the classifier, whichever does so better.
"""

import warnings
from collections.abc import Callable
from typing import Protocol, Self

import numpy as np

from depnet.arrays.cpds import SOFTMAX, TABLE, TREE, Conditionals, Packed
from depnet.arrays.statistics import MISSING, Data
from depnet.arrays.structure import Structure
from depnet.gates.custom import MAX_CONFIGURATIONS
from depnet.gates.families import for_each_variable

MAX_ROWS = 20_000
_PROBES, _LEAVES = 8_000, 512
_REDRAWN = 0.15  # the share of a probe's cells taken from other rows: a sampler strays so far

# From the parents' state numbers as (rows, parents), to probabilities as (rows, states).
_Answers = Callable[[np.ndarray], np.ndarray]


class Classifier(Protocol):
    def fit(self, X: np.ndarray, y: np.ndarray) -> Self: ...

    def predict(self, X: np.ndarray) -> np.ndarray: ...


def fit(classifier: Classifier, data: Data, structure: Structure) -> Conditionals:
    from sklearn.exceptions import ConvergenceWarning
    from threadpoolctl import threadpool_limits

    def fit_one(i: int) -> Packed:
        return _fit_one(classifier, data, i, structure.parents_of(i))

    with threadpool_limits(1), warnings.catch_warnings():
        # A fit that stops at its iteration limit is already closer than the data can tell.
        warnings.simplefilter("ignore", ConvergenceWarning)
        return Conditionals.joined(data.sizes, structure, for_each_variable(fit_one, data))


def _fit_one(classifier: Classifier, data: Data, i: int, parents: np.ndarray) -> Packed:
    rng, size, sizes = np.random.default_rng(0), data.sizes[i], data.sizes[parents]
    counts = np.bincount(data.columns[i][data.columns[i] != MISSING], minlength=size)
    marginal = (counts + 0.5) / (counts.sum() + size / 2)
    rows = data.columns[np.append(parents, i)].T
    rows = rng.permutation(rows[(rows != MISSING).all(axis=1)])[:MAX_ROWS]
    codes, child = rows[:, :-1], rows[:, -1]
    if not len(parents) or len(np.unique(child)) < 2:
        return Packed(TABLE, marginal, np.empty(0, dtype=np.int64))
    answers = _trained(classifier, codes, child, sizes, marginal)
    if sizes.prod(dtype=float) <= MAX_CONFIGURATIONS:
        table = answers(np.indices(sizes).reshape(len(sizes), -1).T)
        return Packed(TABLE, np.append(marginal, table), np.arange(len(table)))
    probes, others = (codes[rng.integers(len(codes), size=_PROBES)] for _ in range(2))
    probes = np.where(rng.random(probes.shape) < _REDRAWN, others, probes)
    return _imitation(_indicators(probes, sizes), answers(probes), sizes)


def _indicators(codes: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """A column of 0 and 1 for each state of each parent."""
    flags = np.zeros((len(codes), sizes.sum()))
    np.put_along_axis(flags, codes + sizes.cumsum() - sizes, 1, axis=1)
    return flags


def _trained(
    classifier: Classifier,
    codes: np.ndarray,
    child: np.ndarray,
    sizes: np.ndarray,
    marginal: np.ndarray,
) -> _Answers:
    from sklearn.base import clone
    from sklearn.linear_model import LogisticRegression

    model, inputs = clone(classifier), _indicators(codes, sizes)
    unseeded = [
        k for k, v in model.get_params().items() if k.endswith("random_state") and v is None
    ]
    seen, classes = np.unique(child, return_inverse=True)
    model.set_params(**dict.fromkeys(unseeded, 0)).fit(inputs, classes)

    def scores(flags: np.ndarray) -> np.ndarray:
        if hasattr(model, "decision_function"):
            return model.decision_function(flags).reshape(len(flags), -1)
        return np.eye(len(seen))[model.predict(flags)]

    # A classifier that gives no probabilities gets them from its scores (Platt 1999).
    platt = (
        None
        if hasattr(model, "predict_proba")
        else LogisticRegression().fit(scores(inputs), classes)
    )

    def answers(asked: np.ndarray) -> np.ndarray:
        flags, chances = _indicators(asked, sizes), np.zeros((len(asked), len(marginal)))
        found = platt.predict_proba(scores(flags)) if platt else model.predict_proba(flags)
        chances[:, seen] = np.nan_to_num(found)
        chances += marginal / len(child)  # one more row, so that nothing is impossible
        return chances / chances.sum(axis=1, keepdims=True)

    return answers


def _imitation(flags: np.ndarray, chances: np.ndarray, sizes: np.ndarray) -> Packed:
    """Each form is fitted to three quarters of the probes, and judged on the rest."""
    from scipy.optimize import minimize
    from scipy.special import log_softmax
    from sklearn.tree import DecisionTreeRegressor

    cut, size = len(flags) * 3 // 4, chances.shape[1]
    inputs = np.column_stack([np.ones(len(flags)), flags])

    def cross_entropy(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(inputs[:cut] @ weights.reshape(-1, size), axis=1)
        slopes = inputs[:cut].T @ (np.exp(logs) - chances[:cut])
        return -(chances[:cut] * logs).sum(), slopes.ravel()

    start = np.linalg.lstsq(inputs[:cut], np.log(chances[:cut]), rcond=1e-9)[0].ravel()
    weights = minimize(
        cross_entropy, start, jac=True, method="L-BFGS-B", options={"maxiter": 100}
    ).x
    linear = log_softmax(inputs[cut:] @ weights.reshape(-1, size), axis=1)
    tree = DecisionTreeRegressor(max_leaf_nodes=_LEAVES, min_samples_leaf=3, random_state=0)
    tree.fit(flags[:cut], chances[:cut])
    if (chances[cut:] * (linear - np.log(tree.predict(flags[cut:])))).sum() >= 0:
        return Packed(SOFTMAX, weights, np.empty(0, dtype=np.int64))
    nodes = tree.tree_
    owners = np.repeat(np.arange(len(sizes)), sizes)
    states = np.concatenate([np.arange(count) for count in sizes])
    keys = [owners[nodes.feature], states[nodes.feature], nodes.children_right, nodes.children_left]
    packed_keys = np.where(nodes.children_left[:, None] < 0, (-1, 0, 0, 0), np.column_stack(keys))
    return Packed(TREE, nodes.value.ravel().copy(), packed_keys.ravel().astype(np.int64))
