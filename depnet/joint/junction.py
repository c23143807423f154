"""Exact inference in a product of tables, by bucket elimination (Dechter 1999).

Every array ends in two axes that broadcast: cases (rows of evidence, or variants of the tables),
and the components of a mixture.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from depnet.arrays.statistics import MISSING

Scope = tuple[int, ...]
#: For some variables, a weight for each state in each case, as (states, cases).
Weights = dict[int, np.ndarray]

_FACTORS_BEFORE_RESCALING = 8  # a longer product could underflow
_TINY = 1e-300


class Factor(NamedTuple):
    """`values` has an axis for each variable in `scope`, then cases and components."""

    scope: Scope
    values: np.ndarray

    def over(self, scope: Scope) -> np.ndarray:
        """The values, ready to broadcast along a wider scope."""
        lengths, k = dict(zip(self.scope, self.values.shape, strict=False)), len(self.scope)
        order = [self.scope.index(i) for i in scope if i in lengths]
        shape = [lengths.get(i, 1) for i in scope]
        return self.values.transpose(*order, k, k + 1).reshape(*shape, *self.values.shape[k:])

    def summed_to(self, scope: Scope) -> Factor:
        axes = tuple(axis for axis, i in enumerate(self.scope) if i not in scope)
        kept = tuple(i for i in self.scope if i in scope)
        return Factor(kept, self.values.sum(axis=axes) if axes else self.values)


def known_states(rows: np.ndarray, sizes: np.ndarray) -> Weights:
    """The weights that say what (cases, variables) state numbers do."""
    return {
        i: (rows[:, i] == np.arange(sizes[i])[:, None]) | (rows[:, i] == MISSING)
        for i in np.flatnonzero((rows != MISSING).any(axis=0)).tolist()
    }


class Junction(NamedTuple):
    """Each clique is a variable, then those that it is linked to when its turn comes."""

    cliques: list[Scope]
    cells: int

    @staticmethod
    def of(scopes: Sequence[Scope], sizes: Sequence[int], max_cells: float) -> Junction | None:
        """Always eliminate the variable with the smallest clique; None past `max_cells` in all."""
        linked: list[set[int]] = [{i} for i in range(len(sizes))]
        for scope in scopes:
            for i in scope:
                linked[i].update(scope)
        weights = [math.prod(sizes[j] for j in own) for own in linked]
        queue = sorted(zip(weights, range(len(sizes)), strict=True))
        turn: dict[int, int] = {}
        cells = 0
        while queue:
            weight, i = heapq.heappop(queue)
            if i in turn or weight != weights[i]:  # an outdated entry
                continue
            turn[i], cells = len(turn), cells + weight
            if cells > max_cells:
                return None
            for j in linked[i] - {i}:
                linked[j] = (linked[j] | linked[i]) - {i}
                weights[j] = math.prod(sizes[k] for k in linked[j])
                heapq.heappush(queue, (weights[j], j))
        return Junction([tuple(sorted(linked[i], key=turn.__getitem__)) for i in turn], cells)

    def given(self, factors: Sequence[Factor], evidence: Weights) -> Posterior:
        """The product of the factors and the evidence. Every variable must be in some factor."""
        turn = {clique[0]: t for t, clique in enumerate(self.cliques)}
        buckets: list[list[Factor]] = [[] for _ in self.cliques]
        for factor in [*factors, *(Factor((i,), w[..., None]) for i, w in evidence.items())]:
            buckets[min(map(turn.__getitem__, factor.scope))].append(factor)
        steps, log_mass = [], np.zeros((1, 1))
        for clique, bucket in zip(self.cliques, buckets, strict=True):
            bucket.sort(key=lambda factor: factor.values.size)
            joint = np.ones(1)
            for count, factor in enumerate(bucket, 1):
                joint = joint * factor.over(clique)
                if count % _FACTORS_BEFORE_RESCALING == 0:
                    joint, log_mass = _rescaled(joint, log_mass)
            total = joint.sum(axis=0)
            joint /= np.maximum(total, _TINY)
            steps.append(Factor(clique, joint))
            message, log_mass = _rescaled(total, log_mass)
            if len(clique) > 1:
                buckets[turn[clique[1]]].append(Factor(clique[1:], message))
        return Posterior(steps[::-1], log_mass)


def _rescaled(values: np.ndarray, log_mass: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    scale = values.sum(axis=tuple(range(values.ndim - 2)))
    with np.errstate(divide="ignore"):
        return values / np.maximum(scale, _TINY), log_mass + np.log(scale)


class Posterior(NamedTuple):
    """Each step is P(first variable | the others), all of which come in earlier steps."""

    steps: list[Factor]
    log_mass: np.ndarray  # (cases, components) of the evidence; -inf if it cannot occur

    def chances(self, shares: np.ndarray) -> np.ndarray:
        """(cases, states of all variables), with (cases, components) `shares` of the components."""
        joints: dict[int, Factor] = {}
        for scope, values in self.steps:
            if len(scope) > 1:
                values = values * joints[scope[1]].summed_to(scope[1:]).over(scope)
            joints[scope[0]] = Factor(scope, values)
        singles = (joints[i].summed_to((i,)).values for i in range(len(joints)))
        return np.hstack([np.einsum("sck,ck->cs", own, shares) for own in singles])

    def draw(
        self, cases: np.ndarray, components: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """(draws, variables): a full state for each pair of a case and a component."""
        states = np.zeros((len(self.steps), len(cases)), dtype=np.int16)
        for (i, *others), values in self.steps:
            full = np.broadcast_to(values, values.shape[:-2] + self.log_mass.shape)
            states[i] = choose(full[:, *states[others], cases, components], rng)
        return states.T


def choose(weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each column of (options, draws) weights, an option at random."""
    reached = weights.cumsum(axis=0)
    return (reached[:-1] <= rng.random(weights.shape[1]) * reached[-1]).sum(axis=0)


def normalised(logs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Shares along the last axis from their logarithms, and the logarithm of their sum."""
    top = np.maximum(logs.max(axis=-1, keepdims=True), np.finfo(logs.dtype).min)
    shares = np.exp(logs - top)
    total = shares.sum(axis=-1, keepdims=True)
    with np.errstate(divide="ignore"):
        return shares / np.where(total > 0, total, 1), (np.log(total) + top)[..., 0]
