"""Predict a table's cells from the rest of their rows: one column, or every gap."""

from collections.abc import Hashable

import networkx as nx
import numpy as np
import pandas as pd

from depnet.arrays.statistics import MISSING
from depnet.data.labels import find_variable, generator
from depnet.data.variables import TableLike, as_frame, label_index
from depnet.gaussian import one_blas_thread
from depnet.inference.predictor import Predictor
from depnet.network.flat_network import FlatNetwork
from depnet.network.rows import Rows


def impute(network: nx.DiGraph, table: TableLike, draw: bool, seed: int | None) -> pd.DataFrame:
    flat, frame = FlatNetwork(network), as_frame(table)
    # With no seed, the likeliest cells are still the same each time.
    columns, rng = flat.columns_in(frame), generator(seed if draw else seed or 0)
    rows = flat.rows(frame, columns)
    is_gap = rows.states == MISSING
    flat.warn_if_far(*[rows.values[is_gap.any(axis=1)]] * 2)
    wanted = np.flatnonzero(is_gap.any(axis=0))
    with one_blas_thread():
        if draw and len(wanted):
            from depnet.inference.redrawing import redrawn

            values = dict(enumerate(Predictor(redrawn(flat, wanted, rng), rng).draw(rows).T))
        else:
            values = _likeliest(flat, rows, wanted.tolist(), rng)
    filled = frame.copy()
    for i, column in columns.items():
        if (gaps := frame[column].isna().to_numpy()).any():
            variable, seen, own = flat.variables[i], frame[column].dropna().head(1), values[i][gaps]
            is_binned = variable.cuts and any(map(variable.has, seen))
            cells = variable.index.take(variable.bins_of(own)) if is_binned else variable.cells(own)
            filled[column] = with_cells(frame[column], gaps, cells)
    return filled


def predict(
    network: nx.DiGraph, table: TableLike, variable: Hashable, seed: int | None
) -> pd.Series:
    flat, frame, i, rows = _hiding(network, table, variable)
    with one_blas_thread():
        values, target = _likeliest(flat, rows, [i], generator(seed))[i], flat.variables[i]
    found = target.values(values) if target.is_number else target.cells(values)
    return pd.Series(found, frame.index, name=target.name)


def predict_proba(
    network: nx.DiGraph, table: TableLike, variable: Hashable, seed: int | None
) -> pd.DataFrame:
    flat, frame, i, rows = _hiding(network, table, variable)
    with one_blas_thread():
        chances = Predictor(flat, generator(seed)).expect(rows, [i])[i]
    return pd.DataFrame(chances, frame.index, flat.variables[i].index)


def _likeliest(
    flat: FlatNetwork, rows: Rows, wanted: list[int], rng: np.random.Generator
) -> dict[int, np.ndarray]:
    """In each variable's gaps: its mean if it is a number, or else its likeliest state."""
    numeric = {i for i in wanted if flat.variables[i].is_number}
    found = Predictor(flat, rng).expect(rows, wanted, numeric)
    return {i: own[:, 0] if i in numeric else own.argmax(axis=1) for i, own in found.items()}


def _hiding(
    network: nx.DiGraph, table: TableLike, variable: Hashable
) -> tuple[FlatNetwork, pd.DataFrame, int, Rows]:
    """The table's cells without the variable's own."""
    flat, frame = FlatNetwork(network), as_frame(table)
    i = flat.numbers[find_variable(variable, network)]
    if isinstance(table, np.ndarray) and table.shape[1] == len(network) - 1:
        frame = frame.set_axis(
            label_index([name for name in network if flat.numbers[name] != i]), axis=1
        )
    columns = flat.columns_in(frame, all_needed=False)
    rows = flat.rows(frame, {j: column for j, column in columns.items() if j != i})
    for j in np.flatnonzero(np.isinf(rows.values).any(axis=0))[:1]:
        raise ValueError(
            f"column {flat.variables[j].name!r} holds an infinite number; empty that cell."
        )
    flat.warn_if_far(rows.values, rows.values)
    return flat, frame, i, rows


def with_cells(column: pd.Series, gaps: np.ndarray, values: pd.Index) -> pd.Series:
    """With values in its gaps. Keeps the column's type where it can."""
    if column.dtype.kind == values.dtype.kind == "f":  # a narrow float stays narrow
        values = values.astype(column.dtype)
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.cat.add_categories(values.unique().difference(column.cat.categories))
    filled = column.astype(object)
    filled[gaps] = values.to_numpy(dtype=object)
    if not gaps.all():
        try:
            typed = filled.astype(column.dtype)
            if (typed.astype(object) == filled).all():
                return typed
        except (TypeError, ValueError):
            pass  # the network's labels are of another type than this column's
    return filled.infer_objects()
