"""Max-Cut and QUBO: lists of `i j weight` entries."""

import warnings
from functools import partial

import numpy as np
from scipy.sparse import csr_array, triu

from problems.formats.groups import Groups
from problems.formats.source import InstanceText
from problems.problem import Problem
from problems.spaces.arrays import Bits
from problems.terms import Terms


def read_maxcut(source: InstanceText) -> Problem:
    """Edge list (Gset, Biq Mac): maximise the weight of the cut."""
    source.require_plain_numbers()
    rows = range(len(source.row_starts))
    width = 2 if (source.row_widths == 2).all() else 3
    edges = triu(_sized_matrix(source, rows, "nodes", "edges", width), k=1).tocoo()
    ends = np.column_stack([edges.row, edges.col]).astype(np.int64)
    terms = Terms(
        starts=np.arange(0, 4 * len(ends) + 1, 2),
        variables=np.tile(ends, 2).ravel(),
        states=np.tile([0, 1, 1, 0], len(ends)),
        weights=np.repeat(edges.data, 2),
        hard=np.zeros(2 * len(ends), bool),
    )
    return Problem(
        source.path.name,
        Bits(edges.shape[0]),
        "max",
        partial(_bilinear, csr_array(edges + edges.T), True),
        terms=terms,
        factors=Groups(np.arange(0, ends.size + 1, 2), ends.ravel()),
    )


def read_qubo(source: InstanceText, instance: int | None = None) -> Problem:
    """QUBO: qbsolv (minimise), Biq Mac sparse (minimise) or OR-Library (maximise)."""
    name, sense = source.path.name, "min"
    if source.header:
        _choose(source, instance, 1)
        matrix = _qbsolv_matrix(source)
    else:
        source.require_plain_numbers()
        rows = range(len(source.row_starts))
        if source.row_widths[:1].tolist() == [1]:
            instances = _or_library_instances(source)
            chosen = _choose(source, instance, len(instances))
            rows, sense = instances[chosen - 1], "max"
            name += f"#{chosen}" if len(instances) > 1 else ""
        else:
            _choose(source, instance, 1)
        # These two conventions list half of a symmetric matrix.
        half = _sized_matrix(source, rows, "variables", "entries", width=3)
        matrix = csr_array(half + triu(half, k=1))

    entries = matrix.tocoo()
    pairs = np.column_stack([entries.row, entries.col]).astype(np.int64)
    named = np.column_stack([np.ones(len(pairs), bool), entries.row != entries.col])
    terms = Terms(
        starts=np.append(0, np.cumsum(named.sum(axis=1))),
        variables=pairs[named],
        states=np.ones(named.sum(), np.int64),
        weights=entries.data,
        hard=np.zeros(len(pairs), bool),
    )
    return Problem(
        name,
        Bits(matrix.shape[0]),
        sense,
        partial(_bilinear, matrix, False),
        terms=terms,
        factors=Groups(terms.starts, terms.variables),
    )


def _bilinear(matrix: csr_array, across: bool, X: np.ndarray) -> np.ndarray:
    """x'Mx for each row x, or x'M(1 - x) if `across`."""
    values = np.empty(len(X))
    step = max(8, 2**16 // X.shape[1])
    for at in range(0, len(X), step):
        rows = X[at : at + step]
        columns = (1 - rows if across else rows).T.astype(float, order="C")
        # Summed row by row, so a point's value does not depend on the batch around it.
        values[at : at + step] = np.multiply((matrix @ columns).T, rows, order="C").sum(axis=1)
    return values


def _choose(source: InstanceText, instance: int | None, count: int) -> int:
    if instance is None and count > 1:
        warnings.warn(
            f"{source.path} holds {count} instances; reading the first. "
            "Choose one with instance=N (--instance N).",
            stacklevel=4,
        )
    if instance is not None and instance > count:
        raise source.error(f"there is no instance {instance}: the file holds {count}.")
    return instance or 1


def _or_library_instances(source: InstanceText) -> list[range]:
    """The rows of each instance, from its `variables entries` line on."""
    claimed = source.count("instances", source.numbers[0], source.first_line, least=1)
    instances: list[range] = []
    row, total = 1, len(source.row_starts)
    while row < total:
        _, entries, line = _sizes(source, row, "variables", "entries")
        widths = source.row_widths[row + 1 : row + 1 + entries]
        _require_width(source, range(row + 1, row + 1 + len(widths)), 3)
        source.require_count("entries", entries, len(widths), line)
        instances.append(range(row, row + 1 + entries))
        row += 1 + entries
    source.require_count("instances", claimed, len(instances), source.first_line)
    return instances


def _qbsolv_matrix(source: InstanceText) -> csr_array:
    line = source.first_line
    if len(source.header) != 5:
        cause = "expected the header 'p qubo TOPOLOGY VARIABLES DIAGONALS COUPLERS'."
        raise source.error(cause, line)
    n = source.variable_count("variables", source.header[2], line)
    claimed = sum(source.count("entries", word, line) for word in source.header[3:])
    source.require_plain_numbers()
    rows = range(len(source.row_starts))
    _require_width(source, rows, 3)
    source.require_count("entries", claimed, len(rows), line)
    return _matrix(source, rows, n, first=0, width=3)


def _sizes(source: InstanceText, row: int, variables: str, entries: str) -> tuple[int, int, int]:
    """The two counts that a row claims, and its line."""
    if row >= len(source.row_starts):
        raise source.error(f"expected a line with the numbers of {variables} and {entries}.")
    at = source.row_starts[row]
    line = source.lines[at]
    if source.row_widths[row] != 2:
        raise source.error(f"expected two numbers here: how many {variables} and {entries}.", line)
    n = source.variable_count(variables, source.numbers[at], line)
    return n, source.count(entries, source.numbers[at + 1], line), line


def _sized_matrix(
    source: InstanceText, rows: range, variables: str, entries: str, width: int
) -> csr_array:
    """The matrix in `rows`, the first of which gives its size."""
    n, claimed, line = _sizes(source, rows.start, variables, entries)
    _require_width(source, rows[1:], width)
    source.require_count(entries, claimed, len(rows) - 1, line)
    return _matrix(source, rows[1:], n, first=1, width=width)


def _require_width(source: InstanceText, rows: range, width: int) -> None:
    widths = source.row_widths[rows.start : rows.stop]
    for row in np.flatnonzero(widths != width)[:1]:
        line = source.lines[source.row_starts[rows[row]]]
        raise source.error(f"expected three numbers, 'i j weight', but found {widths[row]}.", line)


def _matrix(source: InstanceText, rows: range, n: int, first: int, width: int) -> csr_array:
    """The upper triangular matrix of the entries in `rows`. Repeated entries add up."""
    starts = source.row_starts[rows.start : rows.stop]
    at = starts[:, None] + [0, 1]
    indices = source.numbers[at] - first
    source.require(
        (indices >= 0) & (indices < n) & (indices == np.floor(indices)),
        at,
        f"the index {{}} is out of range: this file's run from {first} to {n - 1 + first}.",
    )
    i, j = indices.astype(np.int32).T
    weights = source.numbers[starts + 2] if width == 3 else np.ones(len(starts))
    if width == 3:
        source.require_exact(starts + 2, times=2)
    listed = csr_array((weights, (i, j)), (n, n))
    # Formats that count from 1 list half of a symmetric matrix, but people also write all of it.
    if first == 1 and not (listed != listed.T).nnz:
        matrix = csr_array(triu(listed))
    else:
        matrix = csr_array((weights, (np.minimum(i, j), np.maximum(i, j))), (n, n))
    matrix.eliminate_zeros()
    return matrix
