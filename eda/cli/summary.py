"""Print a result for a person or a program."""

import json
import math
from typing import Any

from eda.auto.describe import describe
from eda.runtime.result import Result


def print_result(result: Result, *, as_json: bool) -> None:
    x = result.x.tolist() if hasattr(result.x, "tolist") else result.x
    if as_json:
        facts = {
            "x": x,
            "value": _finite(result.value),
            "evaluations": result.evaluations,
            "stop_reason": result.stop_reason,
            "failures": result.failures,
            "violation": _finite(result.violation),
            "feasible": result.feasible,
            "optimal": result.optimal,
            "sense": result.sense,
            "seed": result.seed,
            "seconds": result.timings["total"],
            "notes": result.notes,
        }
        print(json.dumps(facts, default=str))
        return
    standing = " (optimal)" if result.optimal else "" if result.feasible else " (infeasible)"
    print(f"value        {result.value:.12g}{standing}")
    print(f"x            {_point(x)}")
    print(f"evaluations  {result.evaluations:,} in {result.timings['total']:.2f} s")
    print(f"stopped by   {result.stop_reason}")
    print(f"seed         {result.seed}")
    for note in result.notes:
        print(f"note         {note}")
    if result.network is not None:
        for i, line in enumerate(describe(result.network)):
            print(f"{'' if i else 'network':13}{line}")


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None


def _point(x: Any) -> str:
    is_bits = isinstance(x, list) and all(type(v) is int and v in (0, 1) for v in x)
    return "".join(map(str, x)) if is_bits else json.dumps(x, ensure_ascii=False, default=str)
