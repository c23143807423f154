"""A multilayer perceptron of sigmoid units: its outputs, error and gradient, compiled.

Weights are grouped by unit, layer after layer: a unit's input weights, then its bias. Patterns
are columns, and are worked on in blocks that fit the cache, so that every inner loop vectorises.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import numpy as np
from numba import njit

_BLOCK = 256
_STEPS_PER_THREAD = 2_000_000  # fewer multiplications than this do not repay waking a thread


def _kernel(function: Callable[..., Any]) -> Any:
    freedoms = {"contract", "reassoc", "nnan"}  # without which sums and clamps do not vectorise
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": freedoms}
    try:
        return njit(cache=True, **options)(function)
    except RuntimeError:  # nowhere to keep the compiled code
        return njit(**options)(function)


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(thread_name_prefix="perceptron")


def share_rows(work: Callable[[slice], object], rows: int, steps: int) -> None:
    """Call `work` on slices of the rows, one for each core that is worth using."""
    parts = min(rows, steps // _STEPS_PER_THREAD)
    if parts > 1:
        allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 0
        parts = min(parts, int(os.environ.get("DEPNET_THREADS") or allowed or os.cpu_count() or 1))
    size = max(1, -(-rows // max(parts, 1)))
    others = [_pool(os.getpid()).submit(work, slice(i, i + size)) for i in range(size, rows, size)]
    work(slice(size))
    for future in others:
        future.result()


@_kernel
def _sigmoid(x: float) -> float:
    """To about 1e-14. A call of `exp` would not vectorise.

    exp(x) is taken as (p(r) / p(-r)) ** 64, the [6/6] Padé approximant at r = x / 64.
    """
    r = min(max(x, -40.0), 40.0) / 64
    square = r * r
    even = 1 + square * (5 / 44 + square * (1 / 792 + square * (1 / 665280)))
    odd = r * (1 / 2 + square * (1 / 66 + square * (1 / 15840)))
    up, down = even + odd, even - odd
    for _ in range(6):
        up, down = up * up, down * down
    return up / (up + down)


@_kernel
def _load(patterns: np.ndarray, start: int, width: int, units: np.ndarray) -> None:
    for i in range(len(patterns)):
        source = patterns[i, start:]
        for p in range(width):
            units[i, p] = source[p]


@_kernel
def _forward(weights: np.ndarray, sizes: np.ndarray, units: np.ndarray, width: int) -> None:
    """Fill the rows of `units` that follow the inputs. The last row is scratch."""
    at, below, total = 0, 0, units[-1]
    for layer in range(1, len(sizes)):
        fan = sizes[layer - 1]
        for unit in range(below + fan, below + fan + sizes[layer]):
            bias = weights[at + fan]
            for p in range(width):
                total[p] = bias
            for i in range(0, fan - 2, 3):
                a, b, c, j = weights[at + i], weights[at + i + 1], weights[at + i + 2], below + i
                for p in range(width):
                    total[p] += a * units[j, p] + b * units[j + 1, p] + c * units[j + 2, p]
            for i in range(fan - fan % 3, fan):
                a = weights[at + i]
                for p in range(width):
                    total[p] += a * units[below + i, p]
            for p in range(width):
                units[unit, p] = _sigmoid(total[p])
            at += fan + 1
        below += fan


@_kernel
def evaluate(
    population: np.ndarray,
    sizes: np.ndarray,
    inputs: np.ndarray,
    targets: np.ndarray,
    totals: np.ndarray,
    outputs: np.ndarray,
) -> None:
    """Add each network's sum of squared errors to `totals`.

    The last network's answers go to `outputs`, which is shaped like `targets` or has no rows.
    """
    units, first = np.empty((sizes.sum() + 1, _BLOCK)), sizes.sum() - sizes[-1]
    wanted = np.empty((sizes[-1], _BLOCK))
    for start in range(0, inputs.shape[1], _BLOCK):
        width = min(_BLOCK, inputs.shape[1] - start)
        _load(inputs, start, width, units)
        _load(targets, start, width, wanted)
        for member in range(len(population)):
            _forward(population[member], sizes, units, width)
            squares = 0.0
            for o in range(sizes[-1]):
                for p in range(width):
                    squares += (units[first + o, p] - wanted[o, p]) ** 2
            totals[member] += squares
        for o in range(len(outputs)):
            for p in range(width):
                outputs[o, start + p] = units[first + o, p]


@_kernel
def _backward(
    weights: np.ndarray,
    sizes: np.ndarray,
    units: np.ndarray,
    errors: np.ndarray,
    width: int,
    gradient: np.ndarray,
) -> None:
    """Add to `gradient`, given dE/d(output) in the output units' rows of `errors`."""
    at, above = len(weights), len(units) - 1
    for layer in range(len(sizes) - 1, 0, -1):
        fan, above = sizes[layer - 1], above - sizes[layer]
        for j in range(above - fan, above if layer > 1 else 0):
            for p in range(width):
                errors[j, p] = 0.0
        for unit in range(above + sizes[layer] - 1, above - 1, -1):
            at -= fan + 1
            total = 0.0
            for p in range(width):
                errors[unit, p] *= units[unit, p] * (1 - units[unit, p])
                total += errors[unit, p]
            gradient[at + fan] += total
            for i in range(fan):
                total, weight, j = 0.0, weights[at + i], above - fan + i
                for p in range(width):
                    total += errors[unit, p] * units[j, p]
                gradient[at + i] += total
                for p in range(width if layer > 1 else 0):
                    errors[j, p] += weight * errors[unit, p]


@_kernel
def add_gradient(
    weights: np.ndarray,
    sizes: np.ndarray,
    inputs: np.ndarray,
    targets: np.ndarray,
    gradient: np.ndarray,
    rate: float,
    momentum: float,
) -> float:
    """Add the gradient of E, half the sum of squared errors, and return that sum.

    With a `rate` above 0 the weights instead move after each pattern, and `gradient` holds the
    last move, of which `momentum` carries over.
    """
    block, first = 1 if rate else _BLOCK, sizes.sum() - sizes[-1]
    units, errors = np.empty((sizes.sum() + 1, block)), np.empty((sizes.sum(), block))
    squares, into = 0.0, np.zeros(len(weights)) if rate else gradient
    for start in range(0, inputs.shape[1], block):
        width = min(block, inputs.shape[1] - start)
        _load(inputs, start, width, units)
        _forward(weights, sizes, units, width)
        for o in range(sizes[-1]):
            wanted = targets[o, start:]
            for p in range(width):
                errors[first + o, p] = units[first + o, p] - wanted[p]
                squares += errors[first + o, p] ** 2
        _backward(weights, sizes, units, errors, width, into)
        for w in range(len(weights) if rate else 0):
            gradient[w] = momentum * gradient[w] - rate * into[w]
            weights[w] += gradient[w]
            into[w] = 0.0
    return squares
