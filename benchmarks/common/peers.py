"""Other optimisers, run live beside ours."""

from collections.abc import Callable
from time import perf_counter

import gomea
import numpy as np


def run_gomea(
    objective: Callable[[np.ndarray], float],
    n: int,
    *,
    goal: float,
    budget: int,
    seed: int,
    population: int | None = None,
) -> tuple[int | None, float]:
    """GOMEA's calls until the goal (None if the budget ran out first), and its seconds.

    With no `population`, it interleaves ever larger ones.
    """
    calls, reached = 0, None

    class Function(gomea.fitness.BBOFitnessFunctionDiscrete):
        def objective_function(self, index: int, x: np.ndarray) -> float:
            nonlocal calls, reached
            calls += 1
            value = objective(x)
            if reached is None and value >= goal:
                reached = calls
            return value

    # GOMEA borrows these two without keeping them alive.
    function, tree = Function(n, value_to_reach=goal), gomea.linkage.LinkageTree()
    options = {"max_number_of_evaluations": budget, "random_seed": seed + 1}
    if population:
        options |= {"base_population_size": population, "max_number_of_populations": 1}
    optimiser = gomea.DiscreteGOMEA(fitness=function, linkage_model=tree, **options)
    started = perf_counter()
    optimiser.run()
    return reached, perf_counter() - started
