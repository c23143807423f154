"""A mixture of Bayesian networks that share their arcs, and how one is fitted.

With one component it is a Bayesian network; with no arcs, a latent class model.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from depnet.arrays.indicators import one_hot, starts_of
from depnet.arrays.statistics import MISSING
from depnet.joint.junction import Factor, Junction, Posterior, Scope, Weights, normalised
from depnet.joint.states.climbing import WeightedRows, log_evidence

#: No component stands for fewer rows than this, so that none is one person's row.
LEAST_ROWS = 5
JOLT_SIZE, _JOLTS = 1e-5, 15  # small enough for an answer to move linearly
_CONCENTRATIONS = (0.02, 0.15, 1.0, 4.0, 16.0, 100.0)
# An answer adds up many components, whose errors cancel but whose biases do not.
_COMPONENT_SHRINKAGE = 0.25
_EM_PRIOR = 0.1  # rows' worth of the marginal in each component, while classes are being found
_STEPS_PER_SPLIT = 4
_SPLIT_STATES = 300  # a split is chosen among the states of the most associated variables


@dataclass(frozen=True, eq=False)
class StateMixture:
    """`tables[i]` is (*parents' states, states, components); `support[i]` lacks the states' axis
    and counts the rows behind each distribution."""

    parents: list[Scope]
    shares: np.ndarray
    tables: list[np.ndarray]
    support: list[np.ndarray]

    @cached_property
    def factors(self) -> list[Factor]:
        exact = (table / table.sum(axis=-2, keepdims=True, dtype=float) for table in self.tables)
        return [Factor((*self.parents[i], i), t[..., None, :]) for i, t in enumerate(exact)]

    @cached_property
    def junction(self) -> Junction:
        sizes = [table.shape[-2] for table in self.tables]
        found = Junction.of([factor.scope for factor in self.factors], sizes, np.inf)
        assert found
        return found

    def given(self, evidence: Weights) -> Posterior:
        found = self.junction.given(self.factors, evidence)
        return found._replace(log_mass=found.log_mass + np.log(self.shares, dtype=float))

    @cached_property
    def jolted(self) -> list[Factor]:
        """The factors, then variants in which every number moves by JOLT_SIZE times its error."""
        rng = np.random.default_rng(0)

        def jolt(chances: np.ndarray, rows: np.ndarray) -> np.ndarray:
            signs = (
                rng.integers(2, size=(*chances.shape[:-2], 1 + _JOLTS, len(self.shares))) * 2 - 1
            )
            signs[..., 0, :] = 0
            return chances * (
                1 + signs * np.minimum(JOLT_SIZE / np.sqrt(chances * (rows + 1)), 0.5)
            )

        variants = []
        for (scope, chances), rows in zip(self.factors, self.support, strict=True):
            moved = jolt(chances, rows[..., None, None, :])
            variants.append(Factor(scope, moved / moved.sum(axis=-3, keepdims=True)))
        shares = self.shares[None].astype(float)
        moved = jolt(shares, max(rows.sum() for rows in self.support))
        change = moved / moved.sum(axis=1, keepdims=True) / (shares / shares.sum())
        return [variants[0]._replace(values=variants[0].values * change), *variants[1:]]

    def log_joint(self, rows: WeightedRows) -> np.ndarray:
        """(rows, components)."""
        logs = np.concatenate([np.log(t).reshape(-1, len(self.shares)) for t in self.tables])
        return _incidence(rows, self.parents) @ logs + np.log(self.shares)


def _incidence(rows: WeightedRows, parents: list[Scope]) -> sparse.csr_array:
    """(rows, cells of all tables): the cell that each row takes in each variable's table."""
    families = [(*own, i) for i, own in enumerate(parents)]
    starts = starts_of(np.array([rows.sizes[list(family)].prod() for family in families]))
    cells = np.stack([rows.cells(family) for family in families], axis=1)
    known = cells != MISSING
    places = (cells + starts[:-1])[known]
    entries = np.ones(len(places), dtype=np.float32), places, starts_of(known.sum(axis=1))
    return sparse.csr_array(entries, shape=(len(cells), starts[-1]))


def fit_tables(rows: WeightedRows, parents: list[Scope], belonging: np.ndarray) -> StateMixture:
    """Count, with (rows, components) `belonging`. Each table is shrunk toward the components'
    average, and that toward the marginal, as far as the counts themselves suggest."""
    weighted = _without_small(belonging, rows.weights) * rows.weights[:, None]
    counts, k = _incidence(rows, parents).T @ weighted, weighted.shape[1]
    tables, support, at = [], [], 0
    for i, own in enumerate(parents):
        shape = (*rows.sizes[list(own)], rows.sizes[i], k)
        cells = counts[at : (at := at + math.prod(shape[:-1]))].reshape(shape).swapaxes(-1, -2)
        chances = _shrunk(cells.sum(axis=-2, keepdims=True), rows.marginals[i], 1)
        chances = _shrunk(cells, chances, _COMPONENT_SHRINKAGE) if k > 1 else chances
        tables.append(np.maximum(chances.swapaxes(-1, -2), 1e-12).astype(np.float32))
        support.append(cells.sum(axis=-1).round(1).astype(np.float32))
    shares = weighted.sum(axis=0) / weighted.sum()
    return StateMixture(parents, shares.astype(np.float32), tables, support)


def _shrunk(counts: np.ndarray, mean: np.ndarray, share: float) -> np.ndarray:
    totals = counts.sum(axis=-1, keepdims=True)
    seen = totals[..., 0] > 0.5
    rows, means = counts[seen], np.broadcast_to(mean, counts.shape)[seen]
    # A single row says nothing of how rows differ.
    options = _CONCENTRATIONS if len(rows) > 1 else _CONCENTRATIONS[:1]
    best = share * max(options, key=lambda c: log_evidence(rows, means, c).sum())
    return (counts + best * mean) / (totals + best)


def _without_small(belonging: np.ndarray, weights: np.ndarray) -> np.ndarray:
    mass = weights @ belonging
    kept = mass >= min(LEAST_ROWS, mass.max())
    if kept.all():
        return belonging
    belonging = belonging[:, kept] + np.float32(1e-30)
    return belonging / belonging.sum(axis=1, keepdims=True)


def find_classes(rows: WeightedRows, most: int, telling: np.ndarray) -> np.ndarray:
    """Split classes while variables still depend on each other inside them, up to `most`.

    Returns each row's (rows, components) belonging. `telling` ranks the variables to split on.
    """
    incidence = _incidence(rows, [()] * len(rows.sizes))
    starts = starts_of(rows.sizes)[:-1]
    prior = (_EM_PRIOR * np.concatenate(rows.marginals)[:, None]).astype(np.float32)
    weights = rows.weights.astype(np.float32)
    telling = telling[: max(2, np.searchsorted(rows.sizes[telling].cumsum(), _SPLIT_STATES))]
    flags = np.ascontiguousarray(one_hot(rows.columns[telling], rows.sizes[telling]).T)
    owners = np.repeat(telling, rows.sizes[telling])
    belonging = np.ones((len(weights), 1), dtype=np.float32)
    for _ in range(2 * most.bit_length()):
        before = belonging.shape[1]
        belonging = _split(belonging, flags, owners, weights, min(before, most - before))
        if belonging.shape[1] == before:
            break
        for _ in range(_STEPS_PER_SPLIT):
            weighted = _without_small(belonging, weights) * weights[:, None]
            counts = incidence.T @ weighted + prior
            logs = np.log(counts / np.add.reduceat(counts, starts).repeat(rows.sizes, axis=0))
            belonging = floored(incidence @ logs + np.log(weighted.sum(axis=0)))
    return belonging


def floored(logs: np.ndarray) -> np.ndarray:
    """Shares from logarithms. Without the floor they would be denormal, which is very slow."""
    return normalised(np.maximum(logs - logs.max(axis=1, keepdims=True), -40))[0]


def refit(mixture: StateMixture, rows: WeightedRows) -> StateMixture:
    """One step of expectation-maximisation."""
    return fit_tables(rows, mixture.parents, floored(mixture.log_joint(rows)))


def _split(
    belonging: np.ndarray, flags: np.ndarray, owners: np.ndarray, weights: np.ndarray, room: int
) -> np.ndarray:
    """Divide the `room` classes with the most dependence, each by its most telling state."""
    if room <= 0:
        return belonging
    classes, found = belonging.argmax(axis=1), []
    for k in range(belonging.shape[1]):
        members = np.flatnonzero(classes == k)
        gain, state = _best_split(flags[members], owners, weights[members])
        if gain > 0:
            found.append((-gain, k, state))
    if not found:
        return belonging
    _, split, states = map(list, zip(*sorted(found)[:room], strict=True))
    parts = belonging[:, split] * flags[:, states]
    belonging = np.hstack([belonging, parts])
    belonging[:, split] -= parts
    return belonging


def _best_split(flags: np.ndarray, owners: np.ndarray, weights: np.ndarray) -> tuple[float, int]:
    """The state whose squared correlations with other variables' most exceed what chance gives."""
    counts, total = weights @ flags, weights.sum()
    varying = np.flatnonzero((counts > 0) & (counts < total))
    counts, flags, owners = counts[varying], flags[:, varying], owners[varying]
    allowed = np.minimum(counts, total - counts) >= LEAST_ROWS
    if not allowed.any():
        return 0.0, 0
    both = (flags[:, allowed].T * weights) @ flags
    first = counts[allowed, None]
    cells = [both, first - both, counts - both, total - first - counts + both]
    margins = [first, total - first, counts, total - counts]
    g = 2 * (sum(map(_x_log_x, cells)) - sum(map(_x_log_x, margins)) + _x_log_x(total))
    g[owners[allowed, None] == owners] = 0
    gains = np.maximum(g - 2 * np.log(g.size) - 2, 0).sum(axis=1)
    return float(gains.max()), int(varying[allowed][gains.argmax()])


def _x_log_x(x: np.ndarray) -> np.ndarray:
    return x * np.log(np.maximum(x, 1), dtype=float)
