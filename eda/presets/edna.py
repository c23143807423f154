"""EDNA, the estimation of dependency networks algorithm (Gámez, Mateo and Puerta 2008)."""

from collections.abc import Callable
from typing import Literal

from eda.classic.algorithm import EDA
from eda.classic.models.dependency import DependencyModel
from eda.classic.parts import Replacement
from eda.classic.replacement import KeepBest, RestrictedTournament
from eda.classic.samplers import Blocks, Gibbs, GibbsChains
from eda.classic.selection import Truncation
from eda.core.registry import register


def _with_one_chain(name: str, default_gate: str, description: str) -> Callable[..., EDA]:
    def preset(
        *,
        population: int = 1024,
        gate: str = default_gate,
        max_parents: int = 8,
        significance: float = 0.05,
        warm_start: bool = False,
        burn_in: int | None = None,
        latency: int = 2,
        replacement: Replacement | str | None = None,
    ) -> EDA:
        model = DependencyModel(
            gate=gate, max_parents=max_parents, significance=significance, warm_start=warm_start
        )
        sampler = Gibbs(burn_in=burn_in, latency=latency)
        return EDA(model, sampler, Truncation(), replacement or KeepBest(), population)

    preset.__doc__ = description
    return register("algorithm", name)(preset)


_with_one_chain("edna", "table", "The original EDNA: full tables, one Gibbs chain, truncation.")
_with_one_chain("edna-mean", "mean", "EDNA with the mean gate.")
_with_one_chain("edna-noisy-or", "noisy-or", "EDNA with the noisy-OR gate.")


@register("algorithm", "edna-rtr")
def edna_rtr(
    *,
    population: int = 1024,
    gate: str = "log-odds",
    max_parents: int = 5,
    significance: float = 0.05,
    warm_start: bool = False,
    sweeps: int = 4,
    window: int | None = None,
) -> EDA:
    """EDNA with the log-odds gate, short independent chains and restricted tournaments.

    It takes fewer parents than the other presets: the log-odds gate counts correlated parents as
    independent evidence, and with eight it grows too sure to sample the rarer building blocks.
    """
    model = DependencyModel(
        gate=gate, max_parents=max_parents, significance=significance, warm_start=warm_start
    )
    return EDA(
        model, GibbsChains(sweeps=sweeps), Truncation(), RestrictedTournament(window), population
    )


@register("algorithm", "edna-blocks")
def edna_blocks(
    *,
    population: int = 1024,
    gate: str = "log-odds",
    max_parents: int = 3,
    significance: float = 0.05,
    warm_start: bool | Literal["tree"] = "tree",
    chains: float = Blocks.chains,
    flips: float = Blocks.flips,
    sweeps: int = Blocks.sweeps,
    window: int = 256,
) -> EDA:
    """EDNA that moves whole neighbourhoods of its network between points.

    Its network is sparse, or every block would grow into a copy of its donor, and starts from a
    tree, so that a block can reach the next level of a hierarchy.

    A new point is close to the one that it came from, so the tournaments need a wide window: in a
    narrow one it ousts strangers, and a few families soon fill the population.
    """
    model = DependencyModel(
        gate=gate, max_parents=max_parents, significance=significance, warm_start=warm_start
    )
    sampler = Blocks(chains=chains, flips=flips, sweeps=sweeps)
    return EDA(model, sampler, Truncation(), RestrictedTournament(window), population)
