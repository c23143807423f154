"""Links that were known before the run, as a prior on a model's structure.

A graph to start from would be forgotten in one generation, while selection has hardly begun to
show any link. So known links are favoured in every generation, as far as the points bear them out.
"""

import numpy as np

from depnet.arrays.statistics import Associations, Data, associations


def link_prior(data: Data, known: np.ndarray) -> np.ndarray | None:
    """What each link adds to a structure's log-probability, by variables; None if nothing does."""
    if not len(known) or not (weight := _weight(associations(data), data, known)):
        return None
    prior = np.zeros((len(data.sizes),) * 2)
    prior[known, known[:, ::-1]] = weight
    return prior


def favoured(data: Data, known: np.ndarray) -> Associations:
    """The associations, with that prior counted as evidence."""
    found = associations(data)
    if len(known):
        rows = data.columns.shape[1]
        found.information[known, known[:, ::-1]] += _weight(found, data, known) / rows
    return found


def _weight(found: Associations, data: Data, known: np.ndarray) -> float:
    """At most the log of all pairs over known ones, which is what picking among fewer is worth.

    It is bounded, so evidence always outweighs it in the end. It is 0 unless the known pairs are
    more strongly associated than others by one standard error, and whole from three.
    """
    n, freedom = len(data.sizes), np.maximum(data.sizes - 1, 1)
    # The root of a G statistic for each degree of freedom is nearly normal.
    strengths = np.sqrt(found.information / np.outer(freedom, freedom))
    pairs = n * (n - 1)
    mean = strengths.sum() / pairs
    variance = (strengths**2).sum() / pairs - mean**2
    if variance <= 0:
        return 0.0
    excess = (strengths[*known.T].mean() - mean) / np.sqrt(variance / len(known))
    return float(np.clip((excess - 1) / 2, 0, 1) * np.log(pairs / (2 * len(known))))
