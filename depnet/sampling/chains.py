"""Gibbs chains that average the distributions that they draw from, and judge their mixing."""

from typing import NamedTuple

import numpy as np

from depnet.arrays.cpds import Conditionals, draw
from depnet.arrays.kernels import RANDOM_RANGE, in_threads, random_at, random_key, uncounted
from depnet.arrays.structure import Structure
from depnet.sampling.forward import blanket_conditional, children_of, is_acyclic

CHAINS = 64
_FIRST_SWEEPS, _MOST_SWEEPS = 100, 12_800
_MOST_STEPS = 600_000_000  # after which a run stops growing: a few seconds
_BLOCK_CELLS = 4_000_000
_GOAL_ERROR = 0.002
# Chains agree if the variance of their averages is below this share of a single draw's, which
# makes each worth ten independent draws, and the discarded half as long. That is an R-hat of 1.05.
_AGREEMENT = 0.1


class Estimate(NamedTuple):
    """The first two have an entry per state of every variable, end to end; see `state_starts`."""

    chances: np.ndarray
    errors: np.ndarray
    disagreement: np.ndarray  # (variables,) near 0 if the chains agree, 1 if they never meet
    sweeps: int
    states: np.ndarray  # (chains, variables) where the chains ended

    @property
    def unsettled(self) -> np.ndarray:
        return self.disagreement > _AGREEMENT


def state_starts(cpds: Conditionals) -> np.ndarray:
    return np.append(0, cpds.sizes.cumsum())


def _feedback(cpds: Conditionals) -> Structure:
    """Whose CPDs also bear on each variable: its children's in a Bayesian network, else none."""
    if is_acyclic(cpds.structure):
        return children_of(cpds.structure)
    return Structure(np.zeros_like(cpds.parent_starts), np.empty(0, dtype=np.int64))


def blocks(rows: np.ndarray, cells_each: int) -> list[np.ndarray]:
    """Row numbers, in parts whose working arrays stay small."""
    size = max(_BLOCK_CELLS // cells_each, 1)
    return [rows[at : at + size] for at in range(0, len(rows), size)]


def scatter(
    cpds: Conditionals, rows: np.ndarray, free: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """The rows, with a uniformly random state wherever `free`."""
    return np.where(free, rng.integers(cpds.sizes, size=free.shape, dtype=np.int16), rows)


def advance(
    cpds: Conditionals, states: np.ndarray, free: np.ndarray, sweeps: int, rng: np.random.Generator
) -> np.ndarray:
    """Move each chain in place, resampling its own `free` variables.

    Returns (chains, states of all variables): the average of the distributions drawn from, which
    has less variance than the average of the draws.
    """
    starts, key = state_starts(cpds), random_key(rng)
    totals, free = np.zeros((len(states), starts[-1])), np.ascontiguousarray(free)
    job = (cpds, *_feedback(cpds), states, free, sweeps, key, starts, totals)

    def share(part: int, parts: int) -> None:
        _advance(*job, *np.empty((2, cpds.sizes.max())), part, parts)

    in_threads(share, steps=50.0 * sweeps * int(free.sum()))
    return np.divide(totals, sweeps, out=totals)


@uncounted
def _advance(
    cpds: Conditionals,
    child_starts: np.ndarray,
    children: np.ndarray,
    states: np.ndarray,
    free: np.ndarray,
    sweeps: int,
    key: int,
    starts: np.ndarray,
    totals: np.ndarray,
    chances: np.ndarray,
    scratch: np.ndarray,
    part: int,
    parts: int,
) -> None:
    sizes, chains = cpds.sizes, len(states)
    for chain in range(chains * part // parts, chains * (part + 1) // parts):
        state, position = states[chain], chain
        for _ in range(sweeps):
            for i in range(len(sizes)):
                if free[chain, i]:
                    blanket_conditional(cpds, child_starts, children, i, state, chances, scratch)
                    for s in range(sizes[i]):
                        totals[chain, starts[i] + s] += chances[s]
                    state[i] = draw(chances, sizes[i], random_at(key, position) / RANDOM_RANGE)
                    position += chains


def estimate(
    cpds: Conditionals,
    row: np.ndarray,
    free: np.ndarray,
    rng: np.random.Generator,
    *,
    wanted: np.ndarray,
    sweeps: int | None = None,
) -> Estimate:
    """The marginals of the `free` variables, with the others held as in `row`.

    Chains start far apart. Without `sweeps`, the run doubles until they agree and the `wanted`
    variables are known to _GOAL_ERROR, or it grows too long. The first half is always discarded.
    """
    frees, starts = np.tile(free, (CHAINS, 1)), state_starts(cpds)
    states = scatter(cpds, row, frees, rng)
    lookups = 1 + np.diff(_feedback(cpds).starts) * cpds.sizes
    steps = CHAINS * (lookups * (np.diff(cpds.parent_starts) + 8) * cpds.sizes)[free].sum()
    length = sweeps or _FIRST_SWEEPS
    advance(cpds, states, frees, length, rng)
    while True:
        means = advance(cpds, states, frees, length, rng)
        chances, spread = means.mean(axis=0), means.var(axis=0, ddof=1)
        # The constant keeps one chain's visit to a very rare state from raising the alarm.
        shares = spread / (chances * (1 - chances) + 0.005)
        disagreement = np.maximum.reduceat(shares, starts[:-1])
        # An event too rare for any chain to have met could still add about one draw's worth.
        unmet = max(disagreement.max(), 1 / length) / CHAINS if free.sum() > 1 else 0.0
        errors = np.sqrt(spread / CHAINS + unmet**2)
        found = Estimate(chances, errors, disagreement, length, states)
        is_precise = (np.maximum.reduceat(errors, starts[:-1])[wanted] <= _GOAL_ERROR).all()
        is_long = length >= _MOST_SWEEPS or 2 * length * steps > _MOST_STEPS
        if sweeps or is_long or (is_precise and not found.unsettled.any()):
            return found
        length *= 2
