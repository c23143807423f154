"""A checked network as arrays, with the translation from a user's evidence and tables."""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Callable, Hashable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

import networkx as nx
import numpy as np
import pandas as pd

from depnet.arrays.cpds import Conditionals
from depnet.arrays.statistics import MISSING
from depnet.arrays.structure import Structure
from depnet.data.labels import listed
from depnet.data.outlines import Outline, margins
from depnet.data.variables import DiscreteVariable
from depnet.joint.distribution import JointDistribution
from depnet.network.checking import check, origin_of
from depnet.network.cpd import CPD
from depnet.network.rows import Rows
from depnet.regression.forecasts import Forecast, StateForecast

Evidence: TypeAlias = Mapping[Hashable, object] | pd.Series | None


def warn(message: str) -> None:
    """Warn at the line of the user's code that called into this package."""
    frame, level, package = inspect.currentframe(), 1, str(Path(__file__).parents[1])
    while frame and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)


class FlatNetwork:
    def __init__(self, network: nx.DiGraph) -> None:
        check(network)
        self.network = network
        self.variables = [DiscreteVariable.of_node(*node) for node in network.nodes.items()]
        self.numbers = {name: i for i, name in enumerate(network)}
        self.held: list[CPD] = [cpd for _, cpd in network.nodes(data="cpd")]
        self.sizes = np.array([len(cpd.states) for cpd in self.held])
        self.structure = Structure.from_lists(
            [[self.numbers[p] for p in cpd.parents] for cpd in self.held]
        )
        self.parents = [self.structure.parents_of(i) for i in range(len(self.held))]
        self.by_value = any(cpd.regression for cpd in self.held)
        self.origin = origin_of(network)

    @cached_property
    def cpds(self) -> Conditionals:
        """For kernels, which know only states."""
        return Conditionals.joined(self.sizes, self.structure, [cpd.packed for cpd in self.held])

    @property
    def joint(self) -> JointDistribution:
        assert self.origin
        return self.origin.joint()

    @cached_property
    def is_bayesian(self) -> bool:
        """Whether the links have no cycle and were chosen by hand, which states a distribution."""
        is_given = not self.origin or self.network.graph.get("structure") == "given"
        return is_given and nx.is_directed_acyclic_graph(self.network)

    @cached_property
    def has_full_conditional(self) -> np.ndarray:
        """Whose CPD is its distribution given all others. In a Bayesian network, a variable's
        children have a say too."""
        return ~(self.is_bayesian & np.isin(np.arange(len(self.sizes)), self.structure.parents))

    @cached_property
    def components(self) -> np.ndarray:
        """A number for each variable, the same for those that a path joins."""
        found = np.empty(len(self.sizes), dtype=int)
        for number, names in enumerate(nx.weakly_connected_components(self.network)):
            found[[self.numbers[name] for name in names]] = number
        return found

    def others(self, i: int) -> np.ndarray:
        """The rest of a variable's component."""
        inside = np.flatnonzero(self.components == self.components[i])
        return inside[inside != i]

    def outline(self, i: int) -> Outline | None:
        """The range and shape of a binned column that was learned."""
        if model := self.held[i].regression:
            return model.outline
        return self.joint.outlines.get(i) if self.origin and self.variables[i].cuts else None

    def forecast(self, i: int, values: np.ndarray) -> Forecast:
        """What a variable's CPD says, given its parents' values as (rows, parents)."""
        if model := self.held[i].regression:
            return model.given(values)
        codes = Rows.of_values([self.variables[p] for p in self.parents[i]], values).states
        return StateForecast(self.variables[i], self.held[i].probabilities(codes), self.outline(i))

    def read(self, i: int, rows: Rows, reading: Callable[[Forecast], np.ndarray]) -> np.ndarray:
        """Something of a variable's CPD, in rows that have all its parents."""
        states, values = (own[:, self.parents[i]] for own in rows)
        if model := self.held[i].regression:
            return np.mean([reading(model.given(own)) for own in model.inputs(states, values)], 0)
        return reading(StateForecast(self.variables[i], self.held[i].probabilities(states)))

    def columns_in(self, frame: pd.DataFrame, all_needed: bool = True) -> dict[int, Hashable]:
        """Each variable's column: by name or, in a table with no names, by position."""
        by_text = {str(column): column for column in frame.columns}
        absent = [name for name in self.numbers if name not in frame and str(name) not in by_text]
        if absent and list(frame.columns) == list(range(len(self.numbers))):
            return dict(enumerate(frame.columns))
        if absent and (all_needed or len(absent) == len(self.numbers)):
            raise ValueError(
                f"the table has no column {listed(absent)}; it has {listed(frame.columns)}. "
                "If a variable is not known, give it an empty column."
            )
        present = ((i, name) for name, i in self.numbers.items() if name not in absent)
        return {i: name if name in frame else by_text[str(name)] for i, name in present}

    def rows(self, frame: pd.DataFrame, columns: dict[int, Hashable], warns: bool = True) -> Rows:
        """Other columns are ignored."""
        rows, strangers = (
            Rows.of_states(np.full((len(frame), len(self.sizes)), MISSING, np.int16)),
            [],
        )
        for i, column in columns.items():
            variable = self.variables[i]
            rows.states[:, i], unseen = variable.codes(frame[column])
            if variable.is_number:
                rows.values[:, i] = variable.numbers(frame[column])
            if unseen:
                known = listed(variable.states)
                strangers.append(f"{listed(unseen, 5)} in {variable.name!r} (known: {known})")
        if strangers and warns:
            warn(
                f"Labels that the network never saw count as missing: {'; '.join(strangers[:10])}."
            )
        return rows

    def warn_if_far(self, low: np.ndarray, high: np.ndarray) -> None:
        """`low` and `high` are (rows, variables): the ends of what is given, or NaN."""
        said = []
        for i in np.flatnonzero(~np.isnan(low).all(axis=0)).tolist():
            variable, outline = self.variables[i], self.outline(i)
            if variable.cuts and not outline:
                continue
            reach = outline.reach if outline else (variable.levels.min(), variable.levels.max())
            least, most = margins(*reach)
            if ((high[:, i] < least) | (low[:, i] > most)).any():
                ends = [f"{x:.6g}" if isinstance(x, float) else x for x in variable.values(reach)]
                said.append(f"{listed([variable.name])} (seen from {ends[0]} to {ends[1]})")
        if said:
            warn(
                "The evidence lies far outside the data, so the answer is a guess: "
                f"{', '.join(said[:10])}."
            )
