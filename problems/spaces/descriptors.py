"""Numbers that describe choices, so that a model can predict an untried one from its like."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from reprlib import repr as short_repr
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from problems.checks import alternatives, whole_number
from problems.spaces.features import Part
from problems.spaces.types import is_frame

if TYPE_CHECKING:
    import pandas as pd

DescriptorsLike: TypeAlias = "pd.DataFrame | pd.Series | np.ndarray | Sequence | Mapping"

MAX_DESCRIPTORS = 5_000
#: So many descriptors are each a direction. Of more, the directions are principal components.
_FEW, _COMPONENTS = 6, 3
#: The most features that stand for overall likeness.
_MOST_FEATURES = 32
#: In standard deviations. One odd choice must not make all the others look alike.
_FARTHEST = 2.5


class Descriptors:
    """A row for each of the `labels`, in their order or indexed by them.

    names:    of the columns that tell choices apart. A column of words has one for each word.
    standard: their values, of shape (choices, names), with mean 0 and variance 1. A gap is 0.
    """

    def __init__(self, given: DescriptorsLike, labels: Sequence[Hashable]) -> None:
        table = _in_order(_as_frame(given), labels)
        whole_number("the number of descriptors", table.shape[1], least=0, most=MAX_DESCRIPTORS)
        names, numbers = _as_numbers(table)
        standard = _standardised(np.clip(_standardised(numbers), -_FARTHEST, _FARTHEST))
        varies = standard.any(axis=0)
        self.names = [names[i] for i in np.flatnonzero(varies)]
        self.standard = standard[:, varies]

    @cached_property
    def parts(self) -> list[Part]:
        """A few directions, along which an effect may rise, and overall likeness. Half each."""
        directions = standard = self.standard
        products = standard @ standard.T / standard.shape[1]
        if standard.shape[1] > _FEW:
            directions = _components(products := _evened(products), _COMPONENTS)
        variances = directions.var(axis=0)
        own = products.diagonal()
        likeness = _components(np.exp(products - (own[:, None] + own) / 2), _MOST_FEATURES)
        shares = [*(variances / variances.sum() / 2).tolist(), 0.5]
        tables = [*directions.T[:, :, None], likeness]
        # Two different choices are then 1 apart on average, as in the table of unlike ones.
        sizes = [np.sqrt(2 * table.var(axis=0, ddof=1).sum()) for table in tables]
        return [Part(t / size, s, True) for t, size, s in zip(tables, sizes, shares, strict=True)]


def _evened(products: np.ndarray) -> np.ndarray:
    """Inner products, made correlations as far as the points spread in many dimensions.

    A search is drawn to the choices whose effects may be largest. Along one dimension those are
    rightly the ends, but among many they are only the odd ones.
    """
    squares = np.maximum(products.diagonal(), 1e-12)
    dimensions = squares.sum() ** 2 / np.sum(products**2)  # the participation ratio
    lengths = np.sqrt(squares) ** (1 - 1 / dimensions)
    evened = products / np.outer(lengths, lengths)
    return evened / (evened.diagonal().mean() - evened.mean())


def _components(products: np.ndarray, most: int) -> np.ndarray:
    """The leading principal components of points with these inner products."""
    centred = products - products.mean(axis=0)
    variances, vectors = np.linalg.eigh(centred - centred.mean(axis=1, keepdims=True))
    kept = np.flatnonzero(variances > 1e-9 * variances[-1])[::-1][:most]
    return vectors[:, kept] * np.sqrt(variances[kept])


def _as_frame(given: Any) -> pd.DataFrame:
    import pandas as pd

    if is_frame(given) or isinstance(given, pd.Series):
        return pd.DataFrame(given)
    if isinstance(given, str) or not isinstance(given, Mapping | Sequence | np.ndarray):
        raise TypeError(
            "descriptors must be a DataFrame, or a row of numbers for each choice, "
            f"not {short_repr(given)}."
        )
    rows = given.values() if isinstance(given, Mapping) else given
    cells = [row if isinstance(row, Mapping) else dict(enumerate(np.ravel(row))) for row in rows]
    index = pd.Index(list(given), dtype=object) if isinstance(given, Mapping) else None
    return pd.DataFrame(cells, index=index)


def _in_order(table: pd.DataFrame, labels: Sequence[Hashable]) -> pd.DataFrame:
    """By the index or the first column, if it names the choices, and otherwise as it stands."""
    import pandas as pd

    wanted, is_numbered = list(map(str, labels)), isinstance(table.index, pd.RangeIndex)
    if is_numbered and table.shape[1]:
        first = table.iloc[:, 0]
        names_all = set(wanted) <= set(map(str, first))
        if names_all or (first.dtype.kind == "O" and first.isin(wanted).any()):
            table, is_numbered = table.iloc[:, 1:].set_axis(pd.Index(first.tolist())), False
    found = pd.Index(list(map(str, table.index)))
    if is_numbered or (table.index.dtype.kind in "iu" and not found.isin(wanted).any()):
        if len(table) != len(wanted):
            raise ValueError(
                f"there are {len(wanted):,} choices and {len(table):,} rows of descriptors; give "
                "a row for each, in their order or indexed by them."
            )
        return table
    for label in found[found.duplicated() & found.isin(wanted)]:
        raise ValueError(f"the descriptors have two rows for {label!r}.")
    for label in labels:
        if label is not None and str(label) not in found:
            raise ValueError(
                f"the descriptors have no row for {label!r}; if none are known, give it an empty "
                f"row.{alternatives(str(label), found)}"
            )
    return table.set_axis(found)[~found.duplicated()].reindex(wanted)


def _as_numbers(table: pd.DataFrame) -> tuple[list[str], np.ndarray]:
    """NaN for a gap, which a stray word among numbers is too."""
    import pandas as pd

    is_numeric = np.array([kind.kind in "biuf" for kind in table.dtypes], dtype=bool)
    names = list(map(str, table.columns[is_numeric]))
    columns = [table.loc[:, is_numeric].to_numpy(float, na_value=np.nan)]
    for name, cells in table.loc[:, ~is_numeric].items():
        numbers = pd.to_numeric(cells.astype(object), errors="coerce").astype(float)
        if 2 * numbers.count() >= cells.count():
            names.append(str(name))
            columns.append(numbers.to_numpy())
            continue
        words = cells.astype(str).where(cells.notna())
        for word in words[words.duplicated()].dropna().unique():  # a lone word likens nothing
            names.append(f"{name} = {word}")
            columns.append(np.where(cells.isna(), np.nan, words == word))
    return names, np.column_stack(columns)


def _standardised(numbers: np.ndarray) -> np.ndarray:
    """A column that is constant but for rounding becomes 0."""
    is_known = np.isfinite(numbers)
    numbers = np.where(is_known, numbers, 0)
    numbers /= np.maximum(np.abs(numbers).max(axis=0), 1e-300)
    numbers -= is_known * numbers.sum(axis=0) / np.maximum(is_known.sum(axis=0), 1)
    spread = numbers.std(axis=0)
    return numbers / np.where(spread > 1e-12, spread, np.inf)
