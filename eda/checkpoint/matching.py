"""Whether a journal's values mean the same in the run that opens it."""

from __future__ import annotations

import json
import sqlite3
from dataclasses import replace
from pathlib import Path

from eda.checkpoint.fingerprints import UNRECOGNISABLE, listed_variables
from eda.checkpoint.layout import Header
from eda.checkpoint.reading import Stored, read_contents
from eda.checkpoint.widening import carrier
from problems.spaces.base import SearchSpace
from problems.spaces.reading import from_description

#: Settings that give the stored values their meaning, and so may never change.
_IDENTITY = {
    "objectives": "other objectives",
    "sense": "the opposite sense",
    "problem": "another problem",
    "constraints": "another number of constraints",
}


def contents_for(
    connection: sqlite3.Connection, path: Path, found: Header, wanted: Header, space: SearchSpace
) -> Stored:
    """What the journal holds, as points of `space`. It is refused if they have no place there."""
    objects = found.get("objects")
    is_same = _is_same(found["space"], wanted["space"]) and objects in (None, wanted["objects"])
    stored = read_contents(
        connection, found, space if is_same else from_description(found["space"])
    )
    if not is_same:
        try:
            stored = _carried(stored, wanted, space)
        except (ValueError, TypeError) as error:
            difference = f"another space ({stored.space}): {str(error).rstrip('.')}"
            raise _refusal(path, f"{difference}. A space may only be widened") from None
    for name, difference in _IDENTITY.items():
        if (was := found[name]) != wanted[name]:
            was = (dict(was) or "one, with no name") if name == "objectives" else was
            raise _refusal(path, f"{difference} ({was})")
    return stored


def doubts(stored: Stored, wanted: Header) -> list[str]:
    """Warnings about choices that the journal cannot tell apart."""
    found = []
    for name, fingerprints in wanted["objects"].items():
        labels = listed_variables(stored.space)[name].labels
        if "objects" not in stored.settings and str(labels[0]).endswith(" (0)"):
            found.append(
                f"The journal knows the choices of {name!r} only by their order. Its values are "
                "right only if they are listed as they were."
            )
        elif any(each.startswith(UNRECOGNISABLE) for each in fingerprints):
            found.append(
                f"The choices of {name!r} cannot be told apart in another process, which will "
                "refuse this journal. List names, and look the objects up in the objective."
            )
    return found


def _is_same(found: Header, wanted: Header) -> bool:
    """As JSON, in which 1 is not true."""
    return json.dumps(found, sort_keys=True) == json.dumps(wanted, sort_keys=True)


def _carried(stored: Stored, wanted: Header, space: SearchSpace) -> Stored:
    carry = carrier(stored.space, stored.settings.get("objects"), space)
    steps = {
        index: replace(step, rows=carry(step.rows)) if step.rows is not None else step
        for index, step in stored.steps.items()
    }
    settings = stored.settings | {"space": wanted["space"]}
    if "objects" in settings:
        settings["objects"] = wanted["objects"]
    rows = carry(stored.rows)
    return replace(stored, settings=settings, space=space, rows=rows, steps=steps, is_carried=True)


def _refusal(path: Path, difference: str) -> ValueError:
    return ValueError(
        f"{path} is the journal of a run with {difference}; choose another checkpoint file."
    )
