"""The compiled loops of the annealer."""

from typing import NamedTuple

import numpy as np

from depnet.arrays.kernels import RANDOM_RANGE, inlined, kernel, random_at, uncounted

_HOPELESS = 18.0  # a loss of this many temperatures is accepted once in 65 million tries


class IndexedTerms(NamedTuple):
    """Terms as in `problems.Terms`, with the terms that use each (variable, state)."""

    sizes: np.ndarray
    starts: np.ndarray
    variables: np.ndarray
    states: np.ndarray
    weights: np.ndarray
    first_literal: np.ndarray
    use_starts: np.ndarray
    uses: np.ndarray
    blocks: np.ndarray  # rewarding terms that are too large to reach one change at a time


class Couplings(NamedTuple):
    """value(x) = constant + linear @ x + the sum over pairs of weight * x_i * x_j."""

    linear: np.ndarray
    starts: np.ndarray
    others: np.ndarray
    weights: np.ndarray


@kernel
def _unmet(model: IndexedTerms, row: np.ndarray) -> np.ndarray:
    """How many of each term's literals do not hold."""
    unmet = np.zeros(len(model.weights), dtype=np.int32)
    for t in range(len(unmet)):
        for at in range(model.starts[t], model.starts[t + 1]):
            unmet[t] += row[model.variables[at]] != model.states[at]
    return unmet


@inlined
def _gain(model: IndexedTerms, unmet: np.ndarray, i: int, old: int, new: int) -> float:
    gain, first = 0.0, model.first_literal[i]
    for at in range(model.use_starts[first + old], model.use_starts[first + old + 1]):
        t = np.uint64(model.uses[at])
        gain -= model.weights[t] * (unmet[t] == 0)
    for at in range(model.use_starts[first + new], model.use_starts[first + new + 1]):
        t = np.uint64(model.uses[at])
        gain += model.weights[t] * (unmet[t] == 1)
    return gain


@uncounted
def _change(model: IndexedTerms, unmet: np.ndarray, row: np.ndarray, i: int, new: int) -> float:
    old, first = row[i], model.first_literal[i]
    if old == new:
        return 0.0
    gain = _gain(model, unmet, i, old, new)
    for at in range(model.use_starts[first + old], model.use_starts[first + old + 1]):
        unmet[model.uses[at]] += 1
    for at in range(model.use_starts[first + new], model.use_starts[first + new + 1]):
        unmet[model.uses[at]] -= 1
    row[i] = new
    return gain


@inlined
def _accepts(gain: float, temperature: float, key: int, position: int) -> bool:
    """Metropolis's rule, except that a tie is sometimes refused, so that sweeps cannot cycle."""
    if gain > 0 or gain < -_HOPELESS * temperature:
        return gain > 0
    uniform = random_at(key, position) / RANDOM_RANGE
    if gain == 0:
        return uniform < 0.9
    loss = -gain / temperature
    # The series bounds exp(loss) from below, which settles most cases without computing it.
    if uniform * (1 + loss * (1 + loss * (0.5 + loss / 6))) > 1:
        return False
    return uniform < np.exp(-loss)


@kernel
def value(model: IndexedTerms, row: np.ndarray) -> float:
    total, unmet = 0.0, _unmet(model, row)
    for t in range(len(unmet)):
        total += model.weights[t] * (unmet[t] == 0)
    return total


@kernel
def move_costs(model: IndexedTerms, row: np.ndarray) -> np.ndarray:
    unmet, costs = _unmet(model, row), np.zeros(len(row))
    for i in range(len(row)):
        if model.sizes[i] > 1:
            costs[i] = -_gain(model, unmet, i, row[i], (row[i] + 1) % model.sizes[i])
    return costs


@kernel
def anneal(model: IndexedTerms, row: np.ndarray, temperatures: np.ndarray, key: int) -> None:
    _anneal(model, _unmet(model, row), row, row.copy(), temperatures, key)


