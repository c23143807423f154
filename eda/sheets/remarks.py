"""What a table's words say of a row: that it sums up the rest, or how its run ended."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping

import numpy as np
import pandas as pd

from depnet.io.tables.frames import SUMMARY
from depnet.io.tables.numbers import Quantity, quantity
from eda.sheets.settings import NOTHING, folded
from problems.spaces.types import Mask

FAILURE = re.compile(
    r"^(?!no(err|fail)|without).*(fail|error|crash|timeout|timedout|abort|pruned|killed|infeasible)"
    r"|^#|^[+-]?inf(inity)?$"
)
UNFINISHED = re.compile(
    r"tb[adc]|todo|pending|running|queued|planned|waiting|scheduled|submitted|started|in_?progress"
    r"|ongoing|notyet|notrun|incomplete|unfinished"
)
#: The run says nothing of its settings, good or bad.
DISOWNED = re.compile(
    r"discard|exclude|ignore|invalid|void\b|wrong|mistake|contaminat|spil[lt]|cancel|abandon|redo\b"
    r"|reject|donotuse"
)
_MOST_SUMMARIES = 10
_FALSE = ("false", "no", "n", "0", "0.0")
_Tests = Mapping[str, Callable[[str, Quantity | None], bool]]
#: By a column's name, whether a cell's word or amount says that its run broke a constraint,
INFEASIBLE: _Tests = {
    "violation": lambda word, amount: amount.number > 0 if amount else word in ("true", "yes"),
    "feasible": lambda word, _: word in _FALSE,
}
#: or that it raised an error. A number there is an error bar.
RAISED: _Tests = {
    "error": lambda word, amount: not amount and word not in (*_FALSE, *NOTHING, "ok"),
}


def summary_rows(table: pd.DataFrame, is_setting: Collection[str]) -> Mask:
    """The last rows, if they begin with Total, Mean or the like, and no run above them does.

    is_setting: the folded labels of choices, which may be such words too.
    """
    found, columns, cells = np.zeros(len(table), bool), set(), table.to_numpy()

    def is_summary(cell: object) -> bool:
        return bool(SUMMARY.fullmatch(word := folded(cell))) and word not in is_setting

    is_filled = pd.notna(cells)
    for i in np.flatnonzero(is_filled.any(axis=1))[:0:-1][:_MOST_SUMMARIES]:
        first = int(is_filled[i].argmax())
        if not is_summary(cells[i, first]):
            break
        found[i] = True
        columns.add(first)
    return found & (not any(map(is_summary, cells[:, list(columns)][~found].flat)))


def marked(others: pd.DataFrame, words: re.Pattern[str]) -> Mask:
    """The rows whose `status` or `state` has one of these words."""
    found = np.zeros(len(others), bool)
    for name, column in others.items():
        if re.fullmatch(r"(run|trial|job|exp\w*)?_?stat(us|e)", folded(name)):
            found |= np.array([bool(words.search(folded(cell))) for cell in column], bool)
    return found


def flagged(others: pd.DataFrame, tests: _Tests, decimal: str | None) -> Mask:
    """The rows with a cell for which the test of its column holds."""
    found = np.zeros(len(others), bool)
    for name, column in others.items():
        if test := tests.get(folded(name).removeprefix("constraint").strip("_s")):
            amounts = (quantity(cell, decimal or ".") for cell in column)
            found |= np.array(list(map(test, map(folded, column), amounts)), bool)
    return found
