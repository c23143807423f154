"""Which strategies search which spaces. Each is imported only if needed, to start quickly."""

from __future__ import annotations

from functools import partial

import numpy as np

from eda.auto import tuning
from eda.auto.archive import Archive
from eda.auto.points import single_columns
from eda.auto.scheduler import Portfolio, Scheduler
from eda.auto.strategies.opening import LatinDesign, NoiseCheck
from eda.auto.strategies.surrogate.strategy import Surrogate
from eda.auto.strategy import Strategy
from eda.core.task import DISCRETE, Task


def for_any_space(archive: Archive, task: Task) -> list[Strategy]:
    """The strategies of `auto`. Of those that claim to be first, the earlier wins."""
    if task.objectives > 1:
        return [NoiseCheck(archive, task), *for_several(archive, task)]
    if _is_mixed(task):
        return [NoiseCheck(archive, task), *for_mixed(archive, task)]
    if task.space.kind == "reals":
        return [NoiseCheck(archive, task), *for_reals(archive, task), Surrogate(archive, task)]
    if task.problem and task.problem.terms:
        from eda.auto.strategies.annealing.known_terms import KnownTerms

        return [KnownTerms(archive, task, task.problem.terms, task.problem.sense)]
    return [NoiseCheck(archive, task), Surrogate(archive, task), *for_discrete(archive, task)]


def for_black_box(
    archive: Archive, task: Task, *, probing: bool = True, mixing: bool = True
) -> list[Strategy]:
    return [NoiseCheck(archive, task), *for_discrete(archive, task, probing=probing, mixing=mixing)]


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
    return [each for each in (climb, knapsack, prober, walk, pyramid) if each]


def for_reals(archive: Archive, task: Task) -> list[Strategy]:
    from eda.auto.strategies.continuous.restarts import FollowGradient, Restarts

    return [kind(archive, task) for kind in (FollowGradient, Restarts) if kind.suits(task)]


def for_several(archive: Archive, task: Task) -> list[Strategy]:
    from eda.auto.strategies.several.aiming import Aiming
    from eda.auto.strategies.several.breeding import Crosses, Differences, Mutants

    if not len(task.space.free):
        return []
    surrogate = Surrogate(archive, task, is_lasting=_is_mixed(task) and not _is_one_group(task))
    opening = surrogate if surrogate.leading_evaluations() else LatinDesign(archive, task)
    strategies: list[Strategy] = [opening]
    if task.space.kind == "reals":
        aimed: Portfolio = for_reals
    elif _is_mixed(task):
        aimed = _for_parts
    else:
        aimed = partial(for_discrete, probing=False, mixing=False)
        strategies += for_discrete(archive, task)
    strategies += [way(archive, task) for way in (Mutants, Crosses, Differences) if way.suits(task)]
    return [*strategies, Aiming(archive, task, partial(Scheduler, portfolio=aimed))]


def for_mixed(archive: Archive, task: Task) -> list[Strategy]:
    from eda.auto.strategies.evolution import Evolution

    if not len(task.space.free):
        return []
    if _is_one_group(task) and task.space.groups[0][1].kind == "permutation":
        return [LatinDesign(archive, task), *_for_parts(archive, task)]
    surrogate = Surrogate(archive, task, is_lasting=True)
    early = surrogate.leading_evaluations()
    opening = surrogate if early else LatinDesign(archive, task)
    return [opening, Evolution(archive, task, early), *_for_parts(archive, task, early)]


def _for_parts(archive: Archive, task: Task, early: int = 0) -> list[Strategy]:
    """The searches that improve the best point, each on the variables that suit it."""
    from eda.auto.strategies.continuous.subspaces import OtherChoices, Subspace
    from eda.auto.strategies.items import for_items
    from eda.auto.strategies.mutation import Mutation

    space, is_single = task.space, single_columns(task.space)
    others: list[Strategy] = [Mutation(archive, task)]

    def subspace(kind: type[Subspace], columns: np.ndarray, share: float, *, real: bool) -> None:
        start = partial(Scheduler, portfolio=for_reals if real else for_discrete)
        others.append(kind(archive, task, columns, start, share, early, continuous=real))

    fine = np.flatnonzero(is_single & space.is_ordered & (space.sizes > tuning.FEWEST_FINE_VALUES))
    if len(fine):
        subspace(Subspace, fine, tuning.FINE_CLAIM, real=True)
        if len(fine) < len(space.free):
            subspace(OtherChoices, fine, tuning.OTHER_CHOICES_CLAIM, real=True)
    coarse = space.free[
        (is_single & (~space.is_ordered | (space.sizes <= tuning.MOST_COARSE_VALUES)))[space.free]
    ]
    if len(coarse) >= tuning.FEWEST_COARSE:
        subspace(Subspace, coarse, tuning.COARSE_CLAIM * len(coarse) / space.n, real=False)
        # Many small integers would slow CMA-ES down on the rest.
        if 0 < len(rest := np.setdiff1d(fine, coarse)) <= len(fine) - tuning.FEWEST_COARSE:
            subspace(Subspace, rest, tuning.FINEST_CLAIM, real=True)
    return [*others, *for_items(archive, task)]


def _is_one_group(task: Task) -> bool:
    return len(task.space.groups) == 1 and not single_columns(task.space)[task.space.free].any()


def _is_mixed(task: Task) -> bool:
    space = task.space
    return space.kind != "reals" and (space.kind not in DISCRETE or bool(space.is_ordered.any()))
