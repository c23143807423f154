"""A whole `ebna` generation beside one stock pgmpy search on the same 512 selected points.

    python -m benchmarks bayesian_search

A generation is selection, the search, parameters, sampling 1,024 points, evaluating them and
replacement. It is the first one, whose search starts from no arcs, as stock pgmpy's does.
"""

import argparse
from statistics import median
from time import process_time

import numpy as np
import pandas as pd
from pgmpy.base import DAG
from pgmpy.causal_discovery import HillClimbSearch
from pgmpy.structure_score import BIC

import eda
import problems
from depnet.arrays.statistics import as_data
from depnet.bayesian.scores import PackedBIC

POPULATION = 1024


def generation(problem: problems.Problem, points: np.ndarray, seed: int) -> tuple[float, DAG]:
    """The seconds from telling one population's values to holding the next population."""
    run = eda.Run(problem, algorithm="ebna", initial=points, seed=seed, target=1e9)
    asked = run.ask()
    values = problem(asked)
    started = process_time()
    run.tell(asked, values)
    offspring = run.ask()
    offspring_values = problem(offspring)
    seconds = process_time() - started
    graph = DAG(run.result().network.edges)
    graph.add_nodes_from(range(problem.space.n))
    run.tell(offspring, offspring_values)
    return seconds + run.result().timings["replacement"], graph


def population_after(generations: int, problem: problems.Problem) -> np.ndarray:
    run = eda.Run(problem, algorithm="ebna", seed=1, target=1e9)
    for _ in range(generations):
        points = run.ask()
        run.tell(points, problem(points))
    return run.ask()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problem", default="trap:5x10")
    problem = problems.get(parser.parse_args().problem, scramble=1)
    points = population_after(4, problem)  # by then the points have some structure
    selected = points[np.argsort(-problem(points), kind="stable")[: POPULATION // 2]]
    trials = [generation(problem, points, seed) for seed in range(21)]
    ours, graph = median(seconds for seconds, _ in trials), trials[0][1]

    frame = pd.DataFrame(selected)
    started = process_time()
    score = BIC(frame, state_names={name: [0, 1] for name in frame})
    settings = {"max_indegree": 8, "return_type": "dag", "show_progress": False}
    stock_graph = HillClimbSearch(score, **settings).fit(frame).causal_graph_
    stock = process_time() - started

    packed = PackedBIC(as_data(selected, problem.space.sizes))
    continued = HillClimbSearch(score, graph, **settings).fit(frame).causal_graph_
    print(f"{problem.space.n} variables, {len(selected)} points")
    for label, seconds, found in ("stock search", stock, stock_graph), ("generation", ours, graph):
        arcs = found.number_of_edges()
        print(f"{label:13}{1000 * seconds:10.1f} ms  {arcs} arcs  BIC {score.score(found):.2f}")
    print(f"ratio        {stock / ours:10.0f}")
    print(f"difference of scores on our graph: {abs(packed.score(graph) - score.score(graph)):.1e}")
    print(f"arcs that stock pgmpy changes in it: {len(set(continued.edges) ^ set(graph.edges))}")


if __name__ == "__main__":
    main()
