"""DIMACS CNF and weighted MaxSAT."""

from dataclasses import replace
from decimal import Decimal
from functools import partial

import numpy as np

from problems.formats.groups import Groups
from problems.formats.source import EXACT_BELOW, InstanceText
from problems.problem import Problem
from problems.spaces.arrays import MAX_VARIABLES, Bits
from problems.terms import Terms


def read_cnf(source: InstanceText) -> Problem:
    """DIMACS CNF: maximise the number of satisfied clauses."""
    if len(source.header) != 3:
        raise source.error("expected the header 'p cnf VARIABLES CLAUSES'.", source.first_line)
    n, claimed = _sizes(source)
    source.require_plain_numbers()
    is_end = source.numbers == 0
    _require_clauses(source, is_end, claimed)
    literals, clauses = _literals(source, ~is_end, is_end, n)
    terms = _falsifying(literals, clauses, np.full(claimed, -1.0), np.zeros(claimed, bool))
    terms = replace(terms, constant=terms.constant + claimed)
    return Problem(
        source.path.name,
        Bits(n),
        "max",
        terms.values,
        ideal=float(claimed),
        terms=terms,
        factors=Groups(terms.starts, terms.variables),
    )


def read_wcnf(source: InstanceText) -> Problem:
    """Weighted MaxSAT: minimise the weight of falsified soft clauses; hard clauses must hold."""
    n, claimed, top = MAX_VARIABLES, None, np.inf
    if source.header:
        top = _top(source)
        n, claimed = _sizes(source)
    is_end = _weighted_clause_ends(source.numbers)
    _require_clauses(source, is_end, claimed)
    is_weight = np.roll(is_end, 1)
    weights = source.numbers[is_weight]
    source.require(~(weights < 0), np.flatnonzero(is_weight), "the weight {} is negative.")
    literals, clauses = _literals(source, ~is_end & ~is_weight, is_end, n)
    if not source.header:
        n = source.variable_count("variables", np.abs(literals).max(initial=0), source.first_line)

    hard = np.isnan(weights) | (weights >= top)
    at = np.flatnonzero(is_weight)
    is_close = weights == top  # a float cannot tell a large TOP from the weight just below it
    if top >= EXACT_BELOW and is_close.any() and (whole := source.whole(at[is_close])):
        exact_top = Decimal(source.header[3])
        hard[is_close] = [weight >= exact_top for weight in whole]
    source.require_exact(at[~hard])
    weights[hard] = 0
    terms = _falsifying(literals, clauses, weights, hard)
    # Adding 1 would be lost in rounding beside the largest weights in use.
    penalty = max(weights.sum() + 1, weights.sum() * (1 + 1e-12))
    return Problem(
        source.path.name,
        Bits(n),
        "min",
        partial(_penalised, terms, penalty) if terms.hard.any() else terms.values,
        ideal=0.0,
        violation=terms.violations if terms.hard.any() else None,
        terms=terms,
        factors=Groups(terms.starts, terms.variables),
    )


def _penalised(terms: Terms, penalty: float, X: np.ndarray) -> np.ndarray:
    costs, violations = terms.totals(X)
    return costs + penalty * violations


def _sizes(source: InstanceText) -> tuple[int, int]:
    return (
        source.variable_count("variables", source.header[1], source.first_line),
        source.count("clauses", source.header[2], source.first_line),
    )


def _top(source: InstanceText) -> float:
    """The weight from which a clause is hard."""
    try:
        _, _, _, top = source.header if len(source.header) != 3 else [*source.header, "inf"]
        if float(top) > 0:
            return float(top)
    except ValueError:
        pass
    cause = "expected the header 'p wcnf VARIABLES CLAUSES', with or without a positive TOP."
    raise source.error(cause, source.first_line)


def _weighted_clause_ends(numbers: np.ndarray) -> np.ndarray:
    """A 0 ends a clause, unless it directly follows an end: then it is the next one's weight."""
    zeros = np.flatnonzero(np.append(True, numbers == 0))  # with an end before the first clause
    begins_run = np.diff(zeros, prepend=-2) > 1
    run_start = np.maximum.accumulate(zeros * begins_run)
    is_end = np.zeros(len(numbers) + 1, bool)
    is_end[zeros[(zeros - run_start) % 2 == 0]] = True
    return is_end[1:]


def _require_clauses(source: InstanceText, is_end: np.ndarray, claimed: int | None) -> None:
    if len(is_end) and not is_end[-1]:
        cause = "the last clause does not end with 0. Is the file cut short?"
        raise source.error(cause, source.lines[-1])
    if claimed is not None:
        source.require_count("clauses", claimed, int(is_end.sum()), source.first_line)


def _literals(
    source: InstanceText, is_literal: np.ndarray, is_end: np.ndarray, n: int
) -> tuple[np.ndarray, np.ndarray]:
    """Every literal, and the clause that it is in."""
    at = np.flatnonzero(is_literal)
    literals = source.numbers[at]
    source.require(literals == np.floor(literals), at, "a literal is a whole number, not {}.")
    bound = "the header's" if source.header else "the limit of"
    source.require(
        np.abs(literals) <= n, at, f"the literal {{}} is beyond {bound} {n:,} variables."
    )
    return literals.astype(np.int32), np.cumsum(is_end, dtype=np.int32)[at]


def _falsifying(
    literals: np.ndarray, clauses: np.ndarray, weights: np.ndarray, hard: np.ndarray
) -> Terms:
    """One term per clause that can be false, which holds when it is."""
    # One sortable key per literal: its clause, its variable, and the state that falsifies it.
    keys = np.sort(clauses.astype(np.int64) << 32 | (np.abs(literals) - 1) << 1 | (literals < 0))
    keys = keys[np.diff(keys, prepend=-1) != 0]
    lengths = np.bincount(keys >> 32, minlength=len(weights))
    kept = lengths > 0
    kept[keys[1:][np.diff(keys >> 1) == 0] >> 32] = False  # x or not x
    keys = keys[kept[keys >> 32]] & 0xFFFFFFFF

    # An empty clause is always false. A soft one is a constant; a hard one forbids both states
    # of the first variable, so that no term is empty.
    impossible = int(hard[lengths == 0].sum())
    keys = np.append(keys, np.tile([0, 1], impossible))
    extra = (0, 2 * impossible)
    return Terms(
        starts=np.append(0, np.cumsum(np.pad(lengths[kept], extra, constant_values=1))),
        variables=keys >> 1,
        states=keys & 1,
        weights=np.pad(weights[kept], extra),
        hard=np.pad(hard[kept], extra, constant_values=True),
        constant=float(weights[lengths == 0].sum()),
    )
