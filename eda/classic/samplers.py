"""Ways to draw new points from a fitted model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from depnet.arrays.statistics import as_data
from depnet.sampling.blocks import move_blocks
from depnet.sampling.forward import blanket_gibbs, logic_sample
from depnet.sampling.gibbs import gibbs
from eda.classic.models.discrete import FittedNetwork, as_fitted_network
from eda.classic.models.parents import Parents
from eda.core.registry import register
from eda.core.task import DISCRETE, Task
from problems.checks import real_number, whole_number


@register("sampler", "gibbs")
@dataclass(frozen=True, kw_only=True)
class Gibbs:
    """One Gibbs chain from a random start, keeping a point every `latency` sweeps.

    burn_in: sweeps before the first point; by default two per variable, as in the EDNA paper.
    latency: sweeps from one point to the next.

    >>> import eda
    >>> mix = eda.EDA(sampler=Gibbs(latency=3), population=100)
    >>> eda.maximize(sum, eda.Bits(12), algorithm=mix, target=12, seed=1).value
    12.0
    """

    burn_in: int | None = None
    latency: int = 2
    spaces: ClassVar[tuple[str, ...]] = DISCRETE

    def __post_init__(self) -> None:
        whole_number("burn_in", self.burn_in or 0, least=0)
        whole_number("latency", self.latency)

    def sample(self, fitted: object, count: int, task: Task) -> np.ndarray:
        space, rng, network = task.space, task.rng, as_fitted_network(fitted, task.space)
        burn_in = 2 * space.n if self.burn_in is None else int(self.burn_in)
        start, order = space.sample(1, rng), rng.permutation(space.n)
        schedule = {"burn_in": burn_in, "latency": int(self.latency), "draws": count}
        return _gibbs_for(network)(network.cpds, start, order, rng, **schedule)[0]


@register("sampler", "gibbs-chains")
@dataclass(frozen=True, kw_only=True)
class GibbsChains:
    """A Gibbs chain for each point, run for `sweeps` sweeps from a random start.

    sweeps: how many times each variable is drawn.

    >>> import eda
    >>> mix = eda.EDA(sampler=GibbsChains(sweeps=8), population=100)
    >>> eda.maximize(sum, eda.Bits(12), algorithm=mix, target=12, seed=1).value
    12.0
    """

    sweeps: int = 4
    spaces: ClassVar[tuple[str, ...]] = DISCRETE

    def __post_init__(self) -> None:
        whole_number("sweeps", self.sweeps)

    def sample(self, fitted: object, count: int, task: Task) -> np.ndarray:
        space, rng, network = task.space, task.rng, as_fitted_network(fitted, task.space)
        starts, order = space.sample(count, rng), rng.permutation(space.n)
        return _gibbs_for(network)(network.cpds, starts, order, rng, burn_in=int(self.sweeps))[:, 0]


@register("sampler", "logic")
@dataclass(frozen=True)
class LogicSampler:
    """Probabilistic logic sampling: each variable after its parents. The model must be acyclic.

    >>> import eda
    >>> mix = eda.EDA("tree", LogicSampler(), population=100)
    >>> eda.maximize(sum, eda.Bits(12), algorithm=mix, target=12, seed=1).value
    12.0
    """

    spaces: ClassVar[tuple[str, ...]] = DISCRETE

    def sample(self, fitted: object, count: int, task: Task) -> np.ndarray:
        return logic_sample(
            as_fitted_network(fitted, task.space).cpds, count, task.rng, task.space.names
        )


@register("sampler", "blocks")
@dataclass(frozen=True, kw_only=True)
class Blocks:
    """Selected points with whole neighbourhoods of the network copied in from others.

    chains: the share of points that come from short Gibbs chains instead, and so from the gate.
    flips:  the share in which one neighbourhood moves to other states, with no donor.
    sweeps: how many times a chain draws each variable.

    >>> import eda
    >>> mix = eda.EDA(sampler=Blocks(chains=0.25), population=100)
    >>> eda.maximize(sum, eda.Bits(12), algorithm=mix, target=12, seed=1).value
    12.0
    """

    chains: float = 0.05
    flips: float = 0.1
    sweeps: int = 4
    spaces: ClassVar[tuple[str, ...]] = DISCRETE

    def __post_init__(self) -> None:
        shares = [real_number(name, getattr(self, name)) for name in ("chains", "flips")]
        if min(shares) < 0 or sum(shares) > 1:
            raise ValueError(
                "chains and flips are shares of the new points, so must be at least 0 and add up "
                f"to at most 1, not {self.chains} and {self.flips}."
            )
        whole_number("sweeps", self.sweeps)

    def sample(self, fitted: object, count: int, task: Task) -> np.ndarray:
        space, rng, chains = task.space, task.rng, GibbsChains(sweeps=self.sweeps)
        if isinstance(fitted, Parents):
            fitted = fitted.unlinked(space)
        network = as_fitted_network(fitted, space)
        # A network that comes without its points has to stand in for them.
        data = network.data or as_data(chains.sample(network, count, task), space.sizes)
        # Rounded at random, so that the shares hold for a few offspring too.
        edges = count * np.cumsum([self.chains, self.flips]) + rng.random()
        drawn, flips = int(edges[0]), int(edges[1]) - int(edges[0])
        # Truncation lists the best first, so the least of a few numbers has won a tournament.
        recipients = rng.integers(data.columns.shape[1], size=(2, count - drawn)).min(axis=0)
        donors = rng.integers(data.columns.shape[1], size=(3, data.columns.shape[1])).min(axis=0)
        moved = move_blocks(data, network.cpds.structure, recipients, donors, flips, rng)
        return np.concatenate([moved, chains.sample(network, drawn, task)]) if drawn else moved


def _gibbs_for(network: FittedNetwork) -> Callable[..., np.ndarray]:
    return blanket_gibbs if network.is_bayesian else gibbs
