"""Choose each variable's parents, independently of the others and in parallel."""

import numpy as np

from depnet.arrays.statistics import MISSING, Data, count_family
from depnet.arrays.structure import Structure, merit_structure
from depnet.gates.families import Search, SearchLimits, for_each_variable
from depnet.gates.screening import Screen

# What one search looks at: the variables most associated with the child, up to these limits.
MAX_CANDIDATES = 100
MAX_CANDIDATE_STATES = 400


def by_merit(screen: Screen, rules: SearchLimits) -> Structure:
    """EDNA's rule, among the pairs that pass the screen."""
    found = screen.found._replace(support=screen.found.support * screen.passed())
    return merit_structure(found, screen.sizes, max_parents=rules.max_parents, significance=1)


def by_score(data: Data, screen: Screen, search: Search, rules: SearchLimits) -> Structure:
    """Every other variable is a candidate or, if they are too many, those that pass the screen."""
    others = len(data.sizes) - 1
    passed = screen.passed() if others > MAX_CANDIDATES else None

    def parents_of(i: int) -> np.ndarray:
        ranked = screen.ranked(i, passed)[:MAX_CANDIDATES]
        offered = ranked[data.sizes[ranked].cumsum() <= MAX_CANDIDATE_STATES]
        if not len(offered) or not rules.max_parents:
            return offered[:0]
        if len(chosen := search(data, i, offered, rules)):
            return chosen
        # A search may find each of many good parents needless, given the others.
        chances = screen.chances(i, offered)
        return offered[[chances.argmin()]] if chances.min() <= rules.level(1, others) else chosen

    return Structure.from_lists(for_each_variable(parents_of, data))


def table_search(data: Data, i: int, candidates: np.ndarray, rules: SearchLimits) -> np.ndarray:
    """Add or drop one parent at a time, while the BIC of the variable's full table rises.

    A new parent must also pass a G-test. The likelihood is averaged over the rows in which the
    family is known, so that a parent gains nothing by having missing cells.
    """
    from scipy.special import chdtrc, xlogy

    rows = np.count_nonzero(data.columns[i] != MISSING)

    def judged(parents: list[int]) -> tuple[float, float, int, int]:
        """The score and the likelihood by row; the rows used, and the configurations seen."""
        parameters = (data.sizes[i] - 1) * data.sizes[parents].prod(dtype=float)
        if parameters > rows:
            return -np.inf, -np.inf, 0, 0
        _, counts = count_family(data, i, np.array(parents, dtype=np.int64))
        if not (used := counts.sum()):
            return -np.inf, -np.inf, 0, 0
        fit = xlogy(counts, counts / counts.sum(axis=1, keepdims=True)).sum()
        return (fit - parameters * np.log(rows) / 2) / used, fit / used, used, len(counts)

    chosen: list[int] = []
    best, fit, _, seen = judged(chosen)
    while True:
        moves = [[p for p in chosen if p != gone] for gone in chosen]
        if len(chosen) < rules.max_parents:
            moves += [[*chosen, new] for new in candidates if new not in chosen]
        level = rules.level(len(chosen) + 1, len(data.sizes) - 1)
        for found, move in sorted(zip(map(judged, moves), moves, strict=True), reverse=True):
            score, new_fit, used, new_seen = found
            freedom = (data.sizes[i] - 1) * max(new_seen - seen, 1)
            if score > best + 1e-12 and (
                len(move) < len(chosen) or chdtrc(freedom, 2 * used * (new_fit - fit)) <= level
            ):
                chosen, best, fit, seen = move, score, new_fit, new_seen
                break
        else:
            return np.array(chosen, dtype=np.int64)
