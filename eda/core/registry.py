"""The names of algorithms and their parts, shared by the API, the command and studies."""

from __future__ import annotations

import pkgutil
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from importlib import import_module
from inspect import getdoc, signature
from typing import Any, TypeVar

from eda.core.algorithm import Algorithm
from problems.checks import unknown
from problems.spaces.base import SearchSpace

_Maker = TypeVar("_Maker", bound=Callable[..., Any])
_MAKERS: dict[str, dict[str, Callable[..., Any]]] = defaultdict(dict)


def register(role: str, name: str) -> Callable[[_Maker], _Maker]:
    """Name a function or class that makes an algorithm, model, sampler, selection or replacement.

    role: "algorithm", "model", "sampler", "selection" or "replacement".
    name: what `algorithm=`, the command and studies will call it.

    Returns a decorator. The keyword arguments of what it decorates are the options, and its
    docstring's first line is the description.

    >>> import eda
    >>> @register("selection", "top-tenth")
    ... def top_tenth():
    ...     "Keep the best tenth."
    ...     return eda.Truncation(0.1)
    >>> eda.maximize(sum, eda.Bits(9), algorithm=eda.EDA("univariate", selection="top-tenth")).value
    9.0
    """

    def add(maker: _Maker) -> _Maker:
        _MAKERS[role][name] = maker
        return maker

    return add


@cache
def _load_presets() -> None:
    presets = import_module("eda.presets")
    for module in pkgutil.iter_modules(presets.__path__, "eda.presets."):
        import_module(module.name)


def makers(role: str) -> dict[str, Callable[..., Any]]:
    _load_presets()
    return dict(sorted(_MAKERS[role].items()))


def descriptions(role: str) -> dict[str, str]:
    return {name: (getdoc(maker) or "").split("\n")[0] for name, maker in makers(role).items()}


def make(role: str, name: str, /, **options: object) -> Any:
    known = makers(role)
    if name not in known:
        raise unknown(role, name, known)
    accepted = signature(known[name]).parameters
    if options and not accepted:
        raise TypeError(f"{name} takes no options; {', '.join(options)} is for another {role}.")
    for option in options:
        if option not in accepted:
            raise TypeError(f"{name}: {unknown('option', option, accepted)}")
    return known[name](**options)


def algorithms() -> list[str]:
    """Returns the names that `algorithm=` takes.

    >>> "edna-rtr" in algorithms()
    True
    """
    return list(makers("algorithm"))


def algorithm(name: str, /, **options: object) -> Algorithm:
    """A preset with options, to pass as `algorithm=`.

    name:    one of `algorithms()`.
    options: the preset's own; a misspelt one is refused with a list of those that it takes.

    Returns an `Algorithm`.

    >>> algorithm("edna-mean", population=256).population
    256
    """
    return make("algorithm", name, **options)


def algorithm_for(space: SearchSpace, chosen: str | Algorithm, objectives: int = 1) -> Algorithm:
    """The algorithm that `chosen` stands for, refused if it cannot search `space`."""
    made = algorithm(chosen) if isinstance(chosen, str) else chosen
    if isinstance(made, type) or not isinstance(made, Algorithm):
        raise TypeError(
            f"algorithm must be a name, eda.algorithm(...) or eda.EDA(...), not {made!r}."
        )
    subject = chosen if isinstance(chosen, str) else "this algorithm"
    if objectives > 1 and not _takes_several(made):
        fitting = [
            name
            for name in algorithms()
            if _takes_several(other := algorithm(name)) and space.coded.kind in other.spaces
        ]
        raise ValueError(
            f"{subject} takes one objective. These take several: {', '.join(fitting)}."
        )
    if space.coded.kind not in made.spaces:
        fitting = [name for name in algorithms() if space.coded.kind in algorithm(name).spaces]
        raise ValueError(
            f"{subject} searches {' and '.join(made.spaces)}, not {space}. "
            f"These do: {', '.join(fitting)}."
        )
    return made


def _takes_several(made: Algorithm) -> bool:
    return getattr(made, "several_objectives", False)
