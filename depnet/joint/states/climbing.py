"""Find an acyclic structure that is cheap to answer from, by hill climbing on a Bayesian score.

This is not `depnet.bayesian.search`, which serves the EDAs through pgmpy: here rows have weights,
a class may be everyone's parent, and nothing has to be imported or compiled first.
"""

import math
from bisect import bisect_left
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from depnet.arrays.indicators import distinct_rows
from depnet.arrays.statistics import MISSING
from depnet.joint.junction import Junction, Scope

_LEAST_GAIN = 1.0  # nats; the price of an arc
_TABLE_CELLS = 30_000
_MOST_PARENTS = 4
_MOVES_PER_VARIABLE = 12  # with gaps, tables differ in their rows, and moves could go in a circle
# A row of a table is expected to be nearly deterministic or else ordinary: the score takes the
# better of these Dirichlet concentrations.
_CONCENTRATIONS = (0.5, 5.0)


class WeightedRows(NamedTuple):
    """Distinct rows. One with a gap counts in every table that does not need the missing cell."""

    columns: np.ndarray  # (variables, rows)
    weights: np.ndarray
    sizes: np.ndarray
    marginals: list[np.ndarray]
    is_whole: bool

    @staticmethod
    def of(rows: np.ndarray, sizes: np.ndarray) -> "WeightedRows":
        first, weights = distinct_rows(rows)
        columns = np.ascontiguousarray(rows[first].T, dtype=np.intp)
        pairs = zip(columns, sizes, strict=True)
        counts = [tally(column, weights, size) + 0.01 for column, size in pairs]
        marginals = [own / own.sum() for own in counts]
        return WeightedRows(columns, weights, sizes, marginals, not (columns == MISSING).any())

    def cells(self, scope: Scope, start: np.ndarray | int = 0) -> np.ndarray:
        """Each row's place in the table of the variables, the last running fastest, or MISSING."""
        found = np.zeros(len(self.weights), dtype=np.intp) + start
        for i in scope:
            found = found * self.sizes[i] + self.columns[i]
        if not self.is_whole:
            found[(self.columns[list(scope)] == MISSING).any(axis=0) | (start < 0)] = MISSING
        return found


