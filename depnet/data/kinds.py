"""Which kind a column is: a label, an ordered scale, a count or a real number."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeAlias, cast

import numpy as np
import pandas as pd

from depnet.data.columns import Unit, as_numbers, plain_column, unit_of
from depnet.data.labels import Label, find_state, find_variable, listed
from depnet.data.variables import KINDS, LEAST_ROWS, MAX_STATES, DiscreteVariable, Kind

#: For some columns, a kind; or the labels of an ordered column, from the least.
Kinds: TypeAlias = Mapping[Label, str | Sequence[Label]]

_CODE_NAME = re.compile(r"(?i:(^|[\W_])(id|zip|(zip|post)?code|type|category))$|[a-z](I[dD]|Code)$")
_TESTED_ROWS, _TESTED_COLUMNS, _TESTED_LABELS = 5000, 60, 8
# Neighbouring codes differ as much as any two (1). Of three steps on a line, they differ by half.
_ROUGH = 0.75
_SURE = 4.0  # standard errors
# A short scale is easily bent by a weak effect, so only a plain one, in squared deviations, counts.
_SHORT, _PLAIN = 4, 0.5


def stated_kinds(
    frame: pd.DataFrame, kinds: Kinds | None
) -> tuple[pd.DataFrame, dict[Label, Kind]]:
    """The kinds by column, and the table with any order that they state."""
    if not isinstance(kinds, Mapping | None):
        raise TypeError(f"kinds is a dict, as in {{'grade': 'ordered'}}, not {kinds!r}.")
    stated, frame = {}, frame.copy(deep=False)
    for key, kind in (kinds or {}).items():
        name = find_variable(key, frame.columns)
        if isinstance(kind, list | tuple):
            codes, labels = pd.factorize(plain_column(frame[name]))
            ranks = np.array([*(find_state(name, label, kind) for label in labels), -1])
            own = dict(zip(ranks, labels, strict=False))
            order = pd.Index([own.get(rank, label) for rank, label in enumerate(kind)])
            frame[name] = pd.Categorical.from_codes(ranks[codes], order, ordered=True)
        elif kind not in KINDS:
            raise ValueError(
                f"the kind of {name!r} must be one of {listed(KINDS)}, or its labels in order; "
                f"not {kind!r}."
            )
        stated[name] = cast("Kind", kind if isinstance(kind, str) else "ordered")
    return frame, stated


def require_quantity(name: Label, kind: Kind, labels: pd.Index, unit: Unit | None) -> None:
    if unit is None:
        raise ValueError(f"column {name!r} cannot be {kind!r}, because it is not all numbers.")
    if kind == "count" and (unit or not _are_natural(as_numbers(pd.Series(labels)))):
        raise ValueError(f"column {name!r} cannot be a count: it is not all whole numbers from 0.")


def guessed_kind(column: pd.Series, labels: pd.Index) -> Kind:
    """Of a column whose distinct values, `labels`, are its states."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "ordered" if column.cat.ordered and len(column.cat.categories) > 2 else "label"
    if len(labels) <= 2 or unit_of(labels) != "":
        return "label"
    numbers = as_numbers(column.dropna())
    if not (abs(numbers) < 2**53).all():  # no float tells such numbers apart
        return "label"
    return "count" if is_count(numbers) else "ordered"


def is_count(numbers: np.ndarray) -> bool:
    """Whole numbers from 0, most of them in the lower part of their range."""
    return _are_natural(numbers) and numbers.min() == 0 and numbers.mean() < numbers.max() / 3


def _are_natural(numbers: np.ndarray) -> bool:
    return bool(((numbers >= 0) & (numbers < np.inf) & (numbers == np.floor(numbers))).all())


def coded_columns(
    variables: Sequence[DiscreteVariable], values: Callable[[int], np.ndarray]
) -> list[int]:
    """The columns of whole numbers that are only codes, by their name or by their order meaning
    nothing: rows with neighbouring values differ in other columns as much as any rows do."""
    numeric = [i for i, v in enumerate(variables) if v.is_number and not v.unit]
    if not numeric:
        return []
    step = -(-len(values(0)) // _TESTED_ROWS)
    others = [
        (j, score)
        for j in range(0, len(variables), -(-len(variables) // _TESTED_COLUMNS))
        for score in _scores(variables[j], values(j)[::step])
    ]
    owners, scores = np.array([j for j, _ in others]), np.array([score for _, score in others])

    def is_coded(i: int) -> bool:
        numbers = values(i)
        known = numbers[~np.isnan(numbers)]
        if not _are_natural(known) or len(np.unique(known)) > min(MAX_STATES, len(known) / 2):
            return False
        if _CODE_NAME.search(str(variables[i].name)):
            return True
        is_open = variables[i].kind != "count" and (owners != i).any()
        return is_open and _is_rough(numbers[::step], scores[owners != i])

    return list(filter(is_coded, numeric))


def _scores(variable: DiscreteVariable, values: np.ndarray) -> Iterator[np.ndarray]:
    """A column's ranks, or the indicators of its commonest labels, standardised; 0 for a gap."""
    column = pd.Series(values)
    if variable.has_order:
        parts = [column.rank()]
    else:
        common = column.value_counts().index[:_TESTED_LABELS]
        parts = [(column == label).where(column.notna()).astype(float) for label in common]
    return (((part - part.mean()) / part.std()).fillna(0).to_numpy() for part in parts)


def _is_rough(numbers: np.ndarray, scores: np.ndarray) -> bool:
    """Von Neumann's ratio, for the means of (scores, rows) at each of the column's values."""
    groups = pd.DataFrame(scores.T).groupby(numbers)
    counts = groups.size().to_numpy()
    is_common = counts >= LEAST_ROWS
    means, noise = groups.mean().to_numpy()[is_common], 1 / counts[is_common]
    if (k := len(means)) < 3 or counts[is_common].sum() < 0.8 * counts.sum():
        return False

    def apart(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, float]:
        """Each score's mean squared difference beyond chance, and what chance gives."""
        chance = noise[first] + noise[second]
        excess = (means[first] - means[second]) ** 2 - chance[:, None]
        return np.average(excess, 0, 1 / chance), 1 / np.mean(1 / chance)

    near, chance = apart(np.arange(k - 1), np.arange(1, k))
    first, second = np.triu_indices(k, 1)
    overall, _ = apart(first, second)
    error = chance * np.sqrt(3 / (k - 1))
    telling = overall > _SURE * error
    if not telling.any() or (k <= _SHORT and overall.max() < _PLAIN):
        return False
    # Among many values, one column that follows them smoothly cannot be chance.
    is_smooth = near + chance < (overall + chance) * (1 - _SURE / np.sqrt(k))
    # Where two neighbouring values hold most rows, even a straight line is nearly that rough.
    straight = 1 / np.average((first - second) ** 2, weights=1 / (noise[first] + noise[second]))
    excess = near[telling].sum() - max(_ROUGH, (1 + straight) / 2) * overall[telling].sum()
    return bool(excess > 2 * error * np.sqrt(telling.sum()) and not is_smooth.any())
