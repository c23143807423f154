"""The flags that say where work runs, for every command that can spread it."""

import argparse


def add_worker_options(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    """Adds `workers` and `scheduler`, as `open_executor` takes them. Returns their group."""
    group = parser.add_argument_group("workers")
    add = group.add_mutually_exclusive_group().add_argument
    add("--workers", type=int, metavar="N", help="work in N processes on this machine")
    add("--scheduler", metavar="ADDRESS", help="work on a Dask cluster, as in tcp://HOST:8786")
    return group
