"""What a round is held to: conditions that are given, and settings that all its runs share."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from depnet.io.tables.numbers import quantity
from eda.sheets.cells import decimal_of
from eda.sheets.columns import match_columns
from eda.sheets.runs import variables_of
from eda.sheets.settings import NOTHING, SettingReader, folded
from eda.surrogate.slices import Slice
from problems.checks import alternatives
from problems.spaces.base import SearchSpace
from problems.spaces.items import ItemSpace
from problems.spaces.named import Candidates, Space
from problems.spaces.variables import Choice, Real, Variable


class Conditions(NamedTuple):
    """`given` and `same` by the variables' own names. `shared` has the columns of `same`."""

    given: dict[str, object]
    same: list[str]
    slice: Slice
    shared: np.ndarray


def with_conditions(
    space: SearchSpace, cells: pd.DataFrame, given: Mapping[str, object], outcomes: Sequence[str]
) -> SearchSpace:
    """The space, with a variable for each given condition that is only a column of the table."""
    names = list(variables_of(space))
    extra = [name for name in given if not match_columns(names, [name])]
    if not extra:
        return space
    header = list(map(str, cells.columns))
    found, added = match_columns(header, [*names, *outcomes, *extra]), {}
    for name in extra:
        if name in outcomes:
            raise ValueError(f"{name!r} is a result, so it cannot be given.")
        if name not in found and cells.notna().any(axis=None):
            hint = alternatives(name, [*names, *header])
            raise ValueError(f"{name!r} is given, but is no variable and no column.{hint}")
        if not isinstance(space, Space) or isinstance(space, Candidates):
            raise ValueError(f"{name!r} is given, so it must be a variable of this space.")
        column = cells.iloc[:, found.get(name, [])]
        seen = [cell for cell in column.to_numpy().flat if folded(cell) not in NOTHING]
        added[name] = _variable(seen, given[name], decimal_of(cells, list(column.columns)))
    assert isinstance(space, Space)
    return space.extended(added)


def _variable(seen: list[object], today: object, decimal: str | None) -> Variable:
    """A number, if all are; otherwise a label, which may be new."""
    amounts = [quantity(today, None), *(quantity(cell, decimal) for cell in seen)]
    numbers = [each.number for each in amounts if each and np.isfinite(each.number)]
    if len(numbers) == len(amounts) and not isinstance(today, bool):
        return Real(min(numbers), max(numbers)) if np.ptp(numbers) else Choice(numbers[:1])
    labels: dict[str, object] = {}
    for cell in [*seen, today]:
        labels.setdefault(folded(cell), str(cell).strip())
    return Choice(list(labels.values()))


def read_conditions(
    space: SearchSpace, given: Mapping[str, object], same: Sequence[str]
) -> Conditions:
    variables, values, pins = variables_of(space), {}, dict[int, float]()
    if (given or same) and isinstance(space, ItemSpace):
        raise ValueError("the items of a subset or an ordering cannot be given, or the same.")
    names = list(variables)

    def own(name: str) -> tuple[str, range]:
        if not (found := match_columns(names, [name])):
            raise ValueError(f"{name!r} is no variable of the space.{alternatives(name, names)}")
        return names[j := found[name][0]], range(space.n)[space.spans[j]]

    for written, cell in given.items():
        name, columns = own(written)
        try:
            code, is_exact = SettingReader(variables[name], None).code(cell)
        except ValueError as error:
            raise ValueError(f"{name!r} cannot be given as {cell}: {error}.") from None
        if not is_exact:
            raise ValueError(
                f"{name!r} cannot be given as {cell}, which is outside its range or off its "
                "steps. Change the space so that it has this value."
            )
        values[name] = cell
        pins.update(zip(columns, np.ravel(code).tolist(), strict=True))
    shared = {name: columns for name, columns in map(own, same) if name not in values}
    part = Slice(space.coded, pins)
    if pins and not len(part.sample(500, np.random.default_rng(0))):
        stated = " and ".join(f"{name} at {cell}" for name, cell in values.items())
        raise ValueError(f"the space's rules allow no run with {stated}.")
    columns_shared = np.array([j for columns in shared.values() for j in columns], dtype=np.intp)
    return Conditions(values, list(shared), part, columns_shared)
