"""A cache of compiled kernels that notices a change in anything that was compiled in.

numba watches only a kernel's own file. But a kernel also holds the kernels that it calls, the
constants that it reads and the order of its named tuples' fields, any of which an upgrade can
change in another file.
"""

import hashlib
import inspect
import linecache
from collections.abc import Iterator, Sequence
from types import CodeType, FunctionType

import numpy as np
from numba.core.caching import FunctionCache


class KernelCache(FunctionCache):
    def _index_key(self, sig: Sequence[object], codegen: object) -> tuple[object, ...]:
        fields = tuple(getattr(kind, "fields", None) for kind in sig)
        held = hashlib.sha256(b"".join(_ingredients(self._py_func, set()))).hexdigest()
        return *super()._index_key(sig, codegen), fields, held


def _ingredients(function: FunctionType, seen: set[FunctionType]) -> Iterator[bytes]:
    seen.add(function)
    yield "".join(linecache.getlines(function.__code__.co_filename, function.__globals__)).encode()
    for name in sorted(_names(function.__code__) & function.__globals__.keys()):
        value = function.__globals__[name]
        if isinstance(value, int | float | str | tuple | np.generic):
            yield repr(value).encode()
        elif isinstance(value, np.ndarray):
            yield value.tobytes()
        elif isinstance(value, type):
            yield repr(getattr(value, "_fields", None)).encode()
        elif inspect.isfunction(called := inspect.unwrap(value)) and called not in seen:
            yield from _ingredients(called, seen)


def _names(code: CodeType) -> set[str]:
    inner = (_names(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)
