"""How a table's columns become a network's inputs. All of it is learned from the training rows."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from warnings import warn

import numpy as np
import pandas as pd

from depnet.data.columns import are_written_numbers, as_numbers, look_alikes, plain_column
from depnet.data.labels import plain, position
from problems.neural import fit_scaling

MAX_CATEGORIES = 100
MAX_INPUT_CELLS = 100_000_000
# Text in fewer than this share of a column's cells is a slip among numbers, not a category.
_SLIP_SHARE = 0.2


@dataclass(frozen=True)
class Number:
    """One input, (value - offset) / scale. A missing value counts as `mean`."""

    name: Hashable
    mean: float
    offset: float
    scale: float
    width = 1

    def inputs(self, column: pd.Series) -> np.ndarray:
        values = _numbers(self.name, column)
        return (np.where(np.isnan(values), self.mean, values)[:, None] - self.offset) / self.scale


@dataclass(frozen=True)
class Category:
    """An input of 0 or 1 for each category. A missing or new one sets none of them."""

    name: Hashable
    categories: Sequence[str]

    @property
    def width(self) -> int:
        return len(self.categories)

    def inputs(self, column: pd.Series) -> np.ndarray:
        codes, labels = pd.factorize(plain_column(column))
        texts = [as_text(label) for label in labels]
        places = [
            position(t if t in self.categories else label, self.categories)
            for t, label in zip(texts, labels, strict=True)
        ]
        found = np.array([-1 if at is None else at for at in [*places, None]])
        return found[codes][:, None] == range(self.width)


@dataclass(frozen=True)
class Ignored:
    """A column that feeds no input, and that a new table need not have."""

    name: Hashable
    width = 0

    def inputs(self, column: pd.Series) -> np.ndarray:
        return np.empty((len(column), 0))


Feature = Number | Category | Ignored


def fit_features(frame: pd.DataFrame, scaling: str, ignore: Collection[Hashable]) -> list[Feature]:
    numbers = (c for name, c in frame.items() if name not in ignore and c.dtype.kind in "biufm")
    _require_room(len(frame) * sum(c.first_valid_index() is not None for c in numbers))
    features = [
        Ignored(name) if name in ignore else _feature(name, column, scaling)
        for name, column in frame.items()
    ]
    if not any(feature.width for feature in features):
        raise ValueError("no column is left to predict from.")
    return features


def inputs_of(frame: pd.DataFrame, features: Sequence[Feature]) -> np.ndarray:
    """`frame` has a column for each feature, in order."""
    _require_room(len(frame) * sum(feature.width for feature in features))
    parts = [feature.inputs(frame.iloc[:, i]) for i, feature in enumerate(features)]
    return np.hstack(parts, dtype=float)


def _require_room(cells: int) -> None:
    if cells > MAX_INPUT_CELLS:
        raise ValueError(
            f"rows times inputs may be at most {MAX_INPUT_CELLS:,}, not {cells:,}; use fewer rows."
        )


def _feature(name: Hashable, column: pd.Series, scaling: str) -> Feature:
    try:
        known = plain_column(column).dropna()
        labels = None if known.dtype.kind in "biufm" else pd.factorize(known)[1]
    except TypeError:
        raise TypeError(
            f"column {name!r} holds lists or the like, not numbers or labels."
        ) from None
    if not len(known):
        warn(f"column {name!r} is left out: it is empty.", stacklevel=4)
        return Ignored(name)
    if labels is not None and _holds_categories(known, labels):
        texts = sorted(set(map(as_text, labels)))
        categories = sorted(set(texts).difference(look_alikes(texts)))
        if len(categories) <= min(MAX_CATEGORIES, max(10, len(known) // 2)):
            return Category(name, categories)
        warn(
            f"column {name!r} is left out: it has {len(categories):,} different texts in "
            f"{len(known):,} rows, such as {categories[0][:40]!r}.",
            stacklevel=4,
        )
        return Ignored(name)
    values = _numbers(name, known)
    (offset,), (scale,) = fit_scaling(values[:, None], scaling)
    return Number(name, float(values.mean()), float(offset), float(scale))


def _holds_categories(known: pd.Series, labels: pd.Index) -> bool:
    if isinstance(known.dtype, pd.CategoricalDtype):
        return True
    numbers = _values(known)
    if np.isnan(numbers).any():
        return bool(np.isnan(numbers).mean() >= _SLIP_SHARE)
    # Versions such as 3.1 and 3.10, and codes such as 007, would not survive as numbers.
    is_text = all(isinstance(label, str) for label in labels)
    return is_text and len(labels) <= MAX_CATEGORIES and not are_written_numbers(labels)


def _values(column: pd.Series) -> np.ndarray:
    """A duration counts in seconds."""
    is_duration = pd.api.types.infer_dtype(column).startswith("timedelta")
    return as_numbers(column, "duration" if is_duration else "")


def _numbers(name: Hashable, column: pd.Series) -> np.ndarray:
    values = _values(plain_column(column))
    for row in np.flatnonzero(~(np.abs(values) <= 1e150) & column.notna().to_numpy())[:1]:
        raise ValueError(
            f"column {name!r} holds numbers, but also {str(column.iloc[row])[:40]!r}. Correct that "
            "cell, mark it as missing, or ignore the column."
        )
    return values


def as_text(cell: object) -> str:
    """The same for 2, 2.0 and "2", any of which a file may give for one category."""
    cell = plain(cell)
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
