"""The regression gate over a whole table: every column's parents, and then its regression."""

from collections.abc import Iterable, Sequence

import numpy as np

from depnet.arrays.structure import Structure
from depnet.gates.families import SearchLimits
from depnet.gates.regression.columns import Sample
from depnet.gates.regression.fitting import fit_regression
from depnet.gates.regression.gaps import completed
from depnet.gates.regression.selection import choose_parents
from depnet.gates.screening import Screen
from depnet.gaussian import one_blas_thread
from depnet.regression.model import Regression

_FEW_COLUMNS, _MOST_FEATURES = 200, 600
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
        return Structure.from_lists(
            [
                own[choose_parents(child, [columns[p] for p in own], sample.weights, rules, others)]
                for child, own in zip(columns, offered, strict=True)
            ]
        )


def fit(
    sample: Sample, structure: Structure, children: Iterable[int], rng: np.random.Generator
) -> list[Regression]:
    leaves = int(np.clip(_ALL_LEAVES // len(sample.columns), *_LEAVES))
    with one_blas_thread():
        whole = completed(sample, structure, rng)
        return [
            fit_regression(
                sample.columns[i],
                [whole[p] for p in structure.parents_of(i)],
                sample.weights,
                leaves,
            )
            for i in children
        ]
