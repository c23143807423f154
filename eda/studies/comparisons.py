"""Rank tests between algorithms, corrected for the number of comparisons."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats


def kruskal_wallis(runs: pd.DataFrame, measure: str, within: Sequence[str]) -> pd.DataFrame:
    """For each group of runs that agree on `within`: do the algorithms differ in `measure`?

    `p_holm` is corrected over all the groups.
    """
    rows = []
    for group, samples in _samples(runs, measure, within):
        all_equal = np.ptp(np.concatenate(list(samples.values()))) == 0
        rows.append((*group, *((0.0, 1.0) if all_equal else stats.kruskal(*samples.values()))))
    table = pd.DataFrame(rows, columns=[*within, "H", "p"])
    return table.assign(p_holm=holm(table["p"].to_numpy(float)))


def mann_whitney(runs: pd.DataFrame, measure: str, within: Sequence[str]) -> pd.DataFrame:
    """A two-sided test for each pair of algorithms in each group; `p_holm` is corrected per group.

    `effect` is the chance that a run of `first` has the higher measure, with ties as halves
    (Vargha and Delaney 2000).
    """
    rows = []
    for group, samples in _samples(runs, measure, within):
        pairs = list(combinations(samples, 2))
        tests = [stats.mannwhitneyu(samples[a], samples[b]) for a, b in pairs]
        chances = np.nan_to_num([test.pvalue for test in tests], nan=1.0)
        for (a, b), test, p, corrected in zip(pairs, tests, chances, holm(chances), strict=True):
            effect = test.statistic / (len(samples[a]) * len(samples[b]))
            rows.append((*group, a, b, test.statistic, effect, p, corrected))
    return pd.DataFrame(rows, columns=[*within, "first", "second", "U", "effect", "p", "p_holm"])


def holm(chances: np.ndarray) -> np.ndarray:
    """Holm's (1979) step-down correction of p-values.

    >>> holm(np.array([0.01, 0.04, 0.03])).round(2).tolist()
    [0.03, 0.06, 0.06]
    """
    order, corrected = np.argsort(chances), np.empty(len(chances))
    corrected[order] = np.maximum.accumulate(chances[order] * np.arange(len(chances), 0, -1))
    return np.minimum(corrected, 1)


def success_interval(successes: int, runs: int) -> tuple[float, float]:
    """Wilson's 95% interval for the chance of success."""
    low, high = stats.binomtest(successes, runs).proportion_ci(method="wilson")
    return float(low), float(high)


def _samples(
    runs: pd.DataFrame, measure: str, within: Sequence[str]
) -> list[tuple[tuple, dict[str, np.ndarray]]]:
    """Each group with two or more algorithms, and their measures."""
    measured = runs.dropna(subset=measure)
    groups = [
        (
            group,
            {
                name: own[measure].to_numpy(float)
                for name, own in rows.groupby("algorithm", sort=False)
            },
        )
        for group, rows in measured.groupby(list(within), sort=False, dropna=False)
    ]
    return [(group, samples) for group, samples in groups if len(samples) > 1]
