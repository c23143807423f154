"""Fit the distribution of a table's states: a sparse Bayesian network and a mixture, weighed."""

import numpy as np

from depnet.arrays.indicators import one_hot, starts_of
from depnet.arrays.statistics import MISSING
from depnet.joint.junction import Scope, known_states
from depnet.joint.states.climbing import WeightedRows, climb
from depnet.joint.states.mixture import find_classes, fit_tables, refit
from depnet.joint.states.model import StateModel

_SEARCH_CELLS, _SEARCH_ROWS = 1_500_000, 2000  # arcs and classes are sought in so much of a table
_CANDIDATES = 16
_EFFORT = 1000  # families scored in improving the order of the variables
_CLIQUE_CELLS = 30_000  # for one answer, beside an allowance for each variable
_MOST_CLASSES, _CLASS_CELLS = 128, 60_000
_PROBES = 15
_PARITY_VARIABLES, _PARITY_ROWS = 60, 2000


def fit_states(
    rows: np.ndarray, sizes: np.ndarray, information: np.ndarray, rng: np.random.Generator
) -> StateModel:
    """From (rows, variables) in random order, and the mutual information of each pair."""
    n = len(sizes)
    searched = max(_SEARCH_CELLS // n, _SEARCH_ROWS)
    has_state = _telling_gaps(rows[:searched], sizes)
    inner, inner_sizes = np.where((rows == MISSING) & has_state, sizes, rows), sizes + has_state
    some = WeightedRows.of(inner[:searched], inner_sizes)
    everything = WeightedRows.of(inner, inner_sizes) if len(rows) > searched else some

    others = information - np.eye(n)
    candidates = np.argsort(-others, axis=1, kind="stable")[:, : min(_CANDIDATES, n - 1)]
    cells, one_class = _CLIQUE_CELLS + 50 * n, np.zeros(len(some.weights), dtype=np.intp)
    parities = _parities(inner, information)
    order = _tree_order(information, [i for i in range(n) if parities[i]])
    effort = min(_EFFORT, len(rows) // 3)  # few rows cannot tell good orders from better ones
    parents = climb(some, candidates, one_class, cells, order, effort, parities)
    members = [fit_tables(everything, parents, np.ones((len(everything.weights), 1), np.float32))]
    most = int(min(_MOST_CLASSES, _CLASS_CELLS // inner_sizes.sum()))
    belonging = find_classes(some, most, np.argsort(-others.sum(axis=0), kind="stable"))
    if (classes := belonging.shape[1]) > 1:
        fewer = candidates[:, : _CANDIDATES // 2]
        parents = climb(some, fewer, belonging.argmax(1), cells / classes, order, 0)
        members.append(refit(fit_tables(some, parents, belonging), everything))
    return _weighed(StateModel(sizes, members, np.ones(len(members)), len(rows)), rows, rng)


def _tree_order(information: np.ndarray, last: list[int]) -> list[int]:
    """An order in which each variable can take its parent in the tree of most information."""
    pull, order = information.sum(axis=0) * 1e-9, []
    is_open = ~np.isin(np.arange(len(pull)), last)
    while is_open.any():
        order.append(best := int(np.where(is_open, pull, -1).argmax()))
        pull, is_open[best] = np.maximum(pull, information[best]), False
    return order + last


def _telling_gaps(rows: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Which variables are mostly missing, or missing more often in some state of another."""
    gaps = (rows == MISSING).T.astype(np.float32)
    shares = gaps.mean(axis=1)
    telling, tested = shares > 0.6, np.flatnonzero(shares > 0)
    if len(tested):
        flags = one_hot(rows.T, sizes)
        both, counts = gaps[tested] @ flags.T, flags.sum(axis=1)
        starts = starts_of(sizes)[:-1]
        rates = np.add.reduceat(both, starts, axis=1) / np.maximum(
            np.add.reduceat(counts, starts), 1
        )
        rates = rates.repeat(sizes, axis=1)
        # The constant keeps a chance meeting of two rare things from counting.
        squares = (both - counts * rates) ** 2 / (counts * rates * (1 - rates) + 3)
        telling[tested] |= squares.max(axis=1) > 2 * np.log(squares.size) + 10
    return telling


def _parities(rows: np.ndarray, information: np.ndarray) -> list[Scope]:
    """Arcs to start from, for triples like an exclusive or, in which no pair shows anything."""
    parents: list[Scope] = [()] * rows.shape[1]
    quiet = np.argsort(information.max(axis=0), kind="stable")[:_PARITY_VARIABLES]
    cells = rows[:_PARITY_ROWS, quiet]
    signs = (cells > cells.mean(axis=0)).astype(np.float32)
    signs = (signs - signs.mean(axis=0)) / np.maximum(signs.std(axis=0), 0.3)
    unrelated = np.abs(signs.T @ signs) < 4 * np.sqrt(len(signs))
    for c in range(2, len(quiet)):
        moments = np.abs((signs[:, :c].T * signs[:, c]) @ signs[:, :c])
        moments *= unrelated[:c, :c] & unrelated[c, :c] & unrelated[:c, c, None]
        if moments.max() > 6 * np.sqrt(len(signs)):
            parents[quiet[c]] = tuple(quiet[list(divmod(int(moments.argmax()), c))].tolist())
    return parents


def _weighed(model: StateModel, rows: np.ndarray, rng: np.random.Generator) -> StateModel:
    """Weigh the members by Mallows' criterion (Hansen 2007), and measure the misfit that is left.

    Random questions are put to each member and to the table. A member's risk is its distance
    from the counts plus twice its own variance, both in units of a count's variance.
    """
    rows, n = rows[: max(_SEARCH_CELLS // len(model.sizes), _SEARCH_ROWS)], len(model.sizes)
    flags, scale = one_hot(rows.T, model.sizes), len(rows) / model.rows
    misses, variances, precisions = [], [], []
    for probe in range(_PROBES if n > 1 else 0):
        given = rng.choice(n, min(1 + probe % 3, n - 1), replace=False)
        case = np.full(n, MISSING)
        case[given] = rows[rng.integers(len(rows)), given]
        counts = flags @ ((rows[:, given] == case[given]) | (case[given] == MISSING)).all(axis=1)
        totals = np.add.reduceat(counts, starts_of(model.sizes)[:-1]).repeat(model.sizes)
        usable = (counts >= 3) & (totals - counts >= 3)
        shares, evidence = counts[usable] / totals[usable], known_states(case[None], model.sizes)
        unit = shares * (1 - shares) / totals[usable]
        answers = [model.alone(member).answer(evidence) for member in model.members]
        misses.append([(a[0][usable] - shares) / np.sqrt(unit) for a in answers])
        variances.append([np.minimum(a[1][usable] / unit, scale) for a in answers])
        precisions.append(totals[usable])
    if not sum(map(len, precisions)):
        return model.alone(model.members[0])
    miss, variance, matching = np.hstack(misses), np.hstack(variances), np.hstack(precisions)
    mixes = np.linspace([1, 0], [0, 1], 11) if len(model.members) > 1 else np.ones((1, 1))
    # Classes are fitted too, so a member can follow the counts more closely than its tables'
    # variance explains. What it follows of their noise is its own.
    followed = np.maximum(variance.mean(axis=1), scale * (1 - (miss**2).mean(axis=1)))
    distances, own = ((mixes @ miss) ** 2).mean(axis=1), mixes @ followed
    best = int(np.argmin(distances + 2 * own))
    excess = max(distances[best] - (1 - own[best]), 0)
    kept = np.flatnonzero(mixes[best] > 0)
    members = [model.members[m] for m in kept]
    return StateModel(model.sizes, members, mixes[best, kept], model.rows, excess / matching.mean())
