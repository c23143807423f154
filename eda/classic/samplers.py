"""Ways to draw new points from a fitted model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from depnet.arrays.cpds import Conditionals
from depnet.sampling.forward import blanket_gibbs, logic_sample
from depnet.sampling.gibbs import gibbs
from eda.classic.models.acyclic import FittedBayesian
from eda.classic.models.discrete import FittedNetwork
from eda.core.registry import register
from eda.core.task import DISCRETE, Task
from problems.checks import whole_number


@register("sampler", "gibbs")
@dataclass(frozen=True, kw_only=True)
class Gibbs:
    """One Gibbs chain from a random start, keeping a point every `latency` sweeps.

    `burn_in` defaults to two sweeps per variable, as in the EDNA paper.
    """

    burn_in: int | None = None
    latency: int = 2
    spaces: ClassVar[tuple[str, ...]] = DISCRETE

    def __post_init__(self) -> None:
        whole_number("burn_in", self.burn_in or 0, least=0)
        whole_number("latency", self.latency)

    def sample(self, fitted: FittedNetwork, count: int, task: Task) -> np.ndarray:
        space, rng = task.space, task.rng
        burn_in = 2 * space.n if self.burn_in is None else int(self.burn_in)
        start, order = space.sample(1, rng), rng.permutation(space.n)
        schedule = {"burn_in": burn_in, "latency": int(self.latency), "draws": count}
        return _gibbs_for(fitted)(_cpds(fitted), start, order, rng, **schedule)[0]


@register("sampler", "gibbs-chains")
@dataclass(frozen=True, kw_only=True)
class GibbsChains:
    """A Gibbs chain for each point, run for `sweeps` sweeps from a random start."""

    sweeps: int = 4
    spaces: ClassVar[tuple[str, ...]] = DISCRETE

    def __post_init__(self) -> None:
        whole_number("sweeps", self.sweeps)

    def sample(self, fitted: FittedNetwork, count: int, task: Task) -> np.ndarray:
        space, rng = task.space, task.rng
        starts, order = space.sample(count, rng), rng.permutation(space.n)
        return _gibbs_for(fitted)(_cpds(fitted), starts, order, rng, burn_in=int(self.sweeps))[:, 0]


@register("sampler", "logic")
@dataclass(frozen=True)
class LogicSampler:
    """Probabilistic logic sampling: each variable after its parents. The model must be acyclic."""

    spaces: ClassVar[tuple[str, ...]] = DISCRETE

    def sample(self, fitted: FittedNetwork, count: int, task: Task) -> np.ndarray:
        return logic_sample(_cpds(fitted), count, task.rng, task.space.names)


def _gibbs_for(fitted: FittedNetwork) -> Callable[..., np.ndarray]:
    return blanket_gibbs if isinstance(fitted, FittedBayesian) else gibbs


def _cpds(fitted: FittedNetwork) -> Conditionals:
    if not isinstance(fitted, FittedNetwork):
        raise TypeError(
            "logic and Gibbs sampling need a discrete network, but the model gave "
            f"{type(fitted).__name__}; choose the sampler that is made for that model."
        )
    return fitted.cpds
