"""Checks whose messages say where in a study the mistake is."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager

from problems.checks import unknown


@contextmanager
def blaming(place: str) -> Iterator[None]:
    """Put `place` at the front of the message of a user's mistake."""
    try:
        yield
    except (ValueError, TypeError, OSError) as mistake:
        kind = next(k for k in (ValueError, TypeError, OSError) if isinstance(mistake, k))
        raise kind(f"{place}: {mistake}") from None


def require_known(table: Mapping[str, object], known: Collection[str]) -> None:
    for key in table:
        if key not in known:
            raise unknown("key", key, known)


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise TypeError(f"{name} must be true or false, not {value!r}.")
    return value
