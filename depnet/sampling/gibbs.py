"""Ordered Gibbs sampling of a dependency network (Heckerman and others 2000)."""

import numpy as np

from depnet.arrays.cpds import MEAN, SOFTMAX, Conditionals, conditional, draw
from depnet.arrays.kernels import RANDOM_RANGE, in_threads, kernel, random_at, random_key, uncounted

# With binary variables and this many parents, a configuration is one byte and a CPD one lookup.
_LOOKUP_PARENTS = 8
_TOP_SHIFT = RANDOM_RANGE.bit_length() - 9  # leaves the top byte of a uniform
_LANES = 256  # chains that move in step, few enough for their states to stay in cache


def gibbs(
    cpds: Conditionals,
    starts: np.ndarray,
    order: np.ndarray,
    rng: np.random.Generator,
    *,
    burn_in: int,
    latency: int = 1,
    draws: int = 1,
) -> np.ndarray:
    """Run a chain from each row of `starts`; returns (chains, draws, variables).

    A sweep resamples the variables in `order`; the others keep their starting state, which is
    how evidence is given. The first draw follows `burn_in` sweeps, and each later one follows
    `latency` more. Chain c's update number t uses entry `t * chains + c` of one random stream,
    so the result depends on neither the kernel chosen nor the thread count.
    """
    starts = np.ascontiguousarray(starts, dtype=np.int16)
    order = np.ascontiguousarray(order, dtype=np.int64)
    sweeps = np.array([burn_in] + [latency] * (draws - 1))
    out = np.empty((len(starts), draws, len(cpds.sizes)), dtype=np.int16)
    job = (starts, order, sweeps, random_key(rng), out)
    updates = len(starts) * sweeps.sum() * len(order)
    if (cpds.sizes == 2).all() and np.diff(cpds.parent_starts).max() <= _LOOKUP_PARENTS:
        lookup = _lookup_tables(cpds)
        if len(starts) == 1:
            _one_binary_chain(*lookup, *job)
        else:
            in_threads(lambda *part: _many_binary_chains(*lookup, *job, *part), updates)
    else:
        most = cpds.sizes.max()
        in_threads(lambda *part: _any_chains(cpds, *job, np.empty(most), *part), 30 * updates)
    return out


@uncounted
def _any_chains(
    cpds: Conditionals,
    starts: np.ndarray,
    order: np.ndarray,
    sweeps: np.ndarray,
    key: int,
    out: np.ndarray,
    chances: np.ndarray,
    part: int,
    parts: int,
) -> None:
    for chain in range(part, len(starts), parts):
        position = chain
        for taken in range(len(sweeps)):
            state = out[chain, taken]
            for i in range(len(state)):
                state[i] = out[chain, taken - 1, i] if taken else starts[chain, i]
            for _ in range(sweeps[taken]):
                for i in order:
                    conditional(cpds, i, state, chances)
                    state[i] = draw(chances, cpds.sizes[i], random_at(key, position) / RANDOM_RANGE)
                    position += len(starts)


@kernel
def _lookup_tables(cpds: Conditionals) -> tuple[np.ndarray, np.ndarray]:
    """Each variable's parents, padded with a variable n that is always 0, and its P(state 0).

    Bit k of a table's column number is the state of parent k.
    """
    n, numbers = len(cpds.sizes), cpds.numbers
    parents = np.full((n, _LOOKUP_PARENTS), n, dtype=np.uint32)
    thresholds = np.empty((n, 1 << _LOOKUP_PARENTS), dtype=np.uint32)
    zero, state, chances = np.empty(1 << _LOOKUP_PARENTS), np.zeros(n, np.int16), np.empty(2)
    for i in range(n):
        count = cpds.parent_starts[i + 1] - cpds.parent_starts[i]
        for k in range(count):
            parents[i, k] = cpds.parents[cpds.parent_starts[i] + k]
        form, at = cpds.forms[i], cpds.number_starts[i]
        if count and form in (MEAN, SOFTMAX):
            # Each parent doubles the table, at one operation per entry.
            zero[0] = np.exp(numbers[at + 1] - numbers[at]) if form == SOFTMAX else 0.0
            for k in range(count):
                for given in (1, 0):
                    row, to = at + 2 + 4 * k + 2 * given, given << k
                    if form == SOFTMAX:
                        odds = np.exp(numbers[row + 1] - numbers[row])
                        for c in range(1 << k):
                            zero[to + c] = zero[c] * odds
                    else:
                        for c in range(1 << k):
                            zero[to + c] = zero[c] + numbers[row] / count
            if form == SOFTMAX:
                for c in range(1 << count):
                    zero[c] = 1 / (1 + zero[c])
        else:
            for c in range(1 << count):
                for k in range(count):
                    state[parents[i, k]] = (c >> k) & 1
                conditional(cpds, i, state, chances)
                zero[c] = chances[0]
        for c in range(1 << count):
            thresholds[i, c] = np.uint32(np.ceil(zero[c] * RANDOM_RANGE))
    return parents, thresholds


