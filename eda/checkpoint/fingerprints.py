"""Recognise a choice that is an object, in another process, by a digest of what it holds.

Its label cannot do that: two objects often print alike. Nothing is ever rebuilt from a digest.
"""

from __future__ import annotations

import copyreg
import re
from collections import Counter
from collections.abc import Iterator
from hashlib import blake2b
from secrets import token_hex
from types import BuiltinFunctionType, CellType, CodeType, FunctionType, MethodType, ModuleType

import numpy as np

from problems.spaces.base import SearchSpace
from problems.spaces.items import ItemSpace
from problems.spaces.named import Space
from problems.spaces.variables import Choice

#: Begins the fingerprint of an object that only this process can tell from the others.
UNRECOGNISABLE = "?"
_PLAIN = (type(None), bool, int, float, complex, str)
#: Those objects by their ids, kept alive so that no other gets one of the ids.
_tokens: dict[int, tuple[object, str]] = {}


def listed_variables(space: SearchSpace) -> dict[str, Choice]:
    """Each variable's list of values or of items. A subset or ordering on its own is "items"."""
    if isinstance(space, ItemSpace):
        return {"items": space.item}
    named = zip(space.names, space.variables, strict=True) if isinstance(space, Space) else ()
    lists = {name: v.item if isinstance(v, ItemSpace) else v for name, v in named}
    return {name: each for name, each in lists.items() if isinstance(each, Choice)}


def object_fingerprints(space: SearchSpace) -> dict[str, list[str]]:
    """For the variables whose labels are not their values."""
    return {
        name: fingerprints(variable)
        for name, variable in listed_variables(space).items()
        if any(a is not b for a, b in zip(variable.labels, variable.choices, strict=True))
    }


def fingerprints(variable: Choice) -> list[str]:
    """Taken once for a variable, since an objective may go on to change the objects' state."""
    if variable.fingerprints is None:
        digests = [Walk().of_choice(choice) for choice in variable.choices]
        counts = Counter(digests)
        variable.fingerprints = [
            digest if digest and counts[digest] == 1 else _token(choice)
            for digest, choice in zip(digests, variable.choices, strict=True)
        ]
    return variable.fingerprints


def _token(choice: object) -> str:
    return _tokens.setdefault(id(choice), (choice, UNRECOGNISABLE + token_hex(8)))[1]


class Walk:
    def __init__(self) -> None:
        self._seen: dict[int, tuple[object, bytes]] = {}
        self._opaque: list[object] = []

    def of_choice(self, choice: object) -> str | None:
        """None if it shows nothing of what it holds. A lock or a file inside it is passed over."""
        try:
            digest = self._digest(choice)
        except RecursionError:
            return None
        return None if any(each is choice for each in self._opaque) else digest.hex()

    def _digest(self, value: object) -> bytes:
        if id(value) not in self._seen:
            self._seen[id(value)] = value, b"itself"
            digest = blake2b(type(value).__qualname__.encode(), digest_size=8)
            for part in self._parts(value):
                digest.update(len(part).to_bytes(8) + part)
            self._seen[id(value)] = value, digest.digest()
        return self._seen[id(value)][1]

    def _parts(self, value: object) -> Iterator[bytes]:
        if type(value) in _PLAIN:
            yield ascii(value).encode()
        elif isinstance(value, bytes | bytearray):
            yield bytes(value)
        elif type(value) is np.ndarray and not value.dtype.hasobject:
            yield from (f"{value.dtype}{value.shape}".encode(), value.tobytes())
        elif type(value) in (set, frozenset):
            yield from sorted(map(self._digest, value))  # type: ignore[call-overload]
        elif type(value) is dict:
            yield from sorted(map(self._digest, list(value.items())))
        elif type(value) in (list, tuple):
            yield from map(self._digest, value)  # type: ignore[call-overload]
        else:
            yield from map(self._digest, self._contents(value))

    def _contents(self, value: object) -> list[object]:
        name = [getattr(value, key, None) for key in ("__module__", "__qualname__")]
        if isinstance(value, FunctionType):
            # A named function is known by its name, as the objective is, so that it can be mended.
            code = value.__code__ if "<lambda>" in value.__qualname__ else None
            return [*name, code, value.__defaults__, value.__kwdefaults__, value.__closure__]
        if isinstance(value, CodeType):
            return [value.co_code, value.co_consts, value.co_names]
        if isinstance(value, MethodType | BuiltinFunctionType):
            return [*name, getattr(value, "__func__", None), value.__self__]
        if isinstance(value, type | ModuleType):
            return [*name, value.__name__]
        try:
            return _state(value)
        except Exception:  # any class may refuse in its own way
            if not (state := getattr(value, "__dict__", None)):
                self._opaque.append(value)
            return [state, re.sub(r" at 0x\w+", "", repr(value))]


def _state(value: object) -> list[object]:
    if isinstance(value, CellType):
        return [value.cell_contents]
    if hasattr(value, "get_params"):  # an estimator is the same one after it has been fitted
        return [type(value), value.get_params(deep=False)]
    if hasattr(value, "__array__"):
        axes = [list(axis) for axis in getattr(value, "axes", ())]
        return [axes, value.tolist() if hasattr(value, "tolist") else np.asarray(value)]
    reduce = copyreg.dispatch_table.get(type(value))
    recipe = reduce(value) if reduce else value.__reduce_ex__(4)
    if isinstance(recipe, str):
        return [recipe]
    return [list(part) if isinstance(part, Iterator) else part for part in recipe]
