"""What a network says of the gaps in many rows, and which of its models says it.

A cell whose parents are known gets its CPD. Otherwise the table's distribution answers, or, where
regressions have more to go on than it can hold, chains through them that start from it. Only the
cells of a variable's own component are ever read.
"""

from collections.abc import Collection, Iterator
from functools import cached_property

import numpy as np

from depnet.arrays.indicators import starts_of
from depnet.arrays.statistics import MISSING
from depnet.inference import chained, from_table
from depnet.inference.chained import Chains
from depnet.inference.from_cpds import StatePredictor
from depnet.network.flat_network import FlatNetwork
from depnet.network.rows import Rows
from depnet.sampling.chains import blocks

_COPIES, _CHAINS = (6, 500), 8000  # for each row, between these, to make so many in all
_SWEEPS, _SMOOTH = 2, 0.6


def is_direct(flat: FlatNetwork, i: int, is_known: np.ndarray) -> np.ndarray:
    """In which rows of a (rows, variables) mask the variable's CPD is the whole answer."""
    needed = flat.parents[i] if len(flat.parents[i]) else flat.others(i)
    return is_known[:, needed].all(axis=1) & flat.has_full_conditional[i]


def is_chained(flat: FlatNetwork, i: int, rows: Rows) -> np.ndarray:
    """In which rows most is known, or a parent's number, which may lie beside a threshold."""
    has_start = flat.origin or not flat.is_bayesian
    if not (flat.by_value and has_start and flat.has_full_conditional[i]):
        return np.zeros(len(rows.states), dtype=bool)
    binned, others = [p for p in flat.parents[i] if flat.variables[p].cuts], flat.others(i)
    is_most = 2 * (rows.states[:, others] != MISSING).sum(axis=1) > len(others)
    return is_most | ~np.isnan(rows.values[:, binned]).all(axis=1) | (not flat.origin)


class Predictor:
    def __init__(self, flat: FlatNetwork, rng: np.random.Generator) -> None:
        self.flat, self.rng = flat, rng

    def expect(
        self, rows: Rows, wanted: Collection[int], by_mean: Collection[int] = ()
    ) -> dict[int, np.ndarray]:
        """Each wanted variable's (rows, states) chances or (rows, 1) mean, in its gaps."""
        flat, is_known = self.flat, rows.states != MISSING
        readings = {i: chained.means if i in by_mean else chained.chances for i in wanted}
        found = {i: np.zeros((len(is_known), 1 if i in by_mean else flat.sizes[i])) for i in wanted}
        to_chain, to_table = np.zeros((2, *is_known.shape), dtype=bool)
        for i in wanted:
            direct = ~is_known[:, i] & is_direct(flat, i, is_known)
            for block in blocks(np.flatnonzero(direct), 50 * flat.sizes[i]):
                found[i][block] = flat.read(i, rows.take(block), readings[i])
            to_chain[:, i] = ~is_known[:, i] & ~direct & is_chained(flat, i, rows)
            to_table[:, i] = ~is_known[:, i] & ~direct & ~to_chain[:, i]
        copies = int(np.clip(_CHAINS // max(to_chain.any(axis=1).sum(), 1), *_COPIES))
        for block, part, asked in self._parts(rows, to_chain, copies):
            chains = Chains.started(flat, part, copies, self.rng)
            smooth = {i: share for i in asked if i in by_mean and (share := self._smooth_share(i))}
            means = from_table.expected(flat, part, list(smooth), smooth) if smooth else {}
            for i, each in chains.average({i: readings[i] for i in asked}, _SWEEPS).items():
                own, at = each.reshape(len(block), copies, -1).mean(axis=1), to_chain[block, i]
                if i in smooth:
                    own += smooth[i] * (self._bounded(i, means[i], part) - own)
                found[i][block[at]] = own[at]
        for block, part, asked in self._parts(rows, to_table):
            for i, own in self._unchained(part, asked, by_mean).items():
                found[i][block[to_table[block, i]]] = own[to_table[block, i]]
        return found

    def draw(self, rows: Rows) -> np.ndarray:
        """The rows' values, with every gap drawn at random."""
        flat, is_known = self.flat, rows.states != MISSING
        rows, values = Rows(rows.states.copy(), rows.values.copy()), rows.levelled(flat.variables)
        for i in np.flatnonzero(~is_known.all(axis=0)).tolist():
            at = np.flatnonzero(~is_known[:, i] & is_direct(flat, i, is_known))
            for block in blocks(at, 50 * flat.sizes[i]):
                drawn = flat.forecast(i, values[np.ix_(block, flat.parents[i])]).draw(self.rng)
                values[block, i] = rows.values[block, i] = drawn
                rows.states[block, i] = flat.variables[i].states_of(drawn)
        for block, part, asked in self._parts(rows, rows.states == MISSING):
            if flat.by_value and (flat.origin or not flat.is_bayesian):
                whole = Chains.started(flat, part, 1, self.rng).values
            elif flat.origin:
                cases = np.arange(len(block))
                whole = from_table.filled(flat, part, cases, self.rng).levelled(flat.variables)
            else:
                whole = Rows.of_states(self._by_states.predict(part.states)[1]).levelled(
                    flat.variables
                )
            values[block[:, None], asked] = whole[:, asked]
        return values

    def _smooth_share(self, i: int) -> float:
        """The weight of the table's own mean beside that of chains, which move slowly among gaps
        in numbers that go closely together. It has none against a jump, which it would smooth."""
        model = self.flat.held[i].regression
        if not (self.flat.origin and model and model.outline) or model.has_jumps:
            return 0
        return _SMOOTH * (1 - model.mean_weight**2)

    def _bounded(self, i: int, means: np.ndarray, rows: Rows) -> np.ndarray:
        """Within the known cells that the variable never passes."""
        model = self.flat.held[i].regression
        if model and model.bounds:
            parents = rows.values[:, self.flat.parents[i]]
            for side, limit in zip(model.bounds, (np.fmax, np.fmin), strict=True):
                means = limit.reduce(np.hstack([means, parents[:, side]]), axis=1, keepdims=True)
        return means

    def _parts(
        self, rows: Rows, is_asked: np.ndarray, copies: int = 1
    ) -> Iterator[tuple[np.ndarray, Rows, list[int]]]:
        """Some rows at a time, with the cells of one component, and what is asked in it."""
        flat = self.flat
        if not flat.origin:  # the CPDs keep components apart by themselves
            groups = [np.ones(len(flat.sizes), dtype=bool)] if is_asked.any() else []
        else:
            groups = [
                flat.components == c for c in np.unique(flat.components[is_asked.any(axis=0)])
            ]
        for inside in groups:
            at = np.flatnonzero(is_asked[:, inside].any(axis=1))
            for block in blocks(at, max(copies, 4) * flat.sizes.sum()):
                asked = np.flatnonzero(is_asked[block].any(axis=0) & inside).tolist()
                yield block, rows.take(block).only(inside), asked

    def _unchained(
        self, rows: Rows, asked: list[int], by_mean: Collection[int]
    ) -> dict[int, np.ndarray]:
        flat, starts = self.flat, starts_of(self.flat.sizes)
        if flat.origin:
            return from_table.expected(flat, rows, asked, by_mean)
        chances = self._by_states.predict(rows.states)[0]
        found = {i: chances[:, starts[i] : starts[i + 1]] for i in asked}
        return found | {
            i: found[i] @ flat.variables[i].levels[:, None] for i in {*asked} & {*by_mean}
        }

    @cached_property
    def _by_states(self) -> StatePredictor:
        return StatePredictor(self.flat.cpds, self.rng)
