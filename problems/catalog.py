"""Test functions by name."""

import re
from collections.abc import Callable
from inspect import getdoc, signature

from problems import neural, scrambling
from problems.checks import unknown
from problems.functions import continuous, deceptive, hierarchical, landscapes
from problems.problem import Problem

_CATALOG: dict[str, Callable[..., Problem]] = {
    "onemax:N": deceptive.onemax,
    "trap:KxB": deceptive.trap,
    "mmdp:B": deceptive.mmdp,
    "hiff:L": hierarchical.hiff,
    "htrap:KxL": hierarchical.htrap,
    "nk:NxK[xI]": landscapes.nk,
    "ising:L[xI]": landscapes.ising,
    "labs:N": landscapes.labs,
    "sphere:N": continuous.sphere,
    "ellipsoid:N": continuous.ellipsoid,
    "rosenbrock:N": continuous.rosenbrock,
    "rastrigin:N": continuous.rastrigin,
    "ann-bc": neural.breast_cancer,
    "ann-ecoli": neural.ecoli,
}


def names() -> dict[str, str]:
    """Returns the form of each name that `get` takes, with a line on what it is.

    >>> "trap:KxB" in names()
    True
    """
    return {form: (getdoc(make) or "").splitlines()[0] for form, make in _CATALOG.items()}


def get(name: str, *, scramble: int | None = None) -> Problem:
    """A test function.

    name:     a family and its sizes, in one of the forms that `names` lists.
    scramble: a seed with which to shuffle its variables, and mask or shift them.

    Returns a `Problem`.

    >>> get("trap:5x9", scramble=7)
    <Problem trap:5x9 scrambled with 7: max over Bits(45), optimum 45>
    """
    family, _, size = str(name).strip().lower().partition(":")
    forms = {form.partition(":")[0]: form for form in _CATALOG}
    if family not in forms:
        raise unknown("problem", family, forms)
    make = _CATALOG[forms[family]]
    numbers = size.split("x") if re.fullmatch(r"\d{1,9}(x\d{1,9})*", size) else []
    try:
        signature(make).bind(*numbers)
    except TypeError:
        raise ValueError(
            f"cannot read {name!r}: write it as {forms[family]}, with whole numbers."
        ) from None
    problem = make(*map(int, numbers))
    if scramble is None:
        return problem
    hide = continuous.displace if make.__module__ == continuous.__name__ else scrambling.scramble
    return hide(problem, scramble)
