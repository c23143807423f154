import subprocess
import sys

import networkx as nx
import numpy as np
import pytest
from scipy.stats import mannwhitneyu

import eda
import problems


def test_edna_rtr_solves_scrambled_traps():
    runs = [
        eda.solve(
            problems.get("trap:5x9", scramble=s), algorithm="edna-rtr", budget=102_400, seed=s
        )
        for s in range(30)
    ]
    assert sum(run.optimal for run in runs) >= 24


@pytest.mark.parametrize("preset", ["edna", "edna-mean", "edna-noisy-or", "edna-rtr"])
def test_scrambling_does_not_change_how_well_a_preset_does(preset):
    def values(scrambled):
        algorithm = eda.algorithm(preset, population=128)
        each = (problems.get("trap:4x8", scramble=s if scrambled else None) for s in range(30))
        return [
            eda.solve(p, algorithm=algorithm, budget=2500, seed=s).value for s, p in enumerate(each)
        ]

    assert mannwhitneyu(values(False), values(True)).pvalue > 1e-3


def test_the_network_has_cycles_and_its_strongest_links_lie_inside_blocks():
    problem = problems.get("trap:4x6", scramble=3)
    result = eda.maximize(
        problem, problem.space, vectorized=True, algorithm="edna-rtr", budget=8192, seed=0
    )
    block = {i: b for b, group in enumerate(problem.factors) for i in group}
    strongest = sorted(result.network.edges(data="strength"), key=lambda edge: -edge[2])[:40]
    assert all(block[a] == block[b] for a, b, _ in strongest)
    assert not nx.is_directed_acyclic_graph(result.network.copy())
    assert {"structure", "parameters", "sampling", "evaluation"} <= set(result.timings)


def test_a_population_that_becomes_one_point_has_converged():
    algorithm = eda.algorithm("edna-mean", population=64)
    result = eda.maximize(sum, eda.Categories([3, 4, 2]), algorithm=algorithm, seed=0)
    assert (result.stop_reason, result.value) == ("converged", 6)


def population(rows, values, violations=None):
    return eda.Population(
        np.array(rows, dtype=np.int16),
        np.array(values, float),
        np.array(violations or [0.0] * len(rows)),
    )


def test_selection_puts_feasible_before_infeasible_before_failed():
    points = population([[0], [1], [2], [3]], [-np.inf, 9, 1, 5], [np.inf, 0.5, 0, 2])
    rng = np.random.default_rng(0)
    assert eda.Truncation(0.75).select(points, rng).rows.ravel().tolist() == [2, 1, 3]
    assert set(eda.Tournament(size=60).select(points, rng).rows.ravel()) == {2}


@pytest.mark.parametrize(
    "space",
    [eda.Bits(4), eda.Categories([3, 2, 5, 3]), eda.Categories([40] * 4), eda.Reals(4, 0, 1)],
)
def test_a_restricted_tournament_only_ousts_the_nearest(space):
    old = population([[0, 0, 0, 0]] * 20 + [[1, 1, 1, 1]] * 20, [5] * 20 + [1] * 20)
    new = population([[0, 0, 0, 1], [0, 1, 1, 1]], [4, 2])
    rng = np.random.default_rng(0)
    kept = eda.RestrictedTournament(window=40).replace(old, new, eda.Task(space, rng, rng, old))
    assert sorted(kept.values) == [1] * 19 + [2] + [5] * 20


def test_mistaken_names_and_options_suggest_the_nearest():
    with pytest.raises(ValueError, match="Did you mean 'edna-rtr'"):
        eda.algorithm("edna-rt")
    with pytest.raises(TypeError, match="Did you mean 'population'"):
        eda.algorithm("edna", popluation=5)
    with pytest.raises(ValueError, match="Did you mean 'mean'"):
        eda.algorithm("edna", gate="meen")


@pytest.mark.parametrize(
    ("algorithm", "bits", "cause"),
    [("auto", 100_001, "single changes"), ("edna", 10_001, "10,000"), ("umda", 10**6, "times")],
)
def test_a_space_past_a_limit_is_refused_before_any_evaluation(algorithm, bits, cause):
    with pytest.raises(ValueError, match=cause):
        eda.maximize(pytest.fail, eda.Bits(bits), algorithm=algorithm)


@pytest.mark.parametrize(
    ("name", "size", "space", "most"),
    [
        ("cga", "population", eda.Bits(1024), "131,072"),
        ("steady-ga", "population", eda.Bits(1024), "131,072"),
        ("umda-c", "population", eda.Reals(1024, 0, 1), "32,768"),
        ("es", "offspring", eda.Reals(1024, 0, 1), "32,768"),
    ],
)
def test_a_generation_that_memory_cannot_hold_is_refused(name, size, space, most):
    algorithm = eda.algorithm(name, **{size: 200_000})
    with pytest.raises(ValueError, match=f"lower the {size} to {most} or less"):
        eda.maximize(pytest.fail, space, algorithm=algorithm)


def test_heavy_libraries_stay_out_of_an_ordinary_run():
    script = (
        "import sys, depnet, eda; eda.maximize(sum, eda.Bits(9), budget=50);"
        "print(*{'pgmpy', 'pandas', 'sklearn', 'matplotlib'} & set(sys.modules))"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert done.stdout.strip() == ""
