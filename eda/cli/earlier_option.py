"""The flag that `solve` and `suggest` share."""

from collections.abc import Callable
from pathlib import Path


def add_earlier(add_argument: Callable[..., object]) -> None:
    meaning = "related campaigns to start from: tables, journals or networks"
    add_argument("--earlier", type=Path, nargs="+", action="extend", metavar="FILE", help=meaning)
