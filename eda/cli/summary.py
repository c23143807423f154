"""Print a result for a person or a program."""

import json
from collections.abc import Iterator

import numpy as np

from eda.auto.describe import describe
from eda.cli.outputs import in_flags, print_json
from eda.runtime.result import Result
from problems.spaces.types import Point

#: Of a longer front, this many points are printed, evenly along it.
_SHOWN = 20


def print_result(result: Result, *, as_json: bool) -> None:
    if as_json:
        print_json(_facts(result))
        return
    for label, lines in _sections(result):
        for i, line in enumerate(lines):
            print(f"{'' if i else label:13}{line}")


def _facts(result: Result) -> dict[str, object]:
    if len(result.objectives) > 1:
        found: dict[str, object] = {
            "front": [{"x": _plain(x), "values": values} for x, values in _members(result)]
        }
    else:
        names = ("value", "standard_error", "repeats", "outputs", "optimal", "sense")
        found = {"x": _plain(result.x)} | {name: getattr(result, name) for name in names}
    names = ("objectives", "evaluations", "stop_reason", "failures", "violation", "feasible")
    found |= {name: getattr(result, name) for name in names}
    if result._sources:
        from eda.surrogate.crediting import as_records

        found["earlier"] = as_records(result.earlier)
    return found | {"seed": result.seed, "seconds": result.timings["total"], "notes": result.notes}


def _sections(result: Result) -> Iterator[tuple[str, list[str]]]:
    if len(result.objectives) > 1:
        yield "front", _front_lines(result)
    else:
        standing = " (optimal)" if result.optimal else "" if result.feasible else " (infeasible)"
        if result.standard_error > 0:
            standing = f" ± {result.standard_error:.2g}, the mean of {result.repeats}{standing}"
        yield "value", [f"{result.value:.12g}{standing}"]
        yield "x", [_text(result.x)]
        yield "outputs", [_text(result.outputs)] if result.outputs else []
    # A test problem's or an instance's numbered variables say more as a network.
    is_explained = result.problem is None and result.evaluations > result.failures
    if is_explained:
        for name in result.objectives:
            yield "objective", [name] * (len(result.objectives) > 1)
            yield from result.explanation(name).sections().items()
    if result._sources:
        from eda.surrogate.crediting import in_words

        yield "earlier", list(in_words(result.earlier))
    yield "evaluations", [f"{result.evaluations:,} in {result.timings['total']:.2f} s"]
    yield "stopped by", [str(result.stop_reason)]
    yield "seed", [str(result.seed)]
    yield from (("note", [in_flags(note)]) for note in result.notes)
    network = result.network
    if network is not None and not (is_explained and network.graph.get("source") == "explanation"):
        yield "network", describe(network)


def _front_lines(result: Result) -> list[str]:
    if not (members := _members(result)):
        return ["empty: no point was feasible"]
    places = np.linspace(0, len(members) - 1, min(len(members), _SHOWN)).round().astype(int)
    rows = [[*result.objectives, "x"]]
    for x, values in (members[place] for place in places):
        rows.append([*(f"{value:.8g}" for value in values.values()), _text(x)])
    widths = [max(len(row[i]) for row in rows) for i in range(len(result.objectives))]
    lines = ["  ".join([*map(str.rjust, row, widths), row[-1]]) for row in rows]
    if len(places) < len(members):
        lines.append(f"{len(places)} of {len(members):,} points; --front FILE or --json has all")
    return lines


def _members(result: Result) -> list[tuple[Point, dict[str, float]]]:
    values = result.front[list(result.objectives)].to_dict("records")
    return list(zip(result._space.decode(result._front.rows), values, strict=True))


def _plain(x: object) -> object:
    return x.tolist() if isinstance(x, np.ndarray) else x


def _text(x: object) -> str:
    x = _plain(x)
    if isinstance(x, list) and all(type(v) is int and v in (0, 1) for v in x):
        return "".join(map(str, x))
    return json.dumps(x, ensure_ascii=False, default=str)
