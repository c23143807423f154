"""Algorithms for real variables, with the settings of Cotta, Alba, Sagarna and Larrañaga (2001)."""

import eda.methods.quasi_newton
import eda.methods.self_adaptive
import eda.methods.steady_state  # noqa: F401 (each of the three registers itself)
from eda.classic.algorithm import EDA
from eda.classic.models.gaussian import (
    GaussianBayesianModel,
    GaussianChainModel,
    GaussianDependencyModel,
    GaussianSampler,
    GaussianUnivariateModel,
)
from eda.classic.parts import Replacement
from eda.classic.selection import Truncation
from eda.core.registry import register
from eda.methods.gradients import Backpropagation
from eda.methods.hybrid import Hybrid


@register("algorithm", "umda-c")
def umda_c(*, population: int = 250, replacement: Replacement | str = "truncation") -> EDA:
    """Reals as independent normal distributions (Larrañaga and others 2000)."""
    return EDA(GaussianUnivariateModel(), GaussianSampler(), Truncation(), replacement, population)


@register("algorithm", "mimic-c")
def mimic_c(*, population: int = 250, replacement: Replacement | str = "truncation") -> EDA:
    """Reals as a chain of regressions (Larrañaga and others 2000)."""
    return EDA(GaussianChainModel(), GaussianSampler(), Truncation(), replacement, population)


@register("algorithm", "egna")
def egna(
    *, population: int = 250, max_parents: int = 8, replacement: Replacement | str = "truncation"
) -> EDA:
    """Reals as a Gaussian Bayesian network, scored by the BIC (Larrañaga and others 2000)."""
    model = GaussianBayesianModel(max_parents=max_parents)
    return EDA(model, GaussianSampler(), Truncation(), replacement, population)


@register("algorithm", "edna-c")
def edna_c(
    *,
    population: int = 250,
    max_parents: int = 8,
    sweeps: int = 4,
    replacement: Replacement | str = "truncation",
) -> EDA:
    """Reals as a Gaussian dependency network, sampled by short Gibbs chains."""
    model = GaussianDependencyModel(max_parents=max_parents)
    return EDA(model, GaussianSampler(sweeps=sweeps), Truncation(), replacement, population)


@register("algorithm", "bp")
def bp(
    *, learning_rate: float = 0.1, momentum: float = 0.5, per_pattern: bool = False
) -> Backpropagation:
    """Backpropagation with momentum, from one random point."""
    return Backpropagation(learning_rate=learning_rate, momentum=momentum, per_pattern=per_pattern)


def _with_backpropagation(name: str) -> None:
    def preset(
        *,
        epochs: int = 10,
        learning_rate: float = 0.1,
        momentum: float = 0.5,
        per_pattern: bool = False,
        fraction: float = 1.0,
    ) -> Hybrid:
        local_search = Backpropagation(
            epochs=epochs, learning_rate=learning_rate, momentum=momentum, per_pattern=per_pattern
        )
        return Hybrid(name, local_search, fraction=fraction)

    preset.__doc__ = f"{name}, with 10 epochs of backpropagation from every point."
    register("algorithm", f"{name}+bp")(preset)


for _name in ("steady-ga", "es", "umda-c", "mimic-c"):
    _with_backpropagation(_name)
