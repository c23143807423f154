"""Turn the command line's description of what to optimise into a call."""

import argparse
import re
import runpy
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import eda
import problems


def add_objective_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("problem", help="a test problem, an instance file, or FILE.py:FUNCTION")
    add = parser.add_argument_group("problems and files").add_argument
    add("--format", help="cnf, wcnf, maxcut, qubo or knapsack, if the file does not tell")
    add("--instance", type=int, help="which instance of a file that holds several, from 1")
    add("--scramble", type=int, metavar="SEED", help="shuffle and mask the variables")
    add("--black-box", action="store_true", help="do not look at the problem's terms")
    group = parser.add_argument_group("your own function")
    group.add_argument("--bits", type=int, metavar="N", help="it takes N bits")
    group.add_argument("--vectorized", action="store_true", help="it takes many points at once")
    senses = group.add_mutually_exclusive_group()
    senses.add_argument("--maximize", dest="sense", action="store_const", const="max")
    senses.add_argument("--minimize", dest="sense", action="store_const", const="min")


def optimiser_for(args: argparse.Namespace) -> Callable[..., Any]:
    """`solve`, `maximize` or `minimize`, with its objective filled in."""
    if function := re.fullmatch(r"(.+\.py):(\w+)", args.problem):
        if args.bits is None or args.sense is None:
            raise ValueError("a function needs --bits N, and --maximize or --minimize.")
        optimise = eda.maximize if args.sense == "max" else eda.minimize
        objective = runpy.run_path(function[1])[function[2]]
        return partial(optimise, objective, eda.Bits(args.bits), vectorized=args.vectorized)
    if Path(args.problem).exists() or re.search(r"[./\\]", args.problem):
        problem = problems.read(
            args.problem,
            format=args.format,
            instance=args.instance,
            sense=args.sense,
            scramble=args.scramble,
        )
    else:
        problem = problems.get(args.problem, scramble=args.scramble)
    return partial(eda.solve, replace(problem, terms=None) if args.black_box else problem)
