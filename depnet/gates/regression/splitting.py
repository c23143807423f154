"""Grow one regression tree.

A node cuts a parent's range into even buckets from a random start, and splits at the best edge of
any. Two buckets make an extremely randomised tree (Geurts, Ernst and Wehenkel 2006), and many make
nearly Breiman's (2001). scikit-learn's trees take several times as long, and a second to import.
"""

from typing import NamedTuple

import numpy as np

from depnet.arrays.kernels import RANDOM_RANGE, random_at, random_key, uncounted

_BREADTH = 3  # times the root of their number: the most parents that a node could try


class Style(NamedTuple):
    buckets: int
    share: float  # of the parents, that a node tries
    is_stacked: bool = False  # whether it may split on the additive model's prediction too


def split_rows(
    ranks: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    style: Style,
    least: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """The `tested`, `thresholds` and `right` of a `Forest` of one tree, from (rows, parents) whole
    numbers and (rows, outputs) targets. A leaf has at `least` so many rows, counting those that
    have no weight, and so no say in the splits."""
    rows, parents = ranks.shape
    centred = targets - weights @ targets / weights.sum()
    amounts = np.column_stack([weights, centred * weights[:, None]])
    squares = (centred * amounts[:, 1:]).sum(axis=1)
    nodes = np.zeros((3, 2 * (rows // least) + 1), dtype=np.int64)
    count = _grow(
        np.ascontiguousarray(ranks.T, dtype=np.int32),
        np.ascontiguousarray(amounts),
        squares,
        max(round(style.share * min(parents, _BREADTH * parents**0.5)), 1),
        least,
        1e-9 * squares.sum(),
        random_key(rng),
        np.argsort(weights == 0, kind="stable").astype(np.uint32),
        np.arange(parents),
        np.empty(rows, dtype=np.uint32),
        np.empty(style.buckets, dtype=np.int64),
        np.empty((style.buckets + 2, amounts.shape[1])),
        np.zeros((nodes.shape[1], 3), dtype=np.int64),
        nodes,
    )
    return nodes[:, :count]


@uncounted
def _grow(
    ranks: np.ndarray,
    amounts: np.ndarray,  # (rows, 1 + outputs): the weight, and the weighted targets
    squares: np.ndarray,
    tries: int,
    least: int,
    negligible: float,
    key: int,
    order: np.ndarray,  # of the rows. A node's lie together, first those that have weight
    turns: np.ndarray,  # of the parents
    own: np.ndarray,  # room for a node's ranks, buckets or rows
    counts: np.ndarray,  # of the rows in each bucket
    sums: np.ndarray,  # of the amounts in each bucket, then in all, then in those passed
    waiting: np.ndarray,  # each node's first and last row, and the node whose right side it is
    nodes: np.ndarray,
) -> int:
    width, node, depth, draws = len(sums[0]), 0, 1, 0
    total, passed = sums[-2], sums[-1]
    waiting[0, 1], waiting[0, 2] = len(order), -1
    while depth:
        depth -= 1
        start, end, above = waiting[depth, 0], waiting[depth, 1], waiting[depth, 2]
        if above >= 0:
            nodes[2, above] = node
        rows, size, weighed, error = order[start:end], end - start, 0, 0.0
        if size >= 2 * least:
            for k in range(width):
                total[k] = 0
            while weighed < size and amounts[rows[weighed], 0]:
                row = rows[weighed]
                weighed, error = weighed + 1, error + squares[row]
                for k in range(width):
                    total[k] += amounts[row, k]
            for k in range(1, width):
                error -= total[k] ** 2 / total[0]
        best, tested, threshold, tried = negligible, -1, 0, 0
        for turn in range(len(turns) if error > negligible else 0):
            if tried >= tries and tested >= 0:
                break
            draws += 2
            other = turn + random_at(key, draws) % (len(turns) - turn)
            parent, turns[other] = turns[other], turns[turn]
            turns[turn], column = parent, ranks[parent]
            low = high = column[rows[0]]
            for at in range(size):
                own[at] = rank = column[rows[at]]
                low, high = min(low, rank), max(high, rank)
            if low == high:
                continue
            tried, buckets = tried + 1, min(len(counts), 2 + size // 4)
            scale = (buckets - 1) / (high - low)
            offset = (random_at(key, draws + 1) + 0.5) / RANDOM_RANGE
            for bucket in range(buckets):
                counts[bucket] = 0
            for at in range(size):
                own[at] = (own[at] - low) * scale + offset
                counts[own[at]] += 1
            for k in range(width):
                passed[k] = 0
                for bucket in range(buckets):
                    sums[bucket, k] = 0
                for at in range(weighed):
                    sums[own[at], k] += amounts[rows[at], k]
            below = 0
            for bucket in range(buckets - 1):
                if not counts[bucket]:
                    continue
                below += counts[bucket]
                for k in range(width):
                    passed[k] += sums[bucket, k]
                if least <= below <= size - least:
                    share, gain = passed[0] / total[0], 0.0
                    for k in range(1, width):
                        gain += (passed[k] - share * total[k]) ** 2
                    gain /= max(share * (1 - share), 1e-9) * total[0]
                    if gain > best:
                        after = bucket + 1  # the edge lies midway in any empty stretch
                        while not counts[after]:
                            after += 1
                        edge = ((bucket + 1 + after) / 2 - offset) / scale
                        best, tested, threshold = gain, parent, low + int(edge)
        nodes[0, node], nodes[1, node] = tested, threshold
        if tested >= 0:
            left = 0
            for at in range(size):
                row = rows[at]
                rows[left] = own[at - left] = row
                left += ranks[tested, row] <= threshold
            for at in range(left, size):
                rows[at] = own[at - left]
            waiting[depth, 0], waiting[depth, 1], waiting[depth, 2] = start + left, end, node
            depth += 1
            waiting[depth, 0], waiting[depth, 1], waiting[depth, 2] = start, start + left, -1
            depth += 1
        node += 1
    return node
