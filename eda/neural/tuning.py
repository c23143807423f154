"""Choose the weight penalty by cross-validation within the training rows."""

from collections.abc import Sequence

import numpy as np

from eda.methods.quasi_newton import RestartedQuasiNewton
from eda.runtime.optimise import solve
from problems.checks import whole_number
from problems.neural import layer_sizes, network_outputs, neural_network

PENALTIES = (3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 0.003)
#: For when the budget or the table is too small to choose.
USUAL_PENALTY = 0.03
_FOLDS, _FEWEST_ROWS = 5, 20
_FEWEST_STEPS, _MOST_STEPS = 100, 300


def deal_folds(codes: np.ndarray, folds: int, seed: int | None) -> np.ndarray:
    """Each row's fold, with every class dealt out evenly.

    scikit-learn's StratifiedKFold objects to a class with fewer rows than there are folds.
    """
    seed = None if seed is None else whole_number("seed", seed, least=0)
    shuffled = np.random.default_rng(seed).permutation(len(codes))
    return shuffled[codes[shuffled].argsort(kind="stable")].argsort() % folds


def choose_penalty(
    inputs: np.ndarray, targets: np.ndarray, layers: Sequence[int], budget: int, seed: int | None
) -> tuple[float, int]:
    """The penalty with the least held-out error, and how much of `budget` it took to find.

    Ever weaker penalties are tried until two in a row do worse than the best.
    """
    folds = min(_FOLDS, budget // (len(PENALTIES) * _FEWEST_STEPS))
    if not folds or len(inputs) < _FEWEST_ROWS:
        return USUAL_PENALTY, 0
    steps = min(_MOST_STEPS, budget // (len(PENALTIES) * folds))
    sizes = layer_sizes(inputs.shape[1], layers, targets.shape[1])
    fold_of = deal_folds(targets @ np.arange(1, targets.shape[1] + 1), _FOLDS, seed)
    algorithm, errors, spent = RestartedQuasiNewton(patience=1, tolerance=1e-4), list[float](), 0
    for penalty in PENALTIES:
        errors.append(0.0)
        for held_out in fold_of == np.arange(folds)[:, None]:
            kept = inputs[~held_out], targets[~held_out]
            problem = neural_network(*kept, layers=layers, penalty=penalty)
            result = solve(problem, algorithm=algorithm, budget=steps, seed=seed)
            outputs = network_outputs(np.asarray(result.x), sizes, inputs[held_out])
            errors[-1] += ((outputs - targets[held_out]) ** 2).sum()
            spent += result.evaluations
        # A penalty so strong that nothing is learned looks alike at every strength.
        if min(errors[-2:]) > 1.01 * min(errors):
            break
    return PENALTIES[np.argmin(errors)], spent
