"""Mix an EDA from named parts, then swap in a part of your own."""

import numpy as np

import eda
import problems


class RankSelection:
    """Draw half the population, each point with a chance that falls with its rank."""

    def select(self, population: eda.Population, rng: np.random.Generator) -> eda.Population:
        weights = np.arange(len(population), 0, -1.0) ** 2
        size = len(population) // 2
        chosen = rng.choice(population.best_first(), size, replace=False, p=weights / weights.sum())
        return population[chosen]


mixes = {
    "tree, niching": eda.EDA(model="tree", sampler="logic", replacement="restricted-tournament"),
    "groups, niching": eda.EDA(
        model=eda.PartitionModel(), sampler="logic", replacement=eda.RestrictedTournament(window=20)
    ),
    "network, my selection": eda.EDA(
        model=eda.DependencyModel(gate="log-odds", max_parents=5, warm_start=True),
        sampler=eda.GibbsChains(sweeps=3),
        selection=RankSelection(),
        replacement="restricted-tournament",
    ),
}
problem = problems.get("trap:4x8", scramble=1)
for label, mix in mixes.items():
    result = eda.solve(problem, algorithm=mix, budget=50_000, seed=1)
    print(
        f"{label:22} {result.value:g} of {problem.optimum:g} in {result.evaluations:,} "
        f"evaluations; {result.network.number_of_edges()} links"
    )
