"""The Gates view: what each gate predicts, beside what the rows show.

Variables and states travel to and from the page as positions, so any label survives the trip.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from depnet.arrays.indicators import table_associations
from depnet.arrays.statistics import MISSING
from depnet.data.tables import DEFAULT_BINS, Bins, EncodedTable, encode
from depnet.data.variables import DiscreteVariable
from depnet.gates import GATES, table_gates
from depnet.learning.comparison import cpds_by_gate
from depnet.learning.learner import Links, fit
from depnet.network.cpd import CPD
from eda.explorer.made_up import EFFECT, MadeUp
from eda.studies.comparisons import success_interval

MAX_PARENTS = 6
_COMMONEST = 8
_ENOUGH_ROWS = 30  # for a case to open on
#: Up to this size, every gate is learned in seconds, so the page does it unasked.
_QUICK_VARIABLES, _QUICK_CELLS = 100, 1_000_000


class GateTable:
    def __init__(
        self,
        frame: pd.DataFrame,
        bins: Bins = DEFAULT_BINS,
        *,
        structure: Links = None,
        remark: str = "",
    ) -> None:
        self.frame, self.bins, self.structure, self.remark = frame, bins, structure, remark
        self.encoded = encode(frame, bins)
        if len(frame) < 2:
            raise ValueError("the table has one row, so there is nothing to learn from it.")
        if (varying := int((self.encoded.sizes > 1).sum())) < 2:
            found = "only one of its columns varies" if varying else "every column is constant"
            found = "the table has one column" if frame.shape[1] == 1 else found
            remarks = " ".join(self.encoded.notes)
            raise ValueError(f"{found}, so nothing can depend on anything. {remarks}".strip())
        self.cpds = lru_cache(32)(self._cpds)

    @property
    def gates(self) -> list[str]:
        """Those that can learn the whole table."""
        is_binary = self.encoded.sizes.max() <= 2
        return [g for g in table_gates() if is_binary or g not in GATES or not GATES[g].binary]

    @property
    def is_quick(self) -> bool:
        columns = self.encoded.columns
        return len(columns) <= _QUICK_VARIABLES and columns.size <= _QUICK_CELLS

    def outline(self) -> dict[str, Any]:
        """`first` is worth opening on: it has few gaps, few states, and much to do with others."""
        sizes, filled = self.encoded.sizes, (self.encoded.columns != MISSING).sum(axis=1)
        is_fit = (sizes > 1) & (filled >= 0.8 * filled[sizes > 1].max())
        simplest = np.flatnonzero(is_fit & (sizes == sizes[is_fit].min()))
        return {
            "variables": [
                {"name": str(v.name), "states": list(map(str, v.states))}
                for v in self.encoded.variables
            ],
            "first": simplest[self._information[simplest].sum(axis=1).argmax()],
            "gates": self.gates,
            "quick": self.is_quick,
            "remark": self.remark,
        }

    def predictions(
        self,
        variable: int,
        state: int,
        parents: Sequence[int] | None,
        given: Sequence[int | None] | None,
    ) -> dict[str, Any]:
        """P(variable = state) for the `given` states of the parents, and for the commonest ones.

        By default the parents are the most informative, and their states are those among the
        well-filled cases that leave most doubt. A state of None is the commonest beside the others.
        """
        wanted = self._likely_parents(variable) if parents is None else list(parents)
        if len(wanted) > MAX_PARENTS:
            raise ValueError(f"the page shows at most {MAX_PARENTS} parents at once.")
        parents = list(self._seen_together(variable, wanted))
        refusals = [self._refusal(p, [variable, *parents]) for p in wanted if p not in parents]
        family = self.encoded.columns[[variable, *parents]]
        sizes = self.encoded.sizes[parents]
        complete = family[:, (family != MISSING).all(axis=0)]
        strides = np.cumprod([1, *sizes])[:-1]
        keys = strides @ complete[1:]
        seen, counts = np.unique(keys, return_counts=True)
        commonest = np.sort(seen[np.argsort(-counts, kind="stable")[:_COMMONEST]])
        cpds = self.cpds(variable, tuple(parents))

        def case(codes: np.ndarray) -> dict[str, Any]:
            outcomes = complete[0, keys == strides @ codes]
            hits, rows = int((outcomes == state).sum()), len(outcomes)
            return {
                "given": codes,
                "rows": rows,
                "hits": hits,
                "interval": success_interval(hits, rows) if rows else None,
                "chances": {
                    gate: cpds[gate].probabilities(codes[None])[0, state]
                    if gate in cpds
                    else _as_yes_or_no(gate, complete, [state, *codes])
                    for gate in table_gates()
                },
            }

        common = [case(key // strides % sizes) for key in commonest]
        if given is None:
            enough = min(_ENOUGH_ROWS, counts.max() / 2)
            chosen = max((one for one in common if one["rows"] >= enough), key=_doubt)
        else:
            kept = [given[wanted.index(parent)] for parent in parents]
            chosen = case(np.clip(_completed(kept, complete[1:]), 0, sizes - 1))
        return {
            "parents": parents,
            "refusals": refusals,
            "chosen": chosen,
            "common": common,
            "simplified": [gate for gate in GATES if gate not in cpds],
        }

    def _cpds(self, variable: int, parents: tuple[int, ...]) -> dict[str, CPD]:
        name, *given = (self.encoded.variables[i].name for i in (variable, *parents))
        bins = self.bins if isinstance(self.bins, int) else dict.fromkeys([name, *given])
        return cpds_by_gate(self.frame, name, given, bins=bins)

    @cached_property
    def _information(self) -> np.ndarray:
        """Each pair's log-likelihood ratio less its parameters, so that neither a column of few
        rows nor one of many labels looks telling by chance."""
        sizes = self.encoded.sizes
        information, rows = table_associations(self.encoded.columns, sizes)
        found = (information * rows - np.outer(sizes - 1, sizes - 1)).clip(0)
        np.fill_diagonal(found, 0)
        return found

    def _likely_parents(self, variable: int) -> list[int]:
        """Two, or three if the rows can fill their configurations. Mostly empty ones come last."""
        sizes, known = self.encoded.sizes, self.encoded.columns != MISSING
        is_sparse = known[:, known[variable]].mean(axis=1) < 0.5
        ranked = np.lexsort([-self._information[variable], is_sparse])
        others = (int(i) for i in ranked if i != variable and sizes[i] > 1)
        best = list(islice(self._seen_together(variable, others), 3))
        best = [i for i in best if not is_sparse[i]] or best[:1]
        rows = known[[variable, *best]].all(axis=0).sum()
        return best if 4 * sizes[best].prod() <= rows else best[:2]

    def _seen_together(self, variable: int, parents: Iterable[int]) -> Iterator[int]:
        """Each parent that some row has along with the variable and the parents before it."""
        rows = self.encoded.columns[variable] != MISSING
        for parent in parents:
            if (fewer := rows & (self.encoded.columns[parent] != MISSING)).any():
                rows = fewer
                yield parent

    def _refusal(self, parent: int, family: Sequence[int]) -> str:
        name, *others = (str(self.encoded.variables[i].name) for i in (parent, *family))
        return (
            f"“{name}” was not added: it is empty in every row that has "
            f"{' and '.join(f'“{other}”' for other in others)}."
        )


def _completed(given: Sequence[int | None], columns: np.ndarray) -> np.ndarray:
    """With each None as its column's commonest state in the rows that best match the rest."""
    codes = np.array([MISSING if state is None else state for state in given], dtype=int)
    for at in np.flatnonzero(codes == MISSING):
        matches = (columns == codes[:, None]).sum(axis=0)
        codes[at] = np.bincount(columns[at, matches == matches.max()]).argmax()
    return codes


