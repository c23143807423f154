"""Gaussian models of real variables, and their sampler."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from depnet.arrays.structure import Structure
from depnet.gaussian import GaussianNetwork, Moments, greedy_chain, stepwise_parents
from eda.core.population import Population
from eda.core.registry import register
from eda.core.task import Task
from problems.checks import whole_number
from problems.spaces.base import SearchSpace

if TYPE_CHECKING:
    from depnet.network.graph import DependencyNetwork

# A correlation matrix of this size takes 200 MB.
MAX_CORRELATED_VARIABLES = 5_000


@dataclass
class FittedGaussian:
    gaussian: GaussianNetwork
    is_acyclic: bool

    def network(self, space: SearchSpace) -> DependencyNetwork:
        """Each variable is normal around `intercept` + its parents times their edges' `weight`.

        `deviation` is its spread around that, and `strength` a weight's size in standard units.
        """
        from depnet.network.graph import DependencyNetwork

        names, moments, links = space.names, self.gaussian.moments, self.gaussian.links()
        network = DependencyNetwork.from_links(
            names, None, [(p, c, abs(weight)) for p, c, weight in links], source="population"
        )
        intercepts = moments.mean.copy()
        for parent, child, standard_weight in links:
            weight = standard_weight * moments.deviation[child] / moments.deviation[parent]
            network.edges[names[parent], names[child]]["weight"] = float(weight)
            intercepts[child] -= weight * moments.mean[parent]
        deviations = self.gaussian.noise * moments.deviation
        for name, intercept, deviation in zip(names, intercepts, deviations, strict=True):
            network.nodes[name].update(intercept=float(intercept), deviation=float(deviation))
        return network


@dataclass(frozen=True)
class _GaussianModel:
    spaces: ClassVar[tuple[str, ...]] = ("reals",)
    is_acyclic: ClassVar[bool] = True

    def check(self, task: Task) -> None:
        if task.space.n > MAX_CORRELATED_VARIABLES:
            raise ValueError(
                f"this model takes at most {MAX_CORRELATED_VARIABLES:,} variables, "
                f"not {task.space.n:,}; umda-c, es and auto take more."
            )

    def fit(
        self, selected: Population, previous: FittedGaussian | None, task: Task
    ) -> FittedGaussian:
        with task.phase("structure"):
            moments = Moments(selected.rows)
            last = previous.gaussian.structure if previous else None
            structure = self._structure(moments, last, task)
        with task.phase("parameters"):
            return FittedGaussian(GaussianNetwork.fit(moments, structure), self.is_acyclic)

    def _structure(self, moments: Moments, last: Structure | None, task: Task) -> Structure:
        raise NotImplementedError


@register("model", "gaussian-univariate")
class GaussianUnivariateModel(_GaussianModel):
    """A normal distribution for each real variable on its own."""

    def check(self, task: Task) -> None:
        pass

    def _structure(self, moments: Moments, last: Structure | None, task: Task) -> Structure:
        return Structure(np.zeros(moments.n + 1, dtype=np.int64), np.empty(0, dtype=np.int64))


@register("model", "gaussian-chain")
class GaussianChainModel(_GaussianModel):
    """A chain of real variables, each a regression on the one before."""

    def _structure(self, moments: Moments, last: Structure | None, task: Task) -> Structure:
        return greedy_chain(moments)


@dataclass(frozen=True, kw_only=True)
class _SparseModel(_GaussianModel):
    max_parents: int = 8

    def __post_init__(self) -> None:
        whole_number("max_parents", self.max_parents, least=0)


@register("model", "gaussian-bayesian")
class GaussianBayesianModel(_SparseModel):
    """A Gaussian Bayesian network, by hill climbing on the BIC from the last generation's."""

    def check(self, task: Task) -> None:
        from depnet.bayesian.search import require_climbable

        require_climbable(task.space.n)

    def _structure(self, moments: Moments, last: Structure | None, task: Task) -> Structure:
        from depnet.bayesian.gaussian_score import GaussianBIC
        from depnet.bayesian.search import hill_climb

        order = task.rng.permutation(moments.n)
        score = GaussianBIC(moments)
        return hill_climb(score, max_parents=int(self.max_parents), start=last, order=order)


@register("model", "gaussian-dependency")
class GaussianDependencyModel(_SparseModel):
    """A Gaussian dependency network: a sparse regression for each real variable."""

    is_acyclic = False

    def _structure(self, moments: Moments, last: Structure | None, task: Task) -> Structure:
        return stepwise_parents(moments, int(self.max_parents))


@register("sampler", "gaussian")
@dataclass(frozen=True, kw_only=True)
class GaussianSampler:
    """Draws reals: exactly from an acyclic model, or else by `sweeps` sweeps of Gibbs sampling.

    A value that falls outside its bounds is put on the nearer one.
    """

    sweeps: int = 4
    spaces: ClassVar[tuple[str, ...]] = ("reals",)

    def __post_init__(self) -> None:
        whole_number("sweeps", self.sweeps)

    def sample(self, fitted: FittedGaussian, count: int, task: Task) -> np.ndarray:
        if fitted.is_acyclic:
            rows = fitted.gaussian.forward(count, task.rng)
        else:
            rows = fitted.gaussian.gibbs(count, int(self.sweeps), task.rng)
        return np.clip(rows, task.space.low, task.space.high, out=rows)
