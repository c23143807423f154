"""Exact answers from a network's CPDs, where they are known to multiply to a joint distribution.

That is so if it is acyclic, or came from a Bayesian network. Those are also the networks whose
deterministic links trap a Gibbs chain.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from depnet.arrays.cpds import PRODUCT, Conditionals, family_probabilities
from depnet.joint.junction import Factor, Junction, Posterior, Weights
from depnet.sampling.forward import is_acyclic

MAX_CELLS = 20_000_000


class Elimination(NamedTuple):
    factors: list[Factor]
    junction: Junction

    @staticmethod
    def of(cpds: Conditionals, max_cells: int = MAX_CELLS) -> Elimination | None:
        """None if the joint is not known, or its cliques need more than `max_cells`."""
        n, sizes = len(cpds.sizes), cpds.sizes.tolist()
        if (cpds.forms == PRODUCT).all():
            factors = _shared_factors(cpds)
            found = Junction.of([f.scope for f in factors], sizes, max_cells) if factors else None
        elif is_acyclic(cpds.structure):
            families = [(*cpds.structure.parents_of(i).tolist(), i) for i in range(n)]
            found = Junction.of(families, sizes, max_cells)
            factors = [_tabulated(cpds, family) for family in families] if found else []
        else:
            return None
        return Elimination(factors, found) if found else None

    def given(self, evidence: Weights) -> Posterior:
        return self.junction.given(self.factors, evidence)


def _tabulated(cpds: Conditionals, family: tuple[int, ...]) -> Factor:
    *shape, size = cpds.sizes[list(family)].tolist()
    rows = np.indices(shape, dtype=np.int16).reshape(len(shape), math.prod(shape)).T
    values = family_probabilities(cpds.of(family[-1]), [*shape, size], rows)
    return Factor(family, values.reshape(*shape, size, 1, 1))


def _shared_factors(cpds: Conditionals) -> list[Factor]:
    """The tables of product CPDs, if all the variables of each hold the same one; or else none."""
    holders: Counter[tuple] = Counter()
    factors = []
    for i in range(len(cpds.sizes)):
        for scope, logs in _tables(cpds, i):
            holders[scope, logs.tobytes()] += len(scope) - 1 if i == scope[0] else -1
            if i == scope[0]:
                factors.append(Factor(scope, np.exp(logs - logs.max())))
    return [] if any(holders.values()) else factors


def _tables(cpds: Conditionals, i: int) -> Iterator[Factor]:
    """One product CPD's tables of logarithms, each with its scope in rising order."""
    (_, numbers, keys), parents = cpds.of(i), cpds.structure.parents_of(i)
    while len(keys):
        offset, own, keys = keys[0], keys[2 : 2 + 2 * keys[1]], keys[2 + 2 * keys[1] :]
        scope, strides = (*parents[own[::2]].tolist(), i), [*own[1::2], 1]
        cells = np.tensordot(np.array(strides), np.indices([cpds.sizes[j] for j in scope]), axes=1)
        rising = tuple(sorted(scope))
        yield Factor(rising, Factor(scope, numbers[offset + cells][..., None, None]).over(rising))
