"""The classic discrete EDAs with a simple or a given structure, and a genetic algorithm."""

from collections.abc import Sequence

from eda.classic.algorithm import EDA
from eda.classic.models.groups import FactorisedModel, PartitionModel
from eda.classic.models.parents import Crossover, ParentsModel
from eda.classic.models.trees import ChainModel, TreeModel
from eda.classic.models.univariate import UnivariateModel
from eda.classic.parts import Sampler
from eda.classic.replacement import KeepBest, ReplaceAll
from eda.classic.samplers import LogicSampler
from eda.classic.selection import Tournament, Truncation
from eda.core.registry import register
from eda.methods.compact import CompactGA


@register("algorithm", "umda")
def umda(*, population: int = 1024) -> EDA:
    """Independent variables, learned afresh each generation (Mühlenbein 1998)."""
    return EDA(UnivariateModel(), LogicSampler(), Truncation(), KeepBest(), population)


@register("algorithm", "pbil")
def pbil(*, population: int = 128, learning_rate: float = 0.1, fraction: float = 0.1) -> EDA:
    """Independent variables, moved a little towards each generation's best (Baluja 1994)."""
    model = UnivariateModel(learning_rate=learning_rate)
    return EDA(model, LogicSampler(), Truncation(fraction), ReplaceAll(), population)


@register("algorithm", "cga")
def cga(*, population: int = 128) -> CompactGA:
    """The compact GA: independent variables, moved by contests of two (Harik and others 1999)."""
    return CompactGA(population=population)


@register("algorithm", "mimic")
def mimic(*, population: int = 1024, sampler: Sampler | str = "logic") -> EDA:
    """A chain through the variables (De Bonet, Isbell and Viola 1997)."""
    return EDA(ChainModel(), sampler, Truncation(), KeepBest(), population)


@register("algorithm", "comit")
def comit(*, population: int = 1024, sampler: Sampler | str = "logic") -> EDA:
    """A Chow-Liu tree (Baluja and Davies 1997), without their hill-climbing stage."""
    return EDA(TreeModel(), sampler, Truncation(), KeepBest(), population)


@register("algorithm", "ecga")
def ecga(*, population: int = 1024, tournament: int = 8, sampler: Sampler | str = "logic") -> EDA:
    """The extended compact GA: independent groups, by description length (Harik 1999)."""
    selection = Tournament(size=tournament, fraction=1)
    return EDA(PartitionModel(), sampler, selection, ReplaceAll(elite=1), population)


@register("algorithm", "fda")
def fda(
    *,
    population: int = 1024,
    factors: Sequence[Sequence[int | str]] | None = None,
    max_parents: int = 12,
    sampler: Sampler | str = "logic",
) -> EDA:
    """A fixed factorisation, yours or the problem's own (Mühlenbein, Mahnig and Ochoa 1999)."""
    model = FactorisedModel(factors=factors, max_parents=max_parents)
    return EDA(model, sampler, Truncation(), KeepBest(), population)


@register("algorithm", "ga")
def ga(
    *,
    population: int = 128,
    tournament: int = 2,
    crossover: str = "uniform",
    crossover_rate: float = 0.9,
    mutation_rate: float | None = None,
    elite: int = 1,
) -> EDA:
    """A plain genetic algorithm, as a baseline: tournaments, crossover and mutation."""
    sampler = Crossover(
        crossover=crossover, crossover_rate=crossover_rate, mutation_rate=mutation_rate
    )
    selection = Tournament(size=tournament, fraction=1)
    return EDA(ParentsModel(), sampler, selection, ReplaceAll(elite), population, converge=False)
