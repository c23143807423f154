"""A user's evidence as arrays: labels, numbers, sets and ranges."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Set
from dataclasses import dataclass, field
from typing import NamedTuple

import networkx as nx
import numpy as np
import pandas as pd

from depnet.arrays.statistics import MISSING
from depnet.data.labels import find_variable, listed, position
from depnet.data.tables import EncodedTable
from depnet.data.variables import DiscreteVariable
from depnet.joint.junction import Weights
from depnet.network.cpd import CPD
from depnet.network.flat_network import Evidence, FlatNetwork
from depnet.network.rows import Rows


class Span(NamedTuple):
    """A range of numbers."""

    low: float
    high: float
    has_low: bool = True
    has_high: bool = False

    def holds(self, numbers: np.ndarray) -> np.ndarray:
        above = numbers >= self.low if self.has_low else numbers > self.low
        return above & (numbers <= self.high if self.has_high else numbers < self.high)

    def is_whole_bins(self, cuts: tuple[float, ...]) -> bool:
        starts = np.isinf(self.low) or (self.has_low and self.low in cuts)
        return bool(starts and (np.isinf(self.high) or (not self.has_high and self.high in cuts)))


@dataclass
class Given:
    """By each variable's position. All evidence is in `shares`, as nearly as states can say it."""

    count: int
    shares: dict[int, np.ndarray] = field(default_factory=dict)  # of each state, that it allows
    points: dict[int, float] = field(default_factory=dict)
    spans: dict[int, Span] = field(default_factory=dict)  # ranges that do not end at cuts

    @property
    def weights(self) -> Weights:
        return {i: own[:, None] for i, own in self.shares.items()}

    @property
    def row(self) -> np.ndarray:
        """The state of each variable that is held to one, and MISSING for the rest."""
        row = np.full(self.count, MISSING, dtype=np.int16)
        for i, own in self.shares.items():
            if np.count_nonzero(own) == 1:
                row[i] = own.argmax()
        return row

    @property
    def rows(self) -> Rows:
        """As one row, with the variables that are held to one state."""
        rows = Rows.of_states(self.row[None])
        rows.values[0, list(self.points)] = list(self.points.values())
        return rows

    @property
    def is_fixed(self) -> np.ndarray:
        """Which variables are given as a state or a number, and not as a set or a range."""
        return (self.row != MISSING) & ~np.isin(np.arange(self.count), list(self.spans))

    def only(self, is_kept: np.ndarray) -> Given:
        def kept(pieces: dict) -> dict:
            return {i: own for i, own in pieces.items() if is_kept[i]}

        return Given(self.count, kept(self.shares), kept(self.points), kept(self.spans))

    def allows(self, i: int, variable: DiscreteVariable, values: np.ndarray) -> np.ndarray:
        if i in self.spans:
            return self.spans[i].holds(values)
        return self.shares[i][variable.states_of(values)] > 0

    def in_every_case(self, variables: list[int], sizes: np.ndarray) -> tuple[Weights, int]:
        """The evidence beside each combination of the variables' states, and how many there are."""
        evidence = self.weights
        cases = np.indices(sizes[variables].tolist()).reshape(len(variables), -1)
        for i, states in zip(variables, cases, strict=True):
            evidence[i] = evidence.get(i, 1) * (states == np.arange(sizes[i])[:, None])
        count = cases.shape[1]
        return {i: np.broadcast_to(own, (len(own), count)) for i, own in evidence.items()}, count

    def matches(self, table: EncodedTable) -> np.ndarray:
        """Which of the table's rows agree. A binned number stands for its bin."""
        found = np.ones(table.columns.shape[1], dtype=bool)
        for i, own in self.shares.items():
            if i in self.spans:
                found &= self.spans[i].holds(table.numbers[i])
            elif i in self.points and i not in table.numbers:
                found &= table.values(i) == self.points[i]
            else:
                found &= np.append(own > 0, False)[table.columns[i]]
        return found


