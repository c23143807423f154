"""The best points among noisy evaluations, where the best values would be luck."""

from __future__ import annotations

from collections.abc import Callable
from math import nan

import numpy as np

from eda.checkpoint.layout import Header
from eda.core.population import Population
from eda.core.statistics import CAUTION, Estimate, Replicates, standard_error
from eda.runtime.ledger import is_undominated
from problems.spaces.types import Rows

#: About this many of the leading points are held against a model, for a place on a noisy front.
_CONTENDERS = 500
#: Noise below this share of an objective's range is rounding.
_ROUNDING = 1e-6

#: For an objective's place and some rows: their true means, and the noise that is left in those.
Denoise = Callable[[int, Rows], tuple[np.ndarray, np.ndarray]]


def as_setting(estimate: Estimate, evaluations: int) -> Header:
    """A run's own estimate, so that its journal can give the answer that the run gave."""
    row, value, error, repeats = estimate
    return {
        "evaluations": evaluations,
        "row": row.tolist(),
        "gain": float(value),
        "standard_error": None if np.isnan(error) else float(error),
        "repeats": int(repeats),
    }


def best_estimate(outcomes: Population, setting: Header | None) -> Estimate | None:
    """From `setting` if that is up to date, or else from repeats; None if they show no noise."""
    if setting and setting["evaluations"] == len(outcomes):
        row, error = np.array(setting["row"], outcomes.rows.dtype), setting["standard_error"]
        return Estimate(row, setting["gain"], nan if error is None else error, setting["repeats"])
    done = outcomes[~outcomes.failed]
    tried = Replicates(done.rows, done.table)
    is_safe = tried.totals(done.violations) == 0
    was_lucky = (done.violations == 0) & ~is_safe[tried.which]
    if not is_safe.any() or not (tried.squares.any() or was_lucky.any()):
        return None
    bounds = tried.means - CAUTION * tried.noise / np.sqrt(tried.counts)
    best = np.argmax(np.where(is_safe, bounds[:, 0], -np.inf))
    mean, count = tried.means.item(best), tried.counts.item(best)
    error = standard_error(tried.squares.item(), tried.freedom.item(), count)
    return Estimate(done.rows[tried.first[best]], mean, error, count)


def front_of(outcomes: Population, denoise: Denoise | None, *, is_noisy: bool) -> Population:
    """The points that no other beats in every objective, and that never broke a constraint.

    An objective is noisy if its repeats differ, or if there are none and the user says so.
    """
    done = outcomes[~outcomes.failed]
    tried = Replicates(done.rows, done.table)
    kept = np.flatnonzero(tried.totals(done.violations) == 0)
    rows, means = done.rows[tried.first[kept]], tried.means[kept]
    has_noise = tried.noise > _ROUNDING * np.ptp(means, axis=0) if len(kept) else False
    is_drawn = np.where(tried.freedom, has_noise, is_noisy)
    luck = np.nan_to_num(tried.noise) * is_drawn / np.sqrt(tried.counts[kept])
    if denoise and is_drawn.any() and len(kept) > 1:
        chosen = _leading(means - CAUTION * luck)
        rows, means, luck = rows[chosen], means[chosen], luck[chosen]
        for j in np.flatnonzero(is_drawn).tolist():
            means[:, j], luck[:, j] = denoise(j, rows)
    front = np.flatnonzero(is_undominated(means - CAUTION * luck))
    front = front[is_undominated(means[front])]
    # Ties stay in the order of their codes, since the order of arrival varies on workers.
    front = front[np.lexsort(-means[front].T[::-1])]
    return Population(rows[front], means[front, 0], np.zeros(len(front)), means[front])


def _leading(table: np.ndarray) -> np.ndarray:
    """A mask of the first fronts."""
    is_taken = np.zeros(len(table), dtype=bool)
    while is_taken.sum() < min(_CONTENDERS, len(table)):
        is_taken[~is_taken] = is_undominated(table[~is_taken])
    return is_taken
