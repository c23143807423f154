"""New points from old ones, by copying whole neighbourhoods of a network between them.

A Gibbs step cannot move variables that hold one another in place. This is a cluster move (Wolff
1989) between two points (Houdayer 2001), on the pairwise statistics of the network's links.
"""

from typing import NamedTuple

import numpy as np

from depnet.arrays.kernels import (
    RANDOM_RANGE,
    in_threads,
    inlined,
    kernel,
    random_at,
    random_key,
    uncounted,
)
from depnet.arrays.statistics import Data, count_pair
from depnet.arrays.structure import Structure

#: A point takes up to one block for this many variables, but none once this share has changed.
#: With fewer blocks, poor ones ride along with good recipients and take over wide problems.
_VARIABLES_PER_BLOCK, _MOST_CHANGED = 3, 0.2
#: Further tries for a point that is still a plain copy, which would waste an evaluation.
_RETRIES = 10
_RANGE = np.uint64(RANDOM_RANGE)


class _Bonds(NamedTuple):
    """Variable i's links are `starts[i]:starts[i + 1]`, whichever way they point.

    Link k leads to `neighbours[k]`. With i in state a and that neighbour in state b, the root of
    N(a, b) is `roots[offsets[k] + a * (the neighbour's number of states) + b]`.
    """

    starts: np.ndarray
    neighbours: np.ndarray
    offsets: np.ndarray
    roots: np.ndarray


def move_blocks(
    data: Data,
    structure: Structure,
    recipients: np.ndarray,
    donors: np.ndarray,
    flips: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """The rows of `data` that are numbered in `recipients`, each with blocks of the `donors`.

    A block starts at a random variable in which a random donor differs. When variable i goes from
    the recipient's state a to the donor's a', a neighbour follows from b to b' with probability

        1 - sqrt(N(a, b') N(a', b) / (N(a, b) N(a', b'))),

    or never if that is negative; N counts the rows with both states, plus 1. So a block grows
    along the links that leaving it half copied would break, as far as the evidence goes.

    The first `flips` recipients instead take one block from a made-up donor that differs
    everywhere, which can bring in a block that no row has.
    """
    rows = np.ascontiguousarray(data.columns.T)
    points, n = rows[recipients], len(data.sizes)
    tries = (max(n / _VARIABLES_PER_BLOCK, 1) + rng.random(len(points))).astype(np.int64)
    tries[:flips] = 1
    job = (_bonds(data, structure), data.sizes, rows, donors, tries, flips, random_key(rng))

    def move(part: int, parts: int) -> None:
        block, states = np.empty(n + 1, dtype=np.uint32), np.empty((2, n + 1), dtype=np.int16)
        _move(*job, points, block, *states, part, parts)

    in_threads(move, steps=10 * points.size)
    return points


@kernel
def _bonds(data: Data, structure: Structure) -> _Bonds:
    sizes, n, (parent_starts, parents) = data.sizes, len(data.sizes), structure
    starts, is_single = np.zeros(n + 2, dtype=np.int64), np.ones(len(parents), dtype=np.bool_)
    cells = 0
    for i in range(n):
        for arc in range(parent_starts[i], parent_starts[i + 1]):
            j = parents[arc]
            for back in range(parent_starts[j], parent_starts[j + 1]):
                is_single[arc] &= parents[back] != i
            starts[i + 2] += 1
            starts[j + 2] += is_single[arc]
            cells += 2 * sizes[i] * sizes[j]
    for i in range(n):
        starts[i + 2] += starts[i + 1]
    neighbours, offsets = np.empty(starts[-1], np.uint32), np.empty(starts[-1], np.uint64)
    roots, at = np.empty(cells, dtype=np.float32), 0
    table = np.zeros((sizes.max(), sizes.max()), dtype=np.int64)
    for i in range(n):
        for arc in range(parent_starts[i], parent_starts[i + 1]):
            one, other = i, parents[arc]
            count_pair(data, one, other, table)
            for turned in range(1 + is_single[arc]):
                neighbours[starts[one + 1]], offsets[starts[one + 1]] = other, at
                starts[one + 1] += 1  # which ends as the start of the next variable
                for a in range(sizes[one]):
                    for b in range(sizes[other]):
                        roots[at] = np.sqrt(1 + (table[b, a] if turned else table[a, b]))
                        at += 1
                one, other = other, one
    return _Bonds(starts, neighbours, offsets, roots)


@uncounted
def _move(
    bonds: _Bonds,
    sizes: np.ndarray,
    rows: np.ndarray,
    donors: np.ndarray,
    tries: np.ndarray,
    flips: int,
    key: int,
    points: np.ndarray,
    block: np.ndarray,
    left_states: np.ndarray,
    opposite: np.ndarray,
    part: int,
    parts: int,
) -> None:
    n = len(sizes)
    for p in range(part, len(points), parts):
        point, position, changed = points[p], p << 40, 0
        for i in range(n if p < flips else 0):
            state = point[i] + 1 + random_at(key, position + i) * (sizes[i] - 1) // RANDOM_RANGE
            opposite[i] = state - sizes[i] * (state >= sizes[i])
        position += n
        for attempt in range(tries[p] + _RETRIES):
            if changed > (_MOST_CHANGED * n if attempt < tries[p] else 0):
                break
            scaled = np.uint64(random_at(key, position) * n)  # its fraction picks the donor
            first = scaled // _RANGE
            giver = np.uint64(donors[scaled % _RANGE * np.uint64(len(donors)) // _RANGE])
            donor = opposite if p < flips else rows[giver]
            position += 1
            if point[first] != donor[first]:
                block[0], left_states[0], point[first] = first, point[first], donor[first]
                changed += _grow(bonds, sizes, point, donor, block, left_states, key, position)
                position += len(bonds.neighbours)


@inlined
def _grow(
    bonds: _Bonds,
    sizes: np.ndarray,
    point: np.ndarray,
    donor: np.ndarray,
    block: np.ndarray,
    left_states: np.ndarray,
    key: int,
    position: int,
) -> int:
    """Go on from the first variable of `block`, which has moved. Returns the block's size."""
    roots, done, size = bonds.roots, 0, 1
    while done < size:
        i, left = block[np.uint64(done)], left_states[np.uint64(done)]
        done += 1
        # Unsigned indices need no check.
        for link in range(bonds.starts[i], bonds.starts[i + 1]):
            j, offset = bonds.neighbours[np.uint64(link)], bonds.offsets[np.uint64(link)]
            own, given = np.uint64(point[j]), np.uint64(donor[j])
            before = offset + np.uint64(left * sizes[j])
            after = offset + np.uint64(donor[i] * sizes[j])
            whole = roots[before + own] * roots[after + given]
            broken = roots[before + given] * roots[after + own]
            # Where the donor agrees the two products are equal, so nothing joins twice.
            if random_at(key, position + link) / RANDOM_RANGE * whole > broken:
                block[np.uint64(size)], left_states[np.uint64(size)], point[j] = j, own, given
                size += 1
    return size
