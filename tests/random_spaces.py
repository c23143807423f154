"""Seeded random spaces, each with a plain statement of its rules to check points against."""

import math
import zlib
from dataclasses import dataclass

import numpy as np
import pandas as pd

from eda import Candidates, Choice, Int, Levels, Permutation, Real, Space, Subset

# Each kind's maker, and its values or, if they are too many to list, a test of one.
KINDS = [
    (lambda **o: Choice(["a", "b", None], **o), ["a", "b", None]),
    (lambda **o: Choice([False, True], **o), [False, True]),
    (lambda **o: Int(8, 40, step=8, **o), [8, 16, 24, 32, 40]),
    (lambda **o: Int(1, 8, step=2, log=True, **o), [1, 3, 5, 7]),
    (lambda **o: Levels([110, 60, 80], **o), [60, 80, 110]),
    (lambda **o: Real(0.1, 0.45, step=0.1, **o), [0.1, 0.2, 0.3, 0.4]),
    (lambda **o: Real(0.5, 0.5, **o), [0.5]),
    (lambda **o: Subset(list("pqr"), size=2, **o), [["p", "q"], ["p", "r"], ["q", "r"]]),
    (lambda **o: Subset(6, (1, 3), **o), lambda v: 1 <= len(v) <= 3 and v == sorted(set(v))),
    (lambda **o: Permutation(4, **o), lambda v: sorted(v) == [0, 1, 2, 3]),
    (lambda **o: Real(0.01, 9, log=True, **o), lambda v: 0.01 <= v <= 9),
    (lambda **o: Int(0, 10**6, step=5, **o), lambda v: v in range(0, 10**6 + 1, 5)),
]
LISTED, NUMERIC = range(7), (2, 3, 4, 5, 6, 10)


@dataclass
class Case:
    space: Space
    values: dict
    conditions: dict
    rules: list

    def check(self, x):
        for name, values in self.values.items():
            parent, wanted = self.conditions.get(name, (None, None))
            assert (name in x) == (parent is None or (parent in x and x[parent] in wanted)), x
            assert name not in x or (values(x[name]) if callable(values) else x[name] in values), x
        assert all(rule(x) for rule in self.rules), x


def random_case(seed):
    """The rules all let one point through, so the space is never empty."""
    rng = np.random.default_rng(seed)
    kinds = {f"v{i}": k for i, k in enumerate(rng.integers(len(KINDS), size=rng.integers(2, 7)))}
    values = {name: KINDS[kind][1] for name, kind in kinds.items()}
    variables, conditions = {}, {}
    for name, kind in kinds.items():
        parents, when = [other for other in variables if kinds[other] in LISTED], None
        if parents and rng.random() < 0.5:
            parent = parents[rng.integers(len(parents))]
            conditions[name] = parent, values[parent][rng.integers(2) :: 2] or values[parent]
            when = dict([conditions[name]])
        variables[name] = KINDS[kind][0](when=when)
    variables = dict(reversed(variables.items()))  # children may come before their parents

    free = Space(variables)
    kept, other = free.decode(free.sample(2, rng))
    options, rules = {}, []
    pair = {n: other[n] for n in [n for n in other if kinds[n] in LISTED][:2]}
    if rng.random() < 0.5 and not pair.items() <= kept.items():
        options["forbidden"] = [{name: [value] for name, value in pair.items()}]
        rules.append(lambda x: not pair.items() <= x.items())
    added = [name for name in kinds if kinds[name] in NUMERIC]
    if added and rng.random() < 0.5:
        most = sum(kept.get(name, 0) for name in added)
        options["limits"] = [{"sum": added, "at_most": most}]
        rules.append(lambda x: sum(x.get(name, 0) for name in added) <= most + 1e-9)
    if rng.random() < 0.5:
        rules.append(lambda x: _digest(x) == _digest(kept))
        options["allowed"] = rules[-1]
    space = Space(variables, **options)
    if rng.random() < 0.2:
        table = pd.concat([space.frame(space.sample(30, rng)), free.frame(free.sample(9, rng))])
        space = Candidates(table, variables, **options)
    return Case(space, values, conditions, rules)


def smooth(x):
    """An exact objective with no ties, so that nothing but a promise keeps a repeat away."""
    return sum(
        math.sin(v + len(x)) if type(v) is float else zlib.crc32(f"{name}{v}".encode()) / 2**32
        for name, v in x.items()
    )


def _digest(x):
    """About a third of the points share one, with no pattern that a move could follow."""
    return sum(str({k: math.ceil(v) if type(v) is float else v for k, v in x.items()}).encode()) % 3
