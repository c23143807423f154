"""A command's template, and the arguments that it gives for a point."""

from __future__ import annotations

import json
import os
import re
import shlex
import warnings
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from problems.checks import unknown
from problems.spaces.base import SearchSpace
from problems.spaces.items import ItemSpace
from problems.spaces.named import Space
from problems.spaces.types import NamedPoint, Point, Value

#: The fields that stand for each variable in turn, and for all of them together.
_EACH_NAME, _EACH_VALUE, _EACH, _JSON = "*name", "*value", "*", "*json"
_STARS = (_EACH_NAME, _EACH_VALUE, _JSON, _EACH)
_SHELL_OPERATOR = re.compile(r"\|\|?|&&|<|[12]?>[>&]?[\w./]*")


@dataclass(frozen=True)
class _Field:
    """`{name}`, or `{name?on|off}`, in which `|off` may be left out."""

    name: str
    on: str | None
    off: str | None


_Word: TypeAlias = list[str | _Field]


class Template:
    """It is split into arguments first and filled in after, so a value stays in its argument.

    `names` is None for a space of arrays. `optional` are the variables that may be inactive, and
    `lists` those whose value is several items. docs/command-line.md has all the fields.

    >>> template = Template("cc -O{level} {fast?-Ofast} --size {size}", ["level", "fast", "size"])
    >>> template.arguments({"level": "2; ls", "fast": True, "size": 8})
    ['cc', '-O2; ls', '-Ofast', '--size', '8']
    >>> template.arguments({"level": 1, "fast": False})
    ['cc', '-O1']
    """

    def __init__(
        self,
        text: str,
        names: Sequence[str] | None,
        *,
        optional: Collection[str] = (),
        lists: Collection[str] = (),
    ) -> None:
        try:
            self.words = shlex.split(text.replace("\\", "\\\\") if os.name == "nt" else text)
        except ValueError as error:
            raise ValueError(f"cannot split the command into arguments: {error}.") from None
        if not self.words:
            raise ValueError("the command is empty.")
        unquoted = re.sub(r"'[^']*'|\"[^\"]*\"", "_", text).split()
        if operator := next(filter(_SHELL_OPERATOR.fullmatch, unquoted), None):
            warnings.warn(
                f"no shell runs the command, so {operator} is passed on as an argument; put pipes "
                "and redirection in a script.",
                stacklevel=2,
            )
        self._lists = lists
        if names is None:
            if "{x}" not in self.words and not any("{*json}" in word for word in self.words):
                raise ValueError("the command needs an argument {x}, which stands for the point.")
            return
        self._parsed = [_parse(word, names) for word in self.words]
        used = {field.name for word in self._parsed for field in _fields(word)}
        for name in sorted(used - {*names, *_STARS}):
            raise unknown("variable in the command", name, _STARS if "*" in name else names)
        self._others = [name for name in names if name not in used]
        if self._others and used.isdisjoint(_STARS):
            warnings.warn(f"the command is not given {', '.join(self._others)}.", stacklevel=2)
        #: The places of flags such as the first word of `--depth {depth}`, and their variables.
        self._flags = dict(self._separate_flags(optional))

    @classmethod
    def for_space(cls, text: str, space: SearchSpace) -> Template:
        if not isinstance(space, Space):
            return cls(text, None)
        variables = dict(zip(space.names, space.variables, strict=True))
        return cls(
            text,
            space.names,
            optional={name for name, variable in variables.items() if variable.when},
            lists={name for name, variable in variables.items() if isinstance(variable, ItemSpace)},
        )

    def arguments(self, point: Point) -> list[str]:
        if isinstance(point, np.ndarray):
            values, whole = [str(value) for value in point.tolist()], json.dumps(point.tolist())
            filled = (values if w == "{x}" else [w.replace("{*json}", whole)] for w in self.words)
            return [part for parts in filled for part in parts]
        arguments = []
        for place, word in enumerate(self._parsed):
            if place in self._flags and self._flags[place] not in point:
                continue
            stars = [f for f in _fields(word) if f.name in _STARS and f.name != _JSON]
            if not stars:
                arguments += self._fill(word, point)
                continue
            # With a choice of texts, it is meant for booleans.
            is_flag = any(field.on is not None for field in stars)
            for name in self._others:
                if name in point and (_is_boolean(point[name]) or not is_flag):
                    arguments += self._fill(word, point, name)
        return arguments

    def _fill(self, word: _Word, point: NamedPoint, each: str = "") -> list[str]:
        """Nothing if every variable in the word is inactive, or has no text for being off."""
        if len(word) == 1 and isinstance(field := word[0], _Field) and field.on is None:
            name = each if field.name == _EACH_VALUE else field.name
            if name in self._lists and name in point:
                return [_text(item) for item in point[name]]
        texts, present, absent = [], set[str](), set[str]()
        for part in word:
            if isinstance(part, str):
                texts.append(part)
                continue
            name = each if part.name in _STARS else part.name
            text = self._text_of(part, name, point)
            (absent if text is None else present).add(name)
            texts.append(text or "")
        has_choice = any(field.on is not None for field in _fields(word))
        is_void = (absent and present <= absent) or (has_choice and not any(texts))
        return [] if is_void else ["".join(texts)]

    def _text_of(self, field: _Field, name: str, point: NamedPoint) -> str | None:
        if field.name == _JSON:
            return json.dumps(point, default=_plain)
        if name not in point:
            return None
        value = point[name]
        is_off = value is None or (_is_boolean(value) and not value)
        if field.on is not None:
            return field.off if is_off else field.on
        if field.name == _EACH_NAME:
            return name
        text = ",".join(map(_text, value)) if name in self._lists else _text(value)
        if field.name != _EACH:
            return text
        return None if is_off else f"--{name}" if _is_boolean(value) else f"--{name}={text}"

    def _separate_flags(self, optional: Collection[str]) -> Iterator[tuple[int, str]]:
        for place, (before, word) in enumerate(zip(self.words, self._parsed[1:], strict=False)):
            field = word[0] if len(word) == 1 else None
            if not isinstance(field, _Field) or field.on is not None:
                continue
            if not re.fullmatch(r"--?[^\W\d][\w.-]*", before):
                continue
            if _letters(before) == _letters(field.name):
                yield place, field.name
            elif field.name in optional:
                warnings.warn(
                    f"{before} stays in the command when {field.name} is inactive; if it belongs "
                    f"to {field.name}, write {{{field.name}?{before}}} in its place.",
                    stacklevel=3,
                )


