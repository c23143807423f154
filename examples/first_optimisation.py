"""Maximise a function of 40 bits, and see which of them interact."""

import numpy as np

import eda

# Eight hidden groups of five bits. Each pays most when all its bits are on, but otherwise pays for
# every bit that is off, so changing one bit at a time leads the wrong way.
groups = np.random.default_rng(0).permutation(40).reshape(8, 5)


def score(x: np.ndarray) -> float:
    on = x[groups].sum(axis=1)
    return np.where(on == 5, 5, 4 - on).sum()


result = eda.maximize(score, eda.Bits(40), budget=20_000, target=40, seed=1)
print(result)
print("best point:", "".join(map(str, result.x)))
print("bit 0 was found to interact with", sorted(result.network.predecessors(0)))
print("its hidden group is", sorted(groups[(groups == 0).any(axis=1)][0].tolist()))
