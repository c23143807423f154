"""The user's own names for variables and states: finding them, and naming them in messages."""

import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from difflib import get_close_matches
from itertools import islice
from typing import TypeAlias, TypeVar, cast
from unicodedata import normalize

import numpy as np

#: A variable's name or one of its states, as the user wrote it: text, a number, a date, a tuple.
Label: TypeAlias = Hashable
States: TypeAlias = tuple[Label, ...]
Seed: TypeAlias = int | np.random.Generator | np.random.SeedSequence | None
_Value = TypeVar("_Value")

_DECIMAL = re.compile(r"-?\d+\.\d*")
# Joiners (U+200C, U+200D) are not among them: they spell Persian words and emoji.
_INVISIBLE = re.compile("[\xad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")


def plain(label: _Value) -> _Value:
    """A numpy scalar as the Python value that it stands for: a float32 0.1 is 0.1."""
    if isinstance(label, np.float32 | np.float16 | np.longdouble):
        return cast("_Value", float(label if float(label).is_integer() else str(label)))
    if isinstance(label, np.number | np.bool_ | np.str_):
        return cast("_Value", label.item())
    return label


def as_seen(text: str) -> str:
    """Accents composed, and without the marks that have no width and carry no meaning."""
    return text if text.isascii() else normalize("NFC", _INVISIBLE.sub("", text))


def reading(text: str) -> str:
    """What is left of a text when it is read aloud: spaces of every kind and length are alike."""
    return " ".join(as_seen(text).replace("\u2011", "-").split())


def listed(labels: Collection, most: int = 30) -> str:
    more = f" and {len(labels) - most:,} more" if len(labels) > most else ""
    return ", ".join(repr(plain(label)) for label in islice(labels, most)) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def position(label: Label, known: Iterable) -> int | None:
    """Where the label is, or else one that is written the same: 1 for "1", "True" for True."""
    known = list(known)
    label = plain(label)
    if label in known:
        return known.index(label)
    texts = set(_spellings(label))
    alike = (i for i, other in enumerate(known) if texts.intersection(_spellings(other)))
    at = next(alike, None)
    if at is None and isinstance(label, str) and _DECIMAL.fullmatch(label):  # "0.50" for 0.5
        return position(float(label), [None if isinstance(k, str) else k for k in known])
    return at


def _spellings(label: Label) -> tuple[str, ...]:
    """How a person, or a file read back, may write the label."""
    text = str(label)
    if isinstance(label, str):
        return (text.lower(),) if text.lower() in ("true", "false") else (reading(text),)
    if isinstance(label, bool):
        return text, text.upper(), text.lower()
    if isinstance(label, datetime):
        return text, text.removesuffix(" 00:00:00")
    if isinstance(label, timedelta):
        return text, text.removeprefix("0 days 0")
    if isinstance(label, float) and label.is_integer():
        return text, str(int(label))
    if isinstance(label, Decimal):
        return text, *_spellings(float(label))
    if isinstance(label, float) and abs(label) < 1e38 and float(np.float32(label)) == label:
        is_half = abs(label) < 1e4 and float(np.float16(label)) == label
        return text, str(np.float32(label)), *[str(np.float16(label))] * is_half
    return (text,)


def find_variable(name: Label, known: Collection[Label]) -> Label:
    at = position(name, known)
    if at is None:
        nearest = get_close_matches(str(name), [n for n in known if isinstance(n, str)], n=1)
        hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
        raise ValueError(f"unknown variable {plain(name)!r}.{hint} Known: {listed(known)}.")
    return list(known)[at]


def find_state(name: Label, label: Label, states: Sequence) -> int:
    at = position(label, states)
    if at is None:
        raise ValueError(f"{name!r} has no state {plain(label)!r}. Known: {listed(states)}.")
    return at


def generator(seed: Seed) -> np.random.Generator:
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise ValueError(f"seed must be a whole number from 0, not {seed!r}.") from None


def distinct_texts(labels: Collection) -> list[str]:
    """The labels for a format that holds only text, which must keep them apart."""
    texts = [str(plain(label)) for label in labels]
    if twice := [text for text, count in Counter(texts).items() if count > 1]:
        raise ValueError(f"two labels are both written {twice[0]!r}; only save keeps them apart.")
    return texts


def as_texts(labels: Collection) -> list[str]:
    """`distinct_texts` for XML and its like, which have no place for a control character."""
    texts = distinct_texts(labels)
    for text in texts:
        if re.search(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]", text):
            raise ValueError(f"{text!r} has a control character, which only save can store.")
    return texts