def read_evidence(flat: FlatNetwork, evidence: Evidence) -> Given:
    given = Given(len(flat.variables))
    for name, value in _items(flat.network, evidence).items():
        i = flat.numbers[name]
        variable, shares = flat.variables[i], np.zeros(flat.sizes[i])
        is_collection = isinstance(value, Set | list | tuple | range | np.ndarray | pd.Index)
        if isinstance(value, pd.Interval) and not variable.has(value):
            span = _span(variable, value)
            shares = _overlaps(variable, span)
            if variable.cuts and not span.is_whole_bins(variable.cuts):
                given.spans[i] = span
        elif is_collection and not _is_state(variable, value):
            # In a set, a number that the column never had stands for no state.
            members = (
                m for m in value if variable.cuts or not variable.is_number or variable.has(m)
            )
            shares[[c for member in members if (c := _code(variable, member)) != MISSING]] = 1
        elif (code := _code(variable, value)) == MISSING:
            continue
        else:
            shares[code] = 1
            if variable.is_number and not np.isnan(number := variable.number(value)):
                given.points[i] = number
        if not shares.any():
            raise ValueError(
                f"the evidence {value!r} allows no state of {name!r}. "
                f"Known: {listed(variable.states)}."
            )
        given.shares[i] = shares
    ends = np.full((2, 1, given.count), np.nan)
    for i, own in [*given.points.items(), *((i, span[:2]) for i, span in given.spans.items())]:
        ends[:, 0, i] = own
    flat.warn_if_far(*ends)
    return given


def parent_row(network: nx.DiGraph, cpd: CPD, evidence: Evidence) -> Rows:
    """The evidence on a CPD's parents, of which none may be missing."""
    given, row = _items(network, evidence), Rows.of_states(np.full((1, len(cpd.parents)), MISSING))
    for p, name in enumerate(cpd.parents):
        variable = DiscreteVariable.of_node(name, network.nodes[name])
        row.states[0, p] = _code(variable, given[name]) if name in given else MISSING
        if name in given and variable.is_number:
            row.values[0, p] = variable.number(given[name])
    if absent := [cpd.parents[p] for p in np.flatnonzero(row.states == MISSING)]:
        raise ValueError(
            f"the CPD of {cpd.variable!r} needs a state for each parent, and has none for "
            f"{listed(absent)}. To average over them, use query."
        )
    return row


def _items(network: nx.DiGraph, evidence: Evidence) -> dict:
    if evidence is None:
        return {}
    if not isinstance(evidence, Mapping | pd.Series):
        raise TypeError(f"evidence must be a dict from variables to states, not {evidence!r}.")
    return {find_variable(key, network): value for key, value in evidence.items()}


def _is_state(variable: DiscreteVariable, value: object) -> bool:
    return isinstance(value, tuple | frozenset) and position(value, variable.states) is not None


def _code(variable: DiscreteVariable, value: Hashable) -> int:
    if variable.is_number and np.isinf(variable.number(value)):
        raise ValueError(
            f"the evidence on {variable.name!r} is infinite. For an open end, give a range, such "
            "as pd.Interval(100, float('inf'))."
        )
    return variable.code(value)


def _span(variable: DiscreteVariable, interval: pd.Interval) -> Span:
    low, high = variable.number(interval.left), variable.number(interval.right)
    if np.isnan([low, high]).any():
        raise ValueError(f"the range {interval} does not fit the values of {variable.name!r}.")
    if interval.is_empty:
        raise ValueError(f"the range {interval} for {variable.name!r} is empty.")
    return Span(low, high, interval.closed_left, interval.closed_right)


def _overlaps(variable: DiscreteVariable, span: Span) -> np.ndarray:
    """The share of each state inside the range, taking a bin's numbers to be evenly spread."""
    if not variable.cuts:
        numbers = variable.numbers(pd.Series(variable.states))
        if np.isnan(numbers).all():
            raise ValueError(f"{variable.name!r} holds labels, so give a set of them, not a range.")
        return span.holds(numbers).astype(float)
    cuts, medians = variable.cuts, np.nan_to_num(variable.medians, posinf=1e300, neginf=-1e300)
    edges = np.array([2 * medians[0] - cuts[0], *cuts, 2 * medians[-1] - cuts[-1]])
    inside = np.minimum(edges[1:], span.high) - np.maximum(edges[:-1], span.low)
    shares = np.divide(inside, np.diff(edges), out=np.ones(len(inside)), where=np.diff(edges) > 0)
    starts, ends = np.array([-np.inf, *cuts]), np.array([*cuts, np.inf])
    touches = (ends > span.low) & (starts <= span.high if span.has_high else starts < span.high)
    return touches * np.clip(shares, 1e-3, 1)
