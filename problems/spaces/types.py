"""What spaces take and give. Algorithms work on *rows*; users see *points*."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, TypeGuard, Union

import numpy as np
from numpy.typing import ArrayLike

if TYPE_CHECKING:
    import pandas as pd

#: A variable's value. It is open, because a Choice may hold any object.
Value: TypeAlias = Any
#: A point of a named space.
NamedPoint: TypeAlias = dict[str, Value]
#: What an objective takes: a 1-D array, or a dict in a named space.
Point: TypeAlias = np.ndarray | NamedPoint
#: Several points: a 2-D array, or a list of dicts.
Points: TypeAlias = np.ndarray | list[NamedPoint]
#: One point or several, as a user may give them.
PointsLike: TypeAlias = Union[
    ArrayLike, Mapping[str, Value], Iterable[Mapping[str, Value]], "pd.DataFrame"
]
#: Variables by name, each with a value, a list of values, or a dict of `low` and `high`.
Combination: TypeAlias = Mapping[str, Value]
#: A combination that must hold, or a list of which one must.
When: TypeAlias = Combination | Sequence[Combination]

#: One point as codes, of shape (n,).
Row: TypeAlias = np.ndarray
#: Points as codes, of shape (points, n) and the space's dtype.
Rows: TypeAlias = np.ndarray
#: Booleans, one for each row or for each code.
Mask: TypeAlias = np.ndarray
#: Numbers that broadcast against rows; None for a default.
Amounts: TypeAlias = np.ndarray | float | None
#: JSON-ready data that stands for a space or a variable.
Description: TypeAlias = dict[str, Any]


def is_frame(points: object) -> TypeGuard[pd.DataFrame]:
    """Whether it is a DataFrame, without the second that importing pandas takes."""
    return "pandas" in sys.modules and isinstance(points, sys.modules["pandas"].DataFrame)
