"""Read a table of runs: what was tried, and how it came out."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from math import inf, isfinite, nan
from reprlib import repr as short_repr

import numpy as np
import pandas as pd

from depnet.io.tables.numbers import AmbiguousNumberError, quantity
from depnet.io.tables.opening import Reading
from eda.sheets.candidates import complete
from eda.sheets.cells import RunsLike, decimal_of, read_cells
from eda.sheets.columns import match_columns, with_columns
from eda.sheets.remarks import (
    DISOWNED,
    FAILURE,
    INFEASIBLE,
    RAISED,
    UNFINISHED,
    flagged,
    marked,
    summary_rows,
)
from eda.sheets.settings import FARTHEST_OUTSIDE, SettingReader, folded, unit_notes
from problems.spaces.base import SearchSpace
from problems.spaces.items import ItemSpace
from problems.spaces.layout import explained
from problems.spaces.named import Candidates, Space
from problems.spaces.types import Mask, Rows
from problems.spaces.variables import Choice, Int, Levels, Real, Variable

NO_RESULT_YET = re.compile(rf"[-?.…]*|n[./]?[am]\.?|nan|null|none|notmeasured|{UNFINISHED.pattern}")
_ERROR_BAR = re.compile(r"(±|\+/?-)[^(]*|\([\d.,±\s]+\)|")
_ROWS_NAMED = 3


@dataclass
class Runs:
    """The rows of a table that are points of the space, in the table's order.

    values:  a column for each outcome, as written; NaN where the run failed or is pending,
             and for an outcome that a finished run did not measure.
    exact:   whether a row's settings are its own, and not the space's nearest to them.
    known:   for each code of `rows`, whether it could be read; always, unless `is_related`.
    places:  of the rows in `table`, from 0.
    table:   all that was read, with a column for each variable and outcome under its own name.
             Its index is a file's row numbers, or a DataFrame's own.
    results: as `values`, for every row of `table`, used or not.
    cells:   the table under its own headings, from `read_cells`.
    names:   of the variables, and then of the outcomes.
    notes:   what was left out or taken to mean something, each as a sentence.
    infeasible: whether a run is marked so. Unless `is_related`, it has then `failed`.
    """

    rows: Rows
    values: np.ndarray
    failed: Mask
    pending: Mask
    exact: Mask
    known: Mask
    places: np.ndarray
    table: pd.DataFrame
    results: np.ndarray
    cells: pd.DataFrame
    names: list[str]
    notes: list[str]
    infeasible: Mask | bool = False


def read_runs(
    space: SearchSpace, runs: RunsLike, outcomes: Sequence[str], reading: Reading | None = None
) -> Runs:
    """`outcomes` names the columns of results. Those that name no variable are passed over."""
    names, notes = [*variables_of(space), *outcomes], list[str]()
    return runs_in(space, read_cells(runs, names, reading or Reading(), notes), outcomes, notes)


def runs_in(
    space: SearchSpace,
    cells: pd.DataFrame,
    outcomes: Sequence[str],
    notes: list[str],
    *,
    is_related: bool = False,
) -> Runs:
    """Those in `cells`, which are from `read_cells`. It adds to `notes`.

    A table that `is_related` is of another campaign. It may lack columns, a setting that cannot be
    read is only not `known`, a number outside its range is taken as the end of it, and the result
    of an infeasible run counts.
    """
    variables = variables_of(space)
    for name in set(outcomes) & set(variables):
        raise ValueError(f"{name!r} is a variable, so it cannot be a result too.")
    names = [*variables, *outcomes]
    try:
        table = with_columns(cells, names, names if is_related else optional_columns(space, cells))
    except ValueError as error:  # the notes may say that it was the wrong sheet
        raise ValueError(" ".join([str(error), *notes])) from None
    labels = {
        folded(each) for v in variables.values() if isinstance(v, Choice) for each in v.labels
    }
    is_summary = summary_rows(table, labels)
    notes += about_rows(table.index[is_summary], "a summary of the others, so left out")
    table = table[~is_summary] if is_summary.any() else table
    decimal = decimal_of(table, names)

    def note(rows: Mask, what: str) -> None:
        if rows.any():
            notes.extend(about_rows(table.index[rows], what))

    has_settings = pd.notna(table.to_numpy()[:, table.columns.isin(variables)]).any(axis=1)
    values, failed, is_disowned = _results(table[list(outcomes)], has_settings, decimal, notes)
    has_result, others = ~np.isnan(values).all(axis=1), table.drop(columns=names)
    is_disowned |= marked(others, DISOWNED)
    is_open, infeasible = marked(others, UNFINISHED), flagged(others, INFEASIBLE, decimal)
    is_broken = marked(others, FAILURE) | flagged(others, RAISED, decimal)
    is_broken |= infeasible & ~(has_result & is_related)
    failed |= is_broken
    pending = ~failed & (is_open | ~has_result)
    note(is_disowned, "marked as a run not to use, so left out")
    note(is_broken & has_result, "marked as failed or infeasible, so its result does not count")
    note(pending & has_result, "marked as unfinished, so taken as pending")
    note(~failed & ~pending & np.isnan(values).any(axis=1), "only some results, which are used")
    note(~has_settings & has_result, "a result but no settings, so left out")
    usable = has_settings & ~is_disowned
    values[failed | pending | ~usable] = nan

    rows, exact, faults = _settings(space, variables, table, decimal, notes, is_related)
    known = np.ones(rows.shape, bool)
    for j, (name, reasons) in enumerate(faults.items()):
        if reasons := {i: reason for i, reason in reasons.items() if usable[i]}:
            places, why = list(reasons), _first_few(reasons.values(), "; ")
            if is_related and not isinstance(space, ItemSpace):
                known[places, space.spans[j]] = False
                if table[name].notna().any():
                    notes += about_rows(table.index[places], f"used without {name!r}, as {why}")
            else:
                usable[places] = False
                notes += about_rows(table.index[places], f"left out for {name!r}, as {why}")
    usable &= known.any(axis=1)
    if not usable.any() and (has_settings & has_result & ~is_disowned).any():
        raise ValueError(f"no row of the table is a point of the space. {' '.join(notes)}")
    note(usable & ~exact, "off the space's steps or outside it, so taken as the nearest point")
    kept = np.flatnonzero(usable)
    used = rows[kept], values[kept], failed[kept], pending[kept], exact[kept], known[kept]
    return Runs(*used, kept, table, values, cells, names, notes, infeasible[kept])


def about_rows(labels: pd.Index, what: str) -> list[str]:
    """A note that names the first few of these rows, if there are any."""
    more = f" and {len(labels) - _ROWS_NAMED:,} more" * (len(labels) > _ROWS_NAMED)
    named = ", ".join(map(str, labels[:_ROWS_NAMED]))
    return [f"Row{'s' * (len(labels) > 1)} {named}{more}: {what}."] if len(labels) else []


def _first_few(texts: Iterable[str], joint: str = ", ") -> str:
    distinct = list(dict.fromkeys(texts))
    return joint.join(distinct[:_ROWS_NAMED] + ["..."] * (len(distinct) > _ROWS_NAMED))


def optional_columns(space: SearchSpace, cells: pd.DataFrame) -> list[str]:
    """The variables that a table of runs may lack."""
    variables = variables_of(space)
    if isinstance(space, Candidates) and match_columns(list(cells.columns), list(variables)):
        return list(variables)
    return [name for name, v in variables.items() if v.when or _is_fixed(v)]


def _is_fixed(variable: Variable | ItemSpace) -> bool:
    return isinstance(variable, Variable) and variable.size == 1


def variables_of(space: SearchSpace) -> dict[str, Variable | ItemSpace]:
    """By the names of `space.frame`'s columns."""
    if not isinstance(space, SearchSpace):
        raise TypeError(f"expected a space such as eda.Space({{...}}), not {short_repr(space)}.")
    if isinstance(space, Space):
        return dict(zip(space.names, space.variables, strict=True))
    if isinstance(space, ItemSpace):
        return dict.fromkeys(space.frame(np.zeros((0, space.n), space.dtype)).columns, space.item)
    kinds = [Int if size < np.inf else Real for size in space.sizes]
    return {f"x{i}": kind(space.low[i], space.high[i]) for i, kind in enumerate(kinds)}


