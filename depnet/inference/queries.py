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
from depnet.inference import from_cpds, from_table
from depnet.inference.answers import Answer, tallies
from depnet.inference.evidence import Given, read_evidence, state_codes
from depnet.joint.distribution import JointDistribution
from depnet.network.cpd import CPD
from depnet.network.flat_network import Evidence, FlatNetwork, warn

METHODS = ("table", "network", "gibbs")
MAX_SAMPLE_CELLS = 100_000_000
MAX_JOINT_CELLS = 100_000
# A count contradicts an answer if it is this many of its own errors away, and by this much.
_CONTRADICTION, _NOTICEABLE = 3.5, 0.05


def conditional(network: nx.DiGraph, cpd: CPD, evidence: Evidence) -> pd.Series:
    name, codes = cpd.variable, state_codes(network, evidence)
    if absent := [parent for parent in cpd.parents if parent not in codes]:
        raise ValueError(
            f"the CPD of {name!r} needs a state for each parent, and has none for "
            f"{listed(absent)}. To average over them, use query."
        )
    chances = cpd.probabilities(np.array([[codes[parent] for parent in cpd.parents]]))[0]
    return pd.Series(chances, DiscreteVariable(name, cpd.states).index, name="probability")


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
    if flat.cpds.sizes[together].prod(dtype=float) > MAX_JOINT_CELLS:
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
    frame = pd.DataFrame(names | columns)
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
    joint, values = _joint(flat, given), None
    wants_numbers = numbers and joint is not None and bool(joint.blocks) and method is None
    if joint and (wants_numbers or _method(flat, method, None) == "table"):
        with one_blas_thread():
            states, values = from_table.draw(flat, joint, given, count, numbers, rng)
    else:
        states = from_cpds.draw(flat, given, count, _method(flat, method, None) == "network", rng)
    columns = {i: v.index.take(states[:, i]) for i, v in enumerate(flat.variables)}
    if numbers:
        filled = flat.with_medians(
            states, np.full(states.shape, np.nan) if values is None else values
        )
        columns |= {
            i: flat.as_column(i, filled.numbers[:, i])
            for i, v in enumerate(flat.variables)
            if v.cuts
        }
    return pd.DataFrame(columns).set_axis(label_index(list(network)), axis=1)


def _method(flat: FlatNetwork, method: str | None, sweeps: int | None) -> str:
    if method is None:
        return (
            "table" if flat.origin and sweeps is None and not flat.is_given_bayesian else "network"
        )
    if method not in METHODS:
        raise ValueError(f"method must be one of {listed(METHODS)} or None, not {method!r}.")
    if method == "table" and not flat.origin:
        raise ValueError(
            "method='table' needs a network as depnet.learn made it. This one was built or edited "
            "by hand, converted, or saved in format version 1."
        )
    return method


def _joint(flat: FlatNetwork, given: Given) -> JointDistribution | None:
    """The table's distribution, if there is one, with a warning of evidence far outside it."""
    if not flat.origin:
        return None
    ends = np.full((2, 1, given.count), np.nan)
    for i, own in [*given.points.items(), *((i, span[:2]) for i, span in given.spans.items())]:
        ends[:, 0, i] = own
    from_table.warn_if_far(flat, joint := flat.origin.joint(), *ends)
    return joint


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
    given, method, rng = (
        read_evidence(flat, evidence),
        _method(flat, method, sweeps),
        generator(seed),
    )
    rows: np.ndarray | float = np.inf
    if joint := _joint(flat, given):
        with one_blas_thread():
            # With no seed, a learned network still gives one answer, before saving as after.
            chances, rows = from_table.estimate(flat, joint, given, together, generator(seed or 0))
        errors = np.sqrt(chances.clip(0, 1) * (1 - chances.clip(0, 1)) / rows)
        found = Answer(chances, errors, np.ones(len(chances), dtype=bool), 0, "table")
    if method != "table":
        found = from_cpds.estimate(flat, given, together, method == "network", sweeps, rng)
        rows = 1 / (1 / rows + 1 / found.draws)
    low, high = found.interval(rows)
    is_settled = _settled(flat, given, together)
    low[is_settled] = high[is_settled] = found.chances[is_settled]
    columns = {
        "probability": found.chances,
        "standard_error": found.errors,
        "converged": found.converged,
    }
    columns |= {"low": low, "high": high} | _counts(flat, given, together, len(low))
    if not given.points and not (method == "network" and flat.is_given_bayesian):
        _warn_if_contradicted(flat, columns, together)
    return found, columns


def _settled(flat: FlatNetwork, given: Given, together: list[int] | None) -> np.ndarray:
    """The entries that the evidence itself makes 0 or 1."""
    sizes, row = flat.cpds.sizes, given.row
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
    sizes, matches = flat.cpds.sizes, given.matches(table)
    if together:
        counts = tallies(
            table.columns[together][:, matches], sizes[together], list(range(len(together)))
        )
        rows = np.full(cells, counts.sum())
    else:
        counts = tallies(table.columns[:, matches], sizes, None)
        rows = np.add.reduceat(counts, starts_of(sizes)[:-1]).repeat(sizes)
    return {"frequency": counts / np.where(rows > 0, rows, np.nan), "count": counts, "rows": rows}


def _warn_if_contradicted(
    flat: FlatNetwork, columns: dict[str, np.ndarray], together: list[int] | None
) -> None:
    p, frequency, rows = columns["probability"], columns["frequency"], columns["rows"]
    beyond = np.maximum(columns["low"] - frequency, frequency - columns["high"])
    error = np.sqrt(
        (np.maximum(p * (1 - p), frequency * (1 - frequency)) + 1 / (rows + 1)) / (rows + 1)
    )
    if (wrong := beyond > np.maximum(_CONTRADICTION * error, _NOTICEABLE)).any():
        at = int(np.where(wrong, beyond, 0).argmax())
        about = together or [int(np.searchsorted(flat.cpds.sizes.cumsum(), at, side="right"))]
        warn(
            f"The answer about {listed([flat.variables[i].name for i in about])} disagrees with "
            f"the table: {p[at]:.3f}, where the {rows[at]:,} matching rows give "
            f"{frequency[at]:.3f}. Trust the count, which is in `frequency`."
        )
