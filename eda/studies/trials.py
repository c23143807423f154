"""One run of a study, and the key under which it is stored."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256

from eda.studies.store import Record


@dataclass(frozen=True)
class Trial:
    """One run of a study.

    labels:   its columns in the tidy table, such as problem, algorithm and seed.
    settings: all that decides its outcome, as JSON data; a stored run with the same is reused.
    perform:  does the run, perhaps in another process, and returns its measures as JSON data.
    former:   settings that had other values when an earlier version stored the same run.
    """

    labels: Record
    settings: Record
    perform: Callable[[], Record]
    former: Record | None = None

    @cached_property
    def key(self) -> str:
        return _key(self.settings)

    @property
    def former_key(self) -> str:
        return _key(self.settings | self.former) if self.former else self.key


def _key(settings: Record) -> str:
    return sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:32]