def _results(
    table: pd.DataFrame, is_run: Mask, decimal: str | None, notes: list[str]
) -> tuple[np.ndarray, Mask, Mask]:
    """The numbers, with NaN for any other cell; which rows failed; and which are disowned."""
    values, (failed, is_disowned) = np.full(table.shape, nan), np.zeros((2, len(table)), bool)
    for j, name in enumerate(table.columns):
        cells = table[name].tolist()
        with explained(f"column {name!r}"):
            read = [quantity(cell, decimal) for cell in cells]
        strange, rough = np.zeros((2, len(table)), bool)
        for i, (cell, each) in enumerate(zip(cells, read, strict=True)):
            word = folded(cell) if isinstance(cell, str) or not each else each.plain
            if DISOWNED.search(word):
                is_disowned[i], read[i] = True, None
            elif each and isfinite(each.number) and not FAILURE.search(word):
                values[i, j], rough[i] = each.number, not _ERROR_BAR.fullmatch(each.remark)
            elif not NO_RESULT_YET.fullmatch(word):
                failed[i], strange[i], read[i] = True, is_run[i] and not FAILURE.search(word), None
        notes += unit_notes(name, compress(read, is_run))
        for rows, what in (
            (strange, "is no number ({}), so taken as failed; write 0 if that is meant"),
            (rough, "is rough or has a remark ({}), and is taken as exact"),
        ):
            which = _first_few(repr(cell)[:60] for cell in compress(cells, rows))
            notes += about_rows(table.index[rows], f"{name!r} {what.format(which)}")
    return values, failed, is_disowned


