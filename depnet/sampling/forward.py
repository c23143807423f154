"""Sampling a Bayesian network: an acyclic network whose CPDs multiply to its joint distribution."""

from collections.abc import Hashable, Sequence
from graphlib import CycleError, TopologicalSorter

import numpy as np

from depnet.arrays.cpds import TREE, Conditionals, conditional, draw
from depnet.arrays.kernels import (
    RANDOM_RANGE,
    in_threads,
    inlined,
    kernel,
    random_at,
    random_key,
    uncounted,
)
from depnet.arrays.structure import Structure
from depnet.sampling.gibbs import gibbs


def logic_sample(
    cpds: Conditionals,
    count: int,
    rng: np.random.Generator,
    names: Sequence[Hashable] | None = None,
) -> np.ndarray:
    """Probabilistic logic sampling (Henrion 1988): `count` exact, independent rows.

    Each variable is drawn after its parents. A cycle is refused, and told in `names`.
    """
    n = len(cpds.sizes)
    order = _parents_first(*children_of(cpds.structure), cpds.parent_starts)
    if len(order) < n:
        cycle = " -> ".join(str(names[i] if names else i) for i in find_cycle(cpds.structure))
        raise ValueError(
            f"logic sampling needs an acyclic network, but this one has the cycle {cycle}; "
            "use Gibbs sampling."
        )
    if (cpds.forms == TREE).all():
        return np.ascontiguousarray(_down_trees(cpds, order, count, random_key(rng)).T)
    # One sweep in this order never reads a state that it has not just drawn.
    return gibbs(cpds, np.zeros((count, n), dtype=np.int16), order, rng, burn_in=1)[:, 0]


def blanket_gibbs(
    cpds: Conditionals,
    starts: np.ndarray,
    order: np.ndarray,
    rng: np.random.Generator,
    *,
    burn_in: int,
    latency: int = 1,
    draws: int = 1,
) -> np.ndarray:
    """As `gibbs`, for a Bayesian network (Pearl 1987).

    There a CPD is not yet the variable's distribution given all the others: that is
    proportional to its own CPD times those of its children.
    """
    sweeps = np.array([burn_in] + [latency] * (draws - 1))
    out = np.empty((len(starts), draws, len(cpds.sizes)), dtype=np.int16)
    chains = np.array(starts, dtype=np.int16, order="C"), np.array(order, dtype=np.int64), sweeps
    job = (cpds, *children_of(cpds.structure), *chains, random_key(rng), out)
    in_threads(
        lambda *part: _chains(*job, *np.empty((2, cpds.sizes.max())), *part),
        steps=100 * len(starts) * sweeps.sum() * len(order),
    )
    return out


def children_of(structure: Structure) -> Structure:
    """The same graph with its arcs reversed."""
    n = len(structure.starts) - 1
    children = np.repeat(np.arange(n), np.diff(structure.starts))
    starts = np.append(0, np.bincount(structure.parents, minlength=n).cumsum())
    return Structure(starts, children[np.argsort(structure.parents, kind="stable")])


def is_acyclic(structure: Structure) -> bool:
    placed = _parents_first(*children_of(structure), structure.starts)
    return len(placed) == len(structure.starts) - 1


def find_cycle(structure: Structure) -> list[int]:
    """Empty if there is none. Slower than `is_acyclic`, but with nothing to compile."""
    graph = {i: structure.parents_of(i).tolist() for i in range(len(structure.starts) - 1)}
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return error.args[1]
    return []


@kernel
def _parents_first(
    child_starts: np.ndarray, children: np.ndarray, parent_starts: np.ndarray
) -> np.ndarray:
    """A topological order, which leaves out the variables on or below a cycle."""
    n = len(parent_starts) - 1
    waiting, order = np.empty(n, dtype=np.int64), np.empty(n, dtype=np.int64)
    done = placed = 0
    for i in range(n):
        waiting[i] = parent_starts[i + 1] - parent_starts[i]
        order[placed] = i
        placed += waiting[i] == 0
    while done < placed:
        for child in children[child_starts[order[done]] : child_starts[order[done] + 1]]:
            waiting[child] -= 1
            if waiting[child] == 0:
                order[placed] = child
                placed += 1
        done += 1
    return order[:placed]


@kernel
def _down_trees(cpds: Conditionals, order: np.ndarray, count: int, key: int) -> np.ndarray:
    """The columns that one sweep of `gibbs` gives. Here all rows pass a node together."""
    columns, nodes = np.empty((len(order), count), dtype=np.int16), np.empty(count, dtype=np.int32)
    for turn, i in enumerate(order):
        keys, size = cpds.keys[cpds.key_starts[i] : cpds.key_starts[i + 1]], cpds.sizes[i]
        nodes[:] = 0
        for node in range(len(keys) // 4):
            if keys[4 * node] >= 0:
                tested = columns[cpds.parents[cpds.parent_starts[i] + keys[4 * node]]]
                state, here = np.int16(keys[4 * node + 1]), np.int32(node)
                if_equal, if_not = np.int32(keys[4 * node + 2]), np.int32(keys[4 * node + 3])
                for row in range(count):
                    following = if_equal if tested[row] == state else if_not
                    nodes[row] = following if nodes[row] == here else nodes[row]
        numbers = cpds.numbers[cpds.number_starts[i] :]
        for row in range(count):
            uniform, reached, drawn = random_at(key, turn * count + row) / RANDOM_RANGE, 0.0, 0
            for s in range(size - 1):
                reached += numbers[np.uint64(nodes[row] * size + s)]
                drawn += uniform >= reached
            columns[i, row] = drawn
    return columns


@inlined
def blanket_conditional(
    cpds: Conditionals,
    child_starts: np.ndarray,
    children: np.ndarray,
    i: int,
    state: np.ndarray,
    chances: np.ndarray,
    factor: np.ndarray,
) -> None:
    """Write P(variable i | all others) to `chances`. Overwrites `factor` and `state[i]`."""
    size = cpds.sizes[i]
    for s in range(size):
        chances[s] = 1.0
    # Its own CPD, then each child's: a single call site halves the time to compile.
    for c in range(child_starts[i] - 1, child_starts[i + 1]):
        owner, total = i if c < child_starts[i] else children[c], 0.0
        for s in range(size):
            state[i] = s
            if s == 0 or owner != i:
                conditional(cpds, owner, state, factor)
            # The floor lets a chain walk out of an impossible starting state.
            chances[s] *= max(factor[state[owner]], 1e-100)
            total += chances[s]
        for s in range(size):
            chances[s] /= total


@uncounted
def _chains(
    cpds: Conditionals,
    child_starts: np.ndarray,
    children: np.ndarray,
    states: np.ndarray,
    order: np.ndarray,
    sweeps: np.ndarray,
    key: int,
    out: np.ndarray,
    chances: np.ndarray,
    factor: np.ndarray,
    part: int,
    parts: int,
) -> None:
    for chain in range(part, len(states), parts):
        state, position = states[chain], chain
        for taken in range(len(sweeps)):
            for _ in range(sweeps[taken]):
                for i in order:
                    blanket_conditional(cpds, child_starts, children, i, state, chances, factor)
                    state[i] = draw(chances, cpds.sizes[i], random_at(key, position) / RANDOM_RANGE)
                    position += len(states)
            for i in range(len(state)):
                out[chain, taken, i] = state[i]
