"""The best change of one arc that keeps a graph acyclic.

Child c has the parents `parents[c, :counts[c]]`. `gains[c, p]` is what its score gains if p
joins or leaves them, and `ceilings[c]` is the most that any p gains by joining.
"""

import numpy as np

from depnet.arrays.kernels import inlined, kernel

OPERATIONS = ("+", "-", "flip")  # as pgmpy names them
_ADD, _DELETE, _REVERSE = range(3)
# An arc often gains the same in both directions; rounding must not choose between them.
_TIE = 1e-9


@kernel
def store_gains(
    parents: np.ndarray,
    counts: np.ndarray,
    gains: np.ndarray,
    ceilings: np.ndarray,
    varies: np.ndarray,
    child: int,
    new_parents: np.ndarray,
    new_gains: np.ndarray,
) -> None:
    counts[child], ceilings[child] = len(new_parents), -np.inf
    has_room = len(new_parents) < parents.shape[1]
    for other in range(len(counts)):
        may_join = has_room and varies[other] and other != child
        gains[child, other] = new_gains[other] if may_join else -np.inf
    for parent in new_parents:
        gains[child, parent] = -np.inf
    for other in range(len(counts)):
        if gains[child, other] > ceilings[child]:
            ceilings[child] = gains[child, other]
    for k, parent in enumerate(new_parents):
        parents[child, k], gains[child, parent] = parent, new_gains[parent]


@kernel
def best_move(
    parents: np.ndarray,
    counts: np.ndarray,
    gains: np.ndarray,
    ceilings: np.ndarray,
    order: np.ndarray,
) -> tuple[int, int, int, float]:
    """The operation, the arc's parent and child, and the gain, which is 0 if nothing gains."""
    ancestors = _ancestors(parents, counts)
    operation, tail, head, best = _ADD, 0, 0, 0.0
    for child in order:
        for k in range(counts[child]):
            parent = parents[child, k]
            if gains[child, parent] > best + _TIE:
                operation, tail, head, best = _DELETE, parent, child, gains[child, parent]
            gain = gains[child, parent] + gains[parent, child]
            if gain > best + _TIE:
                has_detour = False
                for j in range(counts[child]):
                    has_detour |= _holds(ancestors, parents[child, j], parent)
                if not has_detour:
                    operation, tail, head, best = _REVERSE, parent, child, gain
        if ceilings[child] > best + _TIE:
            for other in order:
                # A present parent cannot pass: its deletion has just been weighed.
                gain = float(gains[child, other])
                if gain > best + _TIE and not _holds(ancestors, other, child):
                    operation, tail, head, best = _ADD, other, child, gain
    return operation, tail, head, best


@inlined
def _holds(sets: np.ndarray, row: int, member: int) -> bool:
    return (sets[row, member >> 6] >> (member & 63)) & 1 == 1


@kernel
def _ancestors(parents: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Each variable's ancestors as a bit set, by depth-first search."""
    n = len(counts)
    sets = np.zeros((n, (n + 63) // 64), dtype=np.int64)
    merged, stack = np.zeros(n, dtype=np.int64), np.empty(n, dtype=np.int64)
    for root in range(n):
        stack[0], depth = root, 0
        while depth >= 0:
            node = stack[depth]
            if merged[node] == counts[node]:
                depth -= 1
                continue
            parent = parents[node, merged[node]]
            if merged[parent] < counts[parent]:
                depth += 1
                stack[depth] = parent
            else:
                for w in range(sets.shape[1]):
                    sets[node, w] |= sets[parent, w]
                sets[node, parent >> 6] |= 1 << (parent & 63)
                merged[node] += 1
    return sets
