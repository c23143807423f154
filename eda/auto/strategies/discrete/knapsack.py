"""A shortcut for bits under a constraint that acts like a budget, as most do.

Local moves are poor at trading one costly choice for several cheap ones. So measure what each bit
costs and what it gains, as if both added up, and try the best purchase. If they do not add up, the
price is two evaluations for each bit.
"""

from collections.abc import Callable

import numpy as np

from eda.auto.points import UNUSABLE, violation_of
from eda.auto.strategy import Commons
from eda.core.task import Steps

_MAX_NODES = 2_000  # of branch and bound; a count and not a time, so that runs repeat


def ration(commons: Commons, pay: Callable[[list[int]], Steps[None]]) -> Steps[None]:
    codec = commons.codec

    def scores_of(points: list[int]) -> Steps[np.ndarray]:
        for at in range(0, len(points), 64):
            if unseen := [point for point in points[at : at + 64] if not commons.knows(point)]:
                yield from pay(unseen)
        return np.array([commons.scores[codec.key(point)] for point in points])

    def around(point: int) -> Steps[np.ndarray]:
        return scores_of([point, *(point ^ (1 << i) for i in range(codec.n))])

    anchor = commons.best
    nearby = violation_of((yield from around(anchor)))
    blocked = (nearby[1:] > 0) & np.isfinite(nearby[1:])
    if nearby[0] or not blocked.any():
        return
    # Every change that breaks the constraint, at once: far enough out for costs to show in full.
    lavish = anchor ^ codec.pack(blocked)
    violations = violation_of((yield from around(lavish)))
    if not (np.isfinite(violations).all() and violations[0] > 0):
        return
    changes = violations[1:] - violations[0]
    frugal, costs = lavish ^ codec.pack(changes < 0), np.abs(changes)
    allowance = costs[changes < 0].sum() - violations[0]
    if allowance < 0 or (yield from scores_of([frugal]))[0] <= UNUSABLE:
        return
    values = yield from around(frugal)
    gains = np.where(values[1:] > max(values[0], UNUSABLE), values[1:] - values[0], 0.0)
    if gains.any():
        purchase = frugal ^ codec.pack(_best_purchase(gains, costs, allowance))
        yield from scores_of([purchase])
        commons.arrivals.append(purchase)


def _best_purchase(gains: np.ndarray, costs: np.ndarray, allowance: float) -> np.ndarray:
    from scipy.optimize import LinearConstraint, milp

    unit = costs.max() / 1e3
    solved = milp(
        -gains / gains.max() * 1e3,
        constraints=LinearConstraint(costs / unit, ub=allowance / unit),
        integrality=1,
        bounds=(0, gains > 0),
        options={"node_limit": _MAX_NODES, "mip_rel_gap": 1e-9},
    )
    return np.zeros(len(gains), dtype=bool) if solved.x is None else solved.x > 0.5
