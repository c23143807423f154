"""The logistic gate: a multinomial regression on all parents at once, with a Gaussian prior."""

import numpy as np

from depnet.arrays.cpds import SOFTMAX, Conditionals, Packed
from depnet.arrays.statistics import MISSING, Data
from depnet.arrays.structure import Structure
from depnet.gates.families import (
    FIT_CELLS,
    SEARCH_CELLS,
    Family,
    SearchLimits,
    family,
    for_each_variable,
)
from depnet.gates.newton import Design, regress

# A round of dropping is trusted while it costs at most twice the fit that it foresaw, and this
# share of all that the parents explain.
_UNFORESEEN = 0.05


def fit(data: Data, structure: Structure) -> Conditionals:
    cpds = for_each_variable(lambda i: _fit(data, i, structure.parents_of(i)), data)
    return Conditionals.joined(data.sizes, structure, cpds)


def _fit(data: Data, i: int, parents: np.ndarray) -> Packed:
    size = data.sizes[i]
    if len(parents) and size > 1:
        design = Design.of(rows := family(data, i, parents, FIT_CELLS), size)
        return packed(rows, design, regress(design), data.sizes[parents])
    numbers = np.zeros((1 + data.sizes[parents].sum(), size))
    numbers[0] = np.log(np.bincount(data.columns[i] - MISSING, minlength=size + 1)[1:] + 0.5)
    return Packed(SOFTMAX, numbers.ravel(), np.empty(0, dtype=np.int64))


def packed(rows: Family, design: Design, weights: np.ndarray, sizes: np.ndarray) -> Packed:
    """A regression as a CPD, for parents of these sizes."""
    outputs = len(weights)
    numbers = np.zeros((1 + sizes.sum(), max(outputs, 2)))
    numbers[0, -outputs:] = weights[:, 0] - weights[:, 1:] @ design.means
    numbers[(1 + sizes.cumsum() - sizes)[rows.owners] + rows.tested, -outputs:] = weights[:, 1:].T
    return Packed(SOFTMAX, numbers.ravel(), np.empty(0, dtype=np.int64))


def unpacked(rows: Family, design: Design, cpd: Packed, sizes: np.ndarray) -> np.ndarray:
    """The way back from `packed`. The CPD may have only the first of the parents."""
    own = cpd.numbers.reshape(-1, max(len(design.outcomes), 2))
    own = np.pad(own, [(0, 1 + sizes.sum() - len(own)), (0, 0)])
    own = own[:, 1:] - own[:, :1] if own.shape[1] == 2 else own
    weights = own[(1 + sizes.cumsum() - sizes)[rows.owners] + rows.tested].T
    return np.column_stack([own[0] + weights @ design.means, weights])


def search(data: Data, i: int, candidates: np.ndarray, rules: SearchLimits) -> np.ndarray:
    """Fit all candidates, then drop the least significant until every one left passes a Wald test.

    Dropping one updates the others' weights by the Laplace approximation, with no refit. That
    fails where many parents settle the child together, so that each looks needless to the last.
    Then only the first half of the drops stand, and the rest are fitted and tested again.
    """
    rows = family(data, i, candidates, SEARCH_CELLS)
    design, owners, left = Design.of(rows, data.sizes[i]), rows.owners, np.arange(len(candidates))
    bare = design.judge(weights := design.null_weights())[0]
    while True:
        weights = regress(design, start=weights)
        full, chances = design.judge(weights)
        full -= (weights[:, 1:] ** 2).sum() / 2
        dropped, foreseen, thinned = _thin(design, owners, weights, chances, rules, data)
        lost = full - design.judge(thinned)[0] + (thinned[:, 1:] ** 2).sum() / 2
        is_trusted = lost <= 2 * foreseen + 2 + _UNFORESEEN * (full - bare)
        if is_trusted or len(dropped) <= 1:
            return candidates[np.setdiff1d(left, dropped)]
        left = np.setdiff1d(left, dropped[: -(-len(dropped) // 2)])
        stays = np.flatnonzero(np.isin(owners, left))
        design, owners, weights = design.only(stays), owners[stays], weights[:, [0, *1 + stays]]


def _thin(
    design: Design,
    owners: np.ndarray,
    weights: np.ndarray,
    chances: np.ndarray,
    rules: SearchLimits,
    data: Data,
) -> tuple[list[int], float, np.ndarray]:
    """The parents to drop, in order; the nats that this should cost; and the weights then."""
    prior = np.diag(np.append(1e-8, np.ones(len(owners))))
    covariances = np.linalg.inv([design.curvature(p * (1 - p)) + prior for p in chances])
    parents, starts, widths = np.unique(owners, return_index=True, return_counts=True)
    starts, dropped, foreseen = starts + 1, [], 0.0
    while k := len(parents):
        wald, chance = wald_tests(weights, covariances, starts, widths)
        worst = np.lexsort((wald, -chance))[0]
        if k <= rules.max_parents and chance[worst] <= rules.level(k, len(data.sizes) - 1):
            break
        gone = slice(starts[worst], starts[worst] + widths[worst])
        gain = np.linalg.inv(covariances[:, gone, gone]) @ covariances[:, gone]
        weights = weights - (weights[:, None, gone] @ gain)[:, 0]
        covariances -= covariances[:, :, gone] @ gain
        dropped.append(int(parents[worst]))
        foreseen += wald[worst] / 2
        stays = np.arange(k) != worst
        parents, starts, widths = parents[stays], starts[stays], widths[stays]
    return dropped, foreseen, weights


def overlap(weights: np.ndarray) -> float:
    """Each output is tested as if alone, but the weights of all outputs add up to zero."""
    return 1 - 1 / len(weights) if len(weights) > 1 else 1


def wald_tests(
    weights: np.ndarray, covariances: np.ndarray, starts: np.ndarray, widths: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The statistic and p-value of each parent, whose weights are `widths` from `starts`."""
    from scipy.special import chdtrc

    found = np.empty((2, len(starts)))
    for width in set(widths.tolist()):
        alike = np.flatnonzero(widths == width)
        at = starts[alike, None] + np.arange(width)
        blocks, values = covariances[:, at[:, :, None], at[:, None, :]], weights[:, at, None]
        solved = values / blocks if width == 1 else np.linalg.solve(blocks, values)
        found[0, alike] = (values * solved).sum(axis=(0, 2, 3))
        found[1, alike] = (width - np.einsum("ogii->og", blocks)).sum(axis=0)
    wald, freedom = overlap(weights) * found
    # Where the prior outweighs the data, a null statistic has mean `freedom`, below 1.
    return wald, chdtrc(np.maximum(freedom, 1), wald / np.clip(freedom, 0.05, 1))
