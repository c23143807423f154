"""Which way a link goes, and how far: its partial correlation given the child's other parents."""

from collections.abc import Iterable

import numpy as np

from depnet.confidence.columns import Columns, in_parts
from depnet.confidence.features import EXPLAINED, Features
from depnet.data.tables import EncodedTable
from depnet.gaussian import one_blas_thread


def effects(table: EncodedTable, links: Iterable[tuple[int, int]]) -> dict[tuple[int, int], float]:
    """For each (parent, child), by position, whose ends both have an order.

    It is that of their normal scores. The other parents are allowed for as labels or as curves.
    """
    columns, found = Columns.of(table), {}
    varies = columns.codes.max(axis=1) > 0
    parents: dict[int, list[int]] = {}
    for parent, child in links:
        if columns.values[child] is not None and varies[parent] and varies[child]:
            parents.setdefault(child, []).append(parent)
    with one_blas_thread():
        for children, names in in_parts(parents.items()):
            features, place = Features(columns.take(names)), {i: at for at, i in enumerate(names)}
            for child in children:
                own = [place[i] for i in parents[child]]
                for at, effect in _partial_correlations(features, place[child], own).items():
                    found[names[at], child] = round(effect, 4)
    return found


def _partial_correlations(features: Features, child: int, parents: list[int]) -> dict[int, float]:
    used = np.append(features.response(child), features.of(*parents))
    # The ridge matters only with few rows for each feature, or where parents repeat each other.
    ridge = EXPLAINED + (len(used) / features.rows[child, child]) ** 3
    precision = np.linalg.inv(features.covariance[used][:, used] + ridge * np.eye(len(used)))
    found = {}
    for parent in parents:
        if features.is_ordered[parent]:
            ends = np.append(0, np.flatnonzero(features.owners[used] == parent))
            left = np.linalg.inv(precision[ends][:, ends])
            found[parent] = float(left[0, 1] / np.sqrt(left[0, 0] * left[1, 1]))
    return found
