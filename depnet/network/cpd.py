"""A node's CPD as a user sees it: fitted numbers, with the names that they belong to."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, fields, is_dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from depnet.arrays.cpds import (
    FORMS,
    MEAN,
    NOISY_OR,
    SOFTMAX,
    TABLE,
    TREE,
    Conditionals,
    Packed,
    family_probabilities,
)
from depnet.data.labels import listed

if TYPE_CHECKING:
    import pandas as pd

    from depnet.data.variables import DiscreteVariable
    from depnet.network.origin import Origin
    from depnet.regression.model import Regression

MAX_TABLE_CELLS = 1_000_000


@dataclass(frozen=True, eq=False, repr=False)
class CPD:
    """P(variable | parents). It never changes, so copies of a network can share it."""

    variable: Hashable
    states: tuple
    parents: tuple[Hashable, ...]
    parent_states: tuple[tuple, ...]
    model: Packed | Regression
    origin: Origin | None = None  # the table that it was learned from

    @property
    def form(self) -> str:
        """How it is stored: regression, mean, softmax, noisy-or, table, tree or product."""
        return FORMS[self.model.form] if isinstance(self.model, Packed) else "regression"

    @property
    def regression(self) -> Regression | None:
        return None if isinstance(self.model, Packed) else self.model

    @cached_property
    def packed(self) -> Packed:
        """As kernels read it; a regression as its full table."""
        if isinstance(self.model, Packed):
            return self.model
        rows = self.table().to_numpy()
        return Packed(TABLE, np.append(rows.mean(axis=0), rows), np.arange(len(rows)))

    @property
    def table_cells(self) -> int:
        return len(self.states) * math.prod(map(len, self.parent_states))

    @property
    def parameter_count(self) -> int:
        """The free parameters. A table counts only the configurations that it stores."""
        if self.regression:
            return self.regression.parameter_count
        form, numbers, keys = self.packed
        free, sizes = len(self.states) - 1, [len(states) for states in self.parent_states]
        if form == MEAN:
            return free * max(sum(sizes), 1)
        if form == SOFTMAX:
            return free * (1 + sum(sizes) - len(sizes))
        if form == NOISY_OR:
            return len(numbers)
        if form == TREE:
            return free * int(np.count_nonzero(keys[::4] < 0))
        return free * (max(len(keys), 1) if form == TABLE else len(numbers) // len(self.states))

    def probabilities(self, parent_codes: np.ndarray) -> np.ndarray:
        """(rows, states), from the parents' state numbers as (rows, parents)."""
        sizes, codes = [len(states) for states in self.parent_states], np.asarray(parent_codes)
        if codes.shape[1:] != (len(sizes),) or ((codes < 0) | (codes >= sizes)).any():
            raise ValueError(f"each row needs a state number for each of {listed(self.parents)}.")
        if model := self.regression:
            inputs = model.inputs(codes.astype(int), np.full(codes.shape, np.nan))
            return np.mean([model.given(own).chances() for own in inputs], axis=0)
        return family_probabilities(self.packed, [*sizes, len(self.states)], codes)

    def table(self) -> pd.DataFrame:
        """A row for every configuration of the parents, and a column for each state."""
        if self.table_cells > MAX_TABLE_CELLS:
            raise ValueError(
                f"the full table of {self.variable!r} given its {len(self.parents)} parents would "
                f"have more than {MAX_TABLE_CELLS:,} cells; learn with a lower max_parents, or "
                "look at cpd.parameters()."
            )
        return self._rows_for(np.arange(self.table_cells // len(self.states)))

    def parameters(self) -> pd.DataFrame:
        """What the gate stores: a row per parent state, cause, configuration seen, or leaf.
        For a regression, the effects in its additive part."""
        import pandas as pd

        if self.regression:
            return self._effects(self.regression)
        form, numbers, keys = self.packed
        pairs = list(zip(self.parents, self.parent_states, strict=True))
        if form == NOISY_OR:
            causes = [f"{p} = {s[k]}" for (p, s), k in zip(pairs, keys[1:], strict=True)]
            title = f"P({self.variable} = {self.states[keys[0]]})"
            return pd.DataFrame({title: numbers}, index=["(leak)", *causes])
        rows = numbers.reshape(-1, len(self.states))
        if form in (MEAN, SOFTMAX):
            given = [f"{parent} = {state}" for parent, states in pairs for state in states]
            if form == MEAN and given:
                return self._frame(rows[1:], given)
            return self._frame(rows, ["(marginal)" if form == MEAN else "(bias)", *given])
        if form == TREE:
            leaves, paths = zip(*self._leaves(), strict=True)  # several paths may share a leaf
            return self._frame(rows[list(leaves)], list(paths))
        return self._rows_for(keys) if form == TABLE and self.parents else self.table()

    def _effects(self, model: Regression) -> pd.DataFrame:
        """On a number's mean, or on the logarithm of each label's odds."""
        import pandas as pd

        given = ["(intercept)"]
        for name, states, term in zip(self.parents, self.parent_states, model.terms, strict=True):
            is_by_state = np.array_equal(term.knots, np.arange(len(states)))
            is_by_state &= np.array_equal(term.knots, term.points[:, 0])
            knots = states if is_by_state else [f"{knot:.6g}" for knot in term.knots]
            given += [f"{name} = {knot}" for knot in knots]
        rows = np.vstack([model.intercept, *(term.effects for term in model.terms)])
        if model.spread:
            titles = [f"{what} of {self.variable}" for what in ("mean", "widening")]
            return pd.DataFrame(rows, given, titles[: rows.shape[1]])
        return self._frame(rows, given)

    def _leaves(self) -> Iterator[tuple[int, str]]:
        nodes, waiting = self.packed.keys.reshape(-1, 4), [(0, list[str]())]
        while waiting:
            node, tests = waiting.pop()
            at, state, if_equal, if_not = nodes[node]
            if at < 0:
                yield node, ", ".join(tests) or "(always)"
                continue
            name, states = self.parents[at], self.parent_states[at]
            other = f"= {states[1 - state]}" if len(states) == 2 else f"!= {states[state]}"
            waiting.append((if_not, [*tests, f"{name} {other}"]))
            waiting.append((if_equal, [*tests, f"{name} = {states[state]}"]))

    def _rows_for(self, configurations: np.ndarray) -> pd.DataFrame:
        import pandas as pd

        from depnet.data.variables import label_index

        if not self.parents:
            return self._frame(self.probabilities(np.empty((1, 0))), ["(marginal)"])
        codes = np.unravel_index(configurations, [len(states) for states in self.parent_states])
        levels = [label_index(s).take(c) for s, c in zip(self.parent_states, codes, strict=True)]
        index = pd.MultiIndex.from_arrays(levels, names=self.parents)
        chances = self.probabilities(np.transpose(codes))
        return self._frame(chances, index if len(levels) > 1 else index.get_level_values(0))

    def _frame(self, rows: np.ndarray, index: pd.Index | list[str]) -> pd.DataFrame:
        import pandas as pd

        from depnet.data.variables import DiscreteVariable

        return pd.DataFrame(
            rows, index, DiscreteVariable(self.variable, self.states).index, copy=True
        )

    def __eq__(self, other: object) -> bool:
        names = ("variable", "states", "parents", "parent_states")
        return (
            isinstance(other, CPD)
            and all(getattr(self, name) == getattr(other, name) for name in names)
            and self.form == other.form
            and _are_equal(self.model, other.model)
        )

    def __repr__(self) -> str:
        given = f" given {listed(self.parents, 8)}" if self.parents else ""
        return f"<{self.form} CPD of {self.variable!r}{given}>"


def _are_equal(first: Any, second: Any) -> bool:
    """Of models, which are records of records and arrays."""
    if is_dataclass(first) and is_dataclass(second):
        first, second = ([getattr(own, f.name) for f in fields(own)] for own in (first, second))
    if isinstance(first, tuple | list) and isinstance(second, tuple | list):
        return len(first) == len(second) and all(map(_are_equal, first, second))
    if hasattr(first, "toarray") and hasattr(second, "toarray"):
        first, second = first.toarray(), second.toarray()
    if isinstance(first, np.ndarray):
        return np.array_equal(first, second, equal_nan=True)
    return bool(first == second)


def learned_cpd(
    variable: DiscreteVariable,
    parents: Sequence[DiscreteVariable],
    model: Packed | Regression,
    origin: Origin,
) -> CPD:
    names, states = tuple(p.name for p in parents), tuple(p.states for p in parents)
    return CPD(variable.name, variable.states, names, states, model, origin)


def named_cpds(
    cpds: Conditionals, names: Sequence[Hashable], states: Sequence[Sequence]
) -> list[CPD]:
    labels = [tuple(own) for own in states]
    families = [cpds.structure.parents_of(i).tolist() for i in range(len(names))]
    return [
        CPD(
            names[i],
            labels[i],
            tuple(names[p] for p in ps),
            tuple(labels[p] for p in ps),
            cpds.of(i),
        )
        for i, ps in enumerate(families)
    ]
