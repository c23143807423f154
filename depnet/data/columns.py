"""Each of pandas' column types, as the plain numbers or labels that a person sees in it."""

import re
from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from depnet.data.labels import Label, reading

#: What a quantity's numbers count: themselves, a duration's seconds, or the days since 1970.
Unit: TypeAlias = Literal["", "duration", "date", "time", "UTC time"]
UNITS = ("", "duration", "date", "time", "UTC time")

_NUMERIC_KINDS = ("integer", "floating", "mixed-integer-float", "decimal")
_EPOCH, _DAY, _SECOND = (
    pd.Timestamp(0, unit="s", tz="UTC"),
    pd.Timedelta(days=1),
    pd.Timedelta(seconds=1),
)
_CODE = re.compile(r"\s*0\d")


def plain_column(column: pd.Series) -> pd.Series:
    """The same cells in numpy's types or as categories, with a float32 0.7 as 0.7."""
    dtype = column.dtype
    if isinstance(dtype, pd.SparseDtype):
        return plain_column(column.sparse.to_dense())
    if isinstance(dtype, pd.ArrowDtype):
        cells = pa.array(column).to_pandas(integer_object_nulls=True)
        return plain_column(cells.set_axis(column.index).rename(column.name))
    if isinstance(dtype, pd.CategoricalDtype):
        return column.cat.rename_categories(pd.Index(plain_column(pd.Series(dtype.categories))))
    if dtype.kind != "f" or dtype.itemsize == 8:
        return column
    narrow = column.to_numpy(dtype=f"f{dtype.itemsize}", na_value=np.nan)
    texts = pa.array(narrow).cast(pa.string()) if dtype.itemsize == 4 else narrow.astype(str)
    written = pa.array(texts).cast(pa.float64()).to_numpy()
    is_whole = narrow == np.floor(narrow)  # and so exact, however few digits tell it apart
    return pd.Series(
        np.where(is_whole, narrow.astype(float), written), column.index, name=column.name
    )


def unit_of(labels: pd.Index) -> Unit | None:
    """The unit of a column with these distinct values, or None if they are not a quantity."""
    kind = pd.api.types.infer_dtype(np.asarray(labels))
    if kind in _NUMERIC_KINDS:
        return ""
    if kind in ("timedelta", "timedelta64"):
        return "duration"
    if kind in ("datetime", "datetime64"):
        return "time" if labels[0].tzinfo is None else "UTC time"
    return "date" if kind == "date" else None


def are_written_numbers(labels: pd.Index) -> bool:
    """Whether these are all numbers, though held as text. 007, or 3.1 beside 3.10, is a label."""
    if np.isnan(as_numbers(pd.Series(labels[:5]))).any():
        return False
    numbers = as_numbers(pd.Series(labels))
    is_code = any(isinstance(label, str) and _CODE.match(label) for label in labels)
    return not (is_code or np.isnan(numbers).any() or len(np.unique(numbers)) < len(labels))


def as_numbers(column: pd.Series, unit: Unit = "") -> np.ndarray:
    """Floats, with NaN for each cell that is no quantity of that unit."""
    column = plain_column(column)
    is_real = column.dtype.kind in "biuf"
    if is_real and unit in ("", "duration"):
        return column.to_numpy(dtype=float, na_value=np.nan)
    if is_real:
        return np.full(len(column), np.nan)
    codes, labels = pd.factorize(column)
    labels = pd.Index(np.asarray(labels))
    if not unit:
        numbers = [_number(label) for label in labels]
    elif unit == "duration":
        numbers = pd.to_timedelta(labels, errors="coerce") / _SECOND
    else:
        times = pd.to_datetime(labels, errors="coerce", format="ISO8601", utc=True)
        numbers = (times - _EPOCH) / _DAY
    return np.append(np.asarray(numbers, dtype=float), np.nan)[codes]


def from_numbers(numbers: Sequence[float] | np.ndarray, unit: Unit) -> pd.Index:
    """The way back from `as_numbers`, to the microsecond."""
    if not unit:
        return pd.Index(numbers, dtype=float)
    microseconds = np.round(np.multiply(numbers, 1e6 if unit == "duration" else 86_400e6))
    spans = microseconds.astype("timedelta64[us]")
    if unit == "duration":
        return pd.Index(spans)
    times = pd.DatetimeIndex(np.datetime64(0, "us") + spans)
    if unit == "date":
        return pd.Index(times.date)
    return times.tz_localize("UTC") if unit == "UTC time" else times


def _number(label: object) -> float:
    is_text = isinstance(label, str)
    if isinstance(label, complex) or (is_text and "_" in str(label)):  # Python reads 1_2 as 12
        return np.nan
    try:
        return float(str(label) if is_text or isinstance(label, np.floating) else label)  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        return np.nan


def look_alikes(labels: Sequence[Label] | pd.Index) -> dict[str, str]:
    """For each text that differs from another only in what cannot be seen, the plainest of them."""
    groups: dict[str, list[str]] = {}
    for label in labels:
        if isinstance(label, str):
            groups.setdefault(reading(label), []).append(label)
    plainest = {key: key if key in texts else texts[0] for key, texts in groups.items()}
    return {t: plainest[key] for key, texts in groups.items() for t in texts if t != plainest[key]}
