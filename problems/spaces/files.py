"""The space file: TOML tables of variables and rules. Nothing in it is run."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Callable, Mapping
from functools import cache
from inspect import signature
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from problems.checks import unknown, whole_number
from problems.spaces.items import Permutation, Subset
from problems.spaces.layout import explained
from problems.spaces.types import Value, When
from problems.spaces.variables import Choice, Int, Levels, Real

if TYPE_CHECKING:
    import pandas as pd

#: Of the space file. Version 1 has four types of variable, with no steps, conditions or rules.
#: Version 2 has no descriptors.
VERSION = 3
MAX_FILE_BYTES = 8 * 2**20
MAX_DEPTH = 32

# tomllib takes quadratic time and memory over the parts of a dotted key.
_DEEP_KEY = re.compile(
    rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{4 * MAX_DEPTH}}}"""
)
_TOO_DEEP = f"its lists and tables are nested deeper than the limit of {MAX_DEPTH}."
_RULES = {
    "forbidden": "forbidden",
    "limits": "limits",
    "limit": "limits",
    "candidates": "candidates",
}


def _bool(*, when: When | None = None) -> Choice:
    return Choice([False, True], when=when)


TYPES: dict[str, Callable[..., Any]] = {
    "choice": Choice,
    "int": Int,
    "real": Real,
    "bool": _bool,
    "levels": Levels,
    "subset": Subset,
    "permutation": Permutation,
}


def read_tables(path: str | PathLike[str]) -> dict[str, Value]:
    with Path(path).open(encoding="utf-8-sig") as file:
        text = file.read(MAX_FILE_BYTES + 1)
    if len(text) > MAX_FILE_BYTES:
        raise ValueError(f"a space file's limit is {MAX_FILE_BYTES >> 20} MiB.")
    if _DEEP_KEY.search(text):
        raise ValueError(_TOO_DEEP)
    try:
        tables = tomllib.loads(text)
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    except tomllib.TOMLDecodeError as error:
        raise _with_its_line(error, text) from None
    _require_shallow(tables)
    return tables


def _with_its_line(error: Exception, text: str) -> ValueError:
    """As a repr, which shows a no-break space."""
    place = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(place[1]) - 1] if place else text.rstrip().rpartition("\n")[2]
    return ValueError(
        f"this is not TOML: {error}, in {line[:120]!r}. Text takes straight quotes, a key is "
        "followed by =, numbers are written as 0.5, and true and false in lower case."
    )


def contents(
    tables: Mapping[str, Value], locate: Callable[[str], Path]
) -> tuple[dict[str, Any], dict[str, Any], Any]:
    """The variables, the rules, and the table of candidates or None.

    A variable is a table and a rule is not, so a variable may be called "limits" too.
    """
    rules: dict[str, Any] = {}
    variables = {}
    # The version first: a later one may hold anything.
    for name, table in sorted(tables.items(), key=lambda item: isinstance(item[1], dict)):
        if name.lower() == "version" and not isinstance(table, dict):
            if whole_number("version", table) > VERSION:
                raise ValueError(
                    f"this is a space file of version {table}, and this depnet reads up to "
                    f"{VERSION}. Upgrade depnet."
                )
        elif name.lower() in _RULES and not _has_type(table):
            if _RULES[name.lower()] in rules:
                raise ValueError(f"{name} is spelt in two ways; keep to one.")
            rules[_RULES[name.lower()]] = table
        elif name.lower() == "allowed" and not _has_type(table):
            raise ValueError("in a file, rules are data: write [[forbidden]] or [[limit]] tables.")
        else:
            variables[name] = variable_from(name, _with_descriptors(name, table, locate), TYPES)
    listed = rules.pop("candidates", None)
    if listed is None and not variables:
        raise ValueError('there is no variable. Write one as in: on = { type = "bool" }')
    if isinstance(listed, str):
        listed = _frame_in(locate(listed))
    return variables, rules, listed


def _frame_in(path: Path, **reading: Any) -> pd.DataFrame:
    from depnet.io.tables import Reading, table_and_frame

    return table_and_frame(path, Reading(keeps_text=True, **reading))[1]


def _with_descriptors(name: str, table: Value, locate: Callable[[str], Path]) -> Value:
    """With the file that it names read. By default the choices are its first column."""
    keys = {key.lower(): value for key, value in table.items()} if _has_type(table) else {}
    if not isinstance(file := keys.get("descriptors"), str):
        return table
    with explained(f"variable {name!r}"):
        frame = _frame_in(path := locate(file), header=True)
        first = frame.iloc[:, 0]
        if first.dtype.kind == "f" and first.notna().any() and "choices" not in keys:
            raise ValueError(f"the first column of {file} must name the choices, or list them.")
        if first.dtype.kind not in "biuf" and first.isna().any():  # a choice may be called None
            first = _frame_in(path, header=True, missing=()).iloc[:, 0]
            frame[first.name] = first
    return {"choices": first.tolist()} | keys | {"descriptors": frame}


def _has_type(table: Value) -> bool:
    return isinstance(table, dict) and "type" in map(str.lower, table)


def variable_from(name: str, table: Value, types: Mapping[str, Callable[..., Any]]) -> Any:
    with explained(f"variable {name!r}"):
        if not _has_type(table):
            raise ValueError(
                f"give it a type ({', '.join(types)}), as in "
                '{ type = "int", low = 1, high = 9 } or { type = "choice", choices = ["a", "b"] }.'
            )
        arguments = {key.lower(): value for key, value in table.items()}
        kind = str(arguments.pop("type")).lower()
        if kind not in types:
            raise unknown("type", kind, types)
        accepted = _parameters(types[kind])
        for key in arguments.keys() - accepted.keys():
            raise unknown("key", key, accepted)
        for key, is_required in accepted.items():
            if is_required and key not in arguments:
                raise ValueError(f"type {kind!r} needs {key}.")
        return types[kind](**arguments)


@cache
def _parameters(make: Callable[..., Any]) -> dict[str, bool]:
    """Each parameter, and whether it is required."""
    return {key: p.default is p.empty for key, p in signature(make).parameters.items()}


def _require_shallow(tables: Value) -> None:
    level = [tables]
    for _ in range(MAX_DEPTH):
        inner = (x for part in level for x in (part.values() if isinstance(part, dict) else part))
        level = [x for x in inner if isinstance(x, dict | list)]
    if level:
        raise ValueError(_TOO_DEEP)
