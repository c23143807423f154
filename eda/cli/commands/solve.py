"""Find the best solution of a test problem, an instance file or your own function.

depnet solve trap:5x9 --scramble 7
depnet solve G11.txt --format maxcut --seconds 10
depnet solve my.py:f --bits 100 --maximize --budget 5000
"""

import argparse
import sys
import tomllib
from functools import partial
from typing import Any

from eda.cli.objectives import add_objective_arguments, optimiser_for


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_objective_arguments(parser)
    add = parser.add_argument_group("search").add_argument
    add("--algorithm", default="auto", help="a name from `depnet list` (default: auto)")
    add("--option", action="append", default=[], metavar="NAME=VALUE", help="an algorithm option")
    add("--population", type=int, help="short for --option population=N")
    add("--budget", type=int, help="most evaluations (default: 100,000 unless --seconds is given)")
    add("--seconds", type=float, help="stop after this long")
    add("--target", type=float, help="stop at a value this good")
    add("--seed", type=int, help="repeat a run")
    add("--noisy", action="store_true", help="the objective's values are noisy")
    add("--batch", type=int, help="points that a sequential algorithm asks for at once")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(args: argparse.Namespace) -> int:
    import eda
    from eda.cli.summary import print_result

    options = dict(map(_option, args.option))
    if args.population is not None:
        options["population"] = args.population
    optimise = partial(
        optimiser_for(args),
        algorithm=eda.algorithm(args.algorithm, **options) if options else args.algorithm,
        progress=sys.stderr.isatty(),
        **{name: vars(args)[name] for name in ["budget", "seconds", "target", "seed", "noisy", "batch"]},
    )
    try:
        result = optimise()
    except KeyboardInterrupt as interrupt:
        if not hasattr(interrupt, "result"):
            raise
        print_result(interrupt.result, as_json=args.json)
        return 130
    print_result(result, as_json=args.json)
    return 0


def _option(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ValueError(f"--option takes NAME=VALUE, not {text!r}.")
    try:
        return name.replace("-", "_"), tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return name.replace("-", "_"), value
