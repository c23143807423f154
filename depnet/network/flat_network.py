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
from depnet.data.labels import find_variable, listed
from depnet.data.variables import DiscreteVariable
from depnet.network.checking import check

Evidence: TypeAlias = Mapping[Hashable, object] | pd.Series | None


def warn(message: str) -> None:
    """Warn at the line of the user's code that called into this package."""
    frame, level, package = inspect.currentframe(), 1, str(Path(__file__).parents[1])
    while frame and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)


def evidence_codes(network: nx.DiGraph, evidence: Evidence) -> dict[Hashable, int]:
    """The state number of each variable given. None and NaN mean not known."""
    if evidence is None:
        return {}
    if not isinstance(evidence, Mapping | pd.Series):
        raise TypeError(f"evidence must be a dict from variables to states, not {evidence!r}.")
    given = {find_variable(key, network): value for key, value in evidence.items()}
    codes = {
        name: DiscreteVariable.of_node(name, network.nodes[name]).code(given[name])
        for name in given
    }
    return {name: code for name, code in codes.items() if code != MISSING}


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

    def row(self, evidence: Evidence) -> np.ndarray:
        """The state numbers of the evidence, and MISSING for the rest."""
        codes = evidence_codes(self.network, evidence)
        return np.array([codes.get(name, MISSING) for name in self.numbers], dtype=np.int16)

    def columns_in(self, frame: pd.DataFrame) -> list[Hashable]:
        """Each variable's column: by name or, in a table with no names, by position."""
        by_text = {str(column): column for column in frame.columns}
        absent = [name for name in self.numbers if name not in frame and str(name) not in by_text]
        if not absent:
            return [name if name in frame else by_text[str(name)] for name in self.numbers]
        if list(frame.columns) == list(range(len(self.numbers))):
            return list(frame.columns)
        raise ValueError(
            f"the table has no column {listed(absent)}; it has {listed(frame.columns)}. "
            "If a variable is not known, give it an empty column."
        )

    def rows(self, frame: pd.DataFrame) -> np.ndarray:
        """A table's state numbers as (rows, variables). Other columns are ignored."""
        rows, strangers = np.empty((len(frame), len(self.variables)), dtype=np.int16), []
        for i, column in enumerate(self.columns_in(frame)):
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
