"""A variable as one line of text, which the user may change, and a space as its file."""

from __future__ import annotations

import json
import re

from depnet.data.labels import counted
from depnet.io.tables.numbers import quantity
from eda.explorer.fields import list_box, listed
from problems.spaces.items import ItemSpace
from problems.spaces.named import Space
from problems.spaces.variables import Choice, Int, Levels, Real, Variable

_RANGE = re.compile(
    r"(?i)(?:from +)?(\S+?) *(?:to|\.\.|–|(?<=\d)-) *(\S+?)(?:,? +(?:by|step) +(\S+?))?"
    r"(,? +log(?: scale)?)?"
)


def text_of(variable: Variable | ItemSpace, most: int | None = None) -> str:
    """At most `most` choices are named."""
    about = variable.describe()
    if "low" in about:
        step = about.get("step", 1 if isinstance(variable, Int) else None)
        ends = [_number(about[end]) for end in ("low", "high")]
        return " to ".join(ends) + (f" by {_number(step)}" if step else "") + ", log" * about["log"]
    labels = variable.names if isinstance(variable, ItemSpace) else getattr(variable, "labels", ())
    text = listed(labels[:most])
    text += f" and {len(labels) - most:,} more" if most and len(labels) > most else ""
    if "size" in about:
        sizes = about["size"] if isinstance(about["size"], list) else [about["size"]]
        return f"{' to '.join(map(str, sizes))} of {text}"
    if isinstance(variable, Choice) and (descriptors := variable.descriptors):
        return f"by {counted(len(descriptors.names), 'descriptor')}: {text}"
    return f"an ordering of {text}" if isinstance(variable, ItemSpace) else text


def variable_in(text: str, decimal: str | None, *, is_numeric: bool) -> Variable:
    """`is_numeric` says that its column holds numbers, so that words are a mistake.

    >>> texts = "20 to 120 by 10", "0.01 to 1, log", "1, 2, 5", "KOH, NaH"
    >>> [text_of(variable_in(text, None, is_numeric=False)) for text in texts] == list(texts)
    True
    """

    def number(word: str) -> float | None:
        read = quantity(word, decimal)
        value = read.number if read and not read.remark else None
        return int(value) if value is not None and value.is_integer() else value

    if found := _RANGE.fullmatch(text.strip()):
        low, high, step = (number(word) if word else None for word in found.groups()[:3])
        if low is not None and high is not None and (step is None) == (found[3] is None):
            if isinstance(low, int) and isinstance(high, int) and isinstance(step, int):
                return Int(low, high, log=bool(found[4]), step=step)
            return Real(low, high, log=bool(found[4]), step=step)
    words = list_box(text)
    levels = [None if " " in word else number(word) for word in words]
    if None not in levels and (is_numeric or all(word[-1].isdigit() for word in words)):
        return Levels(levels)
    if is_numeric:
        raise ValueError(
            f"write its range as 20 to 120 by 10, as 0.01 to 1, log, or as a list; not {text!r}."
        )
    return Choice(words)


def space_file(space: Space) -> bytes:
    """Of a space without rules. JSON spells its keys, numbers, lists and texts as TOML does."""

    def spelt(value: object) -> str:
        return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")

    lines = []
    for name, variable in zip(space.names, space.variables, strict=True):
        keys = (f"{k} = {spelt(v)}" for k, v in variable.describe().items() if v is not False)
        key = name if re.fullmatch(r"[\w-]+", name, re.ASCII) else spelt(name)
        lines.append(f"{key} = {{ {', '.join(keys)} }}\n")
    return "".join(lines).encode()


def _number(value: float) -> str:
    return repr(value).removesuffix(".0")