def tally(cells: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    return np.bincount(cells - MISSING, weights, count + 1)[1:]


def log_evidence(counts: np.ndarray, mean: np.ndarray, concentration: float) -> np.ndarray:
    """The marginal likelihood of each row of (..., states) counts under a Dirichlet prior."""
    prior = concentration * mean
    cells = (gammaln(counts + prior) - gammaln(prior)).sum(axis=-1)
    return cells + gammaln(concentration) - gammaln(counts.sum(axis=-1) + concentration)


def climb(
    rows: WeightedRows,
    candidates: np.ndarray,
    classes: np.ndarray,
    max_cells: float,
    start: list[Scope] | None = None,
) -> list[Scope]:
    """Each variable's parents, beside each row's class, which is a parent of all.

    `candidates` has a row of possible parents for each variable. Adding, dropping and turning arcs
    goes on while the score rises; then the weakest go until elimination needs `max_cells`.
    """
    n = len(rows.sizes)
    parents = [list(own) for own in start or [()] * n]
    gains = np.full((n, n), -np.inf, dtype=np.float32)  # of adding or dropping [parent, child]
    arcs = np.zeros((n, n), dtype=bool)

    def rescore(child: int) -> None:
        others, changes = _gains(rows, classes, child, parents[child], candidates[child])
        gains[:, child], arcs[:, child] = -np.inf, False
        gains[others, child], arcs[parents[child], child] = changes, True

    for child in range(n):
        rescore(child)
    pairs = np.nonzero(np.isfinite(gains) | np.isfinite(gains.T))
    for _ in range(_MOVES_PER_VARIABLE * n):
        if not (move := _best_move(gains, arcs, parents, pairs)):
            break
        for parent, child in move:
            (parents[child].remove if arcs[parent, child] else parents[child].append)(parent)
            rescore(child)
    return _affordable(parents, -gains, rows.sizes.tolist(), max_cells)


def _gains(
    rows: WeightedRows, classes: np.ndarray, child: int, parents: list[int], offered: np.ndarray
) -> tuple[list[int], np.ndarray]:
    """The parents and candidates, and what dropping or adding each would gain."""
    size = rows.sizes[child]
    shape = (int(classes.max()) + 1, *rows.sizes[parents], size)
    cells, count = rows.cells((*parents, child), classes), math.prod(shape)
    table = tally(cells, rows.weights, count).reshape(shape)
    room = _TABLE_CELLS // count if len(parents) < _MOST_PARENTS else 0
    is_first = count == size  # one parent is allowed whatever its size
    new = [j for j in offered.tolist() if j not in parents and (is_first or rows.sizes[j] <= room)]
    wider = [tally(rows.cells((j,), cells), rows.weights, count * rows.sizes[j]) for j in new]
    wider = [own.reshape(count, -1).T for own in wider]
    tables = [table, *(table.sum(axis=1 + k) for k in range(len(parents))), *wider]
    if not rows.is_whole:  # a candidate is judged on the rows that have it
        tables += [own.sum(axis=0) for own in wider]
    scores, k = _scores(tables, rows.marginals[child]), 1 + len(parents)
    dropping = scores[1:k] - scores[0] + _LEAST_GAIN
    before = scores[0] if rows.is_whole else scores[k + len(new) :]
    return parents + new, np.append(dropping, scores[k : k + len(new)] - before - _LEAST_GAIN)


def _scores(tables: list[np.ndarray], mean: np.ndarray) -> np.ndarray:
    owners = np.repeat(np.arange(len(tables)), [own.size // len(mean) for own in tables])
    counts = np.concatenate([own.reshape(-1, len(mean)) for own in tables])
    seen = counts.any(axis=1)
    counts, owners = counts[seen], owners[seen]
    each = (log_evidence(counts, mean, concentration) for concentration in _CONCENTRATIONS)
    return np.max([np.bincount(owners, logs, len(tables)) for logs in each], axis=0)


def _best_move(
    gains: np.ndarray, arcs: np.ndarray, parents: list[list[int]], pairs: tuple[np.ndarray, ...]
) -> list[tuple[int, int]]:
    """The arcs to toggle: one, or two for a turn. None if nothing gains without closing a cycle."""
    tails, heads = pairs
    toggles = gains[tails, heads]
    options = np.append(toggles, np.where(arcs[tails, heads], toggles + gains[heads, tails], -1))
    while len(options) and options[best := int(options.argmax())] > 0.01:
        options[best] = 0
        tail, head = int(tails[best % len(tails)]), int(heads[best % len(tails)])
        if best >= len(tails):
            if not _descends(parents, [p for p in parents[head] if p != tail], tail):
                return [(tail, head), (head, tail)]
        elif arcs[tail, head] or not _descends(parents, [tail], head):
            return [(tail, head)]
    return []


def _descends(parents: list[list[int]], waiting: list[int], ancestor: int) -> bool:
    seen = set(waiting)
    while waiting and ancestor not in seen:
        above = [p for p in parents[waiting.pop()] if p not in seen]
        seen.update(above)
        waiting += above
    return ancestor in seen


def _affordable(
    parents: list[list[int]], worth: np.ndarray, sizes: list[int], max_cells: float
) -> list[Scope]:
    """Each variable's best arc, which together are a forest, and as many others as fit."""
    ranked = [sorted(own, key=lambda p: -worth[p, child]) for child, own in enumerate(parents)]
    levels = sorted(worth[p, child] for child, own in enumerate(ranked) for p in own[1:])

    def kept(dropped: int) -> list[Scope]:
        least = levels[dropped] if dropped < len(levels) else np.inf
        return [(*o[:1], *(p for p in o[1:] if worth[p, c] >= least)) for c, o in enumerate(ranked)]

    def fits(dropped: int) -> bool:
        families = [(*own, child) for child, own in enumerate(kept(dropped))]
        return Junction.of(families, sizes, max_cells) is not None

    return kept(0 if fits(0) else bisect_left(range(len(levels)), True, key=fits))