@uncounted
def _anneal(
    model: IndexedTerms,
    unmet: np.ndarray,
    row: np.ndarray,
    before: np.ndarray,
    temperatures: np.ndarray,
    key: int,
) -> None:
    position = 0
    for temperature in temperatures:
        for i in range(len(row)):
            size, position = model.sizes[i], position + 2
            if size > 1:
                new = 1 - row[i]
                if size > 2:
                    new = (row[i] + 1 + random_at(key, position + 1) % (size - 1)) % size
                if _accepts(_gain(model, unmet, i, row[i], new), temperature, key, position):
                    _change(model, unmet, row, i, new)
        for _ in range(min(len(model.blocks), 1 + len(row) // 4)):
            position += 2
            t = model.blocks[random_at(key, position + 1) % len(model.blocks)]
            gain, holds = 0.0, unmet[t] == 0
            # Make the whole term hold; if it does already, move all of it elsewhere.
            for at in range(model.starts[t], model.starts[t + 1]):
                i = model.variables[at]
                before[i] = row[i]
                gain += _change(model, unmet, row, i, (model.states[at] + holds) % model.sizes[i])
            if not _accepts(gain, temperature, key, position):
                for at in range(model.starts[t], model.starts[t + 1]):
                    _change(model, unmet, row, model.variables[at], before[model.variables[at]])


@kernel
def merge(model: IndexedTerms, best: np.ndarray, row: np.ndarray) -> float:
    """Partition crossover: differing variables that share no term are decided apart."""
    unmet, before = _unmet(model, best), best.copy()
    waiting, part, total = best != row, np.empty(len(row), dtype=np.int64), 0.0
    for seed in range(len(row)):
        if not waiting[seed]:
            continue
        part[0], waiting[seed] = seed, False
        size, done, gain = 1, 0, 0.0
        while done < size:
            i = part[done]
            done += 1
            gain += _change(model, unmet, best, i, np.int64(row[i]))
            first, last = model.first_literal[i], model.first_literal[i + 1]
            for t in model.uses[model.use_starts[first] : model.use_starts[last]]:
                for j in model.variables[model.starts[t] : model.starts[t + 1]]:
                    if waiting[j]:
                        part[size], waiting[j] = j, False
                        size += 1
        if gain < 0:
            for i in part[:size]:
                _change(model, unmet, best, i, np.int64(before[i]))
        total += max(gain, 0.0)
    return total


@kernel
def couplings_of(model: IndexedTerms) -> Couplings:
    """The same function of bits, from terms of at most two literals."""
    n = len(model.sizes)
    linear, pending = np.zeros(n), np.zeros(n)
    starts, others = np.zeros(n + 1, dtype=np.int64), np.empty(len(model.uses), dtype=np.uint32)
    weights, listed, count = np.empty(len(model.uses)), np.full(n, -1), 0
    for i in range(n):
        for state in range(2):
            for use in range(model.use_starts[2 * i + state], model.use_starts[2 * i + state + 1]):
                t = model.uses[use]
                weight = at_zero = model.weights[t] * (2 * state - 1)
                for at in range(model.starts[t], model.starts[t + 1]):
                    j = model.variables[at]
                    if j != i:
                        at_zero *= 1 - model.states[at]
                        pending[j] += weight * (2 * model.states[at] - 1)
                        if listed[j] != i:
                            listed[j], others[count] = i, j
                            count += 1
                linear[i] += at_zero
        starts[i + 1] = count
        for at in range(starts[i], count):
            weights[at], pending[others[at]] = pending[others[at]], 0.0
    return Couplings(linear, starts, others, weights)


@kernel
def anneal_quadratic(pairs: Couplings, row: np.ndarray, temperatures: np.ndarray, key: int) -> None:
    """As `anneal`, keeping each variable's field up to date so that a refusal costs nothing."""
    starts, others, weights = pairs.starts, pairs.others, pairs.weights
    field, position = pairs.linear.copy(), 0
    for i in range(len(row)):
        for at in range(starts[i], starts[i + 1]):
            field[others[at]] += weights[at] * row[i]
    for temperature in temperatures:
        for i in range(len(row)):
            direction = 1.0 - 2.0 * row[i]
            if _accepts(field[i] * direction, temperature, key, position + i):
                row[i] ^= 1
                for at in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
                    field[others[at]] += weights[at] * direction
        position += len(row)
