"""A checked network as arrays, with the translation from a user's evidence and tables."""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import TypeAlias

import networkx as nx
import numpy as np
import pandas as pd

from depnet.arrays.cpds import Conditionals
from depnet.arrays.statistics import MISSING
from depnet.arrays.structure import Structure
from depnet.data.labels import listed
from depnet.data.variables import DiscreteVariable
from depnet.joint.distribution import Cells
from depnet.network.checking import check, origin_of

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
        cpds = [cpd for _, cpd in network.nodes(data="cpd")]
        self.cpds = Conditionals.joined(
            np.array([len(cpd.states) for cpd in cpds]),
            Structure.from_lists([[self.numbers[p] for p in cpd.parents] for cpd in cpds]),
            [cpd.packed for cpd in cpds],
        )
        self.origin = origin_of(network)

    @property
    def is_given_bayesian(self) -> bool:
        """Whether the user chose the links and left no cycle, which states a distribution."""
        is_given = self.network.graph.get("structure") == "given"
        return is_given and nx.is_directed_acyclic_graph(self.network)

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

    def rows(self, frame: pd.DataFrame, columns: dict[int, Hashable]) -> np.ndarray:
        """A table's state numbers as (rows, variables). Other columns are ignored."""
        rows, strangers = np.full((len(frame), len(self.variables)), MISSING, np.int16), []
        for i, column in columns.items():
            variable = self.variables[i]
            rows[:, i], unseen = variable.codes(frame[column])
            if unseen:
                known = listed(variable.states)
                strangers.append(f"{listed(unseen, 5)} in {variable.name!r} (known: {known})")
        if strangers:
            warn(
                f"Labels that the network never saw count as missing: {'; '.join(strangers[:10])}."
            )
        return rows

    def cells(self, frame: pd.DataFrame, columns: dict[int, Hashable]) -> Cells:
        states = self.rows(frame, columns)
        numbers = np.full(states.shape, np.nan)
        for i, column in columns.items():
            if self.variables[i].cuts:
                numbers[:, i] = self.variables[i].numbers(frame[column])
        return self.with_medians(states, numbers)

    def with_medians(self, states: np.ndarray, numbers: np.ndarray) -> Cells:
        """A bin that is known without its number gets its median. Changes `numbers`."""
        is_measured = ~np.isnan(numbers).all(axis=1)
        for i, variable in enumerate(self.variables):
            if variable.cuts and (gaps := np.isnan(numbers[:, i])).any():
                numbers[gaps, i] = np.append(variable.medians, np.nan)[states[gaps, i]]
        return Cells(states, numbers, is_measured)

    def as_column(self, i: int, numbers: np.ndarray) -> pd.Index:
        """A numeric variable's numbers in the type that its column had: whole, dates and so on."""
        blocks = self.origin.joint().blocks if self.origin else []
        is_whole = any(b.outlines[b.columns.index(i)].is_whole for b in blocks if i in b.columns)
        values = self.variables[i].values(numbers)
        fits = (
            is_whole
            and values.dtype.kind == "f"
            and ((numbers % 1 == 0) & (abs(numbers) < 2**62)).all()
        )
        return values.astype(np.int64) if fits else values
