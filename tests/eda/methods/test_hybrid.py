"""The local-search hook."""

import numpy as np
import pytest

import eda
import problems


class Recorder:
    """Asks for the same rows for ever, and keeps what it is sent."""

    spaces = ("bits", "reals")

    def __init__(self, rows):
        self.rows, self.sent = rows, []

    def search(self, task):
        while True:
            self.sent.append((yield task.space.encode(self.rows)))


def test_the_algorithm_gets_the_improved_rows_and_the_run_pays():
    recorder, calls = Recorder([[0] * 6, [1, 0] * 3]), []

    def objective(x):
        calls.append(x)
        return x.sum()

    result = eda.maximize(objective, eda.Bits(6), algorithm=eda.Hybrid(recorder), budget=15, seed=1)
    assert result.evaluations == len(calls) == 15
    (sent,) = recorder.sent  # two points, and six tries from each
    assert sent.rows.tolist() == [[1] * 6] * 2
    assert sent.values.tolist() == [6, 6]


def test_only_the_best_fraction_is_searched():
    recorder = Recorder([[0, 0, 0], [1, 0, 0]])
    eda.maximize(sum, eda.Bits(3), algorithm=eda.Hybrid(recorder, fraction=0.5), budget=6, seed=1)
    assert recorder.sent[0].rows.tolist() == [[0, 0, 0], [1, 1, 1]]


def test_a_generator_is_sent_scores_and_its_best_point_is_kept():
    scores, recorder = [], Recorder([[4.0]])

    def visit(x, score, rng):
        scores.append(score)
        for place in (1.0, -3.0, 2.0):
            scores.append((yield [place]))

    options = {"algorithm": eda.Hybrid(recorder, visit), "constraints": lambda x: -x[0]}
    eda.minimize(sum, eda.Reals(1, -5, 5), budget=5, **options)
    assert scores == [-4, -1, -np.inf, -2]
    assert recorder.sent[0].rows.tolist() == [[1.0]]


@pytest.mark.parametrize("name", ["auto", "umda", "cga", "ga", "edna-rtr", "steady-ga"])
def test_any_discrete_algorithm_takes_the_hook(name):
    problem = problems.get("onemax:30", scramble=1)
    algorithm = eda.Hybrid(name, fraction=0.1)
    assert eda.solve(problem, algorithm=algorithm, budget=10_000, seed=1).optimal


@pytest.mark.parametrize("name", ["auto", "umda-c", "es", "steady-ga", "encoded"])
def test_any_algorithm_for_reals_takes_the_hook(name):
    problem, algorithm = problems.get("rosenbrock:3"), eda.Hybrid(name, "lbfgs", fraction=0.1)
    result = eda.solve(problem, algorithm=algorithm, target=1e-3, budget=30_000, seed=1)
    assert result.stop_reason == "target"


def test_a_hybrid_resumes_from_its_journal(tmp_path):
    problem, path = problems.get("ann-bc"), tmp_path / "run.sqlite"
    options = {"algorithm": "es+bp", "seed": 1}
    eda.solve(problem, budget=250, checkpoint=path, **options)
    resumed = eda.solve(problem, budget=500, checkpoint=path, **options)
    assert resumed.x.tolist() == eda.solve(problem, budget=500, **options).x.tolist()


def test_mistakes_are_named():
    with pytest.raises(ValueError, match="local search needs reals"):
        eda.Hybrid("umda", "backprop")
    with pytest.raises(ValueError, match="Did you mean 'backprop'"):
        eda.Hybrid("es", "backprob")
    with pytest.raises(ValueError, match="the local search gave a point"):
        eda.maximize(sum, eda.Bits(3), algorithm=eda.Hybrid("umda", lambda x, *_: x + 2))
