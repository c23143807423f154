"""Questions under evidence, as a user puts them: one CPD, marginals, joint tables and samples."""

from collections.abc import Hashable, Sequence
from functools import reduce

import networkx as nx
import numpy as np
import pandas as pd

from depnet.arrays.indicators import starts_of
from depnet.arrays.statistics import MISSING
from depnet.checks import whole_number
from depnet.data.labels import find_variable, generator, listed
from depnet.data.variables import DiscreteVariable, label_index
from depnet.gaussian import one_blas_thread
from depnet.inference import estimates
from depnet.inference.answers import Answer, tallies
from depnet.inference.evidence import Given, parent_row, read_evidence
from depnet.network.cpd import CPD
from depnet.network.flat_network import Evidence, FlatNetwork, warn

METHODS = ("table", "network", "gibbs")
MAX_SAMPLE_CELLS = 100_000_000
MAX_JOINT_CELLS = 100_000
_TABULATED_CELLS = 20_000  # of a regression in a Bayesian network, to be answered exactly
# A count contradicts an answer if it is this many of its own errors away, and by this much.
_CONTRADICTION, _NOTICEABLE = 3.5, 0.05


def conditional(network: nx.DiGraph, cpd: CPD, evidence: Evidence) -> pd.Series:
    row = parent_row(network, cpd, evidence)
    if model := cpd.regression:
        chances = np.mean([model.given(own).chances()[0] for own in model.inputs(*row)], axis=0)
    else:
        chances = cpd.probabilities(row.states)[0]
    return pd.Series(chances, DiscreteVariable(cpd.variable, cpd.states).index, name="probability")


def query(
    network: nx.DiGraph,
    variable: Hashable | Sequence[Hashable],
    evidence: Evidence,
    method: str | None,
    sweeps: int | None,
    seed: int | None,
) -> pd.Series:
    flat = FlatNetwork(network)
    is_joint = isinstance(variable, list) or (
        isinstance(variable, tuple) and variable not in network
    )
    names = variable if is_joint and isinstance(variable, Sequence) else [variable]
    together = [flat.numbers[find_variable(name, network)] for name in names]
    if not together or len(set(together)) < len(together):
        raise ValueError(f"a joint query needs one or more different variables, not {variable!r}.")
    if flat.sizes[together].prod(dtype=float) > MAX_JOINT_CELLS:
        raise ValueError(
            f"the joint table of {listed(names)} would have more than {MAX_JOINT_CELLS:,} cells."
        )
    found, columns = _ask(flat, evidence, together, method, sweeps, seed)
    levels = [flat.variables[i].index for i in together]
    index = pd.MultiIndex.from_product(levels) if is_joint else levels[0]
    answer = pd.Series(found.chances, index, name="probability")
    answer.attrs = {name: own.tolist() for name, own in columns.items() if name != "probability"}
    rows = answer.attrs["rows"][0]
    if np.isnan(rows):
        answer.attrs |= dict.fromkeys(["frequency", "count", "rows"])
    else:
        answer.attrs["rows"] = rows
    answer.attrs |= {
        "converged": bool(found.converged.all()),
        "sweeps": found.sweeps,
        "method": found.method,
    }
    return answer


def marginals(
    network: nx.DiGraph,
    evidence: Evidence,
    method: str | None,
    sweeps: int | None,
    seed: int | None,
) -> pd.DataFrame:
    flat = FlatNetwork(network)
    names = {
        "variable": label_index([v.name for v in flat.variables for _ in v.states]),
        "state": label_index([state for v in flat.variables for state in v.states]),
    }
    found, columns = _ask(flat, evidence, None, method, sweeps, seed)
    frame = pd.DataFrame(names | columns | {"method": found.methods})
    frame.attrs = {"sweeps": found.sweeps, "method": found.method}
    return frame


def sample(
    network: nx.DiGraph,
    count: int,
    evidence: Evidence,
    numbers: bool,
    method: str | None,
    seed: int | None,
) -> pd.DataFrame:
    flat, count = FlatNetwork(network), whole_number("the number of rows", count, least=0)
    if count * len(network) > MAX_SAMPLE_CELLS:
        raise ValueError(f"a sample has at most {MAX_SAMPLE_CELLS:,} cells; draw it in parts.")
    given, rng = read_evidence(flat, evidence), generator(seed)
    # A Bayesian network's tables know only bins, so its numbers come from the table.
    has_numbers = numbers and flat.origin and any(v.cuts for v in flat.variables)
    method = None if has_numbers and method is None else _method(flat, method, None)
    with one_blas_thread():
        rows = estimates.draw(flat, given, count, numbers, method, rng)
    columns = {i: v.index.take(rows.states[:, i]) for i, v in enumerate(flat.variables)}
    if numbers:
        values = rows.levelled(flat.variables)
        columns |= {i: v.cells(values[:, i]) for i, v in enumerate(flat.variables) if v.cuts}
    for i, number in given.points.items():  # what was given stays as it was given
        variable = flat.variables[i]
        if (numbers or not variable.cuts) and variable.rounded(np.array([number]))[0] != number:
            whole = not variable.cuts and number.is_integer()
            columns[i] = (
                pd.Index([int(number)] * count) if whole else variable.values([number] * count)
            )
    return pd.DataFrame(columns).set_axis(label_index(list(network)), axis=1)


