"""Argument checks whose messages name the fix."""

from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Integral, Real


class NotWholeError(TypeError, ValueError):
    """1.5 for a count is as much a wrong value as a wrong type, and callers catch either."""


def unknown(what: str, name: object, known: Iterable[str]) -> ValueError:
    """The error for a name that is not among `known`, suggesting the nearest."""
    return ValueError(f"unknown {what} {name!r}.{alternatives(name, known)}")


def alternatives(name: object, known: Iterable[str]) -> str:
    """The sentences that follow such an error."""
    choices = list(known)
    nearest = get_close_matches(str(name).lower(), choices, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return f"{hint} Known: {', '.join(choices) or 'none'}."


def whole_number(name: str, value: object, least: int = 1, most: int | None = None) -> int:
    """`value` as an int. A whole float such as 1e5 is accepted."""
    if isinstance(value, bool) or not (
        isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    ):
        raise NotWholeError(f"{name} must be a whole number, not {value!r}.")
    number = int(value)
    if number < least:
        raise ValueError(f"{name} must be at least {least:,}, not {value}.")
    if most is not None and number > most:
        raise ValueError(f"{name} must be at most {most:,}, not {value}.")
    return number


def real_number(name: str, value: object, above: float | None = None, most: float = 1e308) -> float:
    """`value` as a finite float, greater than `above` and no more than `most`."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r}.")
    number = float(value)
    if not abs(number) <= 1e308:
        raise ValueError(f"{name} must be finite, not {value}.")
    if above is not None and number <= above:
        raise ValueError(f"{name} must be above {above:g}, not {value}.")
    if number > most:
        raise ValueError(f"{name} must be at most {most:g}, not {value}.")
    return number
