import io

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

import depnet
import eda
import problems
from eda import plots
from eda.studies.results import StudyResults

MATH = "$x^$"


@pytest.fixture
def ax():
    """Axes that must survive being drawn, which is when matplotlib would parse mathematics."""
    figure = Figure(layout="constrained")
    yield figure.add_subplot()
    figure.savefig(io.BytesIO(), dpi=40)


def record(algorithm, seed, history, population=None, problem=MATH):
    return {
        "problem": problem,
        "population": population,
        "algorithm": algorithm,
        "seed": seed,
        "status": "done",
        "success": history[-1][1] == 9,
        "evaluations": 50,
        "evaluations_to_best": history[-1][0],
        "cpu_seconds": 4.0,
        "total_seconds": 4.0,
        "structure_seconds": 1.0,
        "sampling_seconds": 2.0,
        "history": history,
    }


@pytest.fixture(scope="module")
def study():
    records = [
        record(MATH, 1, [(1, 0, 0), (10, 9, 0)], 64),
        record(MATH, 2, [(1, 2, 0), (20, 5, 0)], 64),
        record(MATH, 3, [(1, 8, 1), (2, 4, 0), (30, 9, 0)], 64),
        record("_auto", 1, [(1, 1, 0)]),
        record("_auto", 1, [(1, 9, 0)], problem="other"),
    ]
    return StudyResults(records, name=MATH, baseline=MATH)


def texts(artists):
    return [artist.get_text() for artist in artists]


def test_the_matrix_holds_each_strength_under_its_names(ax):
    links = [(0, 2, 0.9), (2, 0, 0.7), (1, 3, 0.5), (3, 0, 0.01)]
    net = depnet.DependencyNetwork.from_links([MATH, "b", "c", "d"], None, links)
    assert plots.matrix(net, threshold=0.1, ax=ax) is ax
    names = texts(ax.get_yticklabels()), texts(ax.get_xticklabels())
    cells = pd.DataFrame(ax.images[-1].get_array(), *names).stack().dropna()
    assert cells.to_dict() == {("c", MATH): 0.9, (MATH, "c"): 0.7, ("d", "b"): 0.5}


def test_the_graph_has_a_line_for_each_pair_above_the_threshold(ax):
    links = [(0, 1, 0.9), (1, 0, 0.9), (1, 2, 0.5), (2, 3, 0.01)]
    net = depnet.DependencyNetwork.from_links([MATH, "b", "c", "d"], None, links)
    lines, arrows, _ = plots.network(net, threshold=0.1, ax=ax).collections
    assert (len(lines.get_paths()), len(arrows.get_paths())) == (2, 1)
    assert set(texts(ax.texts)) == set(net)


def test_convergence_is_the_median_of_the_feasible_bests(ax, study):
    plots.convergence(study, problem=MATH, ax=ax)
    evaluations, median = ax.lines[0].get_data()
    np.testing.assert_array_equal(evaluations, [1, 2, 10, 20, 30, 50])
    np.testing.assert_array_equal(median, [np.nan, 2, 4, 5, 9, 9])
    assert texts(ax.get_legend().get_texts()) == [f"{MATH} (3 runs)", "_auto"]
    with pytest.raises(ValueError, match="pass problem="):
        plots.convergence(study, ax=ax)


def test_results_are_plotted_alone_or_by_name():
    results = [eda.solve(problems.get("onemax:30"), algorithm="umda", seed=s) for s in (1, 2)]
    line = plots.convergence(results[0]).lines[0]
    assert line.get_xydata()[-1].tolist() == [results[0].evaluations, results[0].value]
    split = plots.time_split({"both": results, "one": results[0]})
    assert sum(bar.get_width() for bar in split.patches) == pytest.approx(200)
    pyplot.close("all")
    with pytest.raises(TypeError, match="expected a Result"):
        plots.convergence([])


def test_the_time_split_of_a_study(ax, study):
    plots.time_split(study, problem="other", ax=ax)
    assert texts(ax.get_legend().get_texts()) == ["structure", "sampling", "other"]
    assert [bar.get_width() for bar in ax.patches] == [25, 50, 25]


def test_the_success_grid_counts_runs(ax, study):
    plots.success_grid(study, ax=ax)
    assert texts(ax.texts) == ["2/3", "0/1", "1/1"]
    assert texts(ax.get_yticklabels()) == [f"{MATH}, population 64", MATH, "other"]


def test_gates_are_plotted_from_the_librarys_tables(ax):
    rows = np.random.default_rng(0).integers(2, size=(200, 3))
    rows[:, 0] = rows[:, 1] | rows[:, 2]
    options = {"gates": ["mean", "table"], "seed": 0}
    comparison, curve = (
        depnet.compare_gates(rows, **options),
        depnet.learning_curve(rows, **options),
    )
    plots.gate_comparison(comparison, ax=ax)
    shown = zip(texts(ax.get_yticklabels()), ax.collections[0].get_offsets()[:, 0], strict=True)
    assert dict(shown) == comparison["pseudo_log_likelihood"].to_dict()
    line = plots.learning_curve(curve, measure="accuracy", ax=Figure().add_subplot()).lines[1]
    assert dict(line.get_xydata()) == curve.loc["table", "accuracy"].to_dict()
    with pytest.raises(TypeError, match="compare_gates"):
        plots.gate_comparison(curve)


@pytest.fixture(scope="module")
def trade_off():
    space = eda.Space({MATH: eda.Int(0, 3), "b": bool, "c": bool, "d": bool})
    return eda.optimize(
        lambda x: (x[MATH] + (x["b"] ^ x["c"]), x[MATH]),
        space,
        objectives={"time": "min", "size": "max"},
        budget=32,
        seed=0,
    )


def test_effects_are_drawn_with_their_advice(ax, trade_off):
    plots.effects(trade_off, objective="time", ax=ax)
    widths = [bar.get_width() for bar in ax.patches]
    np.testing.assert_allclose(widths, np.array([125, 25, 25, 0]) / 1.5, atol=1)
    assert texts(ax.texts)[0] == "set it to 0"


def test_one_effect_is_the_mean_at_each_level(ax, trade_off):
    plots.effect(trade_off, MATH, objective="time", ax=ax)
    np.testing.assert_allclose(ax.lines[0].get_ydata(), [0.5, 1.5, 2.5, 3.5], atol=0.02)


@pytest.mark.parametrize("log", [True, False])
def test_a_log_variable_is_drawn_on_a_log_axis(ax, log):
    space = eda.Space({"load": eda.Real(1, 5, log=log)})
    runs = space.frame(space.design(8, np.random.default_rng(0))).eval("y = load")
    plots.effect(eda.explain(space, runs, "y"), "load", ax=ax)
    assert (ax.get_xscale() == "log") == log


def test_the_surest_pair_is_drawn_first(ax, trade_off):
    plots.interactions(trade_off, objective="time", ax=ax)
    assert texts(ax.get_yticklabels())[0] == "b with c"


def test_the_front_is_drawn_over_all_the_points(ax, trade_off):
    tried, front = plots.front(trade_off, ax=ax).collections
    assert len(tried.get_offsets()) == trade_off.evaluations
    assert set(map(tuple, front.get_offsets().tolist())) == {(i, i) for i in range(4)}
