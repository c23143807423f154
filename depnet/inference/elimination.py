"""Exact answers by bucket elimination (Dechter 1999), where the joint distribution is known.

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
from depnet.arrays.statistics import MISSING
from depnet.sampling.forward import is_acyclic

MAX_CELLS = 20_000_000


class Factor(NamedTuple):
    """`values` has a first axis for the rows of evidence, then one for each variable in `scope`."""

    scope: tuple[int, ...]
    values: np.ndarray

    def over(self, scope: tuple[int, ...]) -> np.ndarray:
        """The values, ready to broadcast along a wider scope."""
        order = np.argsort([-1, *map(scope.index, self.scope)])
        absent = [axis for axis, i in enumerate(scope, 1) if i not in self.scope]
        return np.expand_dims(self.values.transpose(order), absent)


class Elimination(NamedTuple):
    """Each clique is a variable, then those that it is linked to when its turn comes."""

    sizes: np.ndarray
    factors: list[Factor]
    cliques: list[tuple[int, ...]]
    cells: int

    @staticmethod
    def of(cpds: Conditionals, max_cells: int = MAX_CELLS) -> Elimination | None:
        """None if the joint is not known, or its cliques need more than `max_cells`."""
        n, sizes = len(cpds.sizes), cpds.sizes.tolist()
        if (cpds.forms == PRODUCT).all():
            factors = _shared_factors(cpds)
            found = factors and _cliques([factor.scope for factor in factors], sizes, max_cells)
        elif is_acyclic(cpds.structure):
            families = [(*cpds.structure.parents_of(i).tolist(), i) for i in range(n)]
            found = _cliques(families, sizes, max_cells)
            factors = [_tabulated(cpds, family) for family in families] if found else []
        else:
            return None
        return Elimination(cpds.sizes, factors, *found) if found else None

    def given(self, rows: np.ndarray) -> Posterior:
        """The distribution of the MISSING cells of each row."""
        turn = {clique[0]: t for t, clique in enumerate(self.cliques)}
        buckets: list[list[Factor]] = [[] for _ in self.cliques]
        for factor in self.factors:
            buckets[min(map(turn.__getitem__, factor.scope))].append(factor)
        steps, possible = [], np.ones(len(rows), dtype=bool)
        for clique, bucket in zip(self.cliques, buckets, strict=True):
            cells = rows[:, clique[0], None]
            allowed = (cells == np.arange(self.sizes[clique[0]])) | (cells == MISSING)
            joint = Factor(clique[:1], allowed.astype(float)).over(clique)
            for factor in bucket:
                joint = joint * factor.over(clique)
                top = joint.max(axis=tuple(range(1, joint.ndim)), keepdims=True)
                possible &= top.ravel() > 0
                joint /= np.where(top > 0, top, 1)
            total = joint.sum(axis=1, keepdims=True)
            steps.append(Factor(clique, joint / np.where(total > 0, total, 1)))
            if len(clique) > 1:
                buckets[turn[clique[1]]].append(Factor(clique[1:], total[:, 0]))
        return Posterior(steps[::-1], possible)


class Posterior(NamedTuple):
    """Each step is P(first variable | the others), all of which come in earlier steps."""

    steps: list[Factor]
    possible: np.ndarray  # (rows,) whether the evidence can occur; if not, the rest means nothing

    def chances(self) -> np.ndarray:
        """(rows, states of all variables)."""
        joints: dict[int, Factor] = {}
        for scope, values in self.steps:
            if len(scope) > 1:
                values = values * _summed_to(joints[scope[1]], scope[1:]).over(scope)
            joints[scope[0]] = Factor(scope, values)
        return np.hstack([_summed_to(joints[i], (i,)).values for i in range(len(joints))])

    def draw(self, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """One full state for each of the row numbers, which may repeat."""
        states = np.zeros((len(rows), len(self.steps)), dtype=np.int16)
        for (i, *others), values in self.steps:
            reached = np.moveaxis(values, 1, -1)[rows, *states[:, others].T].cumsum(axis=1)
            states[:, i] = (reached[:, :-1] <= rng.random((len(rows), 1)) * reached[:, -1:]).sum(1)
        return states


def _summed_to(factor: Factor, scope: tuple[int, ...]) -> Factor:
    axes = tuple(axis for axis, i in enumerate(factor.scope, 1) if i not in scope)
    return Factor(tuple(i for i in factor.scope if i in scope), factor.values.sum(axis=axes))


def _cliques(
    scopes: list[tuple[int, ...]], sizes: list[int], max_cells: int
) -> tuple[list[tuple[int, ...]], int] | None:
    """Always eliminate the variable with the smallest clique. Also returns their total cells."""
    linked: list[set[int]] = [{i} for i in range(len(sizes))]
    for scope in scopes:
        for i in scope:
            linked[i].update(scope)
    weights = {i: math.prod(sizes[j] for j in own) for i, own in enumerate(linked)}
    turn: dict[int, int] = {}
    cells = 0
    while weights:
        i = min(weights, key=weights.__getitem__)
        turn[i], cells = len(turn), cells + weights.pop(i)
        if cells > max_cells:
            return None
        for j in linked[i] - {i}:
            linked[j] = (linked[j] | linked[i]) - {i}
            weights[j] = math.prod(sizes[k] for k in linked[j])
    return [tuple(sorted(linked[i], key=turn.__getitem__)) for i in turn], cells


def _tabulated(cpds: Conditionals, family: tuple[int, ...]) -> Factor:
    *shape, size = cpds.sizes[list(family)].tolist()
    rows = np.indices(shape, dtype=np.int16).reshape(len(shape), math.prod(shape)).T
    values = family_probabilities(cpds.of(family[-1]), [*shape, size], rows)
    return Factor(family, values.reshape(1, *shape, size))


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
        yield Factor(rising, Factor(scope, numbers[offset + cells][None]).over(rising))
