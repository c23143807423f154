"""The logistic gate: a multinomial regression on all parents at once, with a Gaussian prior."""

from typing import NamedTuple

import numpy as np

from depnet.arrays.cpds import SOFTMAX, Conditionals, Packed
from depnet.arrays.statistics import Data, count_states
from depnet.arrays.structure import Structure
from depnet.gates.families import (
    FIT_CELLS,
    SEARCH_CELLS,
    Family,
    SearchLimits,
    family,
    for_each_variable,
)

# scikit-learn's default penalty. It is not passed, as its name there differs between versions.
_PRIOR_VARIANCE = 1.0


class _Regression(NamedTuple):
    inputs: np.ndarray  # (rows, indicators), centred
    means: np.ndarray  # (indicators,)
    bias: np.ndarray  # (outputs,); a binary child has one output, the log-odds of state 1
    weights: np.ndarray  # (outputs, indicators)


def fit(data: Data, structure: Structure) -> Conditionals:
    cpds = for_each_variable(lambda i: _fit(data, i, structure.parents_of(i)), data)
    return Conditionals.joined(data.sizes, structure, cpds)


def _fit(data: Data, i: int, parents: np.ndarray) -> Packed:
    size, parent_sizes = data.sizes[i], data.sizes[parents]
    numbers = np.zeros((1 + parent_sizes.sum(), size))
    if len(parents) and size > 1:
        rows = family(data, i, parents, FIT_CELLS)
        found = _regress(rows, size)
        outputs = slice(size - len(found.bias), size)
        first_rows = 1 + parent_sizes.cumsum() - parent_sizes
        numbers[0, outputs] = found.bias - found.weights @ found.means
        numbers[first_rows[rows.owners] + rows.tested, outputs] = found.weights.T
    else:
        numbers[0] = np.log(count_states(data, i) + 0.5)
    return Packed(SOFTMAX, numbers.ravel(), np.empty(0, dtype=np.int64))


def _regress(rows: Family, size: int) -> _Regression:
    """A missing parent stands at its mean. Half a row of means keeps each state possible."""
    from sklearn.linear_model import LogisticRegression

    flags = rows.indicators()
    known = ~np.isnan(flags)
    inputs = np.zeros((len(flags) + size, flags.shape[1]))
    body = inputs[:-size]
    np.copyto(body, flags, where=known)
    means = rows.weights @ body / np.maximum(np.einsum("r,ri->i", rows.weights, known), 1)
    np.subtract(body, means, out=body, where=known)
    model = LogisticRegression(solver="newton-cholesky" if size == 2 else "newton-cg", tol=1e-4)
    model.fit(
        inputs, np.append(rows.child, np.arange(size)), np.append(rows.weights, np.full(size, 0.5))
    )
    return _Regression(body, means, model.intercept_, model.coef_)


def search(data: Data, i: int, candidates: np.ndarray, rules: SearchLimits) -> np.ndarray:
    """Fit all candidates, then drop the least significant until every one left passes a Wald test.

    Dropping one updates the others' weights by the Laplace approximation, with no refit. With k
    of m left, the level is k q / (m + 1 - k (1 - q)), which holds false discoveries near a share
    q = `significance` (Benjamini and Gavrilov 2009): strict in a sparse network, mild in a dense.
    """
    from scipy.special import chdtrc, softmax

    rows = family(data, i, candidates, SEARCH_CELLS)
    inputs, _, bias, weights = _regress(rows, data.sizes[i])
    scores = inputs @ weights.T + bias
    chances = softmax(np.pad(scores, [(0, 0), (int(len(bias) == 1), 0)]), axis=1)[:, -len(bias) :]
    covariances = np.array([_covariance(inputs, rows.weights * p * (1 - p)) for p in chances.T])
    groups = {j: np.flatnonzero(rows.owners == j) for j in range(len(candidates))}
    # Each output is tested as if alone, but the weights of all outputs add up to zero.
    overlap = 1 - 1 / len(bias) if len(bias) > 1 else 1
    q, m = rules.significance, len(data.sizes) - 1
    while groups:
        wald, freedom = overlap * _wald(weights, covariances, list(groups.values()))
        # Where the prior outweighs the data, a null statistic has mean `freedom`, below 1.
        chance = chdtrc(np.maximum(freedom, 1), wald / np.clip(freedom, 0.05, 1))
        worst, k = np.lexsort((wald, -chance))[0], len(groups)
        if k <= rules.max_parents and chance[worst] <= k * q / (m + 1 - k * (1 - q)):
            break
        gone = groups.pop(list(groups)[worst])
        gain = np.linalg.solve(covariances[:, gone][:, :, gone], covariances[:, gone])
        weights = weights - np.einsum("og,ogi->oi", weights[:, gone], gain)
        covariances -= covariances[:, :, gone] @ gain
    return candidates[list(groups)]


def _covariance(inputs: np.ndarray, curvature: np.ndarray) -> np.ndarray:
    """Of one output's weights, with its bias free."""
    scaled = inputs * np.sqrt(curvature)[:, None]
    totals = curvature @ inputs
    precision = scaled.T @ scaled - np.outer(totals, totals) / curvature.sum()
    return np.linalg.inv(precision + np.eye(len(totals)) / _PRIOR_VARIANCE)


def _wald(weights: np.ndarray, covariances: np.ndarray, groups: list[np.ndarray]) -> np.ndarray:
    """Each group's statistic, and how many of its weights the data determine, as (2, groups)."""
    found, widths = np.empty((2, len(groups))), np.array([len(group) for group in groups])
    for width in np.unique(widths):
        alike = np.flatnonzero(widths == width)
        at = np.array([groups[g] for g in alike])
        blocks, values = covariances[:, at[:, :, None], at[:, None, :]], weights[:, at, None]
        found[0, alike] = (values * np.linalg.solve(blocks, values)).sum(axis=(0, 2, 3))
        found[1, alike] = (width - np.einsum("ogii->og", blocks) / _PRIOR_VARIANCE).sum(axis=0)
    return found
