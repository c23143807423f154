"""A comparison of algorithms: problems x algorithms x populations x seeds."""

from __future__ import annotations

import tomllib
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from inspect import signature
from itertools import product
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from eda.classic.algorithm import MAX_POPULATION
from eda.core.algorithm import Algorithm
from eda.evaluation.executors import Pool
from eda.runtime.run import Run
from eda.studies.entries.algorithms import (
    ListedAlgorithm,
    algorithm_entry,
    algorithm_label,
    described,
)
from eda.studies.entries.checks import blaming, flag, require_known
from eda.studies.entries.problems import ListedProblem, ProblemEntry, problem_entry
from eda.studies.measuring import measure
from eda.studies.reusing import Cell, Origin
from eda.studies.running import run_trials
from eda.studies.store import Record
from eda.studies.trials import Trial
from problems.checks import real_number, unknown, whole_number

if TYPE_CHECKING:
    from eda.studies.results import StudyResults

_Listed = TypeVar("_Listed")
_Made = TypeVar("_Made")

FILE_VERSION = 1
MAX_FILE_BYTES = 1_000_000
MAX_RUNS = 200_000


class Study:
    """Every algorithm on every problem, at each population size, with each seed.

    problems:    names, files, tables or Problems; as a mapping, its keys are their labels.
    algorithms:  likewise: names, tables of a name and options or of four parts, or objects.
    populations: the sizes to try; by default each algorithm keeps its own.
    seeds:       a list, or a count for 1, 2, ... All algorithms start from a seed's population.
    budget:      evaluations per run; or `generations`, for that many times the population.
    seconds:     a time limit per run.
    scramble:    whether each seed shuffles and masks the discrete test functions.
    baseline:    the algorithm that times are relative to; by default the first.
    name:        the report's title.
    folder:      where the paths of problem files start.

    Everything is checked here, before any run.

    >>> study = Study(problems=["onemax:20"], algorithms=["umda", "ga"], populations=[50], seeds=3)
    >>> study.run().summary()["successes"].tolist()
    [3, 3]
    """

    def __init__(
        self,
        *,
        problems: Sequence[ListedProblem] | Mapping[str, ListedProblem],
        algorithms: Sequence[ListedAlgorithm] | Mapping[str, ListedAlgorithm],
        populations: Sequence[int] | None = None,
        seeds: int | Sequence[int] = 10,
        budget: int | None = None,
        generations: int | None = None,
        seconds: float | None = None,
        scramble: bool = True,
        baseline: str | None = None,
        name: str = "study",
        folder: str | PathLike[str] = ".",
    ) -> None:
        self.name = str(name)
        sizes: Sequence[int | None] = [None]
        if populations is not None:
            sizes = _numbers("populations", populations, 2, MAX_POPULATION)
        if not isinstance(seeds, list | tuple | range):
            seeds = range(1, whole_number("seeds", seeds, most=MAX_RUNS) + 1)
        seeds = _numbers("seeds", seeds, 0, 2**63 - 1)
        limits = _limits(budget, generations, seconds, sizes)
        flag("scramble", scramble)
        read = partial(problem_entry, folder=Path(folder))
        tasks = _labelled("problems", problems, read, lambda entry: entry.problem.name)
        listed = _labelled("algorithms", algorithms, lambda entry: entry, algorithm_label)
        self.baseline = next(iter(listed)) if baseline is None else baseline
        if self.baseline not in list(listed):
            raise unknown("baseline", baseline, listed)
        if (count := len(tasks) * len(listed) * len(sizes) * len(seeds)) > MAX_RUNS:
            raise ValueError(f"a study takes at most {MAX_RUNS:,} runs, not {count:,}.")

        cells = []
        self._tasks, self._algorithms = tasks, dict[Cell, Algorithm]()
        for (title, task), size, label in product(tasks.items(), sizes, listed):
            scrambled = scramble and task.scramblable
            with blaming(f"algorithms: {label}"):
                algorithm = self._algorithms[label, size] = algorithm_entry(listed[label], size)
            with blaming(f"algorithms: {label} on {title}"):
                _require_fit(task, algorithm, scrambled)
            labels = {"problem": title, "population": size, "algorithm": label}
            settings = task.settings | {**limits[size], "scramble": scrambled}
            # The labels count too, since two functions or objects may look alike from outside.
            settings |= labels | {"described": described(algorithm)}
            perform = partial(measure, task, algorithm, scrambled, limits[size])
            cells.append((labels, settings, perform, task.former_settings))
        # Seed by seed, so that an unfinished study is a smaller whole one.
        self._trials = [
            Trial(
                labels | {"seed": seed}, settings | {"seed": seed}, partial(perform, seed), former
            )
            for seed, (labels, settings, perform, former) in product(seeds, cells)
        ]

    @classmethod
    def read(cls, path: str | PathLike[str], **changes: object) -> Study:
        """Returns the study in the TOML file at `path`, whose keys are the arguments of `Study`.

        `changes` are arguments that override the file's.

        >>> _ = Path("small.toml").write_text('problems = ["onemax:9"]\\nalgorithms = ["umda"]')
        >>> len(Study.read("small.toml", seeds=3))
        3
        """
        path = Path(path)
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
        with blaming(str(path)):
            if len(content) > MAX_FILE_BYTES:
                raise ValueError(f"a study file has at most {MAX_FILE_BYTES:,} bytes.")
            table = tomllib.loads(content.decode("utf-8-sig"))
            keys = [key for key in signature(cls).parameters if key != "folder"]
            require_known(table, [*keys, "version"])
            whole_number("version", table.pop("version", FILE_VERSION), most=FILE_VERSION)
            for key in ("problems", "algorithms"):
                if key not in table:
                    raise ValueError(f"the key {key!r} is missing.")
            table.update(changes)
            return cls(**{"name": path.stem, "folder": path.parent, **table})

    def __len__(self) -> int:
        return len(self._trials)

    def run(
        self,
        *,
        out: str | PathLike[str] | None = None,
        workers: int | None = None,
        executor: Pool | None = None,
        scheduler: str | None = None,
        progress: bool = False,
    ) -> StudyResults:
        """Do the study's runs. Returns their `StudyResults`.

        out:       a folder that stores each run as it finishes; those it holds are not repeated.
        workers:   do them in this many local processes.
        executor:  do them on this concurrent.futures.Executor or Dask Client.
        scheduler: do them on the Dask scheduler at this address.
        progress:  show a progress bar on standard error.

        A run that raises an exception is recorded as failed, and is tried again next time.

        >>> Study(problems=["onemax:9"], algorithms=["cga"], seeds=2, budget=50).run()
        <StudyResults study: 2 runs>
        """
        from eda.studies.results import StudyResults

        about = {"name": self.name, "baseline": self.baseline}
        where: Record = {"workers": workers, "executor": executor, "scheduler": scheduler}
        tasks = self._tasks if out is not None else {}
        origins = {label: Origin(label, task, self._algorithms) for label, task in tasks.items()}
        records = run_trials(self._trials, out, about, origins, progress=progress, **where)
        return StudyResults(records, **about)


