"""Names, labels and attributes as strict JSON that keeps their types.

What JSON lacks is written as an object with one key, which names the type: {"tuple": [1, 2]}.
"""

import math
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from depnet.data.labels import plain

Json: TypeAlias = "bool | float | str | list[Json] | dict[str, Json] | None"

# Tag: the type, its contents as simpler values, and the way back. Subclasses come first.
_TYPES: dict[str, tuple[type, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "tuple": (tuple, list, tuple),
    "dict": (dict, lambda d: [list(item) for item in d.items()], dict),
    "set": (set, lambda s: sorted(s, key=repr), set),
    "frozenset": (frozenset, lambda s: sorted(s, key=repr), frozenset),
    "range": (range, lambda r: [r.start, r.stop, r.step], lambda r: range(*r)),
    "array": (np.ndarray, np.ndarray.tolist, np.array),
    "float": (float, repr, float),
    "complex": (complex, repr, complex),
    "fraction": (Fraction, str, Fraction),
    "decimal": (Decimal, str, Decimal),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "interval": (pd.Interval, lambda i: [i.left, i.right, i.closed], lambda i: pd.Interval(*i)),
    "period": (pd.Period, lambda p: [str(p), p.freqstr], lambda p: pd.Period(*p)),
    "timestamp": (datetime, lambda t: t.isoformat(), pd.Timestamp),
    "date": (date, date.isoformat, date.fromisoformat),
    "time": (time, time.isoformat, time.fromisoformat),
    "duration": (timedelta, lambda d: pd.Timedelta(d).isoformat(), pd.Timedelta),
}


def to_json(value: object) -> Json:
    value = plain(value)
    if value is None or isinstance(value, int | str):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return value
    if isinstance(value, list):
        return [to_json(item) for item in value]
    for tag, (kind, contents, _) in _TYPES.items():
        if isinstance(value, kind):
            return {tag: to_json(contents(value))}
    raise TypeError(
        f"{value!r} cannot be saved, being a {type(value).__name__}; use numbers or text for "
        "names, states and attributes."
    )


def from_json(value: Json) -> Any:
    if isinstance(value, list):
        return [from_json(item) for item in value]
    if not isinstance(value, dict):
        return value
    if len(value) != 1 or next(iter(value)) not in _TYPES:
        raise ValueError(f"a value has the unknown type {', '.join(value)!r}")
    ((tag, contents),) = value.items()
    return _TYPES[tag][2](from_json(contents))
