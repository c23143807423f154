"""Hide where a problem's variables sit and which of their states is the good one."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from problems.checks import whole_number
from problems.problem import Problem
from problems.spaces.arrays import Categories
from problems.spaces.items import Permutation


def scramble(problem: Problem, seed: int) -> Problem:
    """The same landscape with positions permuted and states rotated (bits are XOR-masked).

    problem: one over `Bits` or `Categories`; or over a `Permutation`, whose items are renumbered.
    seed:    decides the permutation and the rotations.

    Returns a `Problem` with the same optimum, at another point.

    >>> import problems
    >>> scramble(problems.get("onemax:20"), seed=1)([1] * 20) < 20
    True
    """
    space = problem.space
    is_ordering = isinstance(space, Permutation) and space == Permutation(space.n)
    if not (is_ordering or isinstance(space, Categories)):
        raise ValueError(f"only Bits, Categories and Permutation(n) can be scrambled, not {space}.")
    # A stream of its own: a run with the same seed must not start from the mask.
    rng = np.random.default_rng([whole_number("scramble", seed, least=0), 0x5C4A])
    sizes = problem.space.sizes
    position = rng.permutation(len(sizes))
    shift = rng.integers(sizes)

    def moved(function: Callable[[np.ndarray], np.ndarray]) -> Callable[[np.ndarray], np.ndarray]:
        if is_ordering:
            return partial(_call_renamed, function, position)
        if problem.space.kind == "bits":
            return partial(_call_masked, function, position, shift)
        return partial(_call_rotated, function, position, shift, sizes)

    terms = problem.terms
    return replace(
        problem,
        name=f"{problem.name} scrambled with {seed}",
        space=Categories(sizes[np.argsort(position)]) if np.ptp(sizes) else problem.space,
        function=moved(problem.function),
        violation=problem.violation and moved(problem.violation),
        factors=problem.factors and [position[list(group)].tolist() for group in problem.factors],
        terms=terms
        and replace(
            terms, variables=position[terms.variables], states=terms.states ^ shift[terms.variables]
        ),
    )


def _call_renamed(function: Callable, names: np.ndarray, X: np.ndarray) -> np.ndarray:
    return function(names[X])


def _call_masked(
    function: Callable, position: np.ndarray, mask: np.ndarray, X: np.ndarray
) -> np.ndarray:
    return function(X.take(position, axis=1) ^ mask)


def _call_rotated(
    function: Callable, position: np.ndarray, shift: np.ndarray, sizes: np.ndarray, X: np.ndarray
) -> np.ndarray:
    return function((X.take(position, axis=1) + shift) % sizes)