def _method(flat: FlatNetwork, method: str | None, sweeps: int | None) -> str | None:
    """None for the best that a learned network has."""
    if method is None:
        is_small = all(cpd.table_cells <= _TABULATED_CELLS for cpd in flat.held if cpd.regression)
        is_exact = flat.is_bayesian and is_small
        return None if flat.origin and sweeps is None and not is_exact else "network"
    if method not in METHODS:
        raise ValueError(f"method must be one of {listed(METHODS)} or None, not {method!r}.")
    if method == "table" and not flat.origin:
        raise ValueError(
            "method='table' needs a network as depnet.learn made it. This one was built or edited "
            "by hand, converted, or saved in format version 1."
        )
    return method


def _ask(
    flat: FlatNetwork,
    evidence: Evidence,
    together: list[int] | None,
    method: str | None,
    sweeps: int | None,
    seed: int | None,
) -> tuple[Answer, dict[str, np.ndarray]]:
    """The answer, and its columns: for the joint table of those `together`, or for every state."""
    sweeps = None if sweeps is None else whole_number("sweeps", sweeps)
    given, method = read_evidence(flat, evidence), _method(flat, method, sweeps)
    # With no seed, a learned network still gives one answer, before saving as after.
    rng = generator(seed if method in ("network", "gibbs") else seed or 0)
    with one_blas_thread():
        found = estimates.estimate(flat, given, together, method, sweeps, rng)
    low, high = found.interval()
    is_settled = _settled(flat, given, together)
    low[is_settled] = high[is_settled] = found.chances[is_settled]
    columns = {
        "probability": found.chances,
        "standard_error": found.errors,
        "converged": found.converged,
    }
    columns |= {"low": low, "high": high} | _counts(flat, given, together, len(low))
    is_by_bins = not any(flat.variables[i].cuts for i in given.points)
    if is_by_bins and not (method == "network" and flat.is_bayesian):
        _warn_if_contradicted(flat, columns, together)
    return found, columns


def _settled(flat: FlatNetwork, given: Given, together: list[int] | None) -> np.ndarray:
    """The entries that the evidence itself makes 0 or 1."""
    sizes, row = flat.sizes, given.row
    barred = [
        given.shares[i] == 0 if i in given.shares else np.zeros(size, bool)
        for i, size in enumerate(sizes)
    ]
    if together is None:
        return np.concatenate(barred) | (row != MISSING).repeat(sizes)
    return (
        reduce(np.logical_or.outer, [barred[i] for i in together]).ravel()
        | (row[together] != MISSING).all()
    )


def _counts(
    flat: FlatNetwork, given: Given, together: list[int] | None, cells: int
) -> dict[str, np.ndarray]:
    if not flat.origin or not (table := flat.origin.table):
        return dict.fromkeys(["frequency", "count", "rows"], np.full(cells, np.nan))
    sizes, matches = flat.sizes, given.matches(table)
    columns = table.columns[:, matches]

    def totalled(weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        counts = tallies(columns, sizes, together, weights)
        if together:
            return counts, np.full(cells, counts.sum())
        return counts, np.add.reduceat(counts, starts_of(sizes)[:-1]).repeat(sizes)

    counts, rows = totalled(None)
    mass, total = (counts, rows) if table.weights is None else totalled(table.weights[matches])
    return {"frequency": mass / np.where(total > 0, total, np.nan), "count": counts, "rows": rows}


def _warn_if_contradicted(
    flat: FlatNetwork, columns: dict[str, np.ndarray], together: list[int] | None
) -> None:
    p, frequency, rows = columns["probability"], columns["frequency"], columns["rows"]
    if not flat.origin or not (table := flat.origin.table):
        return
    worth = rows * table.effective_rows / table.columns.shape[1] + 1
    beyond = np.maximum(columns["low"] - frequency, frequency - columns["high"])
    error = np.sqrt((np.maximum(p * (1 - p), frequency * (1 - frequency)) + 1 / worth) / worth)
    if (wrong := beyond > np.maximum(_CONTRADICTION * error, _NOTICEABLE)).any():
        at = int(np.where(wrong, beyond, 0).argmax())
        about = together or [int(np.searchsorted(flat.sizes.cumsum(), at, side="right"))]
        warn(
            f"The answer about {listed([flat.variables[i].name for i in about])} disagrees with "
            f"the table: {p[at]:.3f}, where the {rows[at]:,} matching rows give "
            f"{frequency[at]:.3f}. Trust the count, which is in `frequency`."
        )
