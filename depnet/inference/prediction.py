"""Predict a table's cells from the rest of their rows: one column, or every gap."""

from collections.abc import Hashable, Iterator

import networkx as nx
import numpy as np
import pandas as pd

from depnet.arrays.indicators import starts_of
from depnet.arrays.statistics import MISSING
from depnet.data.labels import find_variable, generator
from depnet.data.variables import TableLike, as_frame, label_index
from depnet.gaussian import one_blas_thread
from depnet.inference.from_table import warn_if_far
from depnet.inference.scoring import CpdPredictor
from depnet.joint.distribution import Cells, JointDistribution
from depnet.network.flat_network import FlatNetwork
from depnet.sampling.chains import blocks


def impute(network: nx.DiGraph, table: TableLike, draw: bool, seed: int | None) -> pd.DataFrame:
    flat, frame, rng = FlatNetwork(network), as_frame(table), generator(seed)
    columns = flat.columns_in(frame)
    cells = flat.cells(frame, columns)
    states, numbers = cells.states.copy(), cells.numbers.copy()
    if (open_rows := np.flatnonzero((states == MISSING).any(axis=1))).size:
        joint = _joint(flat, cells.take(open_rows))
        for block, part in _parts(flat, cells, open_rows):
            states[block], numbers[block] = _completed(flat, joint, part, draw, rng)
    filled = frame.copy()
    for i, column in columns.items():
        if (gaps := frame[column].isna().to_numpy()).any():
            variable, seen = flat.variables[i], frame[column].dropna().head(1)
            is_numeric = variable.cuts and not any(map(variable.has, seen))
            values = (
                flat.as_column(i, numbers[gaps, i])
                if is_numeric
                else variable.index.take(states[gaps, i])
            )
            filled[column] = _fill(frame[column], gaps, values)
    return filled


def predict(
    network: nx.DiGraph, table: TableLike, variable: Hashable, seed: int | None
) -> pd.Series:
    flat, frame, i, joint, cells = _hiding(network, table, variable)
    target, rng = flat.variables[i], generator(seed)
    if joint and i in joint.numeric:
        parts = [joint.means(part)[:, i] for _, part in _parts(flat, cells)]
        values = flat.as_column(i, np.concatenate([np.empty(0), *parts]))
    elif target.cuts:
        values = target.values(_chances(flat, joint, cells, i, rng) @ target.medians)
    else:
        values = target.index.take(_chances(flat, joint, cells, i, rng).argmax(axis=1))
    return pd.Series(values, frame.index, name=target.name)


def predict_proba(
    network: nx.DiGraph, table: TableLike, variable: Hashable, seed: int | None
) -> pd.DataFrame:
    flat, frame, i, joint, cells = _hiding(network, table, variable)
    chances = _chances(flat, joint, cells, i, generator(seed))
    return pd.DataFrame(chances, frame.index, flat.variables[i].index)


def _hiding(
    network: nx.DiGraph, table: TableLike, variable: Hashable
) -> tuple[FlatNetwork, pd.DataFrame, int, JointDistribution | None, Cells]:
    """The table's cells without the variable's own."""
    flat, frame = FlatNetwork(network), as_frame(table)
    i = flat.numbers[find_variable(variable, network)]
    if isinstance(table, np.ndarray) and table.shape[1] == len(network) - 1:
        frame = frame.set_axis(
            label_index([name for name in network if flat.numbers[name] != i]), axis=1
        )
    columns = flat.columns_in(frame, all_needed=False)
    cells = flat.cells(frame, {j: column for j, column in columns.items() if j != i})
    for j in np.flatnonzero(np.isinf(cells.numbers).any(axis=0))[:1]:
        raise ValueError(
            f"column {flat.variables[j].name!r} holds an infinite number; empty that cell."
        )
    return flat, frame, i, _joint(flat, cells), cells


def _joint(flat: FlatNetwork, cells: Cells) -> JointDistribution | None:
    if not flat.origin:
        return None
    warn_if_far(flat, joint := flat.origin.joint(), cells.numbers, cells.numbers)
    return joint


def _parts(
    flat: FlatNetwork, cells: Cells, rows: np.ndarray | None = None
) -> Iterator[tuple[np.ndarray, Cells]]:
    rows = np.arange(len(cells.states)) if rows is None else rows
    with one_blas_thread():
        for block in blocks(rows, 4 * flat.cpds.sizes.sum()):
            yield block, cells.take(block)


def _by_cpds(
    flat: FlatNetwork, states: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    predictor = CpdPredictor(flat.cpds, rng)
    parts = [predictor.predict(states[block]) for block in predictor.blocks(np.arange(len(states)))]
    return np.vstack([chances for chances, _ in parts]), np.vstack([drawn for _, drawn in parts])


def _chances(
    flat: FlatNetwork,
    joint: JointDistribution | None,
    cells: Cells,
    i: int,
    rng: np.random.Generator,
) -> np.ndarray:
    own = slice(*starts_of(flat.cpds.sizes)[i : i + 2])
    found = np.empty((len(cells.states), flat.cpds.sizes[i]))
    for block, part in _parts(flat, cells):
        if not joint:
            found[block] = _by_cpds(flat, part.states, rng)[0][:, own]
            continue
        is_fine = part.is_measured & (i in joint.numeric)
        if is_fine.any():
            cuts = np.array(flat.variables[i].cuts)
            found[block[is_fine]] = joint.bin_chances(part.take(is_fine), i, cuts)
        if not is_fine.all():
            found[block[~is_fine]] = joint.label_chances(part.take(~is_fine), flat.cpds)[:, own]
    return found


def _completed(
    flat: FlatNetwork,
    joint: JointDistribution | None,
    cells: Cells,
    draw: bool,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """States and numbers with no gap. By the CPDs alone, a number is its bin's median."""
    numbers = cells.numbers.copy()
    if joint and draw:
        states, numbers = joint.draw(cells, rng)
    else:
        if joint:
            chances = joint.label_chances(cells, flat.cpds)
        else:
            chances, states = _by_cpds(flat, cells.states, rng)
        if not draw:
            each = np.split(chances, starts_of(flat.cpds.sizes)[1:-1], axis=1)
            states = np.transpose([own.argmax(axis=1) for own in each])
        numbers = joint.means(cells) if joint else numbers
    for i in joint.numeric if joint else []:
        states[cells.is_measured, i] = flat.variables[i].bins_of(numbers[cells.is_measured, i])
    return states, flat.with_medians(states, numbers).numbers


def _fill(column: pd.Series, gaps: np.ndarray, values: pd.Index) -> pd.Series:
    """Keeps the column's type where it can."""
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
