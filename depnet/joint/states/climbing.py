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
_MOST_STEPS = 10  # with gaps, tables differ in their rows, and a climb could go in a circle
_NEGLIGIBLE = 0.01
_SMALL_CELLS = 100  # a table of so many takes as long to score as the rows take to count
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
    order: list[int],
    effort: int,
    start: list[Scope] | None = None,
) -> list[Scope]:
    """Each variable's parents, beside each row's class, which is a parent of all.

    A variable takes the best of its `candidates` that come before it in an order. Variables move
    to their best places (Andrews and others 2023) until none gains or `effort` more families have
    been scored; then the weakest arcs go until elimination needs `max_cells`. Moving single arcs
    would stop at wrongly turned ones, which cost many more arcs and still miss dependences.
    """
    families = _Families(rows, classes, candidates.tolist(), start or [()] * len(order))
    places = np.argsort(order).astype(float).tolist()
    families.under(places)
    effort += int(families.work)
    _settle(families, places, list(order), effort)
    score, parents = families.under(places)
    tried: set[int] = set()
    # A chain that runs the wrong way cannot be turned one variable at a time.
    while families.work < effort and (crowded := _most_crowded(parents, tried)) is not None:
        region, turned = _around(parents, crowded), places.copy()
        ranked = sorted(region, key=places.__getitem__)
        for i, j in zip(ranked, reversed(ranked), strict=True):
            turned[i] = places[j]
        _settle(families, turned, ranked, effort)
        if (found := families.under(turned))[0] > score + _NEGLIGIBLE:
            (score, parents), places = found, turned
        tried |= {crowded, *parents[crowded]}
    worth = [{p: -families.changes[i, own][p] for p in own} for i, own in enumerate(parents)]
    return _affordable(worth, rows.sizes.tolist(), max_cells)


class _Families:
    """Each variable's best parents among any of its candidates, remembering what was scored."""

    def __init__(
        self, rows: WeightedRows, classes: np.ndarray, offered: list[list[int]], start: list[Scope]
    ) -> None:
        self._rows, self._classes, self._start = rows, classes, start
        self.offered = [sorted({*own, *more}) for own, more in zip(offered, start, strict=True)]
        self.neighbours = [set(own) for own in self.offered]
        for child, own in enumerate(self.offered):
            for parent in own:
                self.neighbours[parent].add(child)
        #: For a variable and its parents, the gain of adding or dropping each candidate.
        self.changes: dict[tuple[int, Scope], dict[int, float]] = {}
        self.work = 0.0  # in small families scored
        self._best: dict[tuple[int, frozenset[int]], tuple[float, Scope]] = {}

    def under(self, places: list[float]) -> tuple[float, list[Scope]]:
        """The score of an order, and each variable's parents in it."""
        found = [self.best(i, self.before(i, places)) for i in range(len(places))]
        return sum(gain for gain, _ in found), [parents for _, parents in found]

    def before(self, child: int, places: list[float]) -> frozenset[int]:
        return frozenset(p for p in self.offered[child] if places[p] < places[child])

    def best(self, child: int, allowed: frozenset[int]) -> tuple[float, Scope]:
        """What the parents gain, and the parents."""
        if (child, allowed) not in self._best:
            total, parents = 0.0, set[int]()
            if allowed.issuperset(self._start[child]):
                for parent in self._start[child]:
                    total += self._changes(child, parents).get(parent, -np.inf)
                    parents.add(parent)
            for step in range(_MOST_STEPS + 1):
                changes = self._changes(child, parents)
                useful = next((p for p in changes if p in allowed), None)
                if useful is None or changes[useful] <= _NEGLIGIBLE or step == _MOST_STEPS:
                    break
                total, parents = total + changes[useful], parents ^ {useful}
            self._best[child, allowed] = total, tuple(sorted(parents))
        return self._best[child, allowed]

    def _changes(self, child: int, parents: set[int]) -> dict[int, float]:
        """The greatest first."""
        if (key := (child, tuple(sorted(parents)))) not in self.changes:
            others, gains = _gains(self._rows, self._classes, *key, self.offered[child])
            self.work += 1 + self._rows.sizes[[child, *parents]].prod() / _SMALL_CELLS
            ranked = np.argsort(-gains, kind="stable").tolist()
            self.changes[key] = {others[at]: float(gains[at]) for at in ranked}
        return self.changes[key]