def _parse(word: str, names: Sequence[str]) -> _Word:
    known = "|".join(map(re.escape, [*names, *_STARS]))
    name = rf"{known}|\*?[^\W\d]\w*"
    # Braces that hold no variable, as in a line of awk, stay as they are.
    escaped = rf"\{{(\{{(?:{name}|(?:{known})\?[^{{}}]*)\}})\}}"
    fields = rf"{escaped}|\{{({name})\}}|\{{({known})\?([^{{}}|]*)(?:\|([^{{}}]*))?(\}})?"
    parts: _Word = []
    end = 0
    for found in re.finditer(fields, word):
        text, plain, chooser, on, off, closing = found.groups()
        if chooser and not closing:
            raise ValueError(
                f"{{{chooser}?...}} must end within its argument and hold no other field; for two "
                f"arguments, write {{{chooser}?first}} {{{chooser}?second}}."
            )
        parts += [word[end : found.start()], text or _Field(plain or chooser, on, off)]
        end = found.end()
    return [part for part in [*parts, word[end:]] if part]


def _fields(word: _Word) -> list[_Field]:
    return [part for part in word if isinstance(part, _Field)]


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).lower()


def _is_boolean(value: Value) -> bool:
    return isinstance(value, bool | np.bool_)


def _text(value: Value) -> str:
    return str(value).lower() if _is_boolean(value) else str(value)


def _plain(value: Value) -> object:
    return value.tolist() if hasattr(value, "tolist") else str(value)
