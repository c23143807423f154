"""The joint distribution of a table, and what it says of the gaps in many rows at once."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from depnet.arrays.indicators import alike_rows, distinct_rows, starts_of
from depnet.arrays.statistics import MISSING
from depnet.data.outlines import Outline
from depnet.joint.junction import Weights, known_states
from depnet.joint.numbers.block import Block
from depnet.joint.numbers.drawing import Draws
from depnet.joint.states.model import StateModel, rescaled

_FILLINGS = (32, 1000)  # of a row's missing labels, to average over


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
    `efficiency` is the share of its rows that a table with sampling weights is worth.
    """

    states: StateModel
    blocks: list[Block]
    efficiency: float = 1.0

    @property
    def numeric(self) -> list[int]:
        return [i for block in self.blocks for i in block.columns]

    @property
    def outlines(self) -> dict[int, Outline]:
        return {i: o for b in self.blocks for i, o in zip(b.columns, b.outlines, strict=True)}

    def misfit(self, given: Collection[int]) -> np.ndarray:
        """For each variable, the squared bias of answers given these numbers; see `Block`."""
        found = np.zeros(len(self.states.sizes))
        for block in self.blocks:
            is_given = [i in given for i in block.columns]
            found[block.columns + block.labels] += block.misfit[is_given].sum(axis=0)
        return found

    def label_chances(self, cells: Cells) -> np.ndarray:
        """(rows, states of all variables). Bins are right only in rows that are not measured."""
        return self._weighed(cells)[0]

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
        draws = np.where(is_open, np.clip(4000 // max(is_open.sum(), 1), *_FILLINGS), 1)
        cases = np.repeat(np.arange(len(draws)), draws)
        states = self._draw_labels(cells, cases, np.random.default_rng(0))
        first, counts = distinct_rows(np.column_stack([cases, states[:, block.labels]]))
        cases, flags = cases[first], block.flags(states[first], self.states.sizes)
        each = block.bin_chances(cells.numbers[cases], flags, block.columns.index(i), cuts)
        found = np.zeros((len(draws), each.shape[1]))
        np.add.at(found, cases, each * counts[:, None])
        return found / draws[:, None]

    def draw(
        self, cells: Cells, cases: np.ndarray, rng: np.random.Generator, *, roughly: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """The states and numbers of the rows `cases`, with every gap drawn given its row.

        `roughly` draws labels given only the bins of the numbers, which is far quicker.
        """
        given = cells._replace(is_measured=cells.is_measured & (not roughly))
        states, numbers = self._draw_labels(given, cases, rng), cells.numbers[cases]
        for block in self.blocks:
            limits = np.full((2, len(block.columns)), [[-np.inf], [np.inf]])
            draws = Draws(
                block, block.marked(numbers), block.flags(states, self.states.sizes), limits
            )
            own = numbers[:, block.columns]
            drawn = block.unmarked(draws.draw(np.arange(len(cases)), rng)[0])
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

    def _weighed(self, cells: Cells) -> tuple[np.ndarray, np.ndarray]:
        """The chances, and the support of the numbers in them."""
        first, which = alike_rows(given := self._given(cells))
        prior = self.states.chances(known_states(given[first], self.states.sizes), len(first))[0]
        support = self._support(cells, prior[which])
        return rescaled(prior[which] * support, self.states.sizes), support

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
