"""Choose each variable's parents by a score, independently of the others and in parallel."""

import numpy as np

from depnet.arrays.statistics import MISSING, Associations, Data, count_family
from depnet.arrays.structure import Structure
from depnet.gates.families import Search, SearchLimits, for_each_variable

# What one search looks at: the variables most associated with the child, up to these limits.
MAX_CANDIDATES = 100
MAX_CANDIDATE_STATES = 400


def score_structure(
    data: Data, found: Associations, search: Search, rules: SearchLimits
) -> Structure:
    def parents_of(i: int) -> np.ndarray:
        offered = _candidates(data.sizes, found, i, rules.significance)
        return search(data, i, offered, rules) if len(offered) else offered

    return Structure.from_lists(for_each_variable(parents_of, data))


def _candidates(sizes: np.ndarray, found: Associations, i: int, significance: float) -> np.ndarray:
    """Every other variable or, if they are too many, those that pass a G-test, strongest first."""
    from scipy.special import chdtrc

    others = np.flatnonzero((np.arange(len(sizes)) != i) & (found.support[i] > 0))
    statistic = 2 * found.support[i, others] * found.information[i, others]
    freedom = (sizes[i] - 1) * (sizes[others] - 1)
    order = np.argsort((freedom - statistic) / np.sqrt(freedom), kind="stable")
    if len(others) > MAX_CANDIDATES:  # Benjamini and Hochberg's step-up rule
        levels = significance * np.arange(1, len(others) + 1) / len(others)
        passed = np.flatnonzero(chdtrc(freedom, statistic)[order] <= levels)
        order = order[: passed.max(initial=-1) + 1]
    ranked = others[order[:MAX_CANDIDATES]]
    return ranked[sizes[ranked].cumsum() <= MAX_CANDIDATE_STATES]


def table_search(data: Data, i: int, candidates: np.ndarray, rules: SearchLimits) -> np.ndarray:
    """Add or drop one parent at a time, while the BIC of the variable's full table rises.

    The likelihood is averaged over the rows in which the family is known, so that a parent
    gains nothing by having missing cells.
    """
    from scipy.special import xlogy

    rows = np.count_nonzero(data.columns[i] != MISSING)

    def score(parents: list[int]) -> float:
        parameters = (data.sizes[i] - 1) * data.sizes[parents].prod(dtype=float)
        if parameters > rows:
            return -np.inf
        _, counts = count_family(data, i, np.array(parents, dtype=np.int64))
        fit = xlogy(counts, counts / counts.sum(axis=1, keepdims=True)).sum()
        used = counts.sum()
        return (fit - parameters * np.log(rows) / 2) / used if used else -np.inf

    chosen: list[int] = []
    best = score(chosen)
    while True:
        moves = [[p for p in chosen if p != gone] for gone in chosen]
        if len(chosen) < rules.max_parents:
            moves += [[*chosen, new] for new in candidates if new not in chosen]
        scores = [score(move) for move in moves]
        if not moves or max(scores) <= best + 1e-12:
            return np.array(chosen, dtype=np.int64)
        chosen, best = moves[int(np.argmax(scores))], max(scores)
