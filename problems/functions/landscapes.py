"""Random rugged landscapes. The last number of a name picks the instance."""

from functools import partial

import numpy as np

from problems.checks import whole_number
from problems.problem import Problem
from problems.spaces.arrays import Bits

_MAX_TABLE_CELLS = 2**26


def nk(bits: int, neighbours: int, instance: int = 0) -> Problem:
    """NK landscape: the mean of N random tables, each over a bit and K others drawn at random."""
    space = Bits(bits)
    whole_number("K", neighbours, least=0, most=min(bits - 1, 25))
    whole_number("N * 2^(K+1)", bits << (neighbours + 1), most=_MAX_TABLE_CELLS)
    rng = np.random.default_rng([bits, neighbours, instance])
    offsets = [[0, *1 + rng.choice(bits - 1, neighbours, replace=False)] for _ in range(bits)]
    groups = (np.arange(bits)[:, None] + offsets) % bits
    function = partial(_nk, groups, rng.random((bits, 2 ** (neighbours + 1))))
    name = f"nk:{bits}x{neighbours}x{instance}"
    return Problem(name, space, "max", function, factors=groups.tolist())


def ising(side: int, instance: int = 0) -> Problem:
    """Ising spin glass on an L by L torus with couplings of 1 or -1: minimise the energy."""
    space = Bits(whole_number("a spin glass's side", side, least=3) ** 2)
    grid = np.arange(space.n).reshape(side, side)
    bonds = np.concatenate(
        [np.column_stack([grid.ravel(), np.roll(grid, -1, axis).ravel()]) for axis in (0, 1)]
    )
    couplings = np.random.default_rng([side, instance]).choice([-1.0, 1.0], len(bonds))
    function = partial(_energy, bonds, couplings)
    return Problem(f"ising:{side}x{instance}", space, "min", function, factors=bonds.tolist())


def labs(bits: int) -> Problem:
    """Low-autocorrelation binary sequence: maximise the merit factor."""
    return Problem(f"labs:{bits}", Bits(whole_number("length", bits, least=2)), "max", _merit)


def _nk(groups: np.ndarray, tables: np.ndarray, X: np.ndarray) -> np.ndarray:
    cells = sum(X.take(column, axis=1) << bit for bit, column in enumerate(groups.T))
    return tables[np.arange(len(groups)), cells].mean(axis=1)


def _energy(bonds: np.ndarray, couplings: np.ndarray, X: np.ndarray) -> np.ndarray:
    return (2 * (X[:, bonds[:, 0]] ^ X[:, bonds[:, 1]]) - 1) @ couplings


def _merit(X: np.ndarray) -> np.ndarray:
    n = X.shape[1]
    sidelobes = np.array([np.correlate(s, s, "full")[n:] for s in 2.0 * X - 1])
    return n**2 / (2 * (sidelobes**2).sum(axis=1))
