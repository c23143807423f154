"""Pairwise counts and mutual information of discrete data."""

from typing import NamedTuple

import numpy as np

from depnet.arrays.kernels import in_threads, inlined, kernel, pack, popcount, uncounted

MISSING = -1
#: Rows of a matrix that are mirrored together, so that the writes fill whole cache lines.
_STRIP = 16


class Data(NamedTuple):
    """Rows of state numbers, stored by column, with binary columns bit-packed as well."""

    columns: np.ndarray  # (variables, rows) int16; MISSING for an empty cell
    sizes: np.ndarray  # (variables,) number of states
    ones: np.ndarray  # (variables, words) the rows that hold state 1
    known: np.ndarray  # (variables, words) the rows that are not missing
    one_counts: np.ndarray
    complete: np.ndarray  # (variables,) whether no cell is missing


def as_data(rows: np.ndarray, sizes: np.ndarray) -> Data:
    """Prepare (rows, variables) state numbers for counting."""
    columns = np.ascontiguousarray(rows.T, dtype=np.int16)
    step = 1 + 2**20 // max(len(rows), 1)  # small temporaries stay in cache
    blocks = [columns[start : start + step] for start in range(0, max(len(columns), 1), step)]
    ones = np.concatenate([pack(block == 1) for block in blocks])
    known = np.concatenate([pack(block != MISSING) for block in blocks])
    one_counts = np.bitwise_count(ones).sum(axis=1, dtype=np.int64)
    complete = np.bitwise_count(known).sum(axis=1) == len(rows)
    return Data(columns, np.array(sizes, dtype=np.int64), ones, known, one_counts, complete)


class Associations(NamedTuple):
    """Symmetric (variables, variables) matrices with a zero diagonal."""

    information: np.ndarray  # mutual information, in nats
    support: np.ndarray  # the number of rows in which both variables are known


def associations(data: Data) -> Associations:
    """The mutual information of every pair, each from the rows where both are known.

    >>> twins = as_data(np.array([[0, 0], [1, 1]]), np.array([2, 2]))
    >>> round(float(associations(twins).information[0, 1]), 3)
    0.693
    """
    n, rows = data.columns.shape
    counts = np.arange(rows + 1)
    x_log_x = counts * np.log(np.maximum(counts, 1))
    if data.complete.all() and (data.sizes == 2).all():
        return _bit_associations(data, x_log_x)
    found = Associations(np.zeros((n, n)), np.zeros((n, n), dtype=np.int32))
    most = data.sizes.max()
    steps = n * n * (10 + data.ones.shape[1] if most <= 2 else rows) / 2

    def fill(part: int, parts: int) -> None:
        _associations(data, x_log_x, *found, np.zeros((most, most), np.int64), part, parts)

    in_threads(fill, steps)
    return found


def _bit_associations(data: Data, x_log_x: np.ndarray) -> Associations:
    """The same numbers for bits with none missing, by loops that vectorise."""
    n, rows = data.columns.shape
    found = Associations(np.empty((n, n)), np.full((n, n), rows, dtype=np.int32))
    found.support.ravel()[:: n + 1] = 0
    job = np.ascontiguousarray(data.ones.T), data.one_counts, x_log_x, found.information
    in_threads(lambda *part: _bit_information(*job, *part), n * n * (4 + len(job[0])) / 4)
    return found


@kernel
def _bit_information(
    planes: np.ndarray,
    counts: np.ndarray,
    x_log_x: np.ndarray,
    information: np.ndarray,
    part: int,
    parts: int,
) -> None:
    n, total = len(counts), len(x_log_x) - 1
    together, margins = np.empty(n, dtype=np.int64), np.empty(n)
    for i in range(n):
        margins[i] = x_log_x[counts[i]] + x_log_x[total - counts[i]]
    for top in range(part * _STRIP, n, parts * _STRIP):
        bottom = min(top + _STRIP, n)
        for i in range(top, bottom):
            first, margin, row = counts[i], margins[i], information[i]
            for j in range(i):
                together[j] = 0
            for w in range(len(planes)):
                word, others = planes[w, i], planes[w]
                for j in range(i):
                    together[j] += popcount(word & others[j])
            for j in range(i):
                both, second = together[j], counts[j]
                # Unsigned, which spares the check for a negative index.
                scaled = (
                    x_log_x[np.uint64(both)] + x_log_x[np.uint64(total - first - second + both)]
                )
                scaled += x_log_x[np.uint64(first - both)] + x_log_x[np.uint64(second - both)]
                row[j] = scaled - margin - margins[j]
            whole = x_log_x[total]
            for j in range(i):
                row[j] = _nats(row[j] + whole, total)
            row[i] = 0.0
        for j in range(bottom):
            for i in range(max(top, j + 1), bottom):
                information[np.uint64(j), np.uint64(i)] = information[np.uint64(i), np.uint64(j)]


