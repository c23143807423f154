"""Gates: the ways to turn a variable's parents into its CPD."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

from depnet.arrays.cpds import Conditionals
from depnet.arrays.statistics import Data
from depnet.arrays.structure import Structure
from depnet.checks import unknown
from depnet.gates import custom, estimator, logistic, noisy_or, pairwise, table, tree
from depnet.gates.families import Search


@dataclass(frozen=True)
class Gate:
    """Called with data and a structure, a gate fits every variable's CPD."""

    fit: Callable[[Data, Structure], Conditionals]
    search: Search | None = None  # for a gate that chooses parents by a score of its own
    joint: bool = False  # whether it reads all of a variable's parents from the same row
    binary: bool = False  # whether every variable must have two states

    def __call__(self, data: Data, structure: Structure) -> Conditionals:
        return self.fit(data, structure)


GATES = {
    "mean": Gate(pairwise.fit_mean),
    "noisy-or": Gate(noisy_or.fit, joint=True, binary=True),
    "log-odds": Gate(pairwise.fit_log_odds),
    "table": Gate(table.fit, joint=True),
    "logistic": Gate(logistic.fit, logistic.search, joint=True),
    "tree": Gate(tree.fit, tree.search, joint=True),
}
#: The default for tables. It takes numbers by value, so no kernel reads it and no EDA has it.
REGRESSION = "regression"
_BUILT_IN = frozenset([*GATES, REGRESSION])


def table_gates() -> list[str]:
    """The names that `learn` takes."""
    return [REGRESSION, *GATES]


#: A gate's name, or a scikit-learn classifier.
GateLike: TypeAlias = str | estimator.Classifier


def gate_name(gate: GateLike) -> str:
    return gate if isinstance(gate, str) else type(gate).__name__


def find_gate(name: GateLike) -> Gate:
    if hasattr(name, "fit") and not isinstance(name, str):
        from sklearn.base import is_classifier

        if isinstance(name, type) or not is_classifier(name):
            raise TypeError(
                f"a gate is a name or a classifier such as LogisticRegression(), not {name!r}."
            )
        return Gate(partial(estimator.fit, name), joint=True)
    if not isinstance(name, str) or name not in GATES:
        raise unknown("gate", name, GATES)
    return GATES[name]


def register_gate(name: str, combine: custom.Combine) -> None:
    """Make a function a gate for `learn`, `compare_gates` and the EDAs. Returns None.

    name:    what `gate=` will call it.
    combine: `combine(conditionals, marginal)` gives P(state | all parents). For one state of a
             variable, `conditionals` holds P(state | parent), one per parent, and `marginal` is
             P(state); all lie strictly between 0 and 1. It is asked about every state in turn, and
             its answers are scaled to add up to 1.

    >>> register_gate("most", lambda conditionals, marginal: conditionals.max())  # doctest: +SKIP
    """
    if not isinstance(name, str) or not callable(combine):
        raise TypeError("register_gate takes a name and a function, as in ('mine', combine).")
    if name in _BUILT_IN:
        raise ValueError(f"{name!r} is a built-in gate; choose another name.")
    GATES[name] = Gate(partial(custom.fit, name, combine))
