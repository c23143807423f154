"""What a run found."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from problems.spaces.types import Point

if TYPE_CHECKING:
    import pandas as pd

    from depnet.network.graph import DependencyNetwork


@dataclass(eq=False, repr=False)
class Result:
    """The best point of a run, and how the run went.

    x, value:    the best point and its value; None and NaN if no evaluation succeeded. With
                 `noisy`, `auto` gives the point that it believes best, and its mean value.
    violation:   how far x is from feasible; 0 if it is feasible.
    evaluations: the points paid for, of which `failures` failed.
    stop_reason: "target", "budget", "time", "callback", "converged", "exhausted", "failed"
                 (nothing succeeded), "interrupted" or "error"; None while the run goes on.
    optimal:     whether `value` is the problem's known optimum.
    timings:     seconds per phase, with "total".
    seed:        repeats the run, even if none was given.
    sense:       "max" or "min".
    notes:       anything that the user should know, such as undeclared noise.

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

    @property
    def feasible(self) -> bool:
        return self.violation == 0

    @cached_property
    def history(self) -> pd.DataFrame:
        """A row for each new best point: `evaluations` so far, its `value` and `violation`."""
        import pandas as pd

        return pd.DataFrame(self._improvements, columns=["evaluations", "value", "violation"])

    @cached_property
    def network(self) -> DependencyNetwork | None:
        """Which variables interact, by the algorithm's latest model; None if it has none."""
        return self._build_network() if self._build_network else None

    def __getstate__(self) -> dict[str, object]:
        return {**self.__dict__, "network": self.network, "_build_network": None}

    def _repr_html_(self) -> str:
        from eda.reports.page import inline_html

        return inline_html(self)

    def __repr__(self) -> str:
        is_infeasible = self.x is not None and not self.feasible
        standing = ", optimal" if self.optimal else ", infeasible" if is_infeasible else ""
        return (
            f"<Result: {self.sense} {self.value:.10g}{standing}, "
            f"{self.evaluations:,} evaluations, stop_reason={self.stop_reason!r}>"
        )
