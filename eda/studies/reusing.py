"""Which of a study's stored runs still count, now that the user's code may have changed."""

from __future__ import annotations

import json
import warnings
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from eda.checkpoint.identity import fingerprint, in_both_states, matches, users_code
from eda.core.algorithm import Algorithm
from eda.evaluation.named_files import named_files
from eda.evaluation.objective import Objective, Rules
from eda.evaluation.outcomes import Outcomes
from eda.runtime.rechecking import Comparison
from eda.studies.store import Record, Store
from problems.spaces.types import Rows

if TYPE_CHECKING:
    from eda.studies.entries.problems import ProblemEntry
    from eda.studies.trials import Trial

#: An algorithm's label, and the population.
Cell = tuple[str, int | None]


class Origin:
    """The user's code behind the runs of one problem: its function, and algorithms of their own."""

    def __init__(
        self, label: str, entry: ProblemEntry, algorithms: Mapping[Cell, Algorithm]
    ) -> None:
        self._label, self._entry, problem = label, entry, entry.problem
        self._parts = problem.function, problem.violation, problem.gradient, problem.terms
        self._objective = fingerprint(*self._parts) if entry.is_users else None
        self._algorithms = {cell: users_code(each) for cell, each in algorithms.items()}

    def stamp(self, labels: Record) -> Record:
        """What a run keeps of it."""
        algorithm = self._algorithms[labels["algorithm"], labels["population"]]
        return {"objective": self._objective, "algorithm": algorithm}

    def note_state(self) -> None:
        """As the study ends, since the function may have changed what it holds."""
        if self._objective:
            self._objective = in_both_states(self._objective, fingerprint(*self._parts))

    def outdated(self, runs: Sequence[tuple[Trial, Record]]) -> list[Trial]:
        """The trials among these whose stored record today's code would not give."""
        groups, stale = defaultdict[tuple, list](list), []
        file = self._entry.function_file
        is_self_contained = file and len(named_files([str(file)])) == 1
        for trial, record in runs:
            was, now = record.get("origin"), self.stamp(trial.labels)
            if was is None:
                # Stored before fingerprints were kept, when a key held the digest of that one file.
                if now["algorithm"] or (self._objective and not is_self_contained):
                    groups[None, now["algorithm"]].append((trial, record))
            elif was["algorithm"] != now["algorithm"]:
                stale.append(trial)
            elif self._objective and not matches(was["objective"], self._objective):
                groups[json.dumps(was["objective"]), None].append((trial, record))
        for (was, _), group in groups.items():
            trials, records = zip(*group, strict=True)
            # With no stored point to measure again, one run is repeated.
            if not (self._values_hold(records) if was else _repeats(trials[0], records[0])):
                stale += trials
        if stale:
            warnings.warn(
                f"The code behind {len(stale):,} stored runs of {self._label} has changed, so they "
                "are done again. The store keeps the old ones.",
                stacklevel=1,
            )
        return stale

    def _values_hold(self, records: Sequence[Record]) -> bool:
        """At the best point of the best run, and at the first point of the first."""
        problem, records = self._entry.problem, [each for each in records if each.get("points")]
        if not records:
            return False
        sign = 1 if problem.sense == "max" else -1
        best = min(records, key=lambda r: (r["violation"], -sign * r["value"]))
        points = [best["points"][-1], records[0]["points"][0]]
        rows = np.array([row for row, *_ in points], problem.space.dtype)
        job = Objective(problem.function, Rules(problem.space, (), problem.violation), True, False)

        def measure(row: Rows) -> Outcomes:
            job.evaluate(row, outcomes := Outcomes())
            return outcomes

        table = np.array([outcome for _, *outcome in points])
        comparison = Comparison(rows, table, measure, noisy=False)
        return comparison.agrees(0) and comparison.agrees(1)


def reusable(
    store: Store, trials: Iterable[Trial], origins: Mapping[str, Origin]
) -> dict[str, Record]:
    """By key. A stored run that today's code would not give is set aside."""
    stored, found = store.records(), []
    for trial in trials:
        record = stored.get(trial.key) or stored.get(trial.former_key)
        if record and record["status"] == "done":
            found.append((trial, record))
    stale = {
        trial.key
        for label, origin in origins.items()
        for trial in origin.outdated([run for run in found if run[0].labels["problem"] == label])
    }
    done = {t.key: stamped(record, t, origins) for t, record in found if t.key not in stale}
    with store.together():
        for key in stale:
            store.set_aside(key)
        for key, record in done.items():
            if record != stored.get(key):
                store.add(key, record)
    return done


def stamped(record: Record, trial: Trial, origins: Mapping[str, Origin]) -> Record:
    if not origins:
        return record
    return record | {"origin": origins[trial.labels["problem"]].stamp(trial.labels)}


def _repeats(trial: Trial, record: Record) -> bool:
    return trial.perform()["history"] == record["history"]
