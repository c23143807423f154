"""What a table's other cells say of a row: that it sums up the rest, or that its run failed."""

from __future__ import annotations

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from eda.sheets.numbers import quantity
from eda.sheets.settings import folded
from problems.spaces.types import Mask

FAILURE = re.compile(r"fail|error|crash|timeout|timedout|abort|^#|^[+-]?inf(inity)?$")
_SUMMARY = re.compile(
    r"((grand|sub)?total|sum|mean|average|avg|median|m(ax|in)(imum)?|std?(dev)?|sd|count)s?[.:]?"
)
_MOST_SUMMARIES = 10


def summary_rows(table: pd.DataFrame, is_setting: Collection[str]) -> Mask:
    """The last rows, if they begin with Total, Mean or the like, and no run above them does.

    is_setting: the folded labels of choices, which may be such words too.
    """
    found, columns = np.zeros(len(table), bool), set()

    def is_summary(cell: object) -> bool:
        return bool(_SUMMARY.fullmatch(word := folded(cell))) and word not in is_setting

    filled = np.flatnonzero(table.notna().any(axis=1))
    for i in filled[:0:-1][:_MOST_SUMMARIES]:
        first = int(table.iloc[i].notna().argmax())
        if not is_summary(table.iat[i, first]):
            break
        found[i] = True
        columns.add(first)
    return found & (not any(map(is_summary, table.iloc[~found, list(columns)].to_numpy().flat)))


def marked_failed(others: pd.DataFrame) -> tuple[Mask, Mask]:
    """Which rows' status or error says that they failed, and which broke a constraint.

    `error` and `violation` count only together, as a journal's table has them.
    """
    columns = {folded(name): column.tolist() for name, column in others.items()}
    failed, infeasible = np.zeros((2, len(others)), bool)
    for name in columns.keys() & {"status", "state"}:
        failed |= np.array([bool(FAILURE.search(folded(cell))) for cell in columns[name]], bool)
    if columns.keys() >= {"error", "violation"}:
        failed |= pd.notna(columns["error"])
        amounts = [quantity(cell, ".") for cell in columns["violation"]]
        infeasible[:] = [bool(amount and amount.number > 0) for amount in amounts]
    return failed, infeasible
