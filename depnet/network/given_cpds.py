"""CPDs from probabilities that a user gives."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import product
from numbers import Real

import networkx as nx
import numpy as np

from depnet.arrays.cpds import MEAN, NOISY_OR, TABLE, Packed
from depnet.data.labels import find_state, find_variable, listed
from depnet.network.checking import states_of
from depnet.network.cpd import CPD

# One probability per state: in order, or by label.
Distribution = Sequence[float] | Mapping[Hashable, float]
# With parents: a distribution for each state of one, or for each tuple of states of several.
Probabilities = Sequence[float] | Mapping


def set_mean(
    network: nx.DiGraph, variable: Hashable, conditionals: Mapping[Hashable, Mapping]
) -> None:
    name, parents = _family(network, variable, conditionals)
    if not parents:
        raise ValueError(f"a mean gate needs a parent; give {name!r} its own with set_table.")
    states = states_of(network, name)
    rows = [np.full(len(states), 1 / len(states))]
    for parent, given in zip(parents, conditionals.values(), strict=True):
        rows += _rows(network, name, [parent], given)
    _attach(network, name, parents, Packed(MEAN, np.ravel(rows), np.empty(0, dtype=np.int64)))


def set_noisy_or(
    network: nx.DiGraph,
    variable: Hashable,
    causes: Mapping[Hashable, float],
    leak: float,
    active: Mapping[Hashable, Hashable],
) -> None:
    name, parents = _family(network, variable, causes)
    chosen = {find_variable(key, [name, *parents]): label for key, label in active.items()}
    keys = []
    for member in (name, *parents):
        states = states_of(network, member)
        if len(states) != 2:
            raise ValueError(f"noisy-OR needs two states, but {member!r} has {len(states)}.")
        keys.append(find_state(member, chosen.get(member, states[1]), states))
    for what, chance in [("the leak", leak), *((repr(c), p) for c, p in causes.items())]:
        if not isinstance(chance, Real) or not 0 <= float(chance) <= 1:
            raise ValueError(f"{what} needs a probability from 0 to 1, not {chance!r}.")
    numbers = np.array([leak, *causes.values()], dtype=float)
    _attach(network, name, parents, Packed(NOISY_OR, numbers, np.array(keys)))


def set_table(
    network: nx.DiGraph, variable: Hashable, probabilities: Probabilities, given: Sequence[Hashable]
) -> None:
    name, parents = _family(network, variable, [given] if isinstance(given, str) else given)
    if parents:
        rows = _rows(network, name, parents, probabilities)
    else:
        rows = [_distribution(name, states_of(network, name), probabilities, "")]
    numbers = np.ravel([np.mean(rows, axis=0), *rows])
    _attach(network, name, parents, Packed(TABLE, numbers, np.arange(len(rows))))


def _family(
    network: nx.DiGraph, variable: Hashable, given: Iterable[Hashable]
) -> tuple[Hashable, list[Hashable]]:
    name, *parents = (find_variable(member, network) for member in (variable, *given))
    if len({name, *parents}) <= len(parents):
        raise ValueError(f"the parents of {name!r} must differ from it and from each other.")
    return name, parents


def _rows(
    network: nx.DiGraph, name: Hashable, parents: list, given: Probabilities
) -> list[np.ndarray]:
    """The distribution for each configuration of the parents, last parent fastest."""
    if not isinstance(given, Mapping):
        raise TypeError(
            f"{name!r} needs a dict from the states of {listed(parents)} to probabilities."
        )
    options = [states_of(network, parent) for parent in parents]
    by_codes: dict[tuple[int, ...], Distribution] = {}
    for key, row in given.items():
        labels = key if isinstance(key, tuple) and len(key) == len(parents) else (key,)
        if len(labels) != len(parents):
            raise ValueError(
                f"{key!r} should be a tuple with a state of each of {listed(parents)}."
            )
        by_codes[tuple(map(find_state, parents, labels, options))] = row
    states, rows = states_of(network, name), []
    for codes in product(*(range(len(option)) for option in options)):
        case = ", ".join(f"{p} = {o[c]}" for p, o, c in zip(parents, options, codes, strict=True))
        if codes not in by_codes:
            raise ValueError(f"{name!r} has no probabilities given {case}.")
        rows.append(_distribution(name, states, by_codes[codes], f" given {case}"))
    return rows


def _distribution(name: Hashable, states: tuple, given: Probabilities, case: str) -> np.ndarray:
    if hasattr(given, "items"):
        by_code = {find_state(name, label, states): chance for label, chance in given.items()}
        given = [by_code.get(code, 0.0) for code in range(len(states))]
    row = np.array(given, dtype=float)
    if (
        row.shape != (len(states),)
        or (row < 0).any()
        or not math.isclose(row.sum(), 1, abs_tol=2e-3)
    ):
        raise ValueError(
            f"{name!r}{case} needs a probability for each of {listed(states)}, adding up to 1; "
            f"got {given!r}."
        )
    return row / row.sum()


def _attach(network: nx.DiGraph, name: Hashable, parents: list, packed: Packed) -> None:
    """Set the CPD, and make the edges into the variable agree with it."""
    network.remove_edges_from([(old, name) for old in network.pred[name] if old not in parents])
    network.add_edges_from((parent, name) for parent in parents)
    parent_states = tuple(states_of(network, parent) for parent in parents)
    cpd = CPD(name, states_of(network, name), tuple(parents), parent_states, packed)
    network.nodes[name]["cpd"] = cpd
