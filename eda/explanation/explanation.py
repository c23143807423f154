"""What a set of evaluations says about an objective."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from eda.explanation import entries, wording
from eda.explanation.advice import Advice, improved
from eda.explanation.curves import curve
from eda.explanation.descriptors import Match, match_lines, matches
from eda.explanation.failures import failure_notes
from eda.explanation.findings import Findings
from eda.explanation.parts import Parts
from problems.checks import unknown
from problems.spaces.base import SearchSpace
from problems.spaces.moves import keys
from problems.spaces.types import PointsLike, Row, Rows, is_frame
from problems.terms import Terms

if TYPE_CHECKING:
    import pandas as pd

    from depnet.network.graph import DependencyNetwork

_CONTENDERS = 50  # the best points by value, among which the model chooses under noise
_FEW_FAILURES = 0.1


class Explanation:
    """Which variables matter, which interact, and what to expect at other points.

    `eda.explain` and `Result.explanation` make one. Its model is fitted at the first question.

    space:    the variables.
    rows:     the points, as `space.encode` gives them.
    values:   one for each row. Those that are not finite are left out.
    name:     of the objective.
    sense:    "max" or "min", if there is a better direction.
    feasible: a mask of the rows that may be advised; by default all that the space allows.
    best:     the best row, if it is settled already.
    advised:  the row to advise, likewise.
    terms:    the objective as a sum, with higher better, if it is known.
    notes:    on how the evaluations were read, to be shown with the rest.

    >>> import eda
    >>> space = eda.Space({"a": bool, "b": bool, "c": eda.Real(0, 1)})
    >>> run = eda.maximize(lambda x: 2 * (x["a"] != x["b"]) + x["c"], space, budget=40, seed=0)
    >>> explanation = run.explanation()
    >>> explanation.effects()["importance"].round(1).to_dict()  # doctest: +ELLIPSIS
    {...'c': 0.1}
    >>> explanation.interactions().loc[0, ["a", "b"]].tolist()
    ['a', 'b']
    >>> explanation.predict({"a": True, "b": False, "c": 0.5})["mean"].round(1).tolist()
    [2.5]
    """

    def __init__(
        self,
        space: SearchSpace,
        rows: Rows,
        values: np.ndarray,
        *,
        name: str = "value",
        sense: str | None = None,
        feasible: np.ndarray | None = None,
        best: Row | None = None,
        advised: Row | None = None,
        terms: Terms | None = None,
        notes: Sequence[str] = (),
    ) -> None:
        if sense not in ("max", "min", None):
            raise ValueError(f"sense must be 'max', 'min' or None, not {sense!r}.")
        values = np.asarray(values, dtype=float)
        if values.shape != (len(rows),):
            raise ValueError(f"there are {len(rows):,} rows, and values of shape {values.shape}.")
        usable = np.isfinite(values)
        self.space, self.name, self.sense, self._notes = space, name, sense, list(notes)
        #: How many evaluations it rests on, and how many were left out for lack of a value.
        self.evaluations, self.failures = int(usable.sum()), int((~usable).sum())
        self._rows, self._values = rows[usable], values[usable]
        self._tried, self._failed = rows, ~usable
        self._feasible = space.allowed(self._rows) if feasible is None else feasible[usable]
        self._best, self._advised, self._terms = best, advised, terms
        self._sign = -1.0 if sense == "min" else 1.0

    def effects(self, *, items: bool = False) -> pd.DataFrame:
        """Returns a row for each variable, the most important first.

        `importance` is the share of the objective's variance over the whole space that involves
        the variable, alone or with others, so the shares can sum to more than 1. `low` and `high`
        are its 90% interval, which starts at 0 unless the variable has a clear effect. All are on
        the `scale`. With `items`, each item of a subset or ordering has its own row.
        """
        import pandas as pd

        parts, effects, _ = self.findings.view(items=items)
        table = pd.DataFrame(effects._asdict(), index=pd.Index(list(parts.names), name="variable"))
        table.attrs = {"scale": self.scale, "skill": self.skill, "verdict": self.verdict}
        return table.sort_values("importance", ascending=False, kind="stable")

    def interactions(self, *, items: bool = False) -> pd.DataFrame:
        """Returns a row for each pair of variables `a` and `b` that may interact, surest first.

        `strength` is the share of the variance that involves both. `confidence`, from 0 to 1, is
        the chance that it is not negligible. `confirmed` says that evaluations which differ only
        in these two show it. `items` is as for `effects`.
        """
        import pandas as pd

        parts, _, links = self.findings.view(items=items)
        a, b = (pd.Index(list(parts.names))[end] for end in links.pairs.T)
        rest = {name: getattr(links, name) for name in ("strength", "confidence", "confirmed")}
        table = pd.DataFrame({"a": a, "b": b, **rest})
        table.attrs = {
            "scale": self.scale,
            "skill": self.skill,
            "verdict": self.interactions_verdict,
        }
        return table

    def descriptors(self) -> pd.DataFrame:
        """Returns a row for each `descriptor` of each `variable`, the surest first.

        `correlation` is with the effects of the choices that were tried, of which it takes five.
        `confidence` is 1 less the chance that any of the variable's would do as well by luck.
        Descriptors that go together cannot be told apart.
        """
        import pandas as pd

        return pd.DataFrame(self._matches, columns=Match._fields)

    def descriptor_lines(self) -> list[str]:
        """Returns a sentence for each variable that has descriptors."""
        return list(match_lines(self.space, self._matches, self.name))

    def predict(self, X: PointsLike) -> pd.DataFrame:
        """Returns the `mean`, `low` and `high` to expect of one evaluation of each point in `X`.

        The interval is meant to hold 90% of them. On a log `scale` the mean is geometric. `X` is a
        point, several, or a DataFrame.
        """
        import pandas as pd

        columns = dict(zip(("mean", "low", "high"), self.at(self.space.encode(X)), strict=True))
        return pd.DataFrame(columns, index=X.index if is_frame(X) else None)

    def at(self, rows: Rows) -> np.ndarray:
        """Returns what `predict` does, for coded `rows`, with shape (3, rows)."""
        return self.findings.predict(rows)

    def advice(self, *, items: bool = False) -> pd.DataFrame:
        """Returns `effects`, with each variable's `best` value so far and the one `advised`.

        They differ where the model is sure that a change to the best point would improve it. With
        no sense, best is highest. An inactive variable has None. `items` is as for `effects`.
        """
        import pandas as pd

        table, parts = self.effects(items=items), self.findings.view(items=items)[0]
        for name, row in {"best": self.best_row, "advised": self.advised_row}.items():
            values = [None] * len(parts) if row is None else parts.values(row, range(len(parts)))
            table[name] = pd.Series(values, index=list(parts.names), dtype=object)
        return table

    def curve(self, variable: Hashable) -> pd.DataFrame:
        """Returns the objective's `mean` over the others at each level of `variable` or item.

        `low` and `high` are a 90% band for the differences between levels. On a log `scale` the
        mean is geometric.
        """
        import pandas as pd

        parts = Parts(self.space, items=True)
        if variable not in parts.names:
            raise unknown("variable", variable, [str(name) for name in parts.names[:1000]])
        found = curve(self.findings, parts, parts.names.index(variable))
        if found is None:
            raise ValueError(f"there is no curve of {variable!r}. {self.verdict}")
        index = pd.Index(found.levels, name=variable, tupleize_cols=False)
        table = pd.DataFrame({"mean": found.mean, "low": found.low, "high": found.high}, index)
        table.attrs = {"ordered": found.is_ordered, "log": found.is_log}
        return table

    @property
    def scale(self) -> str:
        """The scale of the shares: "log" where effects multiply, and otherwise "linear"."""
        return self.findings.seen.scale.name

    @property
    def skill(self) -> float:
        """The share of the variance of points left out that the model predicts (R squared)."""
        return self.findings.skill

    @property
    def verdict(self) -> str:
        """A sentence on how far all this can be believed."""
        return wording.verdict(self.findings, self.evaluations, self.failures)

    @property
    def interactions_verdict(self) -> str:
        """A sentence that says "too little data to tell" apart from "no interaction"."""
        return wording.interactions_verdict(self.findings)

    @cached_property
    def notes(self) -> list[str]:
        """Sentences on how the evaluations were read, and on what the space's shape obscures."""
        failures = failure_notes(self.space, self._tried, self._failed)
        return [*self._notes, *failures, *wording.caveats(self.findings)]

    def network(self) -> DependencyNetwork:
        """Returns the variables, with links both ways where `confidence` is 0.9 or more."""
        from eda.explanation.networks import network

        return network(
            self.findings, self.best_row, self._sign, [self.verdict, self.interactions_verdict]
        )

    def to_dict(self, *, most: int | None = 30) -> dict[str, Any]:
        """Returns data for JSON, with the `most` important variables and surest pairs, or all."""
        return {
            "objective": self.name,
            "sense": self.sense,
            "evaluations": self.evaluations,
            "failures": self.failures,
            "variables": len(self.findings.view().parts),
            "scale": self.scale,
            "skill": entries.number(self.skill),
            "enough_data": self.findings.is_telling,
            "verdict": self.verdict,
            "effects": entries.effects(self.findings, self._advice, most),
            "interactions": entries.links(self.findings, most),
            "interactions_verdict": self.interactions_verdict,
            "descriptors": [each._asdict() for each in self._matches[:most]],
            "notes": self.notes,
        }

    def summary(self) -> str:
        """Returns a few lines: what matters, what to set it to, and what interacts."""
        return "\n".join(
            f"{'' if i else title:13}{line}"
            for title, lines in self.sections().items()
            for i, line in enumerate(lines)
        )

    def sections(self) -> dict[str, list[str]]:
        """Returns the lines of `summary`, under their headings."""
        sections = wording.sections(self.findings, self._advice, self.verdict)
        if (cliff := self.findings.cliff) and (
            rest := self._without(cliff.rows)
        ).findings.is_telling:
            lines = wording.sections(rest.findings, rest._advice, rest.verdict)["matters"]
            sections["elsewhere"] = ["Without that, these matter:", *lines]
        if lines := self.descriptor_lines():
            sections["descriptors"] = lines
        return sections | {"note": self.notes}

    def __str__(self) -> str:
        return self.summary()

    def __repr__(self) -> str:
        return f"<Explanation of {self.name} from {self.evaluations:,} evaluations>"

    @cached_property
    def findings(self) -> Findings:
        return Findings(self.space, self._rows, self._values, self._terms, self._sign)

    @cached_property
    def best_row(self) -> Row | None:
        rows, gains = self._rows[self._feasible], self._sign * self._values[self._feasible]
        if self._best is not None or not len(rows):
            return self._best
        rows = rows[np.argsort(-gains, kind="stable")[:_CONTENDERS]]
        if self.findings.seen.scatter and self.findings.is_telling:
            return rows[np.argmax(self._sign * self.at(rows)[0])]
        return rows[0]

    @cached_property
    def advised_row(self) -> Row | None:
        if self._advised is not None:
            return self._advised
        row = self.best_row
        # The model knows nothing of where points fail or break a constraint.
        is_safe = self._feasible.all() and self.failures < _FEW_FAILURES * self.evaluations
        return improved(self.findings, row, self._sign) if row is not None and is_safe else row

    def _without(self, rows: Rows) -> Explanation:
        """It advises no change to the best point, since that could lead over the cliff."""
        kept, best = ~np.isin(keys(self._rows + 0), keys(rows + 0)), self.best_row
        rows, values = self._rows[kept], self._values[kept]
        return Explanation(self.space, rows, values, sense=self.sense, best=best, advised=best)

    @cached_property
    def _matches(self) -> list[Match]:
        return matches(self.space, self._rows, self._values)

    @property
    def _advice(self) -> Advice:
        return Advice(self.best_row, self.advised_row, self.sense, self._advised is not None)
