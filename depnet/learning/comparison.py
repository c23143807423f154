"""Compare gates on rows that they did not learn from."""

import time
from collections.abc import Hashable, Iterable, Iterator
from numbers import Real

import numpy as np
import pandas as pd

from depnet.checks import whole_number
from depnet.data.labels import find_variable, generator, listed
from depnet.data.tables import DEFAULT_BINS, Bins, EncodedTable, encode
from depnet.data.variables import TableLike, as_frame
from depnet.gates import GATES, GateLike, find_gate, gate_name
from depnet.inference.scoring import score
from depnet.learning.learner import Links, fit
from depnet.network.cpd import CPD, named_cpds
from depnet.network.flat_network import warn

MAX_SCORED_ROWS = 20_000


def compare_gates(
    table: TableLike,
    *,
    gates: Iterable[GateLike] | None = None,
    holdout: float = 0.25,
    structure: Links = None,
    max_parents: int | None = None,
    significance: float = 0.05,
    bins: Bins = DEFAULT_BINS,
    seed: int | None = None,
) -> pd.DataFrame:
    """Learn each gate from some rows, and score it on the others.

    table:   a DataFrame or 2-D array.
    gates:   their names, or classifiers; by default, every gate that suits the table.
    holdout: the share of rows, taken at random, to score on.
    seed:    makes that choice repeat.
    structure, max_parents, significance, bins: as in `learn`.

    Returns a row for each gate: `pseudo_log_likelihood` and `accuracy` (of each cell, given the
    rest of its row) on the held-out rows, `train_pseudo_log_likelihood`, `parameters`, `links`, and
    the `seconds` of learning.

    >>> table = {"a": [0, 1] * 40, "b": [1, 0] * 40}
    >>> compare_gates(table, gates=["mean", "table"], seed=0).accuracy.to_dict()
    {'mean': 1.0, 'table': 1.0}
    """
    options = (structure, max_parents, significance)
    trials = _trials(encode(table, bins), gates, [None], holdout, options, seed)
    return pd.DataFrame(list(trials)).drop(columns="rows").set_index("gate")


def learning_curve(
    table: TableLike,
    *,
    sizes: Iterable[int] | None = None,
    gates: Iterable[GateLike] | None = None,
    holdout: float = 0.25,
    structure: Links = None,
    max_parents: int | None = None,
    significance: float = 0.05,
    bins: Bins = DEFAULT_BINS,
    seed: int | None = None,
) -> pd.DataFrame:
    """`compare_gates` for several sizes of training set, with the same held-out rows.

    sizes: numbers of rows to learn from; by default a third of one another, down to 30.
    table, gates, holdout, structure, max_parents, significance, bins, seed: as in `compare_gates`.

    Returns the columns of `compare_gates`, indexed by (gate, rows).

    >>> table = {"a": [0, 1] * 40, "b": [1, 0] * 40}
    >>> learning_curve(table, sizes=[10, 50], gates=["mean"], seed=0).index.tolist()
    [('mean', 10), ('mean', 50)]
    """
    encoded = encode(table, bins)
    if sizes is None:
        available = encoded.columns.shape[1] - _held_out(encoded, holdout)
        sizes = [available // 3**k for k in range(6) if k == 0 or available // 3**k >= 30]
    sizes = sorted({whole_number("each size", size) for size in sizes})
    if not sizes:
        raise ValueError("sizes is empty; give at least one number of rows.")
    trials = _trials(encoded, gates, sizes, holdout, (structure, max_parents, significance), seed)
    return pd.DataFrame(list(trials)).set_index(["gate", "rows"])


def cpds_by_gate(
    table: TableLike, variable: Hashable, parents: Iterable[Hashable], *, bins: Bins = DEFAULT_BINS
) -> dict[str, CPD]:
    """One variable's CPD for the given parents, under every gate that suits them."""
    frame = as_frame(table)
    name, *given = (find_variable(member, frame.columns) for member in (variable, *parents))
    encoded = encode(frame[[name, *given]], bins)
    names, states = [v.name for v in encoded.variables], [v.states for v in encoded.variables]
    fits = {gate: fit(encoded, gate, {name: given}, None, 1).cpds for gate in _suitable(encoded)}
    return {gate: named_cpds(cpds, names, states)[0] for gate, cpds in fits.items()}


def _suitable(encoded: EncodedTable) -> list[str]:
    return [name for name, gate in GATES.items() if not gate.binary or encoded.sizes.max() <= 2]


def _held_out(encoded: EncodedTable, holdout: float) -> int:
    rows = encoded.columns.shape[1]
    if not isinstance(holdout, Real) or not 0 < holdout < 1:
        raise ValueError(f"holdout must be a share between 0 and 1, not {holdout!r}.")
    if rows < 2:
        raise ValueError("comparing gates needs at least two rows: to learn from and to score.")
    return int(np.clip(round(holdout * rows), 1, rows - 1))


def _trials(
    encoded: EncodedTable,
    gates: Iterable[GateLike] | None,
    sizes: Iterable[int | None],
    holdout: float,
    options: tuple,
    seed: int | None,
) -> Iterator[dict[str, str | float]]:
    rng, notes = generator(seed), list(encoded.notes)
    test, train = np.split(rng.permutation(encoded.columns.shape[1]), [_held_out(encoded, holdout)])
    if too_many := [size for size in sizes if size and size > len(train)]:
        raise ValueError(f"only {len(train):,} rows are left to learn from, not {too_many[0]:,}.")
    if gates is None:
        gates = _suitable(encoded)
        if skipped := [gate for gate in GATES if gate not in gates]:
            notes.append(f"Skipped, since some variables are not binary: {listed(skipped)}.")
    gates = list(dict.fromkeys([gates] if isinstance(gates, str) else gates))
    if not [find_gate(gate) for gate in gates]:
        raise ValueError(f"gates is empty; choose from {listed(GATES)}.")
    if notes:
        warn(" ".join(notes))
    names, states = [v.name for v in encoded.variables], [v.states for v in encoded.variables]
    held_out, scoring_seed = encoded.columns[:, test[:MAX_SCORED_ROWS]].T, rng.integers(2**63)
    for gate in gates:
        # A first small fit, so that no gate is charged for imports or for loading kernels.
        corner = EncodedTable(encoded.variables[:3], encoded.columns[:3, train[:200]], [])
        fit(corner, gate, options[0] if isinstance(options[0], str) else None, 2, 1)
        for size in sizes:
            part = encoded._replace(columns=encoded.columns.take(train[:size], axis=1))
            began = time.perf_counter()
            cpds = fit(part, gate, *options).cpds
            seconds = time.perf_counter() - began
            fitness, accuracy = score(cpds, held_out, np.random.default_rng(scoring_seed))
            seen = part.columns[:, : len(held_out)].T
            yield {
                "gate": gate_name(gate),
                "rows": part.columns.shape[1],
                "pseudo_log_likelihood": fitness,
                "accuracy": accuracy,
                "train_pseudo_log_likelihood": score(cpds, seen, np.random.default_rng(0))[0],
                "parameters": sum(cpd.parameter_count for cpd in named_cpds(cpds, names, states)),
                "links": len(cpds.parents),
                "seconds": seconds,
            }
