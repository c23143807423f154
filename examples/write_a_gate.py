"""Write a gate as one function, then try it on a table and in an EDA."""

import numpy as np
from scipy.special import expit, logit

import depnet
import eda


def damped(conditionals: np.ndarray, marginal: float) -> float:
    """Add the parents' evidence as log-odds does, but discounted, since parents overlap."""
    evidence = logit(conditionals) - logit(marginal)
    return expit(logit(marginal) + evidence.sum() / np.sqrt(len(evidence)))


depnet.register_gate("damped", damped)

# Eight noisy readings of one hidden bit, so that every parent says much the same.
rng = np.random.default_rng(0)
readings = (rng.random((1000, 1)) < 0.5) ^ (rng.random((1000, 8)) < 0.2)
scores = depnet.compare_gates(readings, gates=["mean", "log-odds", "table", "damped"], seed=0)
print(scores[["pseudo_log_likelihood", "accuracy"]].round(3))

algorithm = eda.algorithm("edna-rtr", gate="damped", population=128, max_parents=3)
result = eda.maximize(sum, eda.Bits(30), algorithm=algorithm, budget=5000, target=30, seed=0)
print(f"\nOneMax: {result.value:.0f} of 30 after {result.evaluations:,} evaluations")
