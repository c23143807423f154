"""What the surrogate's steps cost, and how much thinking a run is worth.

Both follow from counts alone, never from the clock, so a seed gives one run. They are continuous in
the budget, the variables and the points so far, so no run behaves unlike its neighbours.
"""

import numpy as np

from eda.auto import tuning
from eda.surrogate import DESIGN_POINTS
from problems.spaces.base import SearchSpace


def step_seconds(points: int, columns: int) -> float:
    """Roughly what a step on that many points takes on one core."""
    seen = min(max(points, DESIGN_POINTS), 2_000)
    return 0.004 + 1e-7 * seen**2 + 2e-11 * seen**3 + columns * (6e-5 + 5e-7 * seen)


def allowance(space: SearchSpace, budget: int | None) -> float:
    """In seconds. The fewer the variables and the larger the budget, the less a model is needed."""
    crowding = len(space.free) / tuning.USUAL_COLUMNS
    if budget is None:
        return tuning.THINKING_WITHOUT_BUDGET / (1 + crowding**4)
    need = crowding / (1 + crowding) + (tuning.SCARCE_BUDGET / budget) ** 3
    return tuning.THINKING * need / (1 + min(budget / _ample_budget(space), 1e9) ** 4)


def _ample_budget(space: SearchSpace) -> float:
    """About where the cheap searches have time to catch up with a model.

    They must try every change of one variable. With few variables a model leads for longer still.
    """
    changes = np.minimum(space.sizes[space.free] - 1, tuning.CHANGES_PER_RANGE).sum()
    return max(float(changes), tuning.MODELLED_CELLS / max(len(space.free), 1))
