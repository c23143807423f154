"""What a run found."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NoReturn

import numpy as np

from eda.core.aims import Aims, signs_of
from eda.core.earlier import Source, have_results
from eda.core.population import Population
from eda.runtime.estimating import front_of
from eda.runtime.ledger import Evaluated
from problems.checks import unknown
from problems.spaces.base import SearchSpace
from problems.spaces.reading import from_description
from problems.spaces.types import Point, PointsLike, Row, Rows

if TYPE_CHECKING:
    import pandas as pd

    from depnet.network.graph import DependencyNetwork
    from eda.evaluation.outcomes import Json
    from eda.explanation import Explanation
    from problems.terms import Terms

_LONG_RUN = 1000
#: The earlier campaigns are weighed against this many of the evaluations.
_MOST_CREDITED = 300


@dataclass(eq=False, repr=False)
class Result:
    """The best point of a run, and how the run went.

    x, value:    the best point and its value; None and NaN if no evaluation succeeded. Under
                 noise, `auto` gives the point that it believes best, and its mean value. With
                 several objectives there is no one best, and both refuse: see `front`.
    violation:   how far x is from feasible; 0 if it is feasible.
    evaluations: the points paid for, of which `failures` failed.
    stop_reason: "target", "budget", "time", "callback", "converged", "exhausted", "failed"
                 (nothing succeeded), "interrupted" or "error"; None while the run goes on.
    optimal:     whether `value` is the problem's known optimum.
    sense:       "max" or "min"; of the first objective, if there are several.
    seed:        repeats the run, even if none was given.
    timings:     seconds per phase, with "total".
    notes:       anything that the user should know, such as undeclared noise.
    objectives:  the sense of each by its name, which is "value" if it was given none.
    standard_error: of `value`; 0 with no noise, and NaN under noise that was not measured.
    repeats:     how many evaluations `value` is the mean of.
    algorithm, problem: their names; None for an objective that is not a `Problem`.

    >>> import eda
    >>> result = eda.maximize(sum, eda.Bits(4), target=4, seed=1)
    >>> result.x.tolist(), result.value, result.stop_reason
    ([1, 1, 1, 1], 4.0, 'target')
    """

    x: Point | None
    value: float
    violation: float
    evaluations: int
    failures: int
    stop_reason: str | None
    optimal: bool
    sense: str
    seed: int
    timings: dict[str, float]
    notes: list[str]
    _improvements: list[tuple[int, float, float]] = field(default_factory=list)
    _build_network: Callable[[], DependencyNetwork | None] | None = None
    objectives: dict[str, str] = field(default_factory=dict)
    standard_error: float = 0.0
    repeats: int = 1
    _space: SearchSpace = None  # type: ignore[assignment]
    _gather: Callable[[], Evaluated] = None  # type: ignore[assignment]
    algorithm: str | None = None
    problem: str | None = None
    _row: Row | None = None
    _is_noisy: bool = False
    _models_front: bool = True
    _find_terms: Callable[[], list[Terms]] | None = None
    _follows_explanation: bool = False
    _sources: Sequence[Source] = ()
    _aims: Aims | None = None
    _explanations: dict[str, Explanation] = field(default_factory=dict, init=False)

    @property
    def feasible(self) -> bool:
        return self.violation == 0

    @cached_property
    def history(self) -> pd.DataFrame:
        """A row for each best single value: `evaluations` so far, its `value` and `violation`."""
        import pandas as pd

        return pd.DataFrame(self._improvements, columns=["evaluations", "value", "violation"])

    @cached_property
    def front(self) -> pd.DataFrame:
        """The variables and objectives of the feasible points that no other beats in all.

        The best in the first objective comes first. A noisy objective has what its model and the
        point's own evaluations together say of the true mean.
        """
        front = self._front
        values = dict(zip(self.objectives, self._in_own_senses(front).T, strict=True))
        points = self._space.frame(front.rows)
        return points.rename(columns={name: f"{name}_" for name in values}).assign(**values)

    @cached_property
    def evaluated(self) -> pd.DataFrame:
        """A row for each evaluation, with any outputs beside the objectives, as in `read_journal`.

        A long run keeps its first 64 MB of points, and those of the rest that may be on the front.
        """
        from eda.checkpoint.table import evaluation_table

        kept, numbers = self._kept, self._kept.numbers.tolist()
        table = evaluation_table(
            self._space.frame(kept.outcomes.rows),
            dict(zip(self.objectives, self._in_own_senses(kept.outcomes).T, strict=True)),
            kept.outcomes.violations,
            [kept.errors.get(number) for number in numbers],
            [kept.outputs.get(number, {}) for number in numbers],
        )
        return table.set_axis(kept.numbers + 1).rename_axis(table.index.name)

    @property
    def outputs(self) -> dict[str, Json]:
        """What the objective returned at `x` beside its value, the last time that it was tried."""
        if self.x is None or not self._kept.outputs:
            return {}
        is_best = (self._kept.outcomes.rows == self._row).all(axis=1) & ~self._kept.outcomes.failed
        return dict(self._kept.outputs.get(self._kept.numbers[is_best].max(initial=-1), {}))

    @cached_property
    def earlier(self) -> pd.DataFrame:
        """How much each earlier campaign helped: a row for each `campaign` and `objective`.

        It gave so many `rows` and `links`. `trust` is the chance, given this run's results, that
        it is related, and `share` is its part in the differences that the model predicts.
        """
        from depnet.gaussian import one_blas_thread
        from eda.surrogate.crediting import credits
        from eda.surrogate.model import SurrogateModel, best_and_spread

        model = None
        if have_results(self._sources) and len(tried := self._evaluations()):
            tried = tried[best_and_spread(tried, _MOST_CREDITED)]
            with one_blas_thread():
                model = SurrogateModel(self._space.coded, len(self.objectives), self._sources)
                model.update(tried, np.ones(len(tried)), noisy=None)
        return credits(self._sources, model, list(self.objectives))

    def explanation(self, objective: str | None = None) -> Explanation:
        """Returns what the evaluations say of `objective`; name it if there are several."""
        from eda.explanation import Explanation

        names = list(self.objectives)
        if objective is None and len(names) > 1:
            raise ValueError(f"name one of the objectives ({', '.join(names)}), as objective=.")
        if (name := names[0] if objective is None else objective) not in names:
            raise unknown("objective", name, names)
        if name not in self._explanations:
            tried, is_alone = self._evaluations(), len(names) == 1
            self._explanations[name] = Explanation(
                self._space,
                tried.rows,
                self._in_own_senses(tried)[:, names.index(name)],
                name=name,
                sense=self.objectives[name],
                feasible=tried.violations == 0,
                best=self._row if is_alone and self.feasible else None,
                terms=dict(zip(self.objectives, self._terms, strict=False)).get(name),
            )
        return self._explanations[name]

    def effects(self, objective: str | None = None, *, items: bool = False) -> pd.DataFrame:
        """Returns each variable's `importance` for `objective`, in a 90% interval `low`, `high`.

        That is its share of the variance, interactions included. With `items`, each item of a
        subset or an ordering has its own row.
        """
        return self.explanation(objective).effects(items=items)

    def interactions(self, objective: str | None = None, *, items: bool = False) -> pd.DataFrame:
        """Returns pairs `a` and `b`, surest first, with `strength`, `confidence` and `confirmed`.

        `objective` and `items` are as for `effects`.
        """
        return self.explanation(objective).interactions(items=items)

    def predict(self, X: PointsLike, objective: str | None = None) -> pd.DataFrame:
        """Returns the `mean` of `objective` at each of `X`, in a 90% interval `low`, `high`."""
        return self.explanation(objective).predict(X)

    @cached_property
    def network(self) -> DependencyNetwork | None:
        """Which variables interact: for `auto`, the sure `interactions` or the terms it probed.

        For another algorithm it is the latest model, or None; `explanation().network()` has the
        sure interactions of any run.
        """
        if not self._follows_explanation or self._search_knows_better():
            return self._search_network
        from eda.explanation.networks import joined

        return joined({name: self.explanation(name).network() for name in self.objectives})

    def _search_knows_better(self) -> bool:
        """Probed or stated terms need no model, and a long search has one of the good points."""
        if (own := self._search_network) is None:
            return False
        if (source := own.graph.get("source")) in ("probing", "stated terms"):
            return self.standard_error == 0 and bool(own.number_of_edges() or self._terms)
        is_long = self.evaluations > _LONG_RUN and source != "first climb"
        is_long &= len(self.objectives) == 1
        return is_long and not self.explanation().findings.is_complete

    @cached_property
    def _search_network(self) -> DependencyNetwork | None:
        return self._build_network() if self._build_network else None

    @cached_property
    def _terms(self) -> list[Terms]:
        return self._find_terms() if self._find_terms else []

    def _evaluations(self) -> Population:
        """In order, with repeats and failures, and oriented so that higher is better."""
        return self._kept.outcomes

    @cached_property
    def _kept(self) -> Evaluated:
        return self._gather()

    @cached_property
    def _front(self) -> Population:
        names, signs = list(self.objectives), signs_of(self.objectives)

        def denoise(j: int, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
            means, luck = self.explanation(names[j]).findings.true_means(rows)
            return signs[j] * means, luck

        is_estimate = self.feasible and (self.standard_error != 0 or self.repeats > 1)
        if len(names) == 1 and is_estimate and self._row is not None:
            return Population(self._row[None], np.multiply(signs, self.value), np.zeros(1))
        model = denoise if self._models_front else None
        return front_of(self._evaluations(), model, is_noisy=self._is_noisy)

    def _in_own_senses(self, outcomes: Population) -> np.ndarray:
        return outcomes.table * signs_of(self.objectives) + 0.0

    def __getstate__(self) -> dict[str, object]:
        made = {name: getattr(self, name) for name in ("_search_network", "_terms", "_kept")}
        makers = dict.fromkeys(("_build_network", "_find_terms", "_gather"))
        return vars(self) | made | makers | {"_space": _portable(self._space), "_explanations": {}}

    def _repr_html_(self) -> str:
        from eda.reports.page import inline_html

        return inline_html(self)

    def __repr__(self) -> str:
        return (
            f"<Result: {self._headline()}, "
            f"{self.evaluations:,} evaluations, stop_reason={self.stop_reason!r}>"
        )

    def _headline(self) -> str:
        is_infeasible = self.x is not None and not self.feasible
        standing = ", optimal" if self.optimal else ", infeasible" if is_infeasible else ""
        spread = f" ± {self.standard_error:.2g}" if self.standard_error > 0 else ""
        return f"{self.sense} {self.value:.10g}{spread}{standing}"


def _refused(name: str) -> property:
    def refuse(result: Result) -> NoReturn:
        first, sense = next(iter(result.objectives.items()))
        raise ValueError(
            f"with several objectives ({', '.join(result.objectives)}) there is no one {name}; "
            f"choose from result.front, as in front.loc[front[{first!r}].idx{sense}()]."
        )

    return property(refuse, lambda result, ignored: None)


class TradeOffs(Result):
    """The result of a run with several objectives, which must not quietly pick one of them."""

    x = _refused("best point")
    value = _refused("best value")
    outputs = _refused("best point")

    @cached_property
    def history(self) -> pd.DataFrame:
        """A row for each point that no earlier one was as good as in all: `evaluations` so far,
        and its objectives."""
        import pandas as pd

        kept, names = self._kept, list(self.objectives)
        table, places = kept.outcomes.table, []
        front = table[:0]
        for i in np.flatnonzero(kept.outcomes.violations == 0).tolist():
            if not (front >= table[i]).all(axis=1).any():
                front = np.vstack([front[(front > table[i]).any(axis=1)], table[i]])
                places.append(i)
        history = pd.DataFrame(self._in_own_senses(kept.outcomes[places]), columns=names)
        history.insert(0, "evaluations", kept.numbers[places] + 1, allow_duplicates=True)
        return history

    def _headline(self) -> str:
        aims = " and ".join(f"{sense} {name}" for name, sense in self.objectives.items())
        return f"{aims}, a front of {len(self._front):,}"


def _portable(space: SearchSpace) -> SearchSpace:
    """The space, or its description's if it holds something such as a lambda."""
    try:
        pickle.dumps(space)
    except (pickle.PicklingError, AttributeError, TypeError):
        return from_description(space.describe())
    return space
