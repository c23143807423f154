"""Tries limits at their stated size and just past it, in 4 GB of memory. Linux only.

Each attempt has a process of its own, whose address space is capped. Making its input is not timed.
It is ended after `CAPPED_SECONDS` of CPU time, or half an hour.
"""

import argparse
import os
import resource
import tempfile
import warnings
from collections.abc import Callable, Mapping
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import chdir
from multiprocessing import get_context
from time import process_time

CAP, SECONDS, MIB = 4 * 10**9, int(os.environ.get("CAPPED_SECONDS", 1800)), 2**20
Work = Callable[[], object]
#: Takes 0 for the limit, or 1 for just past it.
Case = Callable[[int], Work]
_cases: dict[str, Case] = {}  # a forked process inherits them; lambdas cannot be sent to it


def try_limits(cases: Mapping[str, Case]) -> None:
    """Those whose names hold a word of the command line, or else all."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="try only the limits whose names hold one")
    words = parser.parse_args().words
    _cases.update(cases)
    print("| Limit | At it: CPU time, peak memory | Past it |", flush=True)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name in cases:
            if not words or any(word in name for word in words):
                print(f"| {name} | {_apart(name, 0)} | {_apart(name, 1)} |", flush=True)


def _apart(name: str, past: int) -> str:
    with ProcessPoolExecutor(1, get_context("fork")) as pool:
        try:
            return pool.submit(_attempt, name, past).result()
        except BrokenExecutor:
            return f"died, or took over {SECONDS} s"


def _attempt(name: str, past: int) -> str:
    warnings.simplefilter("ignore")
    work = _cases[name](past)
    resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))
    started = process_time()
    try:
        work()
        outcome = "works"
    except (ValueError, MemoryError) as error:
        outcome = "refused" if past and isinstance(error, ValueError) else repr(error)[:200]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
    return f"{outcome}, {process_time() - started:.1f} s, {peak:,.0f} MB"
