"""Whether a journal's values mean the same in the run that opens it."""

from __future__ import annotations

from pathlib import Path

from eda.checkpoint.layout import Header
from problems.spaces.reading import from_description

#: Settings that give the stored values their meaning, and so may never change.
_IDENTITY = {
    "space": "another space",
    "objectives": "other objectives",
    "sense": "the opposite sense",
    "problem": "another problem",
    "constraints": "another number of constraints",
}


def require_same_run(path: Path, found: Header, wanted: Header) -> None:
    for name, difference in _IDENTITY.items():
        if found[name] != wanted[name]:
            was = found[name]
            if name == "space":
                was = from_description(was)
            elif name == "objectives":
                was = dict(was) or "one, with no name"
            raise ValueError(
                f"{path} is the journal of a run with {difference} ({was}); "
                "choose another checkpoint file."
            )
