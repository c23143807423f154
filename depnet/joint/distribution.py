"""The joint distribution of a table, and what it says of the gaps in many rows at once."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from depnet.arrays.cpds import Conditionals, probabilities
from depnet.arrays.indicators import alike_rows, distinct_rows, starts_of
from depnet.arrays.statistics import MISSING
from depnet.joint.junction import Weights, choose, known_states
from depnet.joint.numbers.block import Block
from depnet.joint.numbers.drawing import Draws
from depnet.joint.states.model import StateModel, rescaled

_FILLINGS = 8  # of a row's missing parents, to average a CPD over
_LEAST_KNOWN = 0.5  # the share of its parents below which a CPD has no say


class Cells(NamedTuple):
    """Rows of a table; both are (rows, variables)."""

    states: np.ndarray  # MISSING for a gap
    numbers: np.ndarray  # NaN for a gap or a label; a bin's median if only the bin is known
    is_measured: np.ndarray  # (rows,) whether any number is known more closely than by its bin

    def take(self, rows: np.ndarray | slice) -> Cells:
        return Cells(*(field[rows] for field in self))


@dataclass(frozen=True, eq=False)
class JointDistribution:
    """P(labels) from `states`, times p(numbers | labels) from each block.

    `states` also covers the bins, and alone answers whatever involves no closer number.
    `trust` is the weight of each variable's own CPD where a row is too particular to be counted:
    a gate can read a hundred small effects, which no distribution of exact answers holds.
    """

    states: StateModel
    blocks: list[Block]
    trust: np.ndarray

    @property
    def numeric(self) -> list[int]:
        return [i for block in self.blocks for i in block.columns]

    def misfit(self, given: Collection[int]) -> np.ndarray:
        """For each variable, the squared bias of answers given these numbers; see `Block`."""
        found = np.zeros(len(self.states.sizes))
        for block in self.blocks:
            is_given = [i in given for i in block.columns]
            found[block.columns + block.labels] += block.misfit[is_given].sum(axis=0)
        return found

    def label_chances(self, cells: Cells, cpds: Conditionals) -> np.ndarray:
        """(rows, states of all variables). Bins are right only in rows that are not measured."""
        chances, _, log_mass = self._weighed(cells)
        return self.with_cpds(chances, cells.states, log_mass, cpds)

    def with_cpds(
        self, chances: np.ndarray, states: np.ndarray, log_mass: np.ndarray, cpds: Conditionals
    ) -> np.ndarray:
        rarity, starts = 1 / (1 + self.states.rows * np.exp(log_mass)), starts_of(cpds.sizes)
        weights = self.trust * rarity[:, None] * (states == MISSING)
        for i in np.flatnonzero(weights.any(axis=0)).tolist():
            known = (states[:, cpds.structure.parents_of(i)] != MISSING).mean(axis=1)
            weights[:, i] *= np.clip(2 * (known - _LEAST_KNOWN) / (1 - _LEAST_KNOWN), 0, 1)
        blended = chances.copy()
        for i, rows, own in cpd_chances(cpds, states, chances, weights > 0.01):
            span = slice(starts[i], starts[i + 1])
            blended[rows, span] += weights[rows, i, None] * (own - chances[rows, span])
        return blended

    def means(self, cells: Cells) -> np.ndarray:
        """The numbers, with each gap at its mean."""
        filled = cells.numbers.copy()
        for block in self.blocks:
            own = filled[:, block.columns]
            if (rows := np.flatnonzero(np.isnan(own).any(axis=1))).size:
                flags = block.flags(cells.states[rows], self.states.sizes)
                own[rows] = np.where(
                    np.isnan(own[rows]), block.means(filled[rows], flags), own[rows]
                )
                filled[:, block.columns] = own
        return filled

    def bin_chances(self, cells: Cells, i: int, cuts: np.ndarray) -> np.ndarray:
        """(rows, bins) for a numeric variable that is missing, averaged over missing labels."""
        block = next(block for block in self.blocks if i in block.columns)
        is_open = (cells.states[:, block.labels] == MISSING).any(axis=1)
        draws = np.where(is_open, np.clip(4000 // max(is_open.sum(), 1), 4 * _FILLINGS, 1000), 1)
        cases = np.repeat(np.arange(len(draws)), draws)
        states = self._draw_labels(cells, cases, np.random.default_rng(0))
        first, counts = distinct_rows(np.column_stack([cases, states[:, block.labels]]))
        cases, flags = cases[first], block.flags(states[first], self.states.sizes)
        each = block.bin_chances(cells.numbers[cases], flags, block.columns.index(i), cuts)
        found = np.zeros((len(draws), each.shape[1]))
        np.add.at(found, cases, each * counts[:, None])
        return found / draws[:, None]

    def draw(self, cells: Cells, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """The states and the numbers, with every gap drawn at random given its row."""
        cases = np.arange(len(cells.states))
        states, numbers = self._draw_labels(cells, cases, rng), cells.numbers.copy()
        for block in self.blocks:
            limits = np.full((2, len(block.columns)), [[-np.inf], [np.inf]])
            draws = Draws(
                block, block.marked(numbers), block.flags(states, self.states.sizes), limits
            )
            own = numbers[:, block.columns]
            drawn = block.unmarked(draws.draw(cases, rng)[0])
            numbers[:, block.columns] = np.where(np.isnan(own), drawn, own)
        return states, numbers

    def guide(self, cells: Cells) -> np.ndarray:
        """By what factor each row's numbers change the chance of each label's states."""
        if not cells.is_measured.any():
            return np.ones((len(cells.states), self.states.sizes.sum()))
        return self._weighed(cells)[1]

    def _support(self, cells: Cells, prior: np.ndarray) -> np.ndarray:
        found, rows = np.ones_like(prior), cells.is_measured
        for block in self.blocks if rows.any() else []:
            own = cells.numbers[rows], cells.states[rows], self.states.sizes, prior[rows]
            found[rows] = np.maximum(found[rows] * block.support(*own), 1e-100)
            found[rows] = rescaled(found[rows], self.states.sizes)
        return found

    def _given(self, cells: Cells) -> np.ndarray:
        """A measured row's numbers speak for themselves, so their bins must not speak too."""
        states = cells.states.copy()
        states[np.ix_(cells.is_measured, np.array(self.numeric, int))] = MISSING
        return states

    def _weighed(self, cells: Cells) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The chances, the support of the numbers in them, and each row's log probability."""
        first, which = alike_rows(given := self._given(cells))
        prior, logs = self.states.chances(known_states(given[first], self.states.sizes), len(first))
        prior, logs = prior[which], logs[which]
        support = self._support(cells, prior)
        # Each known number is about as particular as its bin.
        bins = (cells.states != MISSING)[:, self.numeric] @ np.log(self.states.sizes[self.numeric])
        return (
            rescaled(prior * support, self.states.sizes),
            support,
            logs - cells.is_measured * bins,
        )

    def _draw_labels(self, cells: Cells, cases: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        evidence = known_states(self._given(cells), self.states.sizes)
        if cells.is_measured.any():
            evidence = self.tilted(evidence, self.guide(cells))
        return self.states.draw(evidence, cases, rng)

    def tilted(self, evidence: Weights, support: np.ndarray) -> Weights:
        """The evidence, with the support of the numbers as a weight on each label."""
        starts, tilted = starts_of(self.states.sizes), dict(evidence)
        for i in {i for block in self.blocks for i in block.labels}:
            own = support[:, starts[i] : starts[i + 1]].T
            tilted[i] = evidence.get(i, 1) * own / own.max(axis=0)
        return tilted


def cpd_chances(
    cpds: Conditionals, states: np.ndarray, chances: np.ndarray, wanted: np.ndarray
) -> list[tuple[int, np.ndarray, np.ndarray]]:
    """For the `wanted` cells of each variable, their rows and their CPD, averaged over missing
    parents drawn from `chances`."""
    rows, starts = np.flatnonzero(wanted.any(axis=1)), starts_of(cpds.sizes)
    filled, rng = np.tile(states[rows], (_FILLINGS, 1, 1)), np.random.default_rng(0)
    for i in np.flatnonzero((states[rows] == MISSING).any(axis=0)).tolist():
        gaps = np.flatnonzero(states[rows, i] == MISSING)
        own = np.tile(chances[rows[gaps], starts[i] : starts[i + 1]].T, _FILLINGS)
        filled[:, gaps, i] = choose(own, rng).reshape(_FILLINGS, -1)
    found = []
    for i in np.flatnonzero(wanted.any(axis=0)).tolist():
        at = wanted[rows, i]
        own = probabilities(cpds, i, filled[:, at].reshape(-1, len(cpds.sizes)))
        found.append((i, rows[at], own.reshape(_FILLINGS, -1, cpds.sizes[i]).mean(axis=0)))
    return found