def _numbers(key: str, given: object, least: int, most: int) -> list[int]:
    if not isinstance(given, list | tuple | range) or not 0 < len(given) <= MAX_RUNS:
        raise TypeError(f"{key} must be a list of whole numbers, such as [64, 128], not {given!r}.")
    numbers = [whole_number(f"each of {key}", number, least, most) for number in given]
    if len(set(numbers)) < len(numbers):
        raise ValueError(f"{key} lists a number twice.")
    return numbers


def _limits(
    budget: int | None, generations: int | None, seconds: float | None, sizes: Sequence[int | None]
) -> dict[int | None, Record]:
    """The limits of a run at each population size."""
    seconds = None if seconds is None else real_number("seconds", seconds, above=0)
    budget = None if budget is None else whole_number("budget", budget)
    if generations is None:
        return {size: {"budget": budget, "seconds": seconds} for size in sizes}
    if budget is not None or None in sizes:
        raise ValueError("generations needs populations, and takes the place of budget.")
    count = whole_number("generations", generations)
    return {size: {"budget": count * size, "seconds": seconds} for size in sizes if size}


def _labelled(
    key: str,
    given: Sequence[_Listed] | Mapping[str, _Listed],
    read: Callable[[_Listed], _Made],
    label_of: Callable[[_Made], str],
) -> dict[str, _Made]:
    if not isinstance(given, list | tuple | Mapping) or not given:
        raise TypeError(f"{key} must be a list or a table with at least one entry, not {given!r}.")
    found = {}
    for place, entry in given.items() if isinstance(given, Mapping) else enumerate(given, 1):
        with blaming(f"{key}: entry {place!r}"):
            made = read(entry)
        label = str(place) if isinstance(given, Mapping) else label_of(made)
        if label in found:
            raise ValueError(f"{key} has {label!r} twice; to tell them apart, list them by label.")
        found[label] = made
    return found


def _require_fit(task: ProblemEntry, algorithm: Algorithm, scrambled: bool) -> None:
    """Opening a run evaluates nothing, but lets the algorithm refuse the problem."""
    Run(task.problem, algorithm=algorithm, seed=0).close()
    if scrambled and getattr(getattr(algorithm, "model", None), "factors", None) is not None:
        raise ValueError("scrambling moves the variables that factors names; set scramble = false.")
