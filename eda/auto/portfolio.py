"""Which strategies search which spaces. Each is imported only if needed, to start quickly."""

from __future__ import annotations

from functools import partial

import numpy as np

from eda.auto import tuning
from eda.auto.archive import Archive
from eda.auto.points import single_columns
from eda.auto.scheduler import Portfolio, Scheduler
from eda.auto.strategies.design import LatinDesign
from eda.auto.strategies.surrogate.strategy import Surrogate
from eda.auto.strategy import Strategy
from eda.core.task import DISCRETE, Task


def for_any_space(archive: Archive, task: Task) -> list[Strategy]:
    """The strategies of `auto`. The earlier wins a tie, and the first urgent one goes first."""
    if task.objectives > 1:
        return for_several(archive, task)
    if _is_mixed(task):
        return for_mixed(archive, task)
    if task.space.kind == "reals":
        return [*for_reals(archive, task), Surrogate(archive, task)]
    if task.problem and task.problem.terms:
        from eda.auto.strategies.annealing.known_terms import KnownTerms

        return [KnownTerms(archive, task, task.problem.terms, task.problem.sense)]
    return [Surrogate(archive, task), *for_discrete(archive, task)]


def for_discrete(
    archive: Archive, task: Task, *, probing: bool = True, mixing: bool = True
) -> list[Strategy]:
    from eda.auto import networks
    from eda.auto.strategies.discrete.climbing import Climb
    from eda.auto.strategies.discrete.knapsack import Knapsack
    from eda.auto.strategies.discrete.pyramid import PyramidMixing
    from eda.auto.strategies.discrete.walking import TabuWalk
    from eda.auto.strategies.probing.prober import Probing
    from eda.auto.strategies.several.mixing import FrontMixing
    from eda.auto.strategies.several.probing import FrontProbing

    changes = int((task.space.sizes - 1).sum())
    if changes > tuning.MOST_CHANGES:
        raise ValueError(
            f"{task.space} has {changes:,} single changes, and auto takes at most "
            f"{tuning.MOST_CHANGES:,} on a black box; try algorithm='umda' or 'ga'."
        )
    climb = Climb(archive, task)
    is_alone = task.objectives == 1
    prober = (Probing if is_alone else FrontProbing)(archive, task, climb) if probing else None
    pyramid = (PyramidMixing if is_alone else FrontMixing)(archive, task) if mixing else None
    walk = TabuWalk(archive, task) if is_alone else None
    knapsack = Knapsack(archive, task, climb) if probing and Knapsack.suits(task) else None
    task.report.network = partial(networks.of_search, prober, pyramid, task.space)
    task.report.terms = partial(networks.exact_terms, prober)
    scan = prober.scan if prober else None
    return [each for each in (scan, knapsack, prober, climb, walk, pyramid) if each]


def for_reals(archive: Archive, task: Task) -> list[Strategy]:
    from eda.auto.strategies.continuous.restarts import FollowGradient, Restarts

    return [kind(archive, task) for kind in (FollowGradient, Restarts) if kind.suits(task)]


def for_several(archive: Archive, task: Task) -> list[Strategy]:
    from eda.auto.strategies.several.scalarising import Scalarising
    from eda.auto.strategies.several.variation import Crossover, DifferentialMutation, FrontMutation

    if not len(task.space.free):
        return []
    strategies = _opening(archive, task)
    if task.space.kind == "reals":
        scalarised: Portfolio = for_reals
    elif _is_mixed(task):
        scalarised = _for_parts
    else:
        scalarised = partial(for_discrete, probing=False, mixing=False)
        strategies += for_discrete(archive, task)
    kinds = FrontMutation, Crossover, DifferentialMutation
    strategies += [kind(archive, task) for kind in kinds if kind.suits(task)]
    return [*strategies, Scalarising(archive, task, partial(Scheduler, portfolio=scalarised))]


def for_mixed(archive: Archive, task: Task) -> list[Strategy]:
    from eda.auto.strategies.evolution import Evolution

    if not len(task.space.free):
        return []
    if _is_one_group(task) and task.space.groups[0][1].kind == "permutation":
        return [LatinDesign(archive, task), *_for_parts(archive, task)]
    return [*_opening(archive, task), Evolution(archive, task), *_for_parts(archive, task)]


def _opening(archive: Archive, task: Task) -> list[Strategy]:
    """The surrogate, which has a design of its own, or a design if it is too costly to start."""
    surrogate = Surrogate(archive, task)
    return [surrogate] if surrogate.is_ready() else [LatinDesign(archive, task), surrogate]


def _for_parts(archive: Archive, task: Task) -> list[Strategy]:
    """The searches that improve the best point, each on the variables that suit it."""
    from eda.auto.strategies.continuous.subspaces import OtherChoices, Subspace
    from eda.auto.strategies.items import for_items
    from eda.auto.strategies.mutation import Mutation

    strategies = for_items(archive, task)
    if strategies and _is_one_group(task):
        return strategies
    space, is_single = task.space, single_columns(task.space)

    def add(kind: type[Subspace], columns: np.ndarray, *, real: bool) -> None:
        start = partial(Scheduler, portfolio=for_reals if real else for_discrete)
        strategies.append(kind(archive, task, columns, start, continuous=real))

    fine = np.flatnonzero(is_single & space.is_ordered & (space.sizes > tuning.FEWEST_FINE_VALUES))
    if len(fine):
        add(Subspace, fine, real=True)
        if len(fine) < len(space.free):
            add(OtherChoices, fine, real=True)
    coarse = space.free[
        (is_single & (~space.is_ordered | (space.sizes <= tuning.MOST_COARSE_VALUES)))[space.free]
    ]
    if len(coarse) >= tuning.FEWEST_COARSE:
        add(Subspace, coarse, real=False)
        # Many small integers would slow CMA-ES down on the rest.
        if 0 < len(rest := np.setdiff1d(fine, coarse)) <= len(fine) - tuning.FEWEST_COARSE:
            add(Subspace, rest, real=True)
    return [*strategies, Mutation(archive, task)]


def _is_one_group(task: Task) -> bool:
    return len(task.space.groups) == 1 and not single_columns(task.space)[task.space.free].any()


def _is_mixed(task: Task) -> bool:
    space = task.space
    return space.kind != "reals" and (space.kind not in DISCRETE or bool(space.is_ordered.any()))
