"""A table's columns as the inputs and outputs of regressions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from depnet.data.outlines import Outline, without_strays
from depnet.data.pools import Pools
from depnet.data.tables import EncodedTable
from depnet.data.variables import LEAST_LABEL_ROWS, LEAST_ROWS, DiscreteVariable
from depnet.regression.terms import POINTS, between, interpolated

_KNOTS = (3, 16)  # between these, by the number of rows
_MOST_CELLS, _LEAST_ROWS, _MOST_ROWS = 4_000_000, 10_000, 50_000  # of a table, to learn from


@dataclass(frozen=True, eq=False)
class Column:
    """Its features are `basis`, straight between the knots. They are centred, orthogonal, and 0
    for a gap. A column with an order has its line first, and then the bends from that line."""

    variable: DiscreteVariable
    values: np.ndarray  # NaN for a gap or a stray
    outline: Outline | None
    knots: np.ndarray
    basis: np.ndarray  # (knots, features)
    steps: tuple[tuple[float, float], ...] = ()  # where each rises; they come before the line

    @staticmethod
    def of(variable: DiscreteVariable, values: np.ndarray) -> Column:
        outline, knots = None, np.unique(variable.levels)
        if variable.cuts:
            values = without_strays(values)
        known = values[~np.isnan(values)]
        if variable.cuts:
            outline = Outline.of(known if len(known) else np.array(variable.cuts), variable.cuts)
            count = int(np.clip(round(0.7 * len(known) ** (1 / 3)), *_KNOTS))
            levels = np.linspace(0, 1, count)
            # A peak, such as the zero of an amount, must not take all the knots.
            rest = outline.level(np.array(outline.reach[0]), inclusive=True)
            knots = np.unique(outline.quantiles(np.append(0, rest + (1 - rest) * levels[1:])))
            knots = np.union1d(knots, outline.quantiles(np.array([rest + 1e-9] * int(rest > 0.1))))
        return Column(variable, values, outline, knots, _basis(variable, knots, known))

    @cached_property
    def known(self) -> np.ndarray:
        return ~np.isnan(self.values)

    @cached_property
    def features(self) -> np.ndarray:
        """(features, rows)."""
        found = np.zeros((self.basis.shape[1], len(self.values)), dtype=np.float32)
        places = between(self.knots, self.values[self.known])
        found[:, self.known] = interpolated(self.basis, *places).T
        return found

    @property
    def is_label(self) -> bool:
        return self.variable.kind == "label"

    @property
    def is_bend(self) -> np.ndarray:
        """For each feature."""
        return np.arange(self.basis.shape[1]) >= (np.inf if self.is_label else 1 + len(self.steps))

    @property
    def points(self) -> np.ndarray:
        levels = np.tile(self.variable.levels[:, None], POINTS)
        if not self.outline:
            return levels
        edges = self.outline.bin_levels(self.variable.cuts)
        inside = edges[:-1, None] + np.diff(edges)[:, None] * (np.arange(POINTS) + 0.5) / POINTS
        return np.where(np.diff(edges)[:, None] > 0, self.outline.quantiles(inside), levels)

    @cached_property
    def common(self) -> np.ndarray:
        """A label's states that have rows enough to be modelled."""
        counts = np.bincount(self.values[self.known].astype(int))
        return np.flatnonzero(counts >= LEAST_LABEL_ROWS)

    @cached_property
    def repeated(self) -> pd.Index:
        """Its values that have rows enough for a rule, if most rows have one."""
        values, counts = np.unique(self.values[self.known], return_counts=True)
        is_repeated = counts >= (LEAST_ROWS if self.outline else LEAST_LABEL_ROWS)
        return pd.Index(values[is_repeated & (2 * counts[is_repeated].sum() > counts.sum())])

    @cached_property
    def rows(self) -> np.ndarray:
        """Those in which it is an outcome to learn from."""
        return np.flatnonzero(np.isin(self.values, self.common) if self.is_label else self.known)

    @cached_property
    def scale(self) -> float:
        """A power of two, in whose units no square of its numbers overflows or vanishes."""
        return 2.0 ** (np.frexp(abs(self.knots).max())[1] - 1)

    def outcomes(self) -> np.ndarray:
        """(rows, outputs): the number over its scale, or an indicator for each common label."""
        own = self.values[self.rows, None]
        return (own == self.common).astype(float) if self.is_label else own / self.scale


def _basis(variable: DiscreteVariable, knots: np.ndarray, known: np.ndarray) -> np.ndarray:
    if len(knots) < 2 or len(known) < 2:
        return np.empty((len(knots), 0))
    below, onward = between(knots, known)
    k, sides = len(knots), ((below, 1 - onward), (below + 1, onward))
    moments = np.zeros(k * k)
    for first, one in sides:
        for second, other in sides:
            moments += np.bincount(first * k + second, one * other, k * k)
    moments = moments.reshape(k, k) / len(known)
    shares = moments.sum(axis=0)

    def standardised(basis: np.ndarray, scale: str) -> np.ndarray:
        """On its principal axes, which leaves a round prior as it is."""
        basis = basis - shares @ basis
        variances, axes = np.linalg.eigh(basis.T @ moments @ basis)
        kept = variances > 1e-9
        return basis @ axes[:, kept] / np.sqrt(getattr(variances, scale)(initial=1e-9))

    if variable.kind == "label":
        return standardised(np.eye(k)[Pools.of(known.astype(int), None, k, True).hosts], "max")
    # A rare state gets no bend of its own, which would describe its rows.
    is_common = (shares * len(known) > LEAST_LABEL_ROWS - 0.5) | bool(variable.cuts)
    line = standardised((knots[:, None] - knots[0]) / np.ptp(knots), "sum")
    if len(common := knots[is_common]) < 2:
        return line
    steps = np.tri(len(common), len(common) - 1, -1)  # so that a curve is a random walk a priori
    steps = interpolated(steps, *between(common, knots))
    return np.hstack([line, standardised(steps - line @ (line.T @ moments @ steps), "sum")])


@dataclass(frozen=True, eq=False)
class Sample:
    """The rows that regressions learn from, in random order."""

    columns: list[Column]
    weights: np.ndarray  # adding up to the number of rows that they are worth

    @staticmethod
    def of(table: EncodedTable, rng: np.random.Generator) -> Sample:
        most = int(np.clip(_MOST_CELLS // len(table.variables), _LEAST_ROWS, _MOST_ROWS))
        table = table.take(rng.permutation(table.columns.shape[1])[:most])
        rows = table.columns.shape[1]
        weights = np.ones(rows) if table.weights is None else table.weights
        columns = [
            Column.of(variable, table.values(i)) for i, variable in enumerate(table.variables)
        ]
        return Sample(columns, weights * table.effective_rows / rows)


def design(
    parents: Sequence[Column], rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(features, rows); and for each feature, its parent's position and whether it is a bend."""
    blocks = [np.empty((0, len(rows)), np.float32), *(p.features.take(rows, 1) for p in parents)]
    owners = np.repeat(np.arange(len(parents)), [len(block) for block in blocks[1:]])
    return (
        np.vstack(blocks),
        owners,
        np.concatenate([owners[:0] > 0, *(p.is_bend for p in parents)]),
    )
