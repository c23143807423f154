"""The Run view: a classic EDA, generation by generation, and the Python that repeats it."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from inspect import signature
from typing import Any

import numpy as np

import problems
from depnet.drawing.clustering import cluster, undirected
from depnet.drawing.pages import link_data
from depnet.drawing.scene import Scene
from depnet.gates import GATES
from eda.classic.algorithm import EDA
from eda.core import registry
from eda.explorer.fields import optional_box, whole_box
from eda.presets.bayesian import hboa
from eda.presets.edna import edna_blocks
from eda.runtime.run import Run
from problems.catalog import names as problem_forms

MAX_VARIABLES, MAX_GENERATIONS, MAX_POPULATION = 1000, 500, 20_000
_MODEL_OPTIONS = ("gate", "max_parents")


def choices() -> dict[str, Any]:
    """The parts by name. Each model comes with the sampler that a preset gives its kind."""
    models = registry.makers("model")
    samplers = {maker: name for name, maker in registry.makers("sampler").items()}
    presets = [p for p in map(registry.algorithm, registry.algorithms()) if isinstance(p, EDA)]
    presets.append(hboa(local_structure="graph"))
    return {
        "problems": problem_forms(),
        "gates": list(GATES),
        **{role: registry.descriptions(role) for role in ("model", "sampler", "replacement")},
        "pairs": {
            name: samplers.get(type(preset.sampler))
            for name, maker in models.items()
            for preset in presets
            if type(preset.model) in getattr(maker, "__mro__", ())
        },
        "options": {name: _options_of(name) for name in models},
    }


def _options_of(model: str) -> list[str]:
    """Those that the page sets. Only a model with a gate has any."""
    accepted = signature(registry.makers("model")[model]).parameters
    return list(_MODEL_OPTIONS) if accepted.keys() >= set(_MODEL_OPTIONS) else []


@dataclass(frozen=True, kw_only=True)
class Configuration:
    problem: str
    scramble: int | None
    seed: int
    generations: int
    model: str
    gate: str
    max_parents: int
    sampler: str
    replacement: str
    population: int

    def frames(self) -> Iterator[dict[str, Any]]:
        """A heading, then a frame for the random start and for each generation after it.

        A frame's `code` repeats the run up to there. Now and then a frame has a new `order` for
        the matrix, from all links so far, so that blocks hold still while they come and go.
        """
        if not self.problem.strip():
            raise ValueError("“Problem” is empty; choose a kind of problem to fill it.")
        problem = problems.get(self.problem, scramble=optional_box("Scramble", self.scramble, 0))
        if (size := problem.space.n) > MAX_VARIABLES:
            raise ValueError(f"this page runs at most {MAX_VARIABLES:,} variables, not {size:,}.")
        population = whole_box("Population", self.population, 2, MAX_POPULATION)
        generations = whole_box("Generations", self.generations, 1, MAX_GENERATIONS)
        seed = whole_box("Seed", self.seed, 0)
        model, replacement = (
            registry.make(role, getattr(self, role), **self._options(role))
            for role in ("model", "replacement")
        )
        algorithm = EDA(model, self.sampler, replacement=replacement, population=population)
        run = Run(problem, algorithm=algorithm, budget=population * (generations + 1), seed=seed)
        yield {"names": list(map(str, problem.space.names)), "optimum": problem.optimum}
        generation, totals = 0, Counter[tuple[int, int]]()
        while not run.done:
            network = run.result().network  # the model that drew this generation
            points = run.ask()
            run.tell(points, problem(points))
            result, scene = run.result(), Scene.of(network) if network else None
            frame: dict[str, Any] = {
                "value": result.value,
                "evaluations": result.evaluations,
                "stop_reason": "the optimum" if result.optimal else result.stop_reason,
                "links": scene and link_data(scene),
                "code": self._code(population * (generation + 1)),
            }
            if scene:
                ends = zip(scene.parents.tolist(), scene.children.tolist(), strict=True)
                totals.update(dict(zip(ends, scene.strengths, strict=True)))
            if totals and (run.done or generation % 10 == 0 or generation in (1, 2, 4)):
                parents, children = np.transpose(list(totals))
                strengths = np.array(list(totals.values()))
                pairs = undirected(problem.space.n, parents, children, strengths)
                frame["order"] = cluster(pairs).order
            yield frame
            generation += 1

    def _options(self, role: str) -> dict[str, Any]:
        """Beside the sampler `blocks`, those that the page does not set are its preset's."""
        maker = registry.makers(role).get(getattr(self, role))
        options: dict[str, Any] = {}
        if self.sampler == "blocks" and type(part := getattr(edna_blocks(), role)) is maker:
            options = {k: v for k, v in vars(part).items() if v != getattr(maker, k)}
        if role == "model" and maker and _options_of(self.model):
            most = whole_box("Most parents", self.max_parents, 0)
            options |= {"gate": self.gate, "max_parents": most}
        return options

    def _part_code(self, role: str) -> str:
        name = getattr(self, role)
        arguments = ", ".join(f"{k}={json.dumps(v)}" for k, v in self._options(role).items())
        maker = registry.makers(role)[name]
        return f"eda.{maker.__name__}({arguments})" if arguments else json.dumps(name)

    def _code(self, budget: int) -> str:
        scramble = "" if self.scramble is None else f", scramble={self.scramble}"
        return f"""import eda, problems

problem = problems.get({json.dumps(self.problem)}{scramble})
algorithm = eda.EDA(
    model={self._part_code("model")},
    sampler={json.dumps(self.sampler)},
    replacement={self._part_code("replacement")},
    population={self.population},
)
result = eda.solve(problem, algorithm=algorithm, budget={budget}, seed={self.seed})
print(result)
"""
