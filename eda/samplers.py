"""Ways to draw new points from a fitted model."""

from dataclasses import dataclass

import numpy as np

from depnet.gibbs import gibbs
from eda.models.discrete import FittedNetwork
from eda.registry import register
from eda.task import Task
from problems.checks import whole_number


@register("sampler", "gibbs")
@dataclass(frozen=True, kw_only=True)
class Gibbs:
    """One Gibbs chain from a random start, keeping a point every `latency` sweeps.

    `burn_in` defaults to two sweeps per variable, as in the EDNA paper.
    """

    burn_in: int | None = None
    latency: int = 2

    def __post_init__(self) -> None:
        whole_number("burn_in", self.burn_in or 0, least=0)
        whole_number("latency", self.latency)

    def sample(self, fitted: FittedNetwork, count: int, task: Task) -> np.ndarray:
        space, rng = task.space, task.rng
        burn_in = 2 * space.n if self.burn_in is None else int(self.burn_in)
        start, order = space.sample(1, rng), rng.permutation(space.n)
        return gibbs(
            fitted.cpds, start, order, rng, burn_in=burn_in, latency=int(self.latency), draws=count
        )[0]


@register("sampler", "gibbs-chains")
@dataclass(frozen=True, kw_only=True)
class GibbsChains:
    """A Gibbs chain for each point, run for `sweeps` sweeps from a random start."""

    sweeps: int = 4

    def __post_init__(self) -> None:
        whole_number("sweeps", self.sweeps)

    def sample(self, fitted: FittedNetwork, count: int, task: Task) -> np.ndarray:
        space, rng = task.space, task.rng
        starts, order = space.sample(count, rng), rng.permutation(space.n)
        return gibbs(fitted.cpds, starts, order, rng, burn_in=int(self.sweeps))[:, 0]
