"""How sure a table makes it that two columns depend on each other directly, given the rest.

The answer does not depend on the gate. Each column gets a few neighbours that predict it, and a
pair is tested given the neighbours of both (Belloni, Chernozhukov and Hansen 2014), in two ways.
A regression allows for many neighbours and for numbers, but not for interactions. Counts within
strata allow for any interaction, but among few neighbours. A link is as sure as the weaker test.
"""

from functools import partial

import numpy as np

from depnet.confidence.additive import AdditiveTests
from depnet.confidence.strata import stratified_test
from depnet.data.tables import EncodedTable

_MOST_CELLS, _LEAST_ROWS = 5_000_000, 5000
_FEW_PARENTS = 4
_HOPELESS = 0.1  # a p-value that no second test could make sure
# The p-value of a true link is taken to follow Beta(_SHAPE, 1) (Pounds and Morris 2003).
_SHAPE = 0.15


def confidences(table: EncodedTable, links: np.ndarray) -> np.ndarray:
    """For each (parent, child) of `links`, by position; a pair has the same either way."""
    n, rows = table.columns.shape
    if rows > (most := max(_MOST_CELLS // n, _LEAST_ROWS)):
        some = np.sort(np.random.default_rng(0).choice(rows, most, replace=False))
        numbers = {i: own[some] for i, own in table.numbers.items()}
        table = table._replace(columns=table.columns.take(some, axis=1), numbers=numbers)
    pairs, which = np.unique(np.sort(links, axis=1), axis=0, return_inverse=True)
    parents: list[list[int]] = [[] for _ in range(n)]
    for parent, child in links.tolist():
        parents[child].append(parent)
    additive, sizes, twins = AdditiveTests(table), table.sizes, _twins(table)
    # Columns that tell nothing alone, as in an exclusive or, are found by no regression.
    near = [
        additive.neighbours(i) or (own if len(own) <= _FEW_PARENTS else [])
        for i, own in enumerate(parents)
    ]

    def chance(a: int, b: int) -> float:
        ranked = sorted([*enumerate(near[a]), *enumerate(near[b])])
        # An exact copy of an end would explain any link away.
        others = {twins[z]: z for _, z in ranked if twins[z] not in (twins[a], twins[b])}
        given = list(others.values())
        is_simple = len(given) <= _FEW_PARENTS and not table.numbers.keys() & given
        by_counts = partial(stratified_test, table.columns, sizes, additive.scores, a, b, given)
        if is_simple:
            found, used = by_counts()
            return found if used == len(given) else max(found, additive.test(a, b, given))
        if (found := additive.rough_test(a, b)) > _HOPELESS:
            return found
        found = additive.test(a, b, given)
        return found if found > _HOPELESS else max(found, by_counts()[0])

    chances = np.array([chance(a, b) for a, b in pairs.tolist()])
    return _posterior(chances, n * (n - 1) // 2)[which.ravel()]


def _twins(table: EncodedTable) -> list[int]:
    """For each variable, the first that is the same but for the names of its labels."""
    firsts: dict[bytes, int] = {}

    def pattern(i: int) -> bytes:
        _, first, which = np.unique(table.columns[i], return_index=True, return_inverse=True)
        return first[which].astype(np.int32).tobytes()

    return [firsts.setdefault(pattern(i), i) for i in range(len(table.columns))]


def _posterior(chances: np.ndarray, possible: int) -> np.ndarray:
    """Each link's probability from its p-value. The prior is the share of the `possible` pairs
    that prove to be linked, and at most a half."""
    evidence, prior = _SHAPE * np.maximum(chances, 1e-300) ** (_SHAPE - 1), 0.0
    for _ in range(50):
        sure = prior * evidence / (prior * evidence + 1 - prior)
        prior = min((sure.sum() + 1) / (possible + 1), 0.5)
    return sure.round(4)
