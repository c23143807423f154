"""The exact optimum of a model that falls into small independent groups of variables."""

from __future__ import annotations

from math import prod

import numpy as np

from eda.auto import tuning
from eda.auto.strategies.probing.polynomial import STATES, Polynomial, Term
from problems.spaces.types import Row


class Groups:
    """Keeps a table of the model's gains over each group's joint states."""

    def __init__(self, model: Polynomial, anchor: Row, sizes: list[int]) -> None:
        self._model, self._anchor, self._sizes = model, anchor, sizes
        #: Whether every group is small enough for a table. Groups only grow.
        self.are_small = True
        self._group_of: dict[int, tuple[int, ...]] = {}
        self._tables: dict[tuple[int, ...], np.ndarray | None] = {}
        for literal, gain in model.singles.items():
            if gain > 0:
                self.join(Term([literal]))

    def join(self, term: Term) -> None:
        """Hear of a new term."""
        variables = [literal // STATES for literal in term]
        group = self._group_of.get(variables[0], ())
        if not all(self._group_of.get(variable) is group for variable in variables):
            parts = {self._group_of.get(variable, (variable,)) for variable in variables}
            group = tuple(sorted(variable for part in parts for variable in part))
            for part in parts:
                self._tables.pop(part, None)
            self._group_of.update(dict.fromkeys(group, group))
            self.are_small &= prod(self._sizes[i] for i in group) <= tuning.MOST_ENUMERATED
        elif not self.are_small:
            return
        self._tables[group] = None

    def partition(self) -> list[tuple[int, ...]]:
        """Every group, and each variable that is in none."""
        return [*self._tables, *((i,) for i in range(len(self._sizes)) if i not in self._group_of)]

    def improvements(self, start: Row) -> list[Row]:
        """The model's best row, which keeps what it can of `start`; none if that is as good."""
        row = start.copy()
        for group, table in self._tables.items():
            if table is None:
                table = self._tables[group] = self.table(group)
            best = table.argmax()
            if (
                table.flat[best]
                > table[tuple(row[list(group)])] + self._model.precision * table.size
            ):
                row[list(group)] = np.unravel_index(best, table.shape)
        return [row] if (row != start).any() else []

    def table(self, group: tuple[int, ...]) -> np.ndarray:
        """The model's gain at each joint state of a group."""
        model, axis_of = self._model, {variable: axis for axis, variable in enumerate(group)}
        table = np.zeros([self._sizes[variable] for variable in group])
        for variable in group:
            for state in range(self._sizes[variable]):
                if state != self._anchor[variable]:
                    literal = variable * STATES + state
                    # A change that failed on its own is ruled out.
                    weights = {Term([literal]): model.singles.get(literal, -np.inf)}
                    for term, weight in (weights | model.headed_by(literal)).items():
                        cells: list[int | slice] = [slice(None)] * len(group)
                        for each in term:
                            cells[axis_of[each // STATES]] = each % STATES
                        table[tuple(cells)] += weight
        return table
