"""How sure a table makes it that two columns depend on each other directly.

Each column's neighbours are chosen stepwise, by a regression and by a table of counts, and the one
that predicts better gives each link a Bayes factor. The prior is learned from all pairs together.
"""

from collections.abc import Iterable, Mapping
from itertools import combinations, product

import numpy as np
from scipy import sparse
from scipy.special import chdtri, expit, gammaln

from depnet.arrays.indicators import table_associations
from depnet.confidence.columns import MOST_COLUMNS, Columns, Part, in_parts
from depnet.confidence.neighbours import FAINT, findings
from depnet.data.tables import EncodedTable
from depnet.gaussian import one_blas_thread

#: By the positions of two columns, the lower first. A pair that is absent has none.
Confidences = Mapping[tuple[int, int], float]

_MOST_SCREENED = 16
_MOST_SUSPECTS = 4


def confidences(table: EncodedTable, suspected: Iterable[tuple[int, int]] = ()) -> Confidences:
    """`suspected` has (parent, child) pairs that a search would miss if, as in an exclusive or,
    each parent tells nothing alone."""
    whole = Columns.of(table)
    # An exact copy of a column would explain all its links away, so the first stands for all.
    copies = whole.copies()
    place = {i: at for at, same in enumerate(copies) for i in same}
    parents: dict[int, set[int]] = {}
    for parent, child in suspected:
        if {parent, child} <= place.keys() and place[parent] != place[child]:
            parents.setdefault(place[child], set()).add(place[parent])
    suspects = {i: sorted(own) for i, own in parents.items() if 1 < len(own) <= _MOST_SUSPECTS}
    columns = whole.take([same[0] for same in copies])
    with one_blas_thread():
        found = list(findings(columns, _parts(columns, suspects), suspects))
    sure = {
        (min(pair), max(pair)): chance
        for (a, b), chance in _posterior(np.reshape(found, (-1, 4)), len(copies)).items()
        for pair in product(copies[a], copies[b])
    }
    for same in (same for same in copies if len(same) > 1):
        # One arrangement of a column's cells, among all that it has, would make it a copy.
        counts = whole.counts(same[0])
        evidence = gammaln(counts.sum() + 1) - gammaln(counts + 1).sum()
        chance = round(float(expit(evidence - 2 * np.log(len(place)))), 4)
        sure |= dict.fromkeys(combinations(same, 2), chance)
    return sure


def _parts(columns: Columns, suspects: Mapping[int, list[int]]) -> list[Part]:
    """In a wide table, a column is tested only against the few that go with it most."""
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    if (count := len(columns.codes)) <= MOST_COLUMNS:
        return [Part(list(range(count)), list(range(count)))] * (count > 1)
    states, sizes = columns.grouped()
    information, support = table_associations(states, sizes)
    distinct, kind = np.unique(sizes - 1, return_inverse=True)
    needed, pools = chdtri(np.outer(distinct, distinct), 0.1 / count), []
    for i in range(count):
        excess = 2 * support[i] * information[i] - needed[kind[i], kind]
        passed = np.flatnonzero(excess > 0)
        best = passed[np.argsort(-excess[passed], kind="stable")[:_MOST_SCREENED]]
        pools.append(best.tolist() + suspects.get(i, []))
    ends = np.reshape([(i, j) for i, pool in enumerate(pools) for j in pool], (-1, 2)).T
    graph = sparse.csr_array((np.ones(ends.shape[1]), ends.astype(np.int32)), shape=(count, count))
    # In this order, columns that follow each other have much of their pools in common.
    return in_parts((i, pools[i]) for i in reverse_cuthill_mckee(graph).tolist() if pools[i])


def _posterior(found: np.ndarray, count: int) -> Confidences:
    """From rows of `Finding`. A pair is as sure as the surer of its ends makes it, and its prior is
    the share of the other pairs that are linked, up to a half."""
    pairs, which = np.unique(np.sort(found[:, :2].astype(int)), axis=0, return_inverse=True)
    evidence, leads = found[:, 2:].T
    # The higher of two faint results would make all the absent links look a little likely.
    means = np.bincount(which, evidence.clip(max=FAINT)) / np.bincount(which)
    evidence = np.where(evidence > FAINT, evidence, means[which])
    sure = np.zeros(len(pairs))
    for _ in range(30):
        # Until a few links are likely, all count for less, or in noise they would raise each other.
        likely = sure[sure > 0.5].sum()
        linked = sure * likely / (likely + 2)
        prior = np.minimum((linked.sum() - linked + 0.5) / (count * (count - 1) / 2 + 4), 0.5)
        odds = evidence + np.log(prior / (1 - prior))[which]
        sure = np.zeros(len(pairs))
        np.maximum.at(sure, which, expit(-np.logaddexp(-odds, -leads)))
    return dict(zip(map(tuple, pairs.tolist()), sure.round(4).tolist(), strict=True))
