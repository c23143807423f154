import json

import ioh
import pytest

import eda


def test_an_ioh_problem_is_solved_with_its_logger_working(tmp_path):
    problem = ioh.get_problem("OneMax", 2, 20, ioh.ProblemClass.PBO)
    logger = ioh.logger.Analyzer(root=str(tmp_path), folder_name="log")
    problem.attach_logger(logger)
    result = eda.solve(problem, algorithm="umda", seed=0)
    assert result.optimal and problem.state.optimum_found
    problem.reset()
    logger.close()
    (summary,) = (tmp_path / "log").glob("*.json")
    (run,) = json.loads(summary.read_text())["scenarios"][0]["runs"]
    assert run["evals"] == run["best"]["evals"] == result.evaluations
    assert run["best"]["x"] == result.x.tolist()


def test_real_and_integer_ioh_problems_keep_their_sense_and_bounds():
    sphere = ioh.get_problem("Sphere", 1, 3)
    result = eda.solve(sphere, seed=0)
    assert result.stop_reason == "target"
    assert result.value == pytest.approx(sphere.optimum.y, abs=1.1e-8)
    own = ioh.wrap_problem(sum, "own", ioh.ProblemClass.INTEGER, dimension=2, lb=-2, ub=3)
    assert eda.solve(own, seed=0).x == {"x0": -2, "x1": -2}


def test_a_wrongly_stated_ioh_optimum_does_not_stop_the_run():
    problem = ioh.get_problem("ConcatenatedTrap", 1, 16, ioh.ProblemClass.PBO)
    assert eda.solve(problem, algorithm="umda", budget=50, seed=0).evaluations == 50