@inlined
def _nats(scaled: float, total: int) -> float:
    """Rounded, so that equal tables tie exactly whichever way their states are labelled."""
    return max(np.rint(scaled / max(total, 1) * 2.0**40) * 2.0**-40, 0.0)


@kernel
def entropies(data: Data) -> np.ndarray:
    """Each variable's entropy, in nats."""
    nats = np.zeros(len(data.sizes))
    for i in range(len(nats)):
        counts = count_states(data, i)
        total = counts.sum()
        for count in counts:
            if count:
                nats[i] -= count / total * np.log(count / total)
    return nats


@inlined
def count_pair(data: Data, i: int, j: int, out: np.ndarray) -> None:
    """Set `out[a, b]` to the number of rows with variable i in state a and j in state b."""
    ones, known = data.ones, data.known
    if data.sizes[i] == 2 and data.sizes[j] == 2:
        both = 0
        for w in range(ones.shape[1]):
            both += popcount(ones[i, w] & ones[j, w])
        first, second, total = data.one_counts[i], data.one_counts[j], data.columns.shape[1]
        if not (data.complete[i] and data.complete[j]):
            first = second = total = 0
            for w in range(ones.shape[1]):
                first += popcount(ones[i, w] & known[j, w])
                second += popcount(known[i, w] & ones[j, w])
                total += popcount(known[i, w] & known[j, w])
        out[0, 0], out[0, 1] = total - first - second + both, second - both
        out[1, 0], out[1, 1] = first - both, both
    else:
        out[: data.sizes[i], : data.sizes[j]] = 0
        for row in range(data.columns.shape[1]):
            a, b = data.columns[i, row], data.columns[j, row]
            if a != MISSING and b != MISSING:
                out[a, b] += 1


@kernel
def count_states(data: Data, i: int) -> np.ndarray:
    """How many rows have variable i in each of its states."""
    counts = np.zeros(data.sizes[i])
    if data.sizes[i] == 2 and data.complete[i]:
        counts[0], counts[1] = data.columns.shape[1] - data.one_counts[i], data.one_counts[i]
    else:
        for state in data.columns[i]:
            if state != MISSING:
                counts[state] += 1
    return counts


@kernel
def count_family(data: Data, child: int, parents: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The parent configurations seen, as sorted keys, and the child's counts under each.

    A key is a mixed-radix number whose last digit is the last parent's state. Rows in which
    the child or a parent is missing are left out.
    """
    size, cells = data.sizes[child], np.zeros(data.columns.shape[1], dtype=np.int64)
    usable = data.columns[child] != MISSING
    possible = 1
    for parent in parents:
        column, radix = data.columns[parent], data.sizes[parent]
        possible *= radix
        for row in range(len(cells)):
            cells[row] = cells[row] * radix + column[row]
            usable[row] &= column[row] != MISSING
    if possible <= len(cells):
        keys = np.arange(possible)
    else:
        keys = np.unique(cells[usable])
        cells = np.searchsorted(keys, cells)
    counts = np.zeros((len(keys), size))
    seen = np.zeros(len(keys), dtype=np.bool_)
    for row in range(len(cells)):
        if usable[row]:
            counts[cells[row], data.columns[child, row]] += 1
            seen[cells[row]] = True
    return keys[seen], counts[seen]


@uncounted
def _associations(
    data: Data,
    x_log_x: np.ndarray,
    information: np.ndarray,
    support: np.ndarray,
    table: np.ndarray,
    part: int,
    parts: int,
) -> None:
    sizes, ones, rows = data.sizes, data.ones, data.columns.shape[1]
    for i in range(part, len(sizes), parts):
        for j in range(i):
            if sizes[i] == 2 and sizes[j] == 2 and data.complete[i] and data.complete[j]:
                both, first, second, total = 0, data.one_counts[i], data.one_counts[j], rows
                for w in range(ones.shape[1]):
                    both += popcount(ones[i, w] & ones[j, w])
                scaled = x_log_x[both] + x_log_x[total - first - second + both]
                scaled += x_log_x[first - both] + x_log_x[second - both]
                scaled -= x_log_x[first] + x_log_x[total - first]
                scaled -= x_log_x[second] + x_log_x[total - second]
            else:
                count_pair(data, i, j, table)
                total, scaled = _sum_table(table, sizes[i], sizes[j], x_log_x)
            information[i, j] = information[j, i] = _nats(scaled + x_log_x[total], total)
            support[i, j] = support[j, i] = total


@inlined
def _sum_table(
    table: np.ndarray, height: int, width: int, x_log_x: np.ndarray
) -> tuple[int, float]:
    """The total count, and the sum of x ln x over the cells less that over both margins."""
    total, scaled = 0, 0.0
    for a in range(height):
        margin = 0
        for b in range(width):
            margin += table[a, b]
            scaled += x_log_x[table[a, b]]
        scaled -= x_log_x[margin]
        total += margin
    for b in range(width):
        margin = 0
        for a in range(height):
            margin += table[a, b]
        scaled -= x_log_x[margin]
    return total, scaled
