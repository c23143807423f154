"""Compare gates on rows that they did not learn from."""

import time
from collections.abc import Hashable, Iterable, Iterator
from numbers import Real

import numpy as np
import pandas as pd

from depnet.checks import whole_number
from depnet.data.kinds import Kinds
from depnet.data.labels import find_variable, generator, listed
from depnet.data.tables import DEFAULT_BINS, Bins, EncodedTable, encode
from depnet.data.variables import TableLike, as_frame
from depnet.gates import GATES, GateLike, gate_name, table_gates
from depnet.inference.scoring import score
from depnet.learning.learner import Links, fit, require_gate
from depnet.network.cpd import CPD
from depnet.network.flat_network import FlatNetwork, warn
from depnet.network.rows import Rows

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
    kinds: Kinds | None = None,
    seed: int | None = None,
) -> pd.DataFrame:
    """Learn each gate from some rows, and score it on the others.

    table:   a DataFrame or 2-D array.
    gates:   their names, or classifiers; by default, every gate that suits the table.
    holdout: the share of rows, taken at random, to score on.
    seed:    makes that choice repeat.
    structure, max_parents, significance, bins, kinds: as in `learn`.

    Returns a row for each gate: `pseudo_log_likelihood` and `accuracy` (of each cell, given the
    rest of its row) on the held-out rows, `train_pseudo_log_likelihood`, `parameters`, `links`, and
    the `seconds` of learning.

    >>> table = {"a": [0, 1] * 40, "b": [1, 0] * 40}
    >>> compare_gates(table, gates=["mean", "table"], seed=0).accuracy.to_dict()
    {'mean': 1.0, 'table': 1.0}
    """
    options = (structure, max_parents, significance)
    trials = _trials(encode(table, bins, kinds), gates, [None], holdout, options, seed)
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
    kinds: Kinds | None = None,
    seed: int | None = None,
) -> pd.DataFrame:
    """`compare_gates` for several sizes of training set, with the same held-out rows.

    sizes: numbers of rows to learn from; by default a third of one another, down to 30.
    table, gates, holdout, structure, max_parents, significance, bins, kinds, seed: as in
           `compare_gates`.

    Returns the columns of `compare_gates`, indexed by (gate, rows).

    >>> table = {"a": [0, 1] * 40, "b": [1, 0] * 40}
    >>> learning_curve(table, sizes=[10, 50], gates=["mean"], seed=0).index.tolist()
    [('mean', 10), ('mean', 50)]
    """
    encoded = encode(table, bins, kinds)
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
    return {
        gate: fit(encoded, gate, {name: given}, None, 1).cpd(name) for gate in _suitable(encoded)
    }


def _suitable(encoded: EncodedTable) -> list[str]:
    unfit = [name for name, gate in GATES.items() if gate.binary and encoded.sizes.max() > 2]
    return [name for name in table_gates() if name not in unfit]


def _held_out(encoded: EncodedTable, holdout: float) -> int:
    rows = encoded.columns.shape[1]
    if not isinstance(holdout, Real) or not 0 < holdout < 1:
        raise ValueError(f"holdout must be a share between 0 and 1, not {holdout!r}.")
    if rows < 2:
        raise ValueError("comparing gates needs at least two rows: to learn from and to score.")
    return int(np.clip(round(holdout * rows), 1, rows - 1))


def _rows(table: EncodedTable) -> Rows:
    values = [table.values(i) for i in range(len(table.variables))]
    return Rows(table.columns.T, np.transpose(values))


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
    if not gates:
        raise ValueError(f"gates is empty; choose from {listed(table_gates())}.")
    for gate in gates:
        require_gate(gate)
    if notes:
        warn(" ".join(notes))
    held_out, scoring_seed = test[:MAX_SCORED_ROWS], rng.integers(2**63)
    for gate in gates:
        # A first small fit, so that no gate is charged for imports or for loading kernels.
        corner = encoded.only(range(len(encoded.variables))[:3]).take(train[:200])
        fit(corner, gate, options[0] if isinstance(options[0], str) else None, 2, 1)
        for size in sizes:
            part = encoded.take(train[:size])
            began = time.perf_counter()
            network = fit(part, gate, *options)
            seconds = time.perf_counter() - began
            flat, scoring = FlatNetwork(network), np.random.default_rng(scoring_seed)
            fitness, accuracy = score(flat, _rows(encoded.take(held_out)), scoring)
            seen = _rows(encoded.take(train[:size][: len(held_out)]))
            yield {
                "gate": gate_name(gate),
                "rows": part.columns.shape[1],
                "pseudo_log_likelihood": fitness,
                "accuracy": accuracy,
                "train_pseudo_log_likelihood": score(flat, seen, np.random.default_rng(0))[0],
                "parameters": sum(cpd.parameter_count for cpd in flat.held),
                "links": len(flat.structure.parents),
                "seconds": seconds,
            }