@kernel
def _one_binary_chain(
    parents: np.ndarray,
    thresholds: np.ndarray,
    starts: np.ndarray,
    order: np.ndarray,
    sweeps: np.ndarray,
    key: int,
    out: np.ndarray,
) -> None:
    n = len(parents)
    state = np.zeros(n + 1, dtype=np.uint8)
    for i in range(n):
        state[i] = starts[0, i]
    visits, uniforms = order.astype(np.uint32), np.empty(len(order), dtype=np.uint32)
    # A threshold's top byte nearly always decides, and those stay in cache at 2,000 variables.
    tops = np.empty((len(visits), thresholds.shape[1]), dtype=np.uint8)
    sources = np.empty((len(visits), _LOOKUP_PARENTS), dtype=np.uint32)
    for t in range(len(visits)):
        for cell in range(tops.shape[1]):
            tops[t, cell] = min(thresholds[visits[t], cell] >> _TOP_SHIFT, 255)
        for k in range(_LOOKUP_PARENTS):
            sources[t, k] = parents[visits[t], k]
    position = 0
    for taken in range(len(sweeps)):
        for _ in range(sweeps[taken]):
            for t in range(len(visits)):
                uniforms[t] = random_at(key, position + t)
            position += len(visits)
            for t in range(len(visits)):
                i, cell = visits[t], 0
                for k in range(_LOOKUP_PARENTS):
                    cell |= state[sources[t, k]] << k
                top, limit = uniforms[t] >> _TOP_SHIFT, tops[t, np.uint8(cell)]
                state[i] = top > limit
                if top == limit:
                    state[i] = uniforms[t] >= thresholds[i, np.uint8(cell)]
        for i in range(n):
            out[0, taken, i] = state[i]


@kernel
def _many_binary_chains(
    parents: np.ndarray,
    thresholds: np.ndarray,
    starts: np.ndarray,
    order: np.ndarray,
    sweeps: np.ndarray,
    key: int,
    out: np.ndarray,
    part: int,
    parts: int,
) -> None:
    chains, n = starts.shape
    states = np.zeros((n + 1, _LANES), dtype=np.uint8)
    words = states.view(np.uint64)  # eight chains to a word
    cells, limits = np.zeros(_LANES, dtype=np.uint8), np.empty(_LANES, dtype=np.uint32)
    cell_words = cells.view(np.uint64)
    end = chains * (part + 1) // parts
    for first in range(chains * part // parts, end, _LANES):
        lanes, position = min(_LANES, end - first), first
        for i in range(n):
            for lane in range(lanes):
                states[i, lane] = starts[np.uint64(first + lane), i]
        for taken in range(len(sweeps)):
            for _ in range(sweeps[taken]):
                for i in order:
                    cell_words[:] = 0
                    for k in range(_LOOKUP_PARENTS):
                        parent = parents[i, k]
                        for w in range((lanes + 7) // 8):
                            cell_words[w] |= words[parent, w] << np.uint64(k)
                    row = np.uint32(i)
                    for lane in range(lanes):
                        limits[lane] = thresholds[row, cells[lane]]
                    for lane in range(lanes):
                        states[row, lane] = random_at(key, position + lane) >= limits[lane]
                    position += chains
            for lane in range(lanes):
                point = out[first + lane, taken]
                for i in range(n):
                    point[i] = states[i, lane]
