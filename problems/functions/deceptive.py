"""Sums over separate blocks of bits, each scored by how many ones it holds."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from problems.checks import whole_number
from problems.problem import Problem
from problems.spaces.arrays import MAX_VARIABLES, Bits


def onemax(bits: int) -> Problem:
    """The number of ones."""
    return _blocks(f"onemax:{bits}", [0, 1], bits)


def trap(order: int, blocks: int) -> Problem:
    """B traps of K bits: all ones is best, and every other slope leads to all zeros."""
    whole_number("a trap's order", order, most=MAX_VARIABLES)
    return _blocks(f"trap:{order}x{blocks}", [*range(order - 1, -1, -1), order], blocks)


def mmdp(blocks: int) -> Problem:
    """The massively multimodal deceptive problem: B blocks of 6 bits, best when all equal."""
    return _blocks(f"mmdp:{blocks}", [1, 0, 0.360384, 0.640576, 0.360384, 0, 1], blocks)


def _blocks(name: str, scores: Sequence[float], blocks: int) -> Problem:
    order = len(scores) - 1
    return Problem(
        name,
        Bits(order * blocks),
        "max",
        partial(_sum_of_blocks, np.array(scores, dtype=float)),
        optimum=float(max(scores) * blocks),
        factors=[range(b * order, (b + 1) * order) for b in range(blocks)],
    )


def _sum_of_blocks(scores: np.ndarray, X: np.ndarray) -> np.ndarray:
    ones = np.einsum("rbk->rb", X.reshape(len(X), -1, len(scores) - 1))
    return scores[ones].sum(axis=1)
