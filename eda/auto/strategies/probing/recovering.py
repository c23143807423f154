"""The links that probing measured, read back from the evaluations alone, as in a journal."""

from __future__ import annotations

from itertools import combinations

import numpy as np

from eda.auto.points import UNUSABLE
from eda.auto.strategies.probing.experiments import precision
from eda.auto.strategies.probing.polynomial import STATES, Polynomial, Term
from eda.core.links import no_links
from problems.spaces.types import Row, Rows

#: The anchor is looked for within this many passes over the single changes.
_PASSES = 12
_LARGEST_TERM = 16


def measured_links(rows: Rows, values: np.ndarray) -> np.ndarray:
    """(links, 2) columns, the strongest first, from rows of states in the order of evaluation.

    A set of changes from the anchor is a term if the terms inside it explain its value without any
    one change, but not with all. Rows that no probing chose seldom give any.

    >>> rows = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1]])
    >>> measured_links(rows, rows.sum(axis=1) + 5.0 * rows[:, 0] * rows[:, 2]).tolist()
    [[0, 2]]
    """
    is_usable = np.abs(values) < -UNUSABLE
    rows, values = rows[is_usable].astype(np.int16), values[is_usable]
    if not rows.size:
        return no_links()
    return max((_links_around(anchor, rows, values) for anchor in _anchors(rows)), key=len)


def _anchors(rows: Rows) -> Rows:
    """The points with most neighbours. These were tried in a run, whose median is the point."""
    changes = max(int(rows.max(axis=0).sum()), 2)
    early = rows[: _PASSES * changes + 500]
    runs = (early[at : at + changes] for at in range(0, len(early), changes // 2))
    medians = np.unique([np.median(run, axis=0).astype(rows.dtype) for run in runs], axis=0)
    counts = [len(np.unique(early[(early != row).sum(axis=1) == 1], axis=0)) for row in medians]
    return medians[np.equal(counts, max(counts))]


def _links_around(anchor: Row, rows: Rows, values: np.ndarray) -> np.ndarray:
    is_changed = rows != anchor
    measured: dict[Term, float] = {}
    for i in np.flatnonzero(is_changed.sum(axis=1) <= _LARGEST_TERM):
        changed = np.flatnonzero(is_changed[i])
        measured[Term((changed * STATES + rows[i, changed]).tolist())] = float(values[i])
    if (base := measured.get(Term())) is None:
        return no_links()
    singles = {min(term): value - base for term, value in measured.items() if len(term) == 1}
    model = Polynomial(singles, precision(base + np.array([0, *singles.values()])))
    explained: set[Term] = set()
    for term in sorted((term for term in measured if term <= singles.keys()), key=len):
        gain = measured[term] - base
        if model.residual(term, gain):
            if not all(term - {each} in explained for each in term):
                continue
            model.add(term, gain)
        explained.add(term)
    terms = sorted(model.coefficients, key=lambda term: -abs(model.coefficients[term]))
    pairs = (pair for term in terms for pair in combinations(sorted(v // STATES for v in term), 2))
    return np.array(list(dict.fromkeys(pairs)), dtype=np.int64).reshape(-1, 2)
