"""Conditional probability distributions in the flat form that kernels read.

Every CPD has one of six forms. A CPD is its form, float `numbers` and integer `keys`:

mean      `numbers` has a column per state. Row 0 is the marginal, used if there is no parent;
          then comes P(child | parent = s) for each parent and each of its states. Averaged.
softmax   Laid out as mean, but row 0 is a bias and the rest are weights. Summed, then softmax.
noisy-or  `numbers` is the leak, then each parent's probability of firing. `keys` is the child's
          active state, then each parent's.
table     `keys` lists parent configurations as sorted mixed-radix numbers, last parent fastest.
          `numbers` has a row for configurations not listed, then one for each key.
tree      `keys` has four entries per node: the parent tested (by position; -1 at a leaf), the
          state, and the next node, a later one, if equal and if not. `numbers` has a row per node.
product   `numbers` is tables of logarithms, a column per state. Summed, then softmax. For each,
          `keys` has its offset, its number of parents, and each one's position and stride.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from depnet.arrays.kernels import inlined, uncounted
from depnet.arrays.structure import Structure, join

FORMS = ("mean", "softmax", "noisy-or", "table", "tree", "product")
MEAN, SOFTMAX, NOISY_OR, TABLE, TREE, PRODUCT = range(len(FORMS))


class Packed(NamedTuple):
    """One variable's CPD."""

    form: int
    numbers: np.ndarray
    keys: np.ndarray


class Conditionals(NamedTuple):
    """The CPDs of all variables, end to end."""

    sizes: np.ndarray
    parent_starts: np.ndarray
    parents: np.ndarray
    forms: np.ndarray
    number_starts: np.ndarray
    numbers: np.ndarray
    key_starts: np.ndarray
    keys: np.ndarray

    @staticmethod
    def joined(sizes: np.ndarray, structure: Structure, cpds: Sequence[Packed]) -> Conditionals:
        return Conditionals(
            np.array(sizes, dtype=np.int64),
            *structure,
            np.array([cpd.form for cpd in cpds], dtype=np.int64),
            *join([cpd.numbers for cpd in cpds], np.float64),
            *join([cpd.keys for cpd in cpds], np.int64),
        )

    @property
    def structure(self) -> Structure:
        return Structure(self.parent_starts, self.parents)

    def of(self, i: int) -> Packed:
        return Packed(
            int(self.forms[i]),
            self.numbers[self.number_starts[i] : self.number_starts[i + 1]],
            self.keys[self.key_starts[i] : self.key_starts[i + 1]],
        )


def probabilities(cpds: Conditionals, i: int, rows: np.ndarray) -> np.ndarray:
    """P(variable i | its parents) for each row, as (rows, states). No parent may be missing."""
    if cpds.forms[i] == SOFTMAX:
        return _softmax(cpds, i, rows)
    out = np.empty((len(rows), cpds.sizes[i]))
    _probabilities(cpds, i, np.ascontiguousarray(rows, dtype=np.int16), out)
    return out


def family_probabilities(cpd: Packed, sizes: Sequence[int], rows: np.ndarray) -> np.ndarray:
    """As `probabilities`, from the parents' states alone. `sizes` is theirs, then the child's."""
    k, unused = len(sizes) - 1, Packed(TABLE, np.empty(0), np.empty(0))
    structure = Structure.from_lists([*[range(0)] * k, range(k)])
    return probabilities(
        Conditionals.joined(np.array(sizes), structure, [*[unused] * k, cpd]), k, rows
    )


def _softmax(cpds: Conditionals, i: int, rows: np.ndarray) -> np.ndarray:
    """The default gate's form is read without a kernel, so that its first use compiles nothing."""
    weights = cpds.of(i).numbers.reshape(-1, cpds.sizes[i])
    logs, at = np.tile(weights[0], (len(rows), 1)), 1
    for parent in cpds.structure.parents_of(i).tolist():
        logs += weights[at:].take(rows[:, parent].astype(np.intp), axis=0)
        at += cpds.sizes[parent]
    shares = np.exp(logs - logs.max(axis=1, keepdims=True))
    return shares / shares.sum(axis=1, keepdims=True)


@uncounted
def _probabilities(cpds: Conditionals, i: int, rows: np.ndarray, out: np.ndarray) -> None:
    for r in range(len(rows)):
        conditional(cpds, i, rows[r], out[r])


@inlined
def conditional(cpds: Conditionals, i: int, state: np.ndarray, out: np.ndarray) -> None:
    """Write P(variable i | its parents in `state`) to the front of `out`."""
    sizes, parents, numbers, keys = cpds.sizes, cpds.parents, cpds.numbers, cpds.keys
    size, form, at, key_at = sizes[i], cpds.forms[i], cpds.number_starts[i], cpds.key_starts[i]
    first, last, key_end = cpds.parent_starts[i], cpds.parent_starts[i + 1], cpds.key_starts[i + 1]
    if form == NOISY_OR:
        quiet = 1 - numbers[at]
        for k in range(last - first):
            if state[parents[first + k]] == keys[key_at + 1 + k]:
                quiet *= 1 - numbers[at + 1 + k]
        out[keys[key_at]], out[1 - keys[key_at]] = 1 - quiet, quiet
    elif form in (MEAN, SOFTMAX, PRODUCT):
        if form == PRODUCT:
            for s in range(size):
                out[s] = 0.0
            while key_at < key_end:
                row, end = at + keys[key_at], key_at + 2 + 2 * keys[key_at + 1]
                for k in range(key_at + 2, end, 2):
                    row += state[parents[first + keys[k]]] * keys[k + 1]
                for s in range(size):
                    out[s] += numbers[row + s]
                key_at = end
        else:
            for s in range(size):
                out[s] = numbers[at + s] if form == SOFTMAX or first == last else 0.0
            at += size
            for p in range(first, last):
                row = at + state[parents[p]] * size
                for s in range(size):
                    out[s] += numbers[row + s]
                at += sizes[parents[p]] * size
        top, total = out[0], 0.0
        for s in range(size):
            top = max(top, out[s])
        for s in range(size):
            if form != MEAN:
                out[s] = np.exp(out[s] - top)
            total += out[s]
        for s in range(size):
            out[s] /= total
    else:
        row = 0
        if form == TABLE:
            key = 0
            for p in range(first, last):
                key = key * sizes[parents[p]] + state[parents[p]]
            row = _find(keys, key_at, key_end, key) + 1
        else:
            while keys[key_at + 4 * row] >= 0:
                node = key_at + 4 * row
                is_equal = state[parents[first + keys[node]]] == keys[node + 1]
                row = keys[node + 2] if is_equal else keys[node + 3]
        for s in range(size):
            out[s] = numbers[at + row * size + s]


@inlined
def _find(keys: np.ndarray, start: int, end: int, key: int) -> int:
    """The position of `key` in the sorted `keys[start:end]`, or -1."""
    low, high = start, end
    if key < end - start and keys[start + key] == key:  # a full table needs no search
        low = high = start + key
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if keys[middle] < key else (low, middle)
    return low - start if low < end and keys[low] == key else -1


@inlined
def draw(chances: np.ndarray, size: int, uniform: float) -> int:
    """The state whose stretch of the cumulative `chances` holds `uniform`."""
    state, reached = 0, chances[0]
    while uniform >= reached and state < size - 1:
        state += 1
        reached += chances[state]
    return state
