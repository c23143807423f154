"""What evaluations gave, and how that is read from whatever an objective returns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import nan
from reprlib import repr as short_repr
from typing import TypeAlias

import numpy as np

#: A tuple, in the order of the objectives, only if there are several.
Value: TypeAlias = float | tuple[float, ...]
Json: TypeAlias = "bool | int | float | str | list[Json] | dict[str, Json] | None"

_NUMBERS = (float, int, np.integer, np.floating)


@dataclass(slots=True)
class Outcomes:
    """Of some rows, in the objectives' own senses. A failed point has NaN for a value."""

    values: list[Value] = field(default_factory=list)
    violations: list[float] = field(default_factory=list)
    #: Why points failed, by their index in `values`.
    errors: dict[int, str] = field(default_factory=dict)
    #: What points gave beside their objectives, by their index in `values`.
    outputs: dict[int, dict[str, Json]] = field(default_factory=dict)

    def add_failure(self, error: BaseException, objectives: int = 1) -> None:
        self.errors[len(self.values)] = error_text(error)
        self.violations.append(0.0)
        self.values.append((nan,) * objectives if objectives > 1 else nan)

    def extend(self, more: Outcomes) -> None:
        start = len(self.values)
        self.errors.update({start + i: text for i, text in more.errors.items()})
        self.outputs.update({start + i: outputs for i, outputs in more.outputs.items()})
        self.violations += more.violations
        self.values += more.values


def read_point(
    returned: object, objectives: Sequence[str], limited: Sequence[str] = ()
) -> tuple[Value, dict[str, Json]]:
    """The value of one point and its other outputs. `objectives` is empty if they have no names.

    The `limited` outputs must be there, as numbers. In a sequence they follow the objectives.
    """
    if not objectives:
        return as_value(returned), {}
    count, objectives = len(objectives), [*objectives, *limited]
    if hasattr(returned, "_asdict"):
        fields = returned._asdict()
        returned = fields if fields.keys() >= set(objectives) else returned
    outputs: dict[str, Json] = {}
    if _has_names(returned, objectives):
        named = dict(returned)  # type: ignore[call-overload]
        for name in objectives:
            if name not in named:
                raise ValueError(
                    f"the objective returned no {name!r}, only {short_repr(list(named))}."
                )
        given = [named.pop(name) for name in objectives]
        outputs = {str(name): _as_json(output) for name, output in named.items()}
    elif isinstance(returned, list | tuple) or hasattr(returned, "shape"):
        given = list(returned if isinstance(returned, list | tuple) else np.ravel(returned))  # type: ignore[call-overload]
    else:
        given = [returned]
    if len(given) == 1 and isinstance(given[0], float) and given[0] != given[0]:
        given = [nan] * len(objectives)
    if len(given) != len(objectives):
        raise TypeError(
            f"the objective must return a dict with {', '.join(objectives)}, or their values in "
            f"that order, but returned {short_repr(returned)}."
        )
    values = tuple(as_value(v, name) for v, name in zip(given, objectives, strict=True))
    outputs = {**dict(zip(limited, values[count:], strict=True)), **outputs}
    return values[:count] if count > 1 else values[0], outputs


def read_points(
    returned: object,
    count: int,
    objectives: Sequence[str],
    subject: str = "values",
    limited: Sequence[str] = (),
) -> Outcomes:
    """The outcomes of `count` points, with no violations.

    Named objectives may come as a row for each point, or as a dict or DataFrame of columns.
    """
    if not objectives:
        return Outcomes(list(as_values(returned, count, subject)), [0.0] * count)
    outcomes = Outcomes(violations=[0.0] * count)
    for i, row in enumerate(_rows(returned, count, [*objectives, *limited], subject)):
        value, outputs = read_point(row, objectives, limited)
        outcomes.values.append(value)
        if outputs:
            outcomes.outputs[i] = outputs
    return outcomes


def as_value(returned: object, name: str | None = None) -> float:
    try:
        if isinstance(returned, _NUMBERS):
            return float(returned)
        if (array := np.asarray(returned)).size == 1 and array.dtype.kind in "biufO":
            return float(array.item())
    except OverflowError:
        raise ValueError(
            "the objective returned a number too large for a float; return its logarithm."
        ) from None
    except (TypeError, ValueError):
        pass
    is_several = name is None and isinstance(returned, Mapping | tuple)
    raise TypeError(
        f"the objective must return one real number for {'a point' if name is None else repr(name)}"
        f", but returned {short_repr(returned)} ({type(returned).__name__})."
        + " To return several, name the objectives."
        * is_several
    )


def as_values(returned: object, count: int, subject: str) -> list[float]:
    values = np.asarray(returned)
    if values.dtype.kind not in "biuf":
        raise TypeError(f"{subject} must be real numbers, not {short_repr(returned)}.")
    if values.shape != (count,):
        if values.shape != (count, 1):
            raise ValueError(
                f"{subject} has shape {values.shape}, not ({count},); give one value per point."
            )
        values = values[:, 0]
    return values.astype(float, copy=False).tolist()


def error_text(error: BaseException) -> str:
    line = f"{type(error).__name__}: {error}".removesuffix(": ")[:2000]
    return line.encode(errors="backslashreplace").decode()


def _has_names(returned: object, objectives: Sequence[str]) -> bool:
    """A dict, or a pandas Series or DataFrame that is labelled with the objectives."""
    if isinstance(returned, Mapping):
        return True
    return hasattr(returned, "keys") and any(name in returned.keys() for name in objectives)  # noqa: SIM118


def _rows(returned: object, count: int, objectives: Sequence[str], subject: str) -> list[object]:
    rows: list[object]
    if _has_names(returned, objectives):
        columns = dict(returned)  # type: ignore[call-overload]
        if count == 1 and not any(np.ndim(columns.get(name)) for name in objectives):
            return [columns]
        for name, column in columns.items():
            if not hasattr(column, "__len__") or isinstance(column, str) or len(column) != count:
                raise ValueError(f"{name!r} in {subject} must hold {count:,}, one for each point.")
        rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        return rows or [columns] * count
    if isinstance(returned, list | tuple):
        rows = list(returned)
    else:
        rows = np.atleast_1d(np.asarray(returned)).tolist()
    if count == 1 and len(rows) == len(objectives) > 1:
        return [returned]
    if len(rows) != count:
        raise ValueError(f"{subject} has {len(rows):,} rows, not {count:,}; give one per point.")
    return rows


def _as_json(output: object) -> Json:
    """As near to `output` as a journal can store; what JSON cannot hold becomes text."""
    if hasattr(output, "tolist"):
        output = output.tolist()
    if output is None or isinstance(output, bool | int | float | str):
        return output
    if isinstance(output, Mapping):
        return {str(key): _as_json(part) for key, part in output.items()}
    if isinstance(output, list | tuple):
        return [_as_json(part) for part in output]
    return str(output)
