"""The leaky noisy-OR gate, fitted by expectation-maximisation."""

import numpy as np

from depnet.arrays.cpds import NOISY_OR, Conditionals, Packed
from depnet.arrays.kernels import kernel
from depnet.arrays.statistics import Data, count_family
from depnet.arrays.structure import Structure
from depnet.gates.table import require_countable


def fit(data: Data, structure: Structure) -> Conditionals:
    """P(active) = 1 - (1 - leak) * product of (1 - p) over the active parents.

    No label is special: each variable's active state is the one that fits better, and a parent
    is active in whichever state makes that more likely. Gámez, Mateo and Puerta (2008, eq. 1)
    have neither the leak nor the fit.
    """
    for i in np.flatnonzero(data.sizes != 2)[:1]:
        raise ValueError(
            f"the noisy-or gate needs variables with two states, but variable {i} has "
            f"{data.sizes[i]}; use the mean, log-odds or table gate."
        )
    require_countable(data.sizes, structure)
    cpds = [Packed(NOISY_OR, *_fit(data, i, *structure)) for i in range(len(data.sizes))]
    return Conditionals.joined(data.sizes, structure, cpds)


@kernel
def _fit(
    data: Data, i: int, starts: np.ndarray, parents: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    k = starts[i + 1] - starts[i]
    keys, counts = count_family(data, i, parents[starts[i] : starts[i + 1]])
    # Column 0 is the leak: a cause that is always present.
    raises_one = np.ones((len(keys), k + 1), dtype=np.bool_)
    states = np.ones(k + 1, dtype=np.int64)
    for j in range(1, k + 1):
        pair = np.ones((2, 2))
        for c in range(len(keys)):
            pair[(keys[c] >> (k - j)) & 1, 0] += counts[c, 0]
            pair[(keys[c] >> (k - j)) & 1, 1] += counts[c, 1]
        states[j] = pair[1, 1] * pair[0, 0] > pair[0, 1] * pair[1, 0]
        for c in range(len(keys)):
            raises_one[c, j] = (keys[c] >> (k - j)) & 1 == states[j]
    raises_zero = ~raises_one
    raises_zero[:, 0] = True
    chances_one, fit_one = _maximise(raises_one, counts[:, 1], counts[:, 0])
    chances_zero, fit_zero = _maximise(raises_zero, counts[:, 0], counts[:, 1])
    return (chances_one, states) if fit_one > fit_zero else (chances_zero, 1 - states)


@kernel
def _maximise(present: np.ndarray, on: np.ndarray, off: np.ndarray) -> tuple[np.ndarray, float]:
    """Each cause's chance of firing, and the log-likelihood, from counts per configuration."""
    configurations, causes = present.shape
    chances, exposed, fired = np.full(causes, 0.2), np.zeros(causes), np.empty(causes)
    quiet = np.ones(configurations)
    for c in range(configurations):
        for j in range(causes):
            exposed[j] += present[c, j] * (on[c] + off[c])
    for _ in range(200):
        fired[:] = 0.0
        for c in range(configurations):
            quiet[c] = 1.0
            for j in range(causes):
                quiet[c] *= 1 - present[c, j] * chances[j]
            share = on[c] / (1 - quiet[c])
            for j in range(causes):
                fired[j] += present[c, j] * share
        change = 0.0
        for j in range(causes):
            smoothed = (fired[j] * chances[j] + 1) / (exposed[j] + 2)
            change = max(change, abs(smoothed - chances[j]))
            chances[j] = smoothed
        if change < 3e-4:
            break
    return chances, (on * np.log1p(-quiet) + off * np.log(quiet)).sum()