def _settle(families: _Families, places: list[float], waiting: list[int], effort: float) -> None:
    while waiting and families.work < effort:
        if _move(families, places, moved := waiting.pop()):
            parents = families.best(moved, families.before(moved, places))[1]
            around = families.neighbours[moved]
            linked = {j for j in around if moved in families.best(j, families.before(j, places))[1]}
            waiting[:0] = sorted(linked.union(parents).difference(waiting))


def _most_crowded(parents: list[Scope], tried: set[int]) -> int | None:
    crowded = [i for i, own in enumerate(parents) if len(own) > 1 and i not in tried]
    return max(crowded, key=lambda i: len(parents[i]), default=None)


def _around(parents: list[Scope], i: int) -> set[int]:
    """The variable's family, and the families of all its members."""
    family = {i, *parents[i]}
    return {j for c, own in enumerate(parents) if family & {c, *own} for j in (c, *own)}


def _move(families: _Families, places: list[float], i: int) -> bool:
    """Put a variable in its best place, and say whether that is a new one."""
    others = sorted(families.neighbours[i], key=places.__getitem__)
    passed, lost = frozenset[int](), 0.0
    scores = [families.best(i, passed)[0]]
    for other in others:
        if i in families.offered[other]:
            own = families.before(other, places)
            lost += families.best(other, own | {i})[0] - families.best(other, own - {i})[0]
        passed |= {other}.intersection(families.offered[i])
        scores.append(families.best(i, passed)[0] - lost)
    best, now = int(np.argmax(scores)), sum(places[other] < places[i] for other in others)
    if is_new := scores[best] > scores[now] + _NEGLIGIBLE:
        places[i] = places[others[best - 1]] + 0.5 if best else -1
        places[:] = np.argsort(np.argsort(places)).astype(float).tolist()
    return is_new


def _gains(
    rows: WeightedRows, classes: np.ndarray, child: int, parents: Scope, offered: list[int]
) -> tuple[list[int], np.ndarray]:
    """The parents and candidates, and what dropping or adding each would gain."""
    size = rows.sizes[child]
    shape = (int(classes.max()) + 1, *rows.sizes[list(parents)], size)
    cells, count = rows.cells((*parents, child), classes), math.prod(shape)
    table = tally(cells, rows.weights, count).reshape(shape)
    room = _TABLE_CELLS // count if len(parents) < _MOST_PARENTS else 0
    is_first = count == size  # one parent is allowed whatever its size
    new = [j for j in offered if j not in parents and (is_first or rows.sizes[j] <= room)]
    wider = [tally(rows.cells((j,), cells), rows.weights, count * rows.sizes[j]) for j in new]
    wider = [own.reshape(count, -1).T for own in wider]
    tables = [table, *(table.sum(axis=1 + k) for k in range(len(parents))), *wider]
    if not rows.is_whole:  # a candidate is judged on the rows that have it
        tables += [own.sum(axis=0) for own in wider]
    scores, k = _scores(tables, rows.marginals[child]), 1 + len(parents)
    dropping = scores[1:k] - scores[0] + _LEAST_GAIN
    before = scores[0] if rows.is_whole else scores[k + len(new) :]
    return [*parents, *new], np.append(dropping, scores[k : k + len(new)] - before - _LEAST_GAIN)


def _scores(tables: list[np.ndarray], mean: np.ndarray) -> np.ndarray:
    owners = np.repeat(np.arange(len(tables)), [own.size // len(mean) for own in tables])
    counts = np.concatenate([own.reshape(-1, len(mean)) for own in tables])
    seen = counts.any(axis=1)
    counts, owners = counts[seen], owners[seen]
    each = (log_evidence(counts, mean, concentration) for concentration in _CONCENTRATIONS)
    return np.max([np.bincount(owners, logs, len(tables)) for logs in each], axis=0)


def _affordable(worth: list[dict[int, float]], sizes: list[int], max_cells: float) -> list[Scope]:
    """Each variable's best arc, which together are a forest, and as many others as fit."""
    ranked = [sorted(own, key=own.__getitem__, reverse=True) for own in worth]
    levels = sorted(worth[child][p] for child, own in enumerate(ranked) for p in own[1:])

    def kept(dropped: int) -> list[Scope]:
        least = levels[dropped] if dropped < len(levels) else np.inf
        return [(*o[:1], *(p for p in o[1:] if worth[c][p] >= least)) for c, o in enumerate(ranked)]

    def fits(dropped: int) -> bool:
        families = [(*own, child) for child, own in enumerate(kept(dropped))]
        return Junction.of(families, sizes, max_cells) is not None

    return kept(0 if fits(0) else bisect_left(range(len(levels)), True, key=fits))
