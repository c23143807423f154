"""Make a Result of a run's books, or of a journal."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from math import nan
from os import PathLike

from eda.core.aims import signs_of
from eda.core.task import Report
from eda.runtime.estimating import best_estimate
from eda.runtime.ledger import Evaluated, Keeper, Ledger
from eda.runtime.outstanding import Outstanding
from eda.runtime.result import Result, TradeOffs
from problems.spaces.base import SearchSpace
from problems.terms import Terms


def read_result(path: str | PathLike[str]) -> Result:
    """The best of a checkpoint's evaluations, with no need of its objective or its algorithm.

    path: the checkpoint. A run may still be writing to it.

    Returns a `Result` with no `stop_reason` or `timings`. A choice that is an object is its label.

    >>> import eda
    >>> _ = eda.minimize(sum, eda.Bits(3), target=0, checkpoint="least.db")
    >>> read_result("least.db").x.tolist()
    [0, 0, 0]
    """
    from eda.checkpoint.reading import load
    from eda.checkpoint.sources import from_setting

    stored = load(path)
    header, count = stored.settings, len(stored.numbers)
    aims, named = stored.aims, dict(header["objectives"]) or {"value": header["sense"]}
    objectives = aims.objectives if aims else named
    points = Outstanding(stored.rows[:0], signs_of(objectives), aims)
    points.receive(points.enter(stored.rows), stored.outcomes(range(count)))
    arrivals, report = points.arrivals(), Report(follows_explanation=True)
    if arrivals and len(objectives) == 1:
        report.estimate = best_estimate(arrivals.outcomes, header.get("estimate"))
    report.notes += stored.warnings
    result = make_result(
        stored.space,
        objectives,
        Ledger().including(arrivals),
        Keeper(stored.rows[:0], len(objectives)).so_far(0, arrivals),
        report,
        seed=header["seed"],
        is_noisy=header.get("noisy", False),
        first_error=next(filter(None, stored.errors), None),
        algorithm=header.get("algorithm"),
        problem=header.get("problem"),
    )
    result._sources = from_setting(header.get("earlier", []), stored.space, len(objectives))
    result._aims = aims
    return result


def make_result(
    space: SearchSpace,
    objectives: Mapping[str, str],
    ledger: Ledger,
    gather: Callable[[], Evaluated],
    report: Report,
    *,
    seed: int,
    is_noisy: bool,
    first_error: str | None,
    is_unchecked: bool = False,
    stop_reason: str | None = None,
    optimum: float = nan,
    algorithm: str | None = None,
    problem: str | None = None,
    terms: Terms | None = None,
) -> Result:
    """`optimum` is oriented, as the ledger's values are. The problem's own `terms` are not."""
    notes, sign, is_several = list(report.notes), signs_of(objectives)[0], len(objectives) > 1
    if ledger.failures:
        notes.append(failure_report(ledger, first_error))
    if ledger.row is not None and ledger.violation > 0:
        so = "the front is empty" if is_several else "this one has the least violation"
        notes.append(f"No feasible point was found; {so}.")
    row, value, error, repeats = ledger.row, ledger.value, 0.0, 1
    if report.estimate and ledger.violation == 0:
        row, value, error, repeats = report.estimate
    elif (is_noisy or is_unchecked) and ledger.violation == 0:
        error = nan
        if is_unchecked:
            notes.append("The run ended before it could repeat a point, to look for noise.")
        elif is_several:
            notes.append("The objectives are noisy, so the front has each point's expected means.")
        else:
            notes.append("The objective is noisy, so its best single value is partly luck.")
    return (TradeOffs if is_several else Result)(
        x=None if row is None else space.decode(row[None])[0],
        value=nan if row is None else sign * float(value) + 0.0,
        violation=ledger.violation,
        evaluations=ledger.evaluations,
        failures=ledger.failures,
        stop_reason=stop_reason,
        optimal=ledger.violation == 0 and bool(value >= optimum),
        sense=next(iter(objectives.values())),
        seed=seed,
        timings=dict(report.timings),
        notes=notes,
        objectives=dict(objectives),
        standard_error=error,
        repeats=repeats,
        _improvements=[(at, sign * v + 0.0, c) for at, v, c in ledger.improvements],
        _build_network=report.network,
        _space=space,
        _gather=gather,
        algorithm=algorithm,
        problem=problem,
        _row=row,
        _is_noisy=is_noisy,
        _find_terms=partial(_oriented, terms, sign) if terms else report.terms,
        _follows_explanation=report.follows_explanation,
    )


def _oriented(terms: Terms, sign: float) -> list[Terms]:
    return [replace(terms, weights=sign * terms.weights, constant=sign * terms.constant)]


def failure_report(ledger: Ledger, first_error: str | None) -> str:
    share = "All" if ledger.row is None else f"{ledger.failures:,} of"
    cause = f"the first error was {first_error}" if first_error else "they gave NaN or an infinity."
    return f"{share} {ledger.evaluations:,} evaluations failed; {cause}"
