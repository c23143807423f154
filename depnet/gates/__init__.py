"""Gates: the ways to turn a variable's parents into its CPD."""

from collections.abc import Callable
from difflib import get_close_matches

from depnet.cpds import Conditionals
from depnet.gates import noisy_or, pairwise, table
from depnet.statistics import Data
from depnet.structure import Structure

Gate = Callable[[Data, Structure], Conditionals]

GATES: dict[str, Gate] = {
    "mean": pairwise.fit_mean,
    "noisy-or": noisy_or.fit,
    "log-odds": pairwise.fit_log_odds,
    "table": table.fit,
}


def find_gate(name: str) -> Gate:
    if name not in GATES:
        nearest = get_close_matches(str(name).lower(), GATES, n=1)
        hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
        raise ValueError(f"unknown gate {name!r}.{hint} Known: {', '.join(GATES)}.")
    return GATES[name]
