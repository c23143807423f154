"""The regression gate over a whole table: every column's parents, and then its regression."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.special import ndtri

from depnet.arrays.structure import Structure
from depnet.gates.families import SearchLimits
from depnet.gates.regression.columns import Sample
from depnet.gates.regression.fitting import fit_regression
from depnet.gates.regression.gaps import completed
from depnet.gates.regression.rules import with_rules
from depnet.gates.regression.selection import choose_parents
from depnet.gates.screening import Screen
from depnet.gaussian import one_blas_thread
from depnet.regression.model import Regression

_FEW_COLUMNS, _MOST_FEATURES = 200, 600
_COMPANY = 3.0
_LEAVES, _ALL_LEAVES = (40, 600), 12_000  # of one tree, and of a tree for each column


def offered(sample: Sample, screen: Screen) -> list[np.ndarray]:
    """Each column's candidates: all others or, if they are too many, those that pass the screen."""
    widths = np.array([column.basis.shape[1] for column in sample.columns])
    passed = screen.passed() if len(widths) > _FEW_COLUMNS else None
    ranked = [screen.ranked(i, passed) for i in range(len(widths))]
    return [own[(widths[own].cumsum() <= _MOST_FEATURES) | (own == own[:1])] for own in ranked]


def search(sample: Sample, offered: Sequence[np.ndarray], rules: SearchLimits) -> Structure:
    """Each column's parents, from those `offered` to it."""
    columns, others = sample.columns, len(sample.columns) - 1
    with one_blas_thread():
        found = [
            choose_parents(child, [columns[p] for p in own], sample.weights, rules, others)
            for child, own in zip(columns, offered, strict=True)
        ]
    # Where most columns gain by small effects, each needs less proof of its own.
    gains = [choice.gain for choice in found if choice.rest] or [0]
    company = max(float(np.median(gains)) - 1.5 / np.sqrt(len(gains)), 0)
    bar = -ndtri(rules.significance / 100) - _COMPANY * company
    pairs = zip(offered, found, strict=True)
    return Structure.from_lists(
        [own[[*sure, *rest * bool(gain > max(bar, 0))]] for own, (sure, rest, gain) in pairs]
    )


def fit(
    sample: Sample, structure: Structure, children: Iterable[int], rng: np.random.Generator
) -> list[Regression]:
    leaves = int(np.clip(_ALL_LEAVES // len(sample.columns), *_LEAVES))

    def fit_one(i: int) -> Regression:
        child, parents = sample.columns[i], structure.parents_of(i)
        observed, filled = ([own[p] for p in parents] for own in (sample.columns, whole))
        model = fit_regression(child, filled, sample.weights, leaves)
        return with_rules(model, child, observed, filled)

    with one_blas_thread():
        whole = completed(sample, structure, rng)
        return [fit_one(i) for i in children]
