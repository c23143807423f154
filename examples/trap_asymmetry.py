"""How a sampler that favours ones can seem to solve trap functions.

The EDNA paper reports that EDNA-mean solves traps almost always, and ours almost never does. This
variant has three innocent-looking traits: smoothed mutual information, unsmoothed conditionals,
and a 0/0 that comes out as a 1. Once a trap has led the population to all zeros, it emits all
ones, which happens to be the optimum. Mask the bits, and the success is gone.

It is a plausible cause of the published figures, not proof of what the authors ran.
"""

import numpy as np

import eda
import problems

RUNS = 10
MAX_PARENTS = 8
CRITICAL_G = 3.8415  # of a G-test between two bits, at the 5% level


class LopsidedMean:
    spaces = ("bits",)

    def fit(self, selected: eda.Population, previous: object, task: eda.Task) -> eda.FittedNetwork:
        has_state = np.stack([1 - selected.rows, selected.rows]).astype(float)
        counts = has_state.transpose(0, 2, 1)[:, None] @ has_state  # [a, b, i, j]

        # Smoothing makes two constant columns look related, so they become each other's parents.
        joint = (counts + 1) / (len(selected) + 4)
        alone = joint.sum(axis=0, keepdims=True) * joint.sum(axis=1, keepdims=True)
        information = (joint * np.log(joint / alone)).sum(axis=(0, 1))
        np.fill_diagonal(information, 0)
        parents = [parents_by_merit(information, i, len(selected)) for i in range(task.space.n)]

        with np.errstate(invalid="ignore"):
            zero_given = counts[0] / counts.sum(axis=0)  # 0/0 for a state that no point has
        marginal = has_state[0].mean(axis=0)
        tables = [mean_table(marginal[i], zero_given[:, i, own]) for i, own in enumerate(parents)]
        return eda.FittedNetwork.from_tables(selected, task.space, parents, tables)


def parents_by_merit(information: np.ndarray, child: int, points: int) -> list[int]:
    """EDNA's rule: next is the most informative variable, less what parents share with it."""
    relevance = np.where(2 * points * information[child] > CRITICAL_G, information[child], -np.inf)
    parents: list[int] = []
    while len(parents) < MAX_PARENTS:
        merit = relevance - information[parents].sum(axis=0) / (len(parents) + 1)
        if merit.max() <= 0:
            break
        parents.append(int(merit.argmax()))
        relevance[parents[-1]] = -np.inf
    return parents


def mean_table(marginal: float, zero_given: np.ndarray) -> np.ndarray:
    """The mean gate in full, from P(0 | parent) as (parent's state, parent)."""
    count = zero_given.shape[1]
    zero = sum(np.ix_(*zero_given.T)) / count if count else marginal
    # In `0 if random() < p else 1`, a NaN always gives 1.
    zero = np.nan_to_num(zero, nan=0.0)
    return np.stack([zero, 1 - zero], axis=-1)


def successes(algorithm: object, name: str, masked: bool) -> int:
    return sum(
        eda.solve(
            problems.get(name, scramble=seed if masked else None),
            algorithm=algorithm,
            budget=40 * 1024,
            seed=seed,
        ).optimal
        for seed in range(1, RUNS + 1)
    )


algorithms = {
    "edna-mean": "edna-mean",
    "asymmetric": eda.EDA(model=LopsidedMean(), sampler="gibbs", converge=False),
    "edna-rtr": "edna-rtr",
}
print(f"Successes in {RUNS} runs on trap:5x9\n{'':12}{'all ones':>10}{'masked':>10}")
for label, algorithm in algorithms.items():
    plain, masked = (successes(algorithm, "trap:5x9", masked) for masked in (False, True))
    print(f"{label:12}{plain:10}{masked:10}")
