"""A first guess at the space of a table of runs that comes with none."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from math import gcd, isfinite, lcm

import numpy as np
import pandas as pd

from depnet.io.tables.numbers import quantity
from depnet.io.tables.opening import Reading
from eda.sheets.cells import RunsLike, decimal_of, read_cells
from eda.sheets.columns import with_columns
from eda.sheets.remarks import summary_rows
from eda.sheets.settings import folded
from problems.spaces.base import MAX_STATES
from problems.spaces.layout import explained
from problems.spaces.variables import Choice, Int, Levels, Real, Variable

_BOOKKEEPING = re.compile(
    r"(|no|nr|id|index|row|run|exp|expt|experiment|trial|entry|evaluation|sample|round|rep|replicate"
    r"|test|std|vial|notebook|eln|day|who|operator|author|chemist|initials|status|error|violation"
    r"|unnamed) ?(id|no|nr|num|number|order|name|code|page|ref|\d+)?|expected\b.*"
    r"|.*\b(notes?|comments?|remarks?|observations?|description|date|datetime|datum|timestamp)\b.*"
)
_RUN = re.compile(r"(run|exp|expt|experiment|trial|round|vial|reaction) ?(id|no|nr|num|number)?")
_RESULT = re.compile(
    r"(.* )?(yield|conversion|selectivity|purity|titre|titer|latency|throughput|objective|result)"
    r"( .*)?"
)
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    r"([a-z]+,? )?((19|20)\d\d([-/.]?)(0[1-9]|1[0-2])\4[0-3]\d(\.0)?|\d{4}/\d\d?/\d\d?"
    r"|[0-3]?\d([-/.])[0-3]?\d\7(19|20)\d\d|[0-3]\d([-/.])[0-3]\d\9\d\d|1?\d/[1-3]?\d/[23]\d"
    rf"|(\d\d?[-. ]*{_MONTH}|{_MONTH}[- ]\d\d?)([-, ]+\d{{2,4}})?)([ t]\d\d?:\d\d.*)?"
)
#: With more steps than this between its ends, a column is as good as continuous.
_MOST_STEPS = 2000
#: Numbers with at most this many values, each tried twice on average, are all that is on offer.
_FEW_LEVELS = 8
#: Positive numbers over this ratio, with most of them near the low end, are on a log scale.
_LOG_RATIO = 100
_TRUTHS = [{"true", "false"}, {"yes", "no"}]


def guess_variables(
    runs: RunsLike, outcomes: Sequence[str], variables: Sequence[str] | None = None
) -> tuple[dict[str, Variable], dict[str, str]]:
    """The values and ranges that were tried, in the columns `variables` or all that look like one.

    With them comes the reason for leaving each other column out, as the end of a sentence.
    A table cannot tell a setting from another measurement, so the guess is for a person to check.
    """
    names = [*outcomes, *(variables or ())]
    table = with_columns(read_cells(runs, names, Reading(), []), names, ())
    table = table[~summary_rows(table, ()) & (table.notna().sum(axis=1) > 1)]
    decimal = decimal_of(table, table.columns.unique())
    found: dict[str, Variable] = {}
    left_out: dict[str, str] = {}
    for label, column in table.items():
        if (name := str(label)) in outcomes or (variables is not None and name not in variables):
            continue
        cells = column.dropna().tolist()
        with explained(f"column {name!r}"):
            read = [quantity(cell, decimal) for cell in cells]
        numbers = [each.number for each in read if each and isfinite(each.number)]
        is_numeric = 5 * len(numbers) > 4 * len(cells) and not all(map(_is_truth, cells))
        values: Sequence[object] = numbers if is_numeric else [folded(cell) for cell in cells]
        reason = _why_no_variable(name, cells, values, len(table), is_numeric)
        if not cells or name in found or (reason and variables is None):
            left_out.setdefault(name, reason or "is there twice")
        else:
            with explained(f"column {name!r}"):
                found[name] = _of_numbers(np.array(numbers)) if is_numeric else _of_labels(cells)
    if not found:
        raise ValueError("no column of the table looks like a variable; give a space.")
    return found, left_out


def likely_results(headings: Sequence[str]) -> list[str]:
    """Those with a result's name and, unless the table begins with one, all that follow them.

    >>> likely_results(["Run", "heat", "Yield (%)", "cost", "Notes"])
    ['Yield (%)', 'cost']
    """
    used = [name for name in headings if not _BOOKKEEPING.fullmatch(_words(name))]
    named = [name for name in used if _RESULT.fullmatch(_words(name))]
    return used[used.index(named[0]) :] if named and named[0] != used[0] else named


def looks_like_runs(cells: pd.DataFrame) -> bool:
    """It names its runs or a result; or its last rows, and no others, wait for their results."""
    headings = list(map(str, cells.columns))
    if likely_results(headings) or any(_RUN.fullmatch(_words(name)) for name in headings):
        return True
    blanks = cells.isna().to_numpy().T
    return any(b[-1] and not b[0] and (b[1:] >= b[:-1]).all() for b in blanks[1:] if len(b))


def _words(heading: str) -> str:
    return re.sub(r"[\W_]+", " ", heading.casefold()).strip()


def _why_no_variable(
    name: str, cells: list[object], values: Sequence[object], rows: int, is_numeric: bool
) -> str:
    distinct, texts = len(set(values)), [str(cell).strip().casefold() for cell in cells]
    if _BOOKKEEPING.fullmatch(_words(name)):
        return "has the name of a note or a count"
    if 5 * sum(bool(_DATE.fullmatch(text)) for text in texts) > 4 * len(texts):
        return "holds dates"
    if 2 * len(values) <= rows or not values:
        return "is mostly blank"
    if distinct == 1:
        return "never changes"
    if is_numeric:
        return "counts the rows" * _is_count(np.array(values))
    if {"complete", "completed", "done", "finished"} & set(values):
        return "says how a run ended"
    serials = [re.fullmatch(r"(.*?)(\d{2,9})", text) for text in texts]
    if all(serials) and len({found[1] for found in serials if found}) == 1:
        numbers = [int(found[2]) for found in serials if found]
        if len(numbers) > 3 and (np.diff(numbers) == 1).all():
            return "counts the rows"
    # A choice is filled in for every run, or comes again.
    is_wordy = 3 * sum(len(text.split()) > 2 for text in set(texts)) >= distinct
    if is_wordy and (2 * distinct > len(values) or len(values) < 0.8 * rows):
        return "reads like notes"
    is_text = distinct > min(MAX_STATES, max(_FEW_LEVELS, 0.8 * len(values)))
    return "differs in nearly every row" * is_text


def _is_count(numbers: np.ndarray) -> bool:
    """Each once and one apart, in any order, though a few rows may have been deleted."""
    gaps = np.diff(np.sort(numbers))
    if len(numbers) <= _FEW_LEVELS:
        return len(numbers) > 4 and np.array_equal(numbers, np.arange(len(numbers)) + 1)
    is_rising = (np.diff(numbers) > 0).all()
    return bool((gaps == 1).mean() >= (0.8 if is_rising else 1))


def _is_truth(cell: object) -> bool:
    return isinstance(cell, bool | np.bool_)


def _of_numbers(numbers: np.ndarray) -> Variable:
    tried = np.unique(numbers)
    is_whole = bool(((tried % 1 == 0) & (abs(tried) < 1e15)).all())
    values = (tried.astype(int) if is_whole else tried).tolist()
    if len(tried) <= 2 or len(tried) <= min(_FEW_LEVELS, len(numbers) / 2):
        return Levels(values)
    low, high = values[0], values[-1]
    is_log = bool(low > 0 and high >= _LOG_RATIO * low and np.median(numbers) < high / 8)
    if is_whole:
        return Int(low, high, log=is_log, step=int(np.gcd.reduce(np.diff(values))))
    exact = [Fraction(f"{value:.12g}") for value in values]
    # A few values that are evenly spaced say little of what lies between them.
    offsets = [value - exact[0] for value in exact] if len(exact) > 4 else exact
    scale = lcm(*(each.denominator for each in offsets))
    step = gcd(*(int(each * scale) for each in offsets)) / scale
    has_steps = not is_log and 0 < high - low <= _MOST_STEPS * step
    return Real(low, high, log=is_log, step=step if has_steps else None)


def _of_labels(cells: list[object]) -> Variable:
    """Spellings that differ by case or spacing are one label, unless they are as short as Aa."""
    spellings: dict[str, object] = {}
    for text, _ in Counter(str(cell).strip() for cell in cells).most_common():
        spellings.setdefault(folded(text) if len(text) > 2 or folded(text) == "no" else text, text)
    if set(map(folded, spellings)) in _TRUTHS:
        return Choice([False, True])
    return Choice(sorted(spellings.values(), key=str))
