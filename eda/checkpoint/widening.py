"""Carry a journal's points over to a space that holds all of its values, and perhaps more."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from math import inf

import numpy as np

from eda.checkpoint.fingerprints import fingerprints
from problems.spaces.base import SearchSpace
from problems.spaces.items import ItemSpace
from problems.spaces.layout import explained
from problems.spaces.named import Space
from problems.spaces.types import Rows, Value
from problems.spaces.variables import Choice, Real, Variable

#: A journal's fingerprints by variable; None for one from before they were kept.
Objects = Mapping[str, list[str]] | None
_Translate = Callable[[Value], Value]


def carrier(old: SearchSpace, objects: Objects, new: SearchSpace) -> Callable[[Rows], Rows]:
    """Returns what turns rows of `old`, made from a description, into rows of `new`.

    Both it and this raise a ValueError that says what has no place there.
    """
    if isinstance(old, Space) and isinstance(new, Space):
        return _of_named(old, objects, new)
    if isinstance(old, ItemSpace) and isinstance(new, ItemSpace):
        translate = _translator(old, objects, "items", new)
        return lambda rows: np.array(
            [new.code(translate(old.value(row))) for row in rows], new.dtype
        ).reshape(-1, new.n)
    is_alike = old.n == new.n and ((old.sizes == inf) == (new.sizes == inf)).all()
    if not is_alike or any(isinstance(each, Space | ItemSpace) for each in (old, new)):
        raise ValueError("its variables are other ones")
    if (new.low > old.low).any() or (new.high < old.high).any():
        raise ValueError("a range was wider")
    return lambda rows: rows.astype(new.dtype)


def _of_named(old: Space, objects: Objects, new: Space) -> Callable[[Rows], Rows]:
    translators = {}
    for name, variable in zip(old.names, old.variables, strict=True):
        if name not in new.names:
            raise ValueError(f"it has the variable {name!r}")
        with explained(f"variable {name!r}"):
            translators[name] = _translator(variable, objects, name, new.variables[new.index(name)])

    def carry(rows: Rows) -> Rows:
        points = [{k: translators[k](v) for k, v in x.items()} for x in old.decode(rows)]
        carried = new.encode(points)
        for was, now in zip(points, new.decode(carried), strict=True):
            for name in was.keys() - now.keys():
                raise ValueError(f"it has points with {name!r} where its condition does not hold")
        if len(rows) and (old.allowed(rows) & ~new.allowed(carried)).any():
            raise ValueError("it has points that are not allowed any more")
        return carried

    return carry


def _translator(
    old: Variable | ItemSpace, objects: Objects, name: str, new: Variable | ItemSpace
) -> _Translate:
    if isinstance(old, ItemSpace) and isinstance(new, ItemSpace) and old.kind == new.kind:
        item = _translator(old.item, objects, name, new.item)
        return lambda items: [item(each) for each in items]
    if isinstance(old, ItemSpace) or isinstance(new, ItemSpace):
        raise ValueError(f"it was {old}")
    if isinstance(old, Choice):
        values = _same_values(old, objects, name, new)
        return lambda label: values[old.code(label)]
    if old.size == inf and not (isinstance(new, Real) and new.size == inf):
        raise ValueError(f"it was {old}")
    codes = old.code_range if old.size == inf else (0, min(1, old.size - 1), old.size - 1)
    for code in codes:
        new.code(old.value(code))
    return lambda number: number


def _same_values(old: Choice, objects: Objects, name: str, new: Variable) -> list[Value]:
    """The value of `new` that each of the labels of `old` stands for."""
    if not isinstance(new, Choice) or (objects is not None and name not in objects):
        return [new.value(new.code(label)) for label in old.choices]
    known: dict[Hashable, Value] = dict(
        zip(new.labels if objects is None else fingerprints(new), new.choices, strict=True)
    )
    values = []
    for label, key in zip(old.choices, objects[name] if objects else old.choices, strict=True):
        if key not in known:
            with suppress(ValueError):  # the user vouches for it by listing its label
                known[key] = new.value(new.code(label))
        if key not in known:
            raise ValueError(
                f"none of the choices can be recognised as its {label!r}. An object is known by "
                "what it holds. If it is the same one, list that label in its place, and look the "
                "object up in the objective"
            )
        values.append(known[key])
    return values