def _doubt(case: dict[str, Any]) -> float:
    """High where the outcome is open and the gates disagree."""
    chances = np.array(list(case["chances"].values()))
    return np.ptp(chances) * chances.mean() * (1 - chances.mean())


def _as_yes_or_no(gate: str, family: np.ndarray, states: Sequence[int]) -> float:
    """What a gate for two states predicts if each variable is just in its given state, or not."""
    flags = family == np.array(states)[:, None]
    variables = [DiscreteVariable(i, (0, 1)) for i in range(len(family))]
    encoded = EncodedTable(variables, flags.astype(np.int16), [])
    cpd = fit(encoded, gate, {0: range(1, len(family))}, None, 1).cpd(0)
    return cpd.probabilities(np.ones((1, len(cpd.parents)), dtype=int))[0, 1]


def warm_up() -> None:
    """Load scikit-learn and the kernels, those for gaps too, so that the first control is quick."""
    frame = pd.DataFrame({"child": [0, 1, 2, 0] * 10, "parent": [0, 1, None, 1] * 10})
    GateTable(frame).predictions(0, 0, None, None)


@lru_cache(8)
def made_up_table(recipe: MadeUp) -> GateTable:
    return GateTable(recipe.frame(), structure={EFFECT: recipe.causes})


def made_up_predictions(recipe: MadeUp, given: Sequence[int] | None) -> dict[str, Any]:
    """As `GateTable.predictions` for the effect, with the `truth` beside each case."""
    count = len(recipe.strengths)
    found = made_up_table(recipe).predictions(count, 1, range(count), given)
    for case in [found["chosen"], *found["common"]]:
        case["truth"] = recipe.chance(case["given"][None])[0]
    return found