def _settings(
    space: SearchSpace,
    variables: Mapping[str, Variable | ItemSpace],
    table: pd.DataFrame,
    decimal: str | None,
    notes: list[str],
    is_related: bool,
) -> tuple[Rows, Mask, dict[str, dict[int, str]]]:
    """The rows, which are exact, and by variable and row why a setting could not be read."""
    is_listed = isinstance(space, ItemSpace)
    spans = [slice(j, j + 1) for j in range(len(variables))] if is_listed else space.spans
    codes = np.tile(space.low, (len(table), 1))
    is_near, faults = np.zeros(codes.shape, bool), dict[str, dict[int, str]]()
    columns = dict(zip(table.columns, table.to_numpy().T, strict=True))
    for (name, variable), span in zip(variables.items(), spans, strict=True):
        # Another campaign's 7 is not the choice 5, but its 200 degrees say something of 100.
        is_scale = isinstance(variable, Int | Real | Levels)
        farthest = (inf if is_scale else 0) if is_related else FARTHEST_OUTSIDE
        reader, faults[name] = SettingReader(variable, decimal, farthest), {}
        for cell, places in _distinct(columns[name]):
            try:
                codes[places, span], is_exact = reader.code(cell)
                if not is_exact:
                    is_near[places, span] = True
            except AmbiguousNumberError as error:
                raise ValueError(f"column {name!r}: {error}") from None
            except ValueError as error:
                faults[name] |= dict.fromkeys(places, str(error))
        notes += unit_notes(name, reader.quantities)
    if isinstance(space, ItemSpace):
        return _lists(space, codes, table[list(variables)].notna().to_numpy(), faults)
    rows = codes.astype(space.dtype)
    if isinstance(space, Candidates):
        complete(space, table, decimal, rows, is_near, faults)
    active = space.active(rows)
    for name, span in zip(variables, spans, strict=True):
        faults[name] = {i: why for i, why in sorted(faults[name].items()) if active[i, span.start]}
    return space.canonical(rows) + 0, ~(is_near & active).any(axis=1), faults


def _distinct(cells: np.ndarray) -> Iterable[tuple[object, list[int]]]:
    """Each cell with the places where it stands. 1, 1.0 and True are three different ones."""
    found: dict[object, tuple[object, list[int]]] = {}
    for i, cell in enumerate(cells):
        key = (type(cell), cell) if isinstance(cell, str | int | float) else id(cell)
        found.setdefault(key, (cell, []))[1].append(i)
    return found.values()


def _lists(
    space: ItemSpace, codes: np.ndarray, filled: Mask, faults: dict[str, dict[int, str]]
) -> tuple[Rows, Mask, dict[str, dict[int, str]]]:
    """For a subset or a permutation on its own, which has an item in each column."""
    rows = np.zeros(codes.shape, space.dtype)
    for j, (name, reasons) in enumerate(faults.items()):
        faults[name] = {i: reason for i, reason in reasons.items() if filled[i, j]}
    for i, is_filled in enumerate(filled):
        try:
            rows[i] = space.code([space.item.value(c) for c in codes[i, is_filled.nonzero()[0]]])
        except ValueError as error:
            faults.setdefault("its items", {})[i] = str(error).rstrip(".")
    return rows, np.ones(len(rows), bool), faults
