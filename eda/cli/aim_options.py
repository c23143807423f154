"""The flags that give outcomes limits, or values to match."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence


def add_aims(add: Callable[..., object]) -> None:
    many = {"action": "append", "default": []}
    limit = 'a limit on a result, in quotes: "purity>=97" or "pH=6..8"; may be repeated'
    add("--require", **many, metavar="LIMIT", help=limit)
    add("--match", **many, metavar="NAME=VALUE", help="a result that is to hit this value")


def limits_in(texts: Sequence[str]) -> dict[str, str]:
    """As `require=` takes them. Two limits on one name both hold."""
    limits: dict[str, list[str]] = {}
    for text in texts:
        if found := re.fullmatch(r"\s*([-+.\deE]+)\s*(<=?|≤)\s*([^<>=≤]+?)\s*([<≤].*)", text):
            low, sign, name, high = found.groups()
            limit = f"{sign.replace('<', '>').replace('≤', '≥')} {low} and {high}"
        elif found := re.fullmatch(
            r"\s*([^<>=≤≥]+?)\s*(?:=(?![<>]))*\s*((?<==).+|[<>=≤≥].+)", text
        ):
            name, limit = found.groups()
        else:
            raise ValueError(
                f'--require takes a limit such as "purity>=97", not {text!r}. Put it in quotes, '
                "or the shell takes > and < for files."
            )
        limits.setdefault(name, []).append(limit)
    return {name: " and ".join(parts) for name, parts in limits.items()}


def values_in(texts: Sequence[str], flag: str) -> dict[str, str]:
    values: dict[str, str] = {}
    for text in texts:
        name, _, value = (part.strip() for part in text.partition("="))
        if not (name and value):
            raise ValueError(f"{flag} takes NAME=VALUE, not {text!r}.")
        if values.setdefault(name, value) != value:
            raise ValueError(f"{flag} has two values for {name!r}.")
    return values
