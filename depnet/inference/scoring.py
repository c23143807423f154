"""Predict a table's cells by the CPDs: to score, to recommend, and where there is no table."""

from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property

import networkx as nx
import numpy as np
import pandas as pd

from depnet.arrays.cpds import Conditionals, probabilities
from depnet.arrays.statistics import MISSING
from depnet.checks import whole_number
from depnet.data.labels import find_variable, generator, listed
from depnet.data.variables import TableLike, as_frame, label_index
from depnet.inference.elimination import Elimination
from depnet.inference.evidence import read_evidence
from depnet.joint.junction import known_states
from depnet.network.flat_network import Evidence, FlatNetwork
from depnet.sampling.chains import advance, blocks, scatter, state_starts

# For each row with gaps. Few variables are free in one, so short chains are enough.
_CHAINS, _BURN_IN, _SWEEPS = 4, 8, 12
_EXACT_CELLS = 100_000  # for each row


def pseudo_log_likelihood(network: nx.DiGraph, table: TableLike, seed: int | None) -> float:
    flat, frame = FlatNetwork(network), as_frame(table)
    if not len(frame):
        raise ValueError("the table has no rows to score.")
    return score(flat.cpds, flat.rows(frame, flat.columns_in(frame)), generator(seed))[0]


def score(cpds: Conditionals, rows: np.ndarray, rng: np.random.Generator) -> tuple[float, float]:
    """The pseudo-log-likelihood per row, and the share of known cells predicted right.

    A missing parent is averaged over with the cell itself hidden, so that it cannot leak back.
    """
    rows, starts = np.ascontiguousarray(rows), state_starts(cpds)
    gaps, predictor = np.asfortranarray(rows == MISSING), CpdPredictor(cpds, rng)
    filled, total, right, cells = np.maximum(rows, 0), 0.0, 0, 0
    for i in np.flatnonzero(cpds.sizes > 1).tolist():
        chances, known = probabilities(cpds, i, filled), ~gaps[:, i]
        is_open = known & gaps[:, cpds.structure.parents_of(i)].any(axis=1)
        for block in predictor.blocks(np.flatnonzero(is_open)):
            hidden = rows[block]
            hidden[:, i] = MISSING
            chances[block] = predictor.predict(hidden)[0][:, starts[i] : starts[i + 1]]
        chances, truth = chances[known], rows[known, i]
        with np.errstate(divide="ignore"):
            total += np.log(chances[np.arange(len(truth)), truth]).sum()
        right, cells = right + (chances.argmax(axis=1) == truth).sum(), cells + len(truth)
    return float(total / len(rows)), float(right / cells) if cells else 1.0


def recommend(
    network: nx.DiGraph, items: Iterable[Hashable] | Evidence, top: int | None
) -> pd.Series:
    flat = FlatNetwork(network)
    sizes = flat.cpds.sizes
    if not isinstance(items, Mapping | pd.Series):
        had = items if isinstance(items, Iterable) and not isinstance(items, str) else [items]
        names = [find_variable(item, network) for item in had]
        states = {name: flat.variables[flat.numbers[name]].states for name in names}
        items = {name: own[-1] for name, own in states.items() if len(own) <= 2}
    row = read_evidence(flat, items).row
    if others := [flat.variables[i].name for i in np.flatnonzero((sizes > 2) & (row == MISSING))]:
        raise ValueError(
            f"an item has two states, but {listed(others, 8)} have more; pass the user's row as a "
            "dict that gives their states."
        )
    row = np.maximum(row, 0)
    offered = np.flatnonzero((sizes == 2) & (row == 0)).tolist()
    scores = pd.Series(
        [probabilities(flat.cpds, i, row[None])[0, 1] for i in offered],
        label_index([flat.variables[i].name for i in offered]),
        dtype=float,
        name="probability",
    ).sort_values(ascending=False, kind="stable")
    return scores if top is None else scores.head(whole_number("top", top))


class CpdPredictor:
    """The distributions of missing cells: exact if that is cheap, or else by Gibbs sampling."""

    def __init__(self, cpds: Conditionals, rng: np.random.Generator) -> None:
        self.cpds, self.rng = cpds, rng

    @cached_property
    def plan(self) -> Elimination | None:
        return Elimination.of(self.cpds, _EXACT_CELLS)

    def blocks(self, rows: np.ndarray) -> list[np.ndarray]:
        if not len(rows):  # so that a table without gaps needs no plan
            return []
        return blocks(
            rows, self.plan.junction.cells if self.plan else _CHAINS * self.cpds.sizes.sum()
        )

    def predict(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Every cell's distribution as (rows, states of all variables), and a draw of each row."""
        if not self.plan:
            return self._by_gibbs(rows)
        anything = {0: np.ones((self.cpds.sizes[0], len(rows)))}
        posterior = self.plan.given(anything | known_states(rows, self.cpds.sizes))
        chances = posterior.chances(np.ones((len(rows), 1)))
        drawn = posterior.draw(np.arange(len(rows)), np.zeros(len(rows), dtype=int), self.rng)
        # A row that cannot occur gets the nearest that can.
        if (odd := np.isneginf(posterior.log_mass[:, 0])).any():
            chances[odd], drawn[odd] = self._by_gibbs(rows[odd])
        return chances, drawn

    def _by_gibbs(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        repeated = np.repeat(rows, _CHAINS, axis=0)
        free = repeated == MISSING
        states = scatter(self.cpds, repeated, free, self.rng)
        advance(self.cpds, states, free, _BURN_IN, self.rng)
        chances = advance(self.cpds, states, free, _SWEEPS, self.rng)
        return chances.reshape(len(rows), _CHAINS, -1).mean(axis=1), states[::_CHAINS]
