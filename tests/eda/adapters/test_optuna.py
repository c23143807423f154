import pickle

import optuna
import pytest

import eda
from eda import OptunaSampler
from eda.adapters import optuna_sampler

optuna.logging.set_verbosity(optuna.logging.ERROR)


def conditional(trial):
    rate = trial.suggest_float("rate", 1e-4, 1, log=True)
    layers = trial.suggest_int("layers", 2, 20, step=2)
    drop = trial.suggest_float("drop", 0, 0.7, step=0.1)
    trial.suggest_int("fixed", 3, 3)
    if trial.suggest_categorical("model", [None, "tree"]) == "tree":
        penalty = abs(trial.suggest_int("depth", 1, 64, log=True) - 8) / 20
    else:
        penalty = 1
    return abs(rate - 0.01) + abs(layers - 6) + abs(drop - 0.3) + penalty


def test_an_optuna_study_switches_with_one_line():
    study = optuna.create_study(sampler=OptunaSampler(seed=0))
    study.optimize(conditional, n_trials=100)
    assert study.best_value < 0.05  # one step wrong in any grid costs that much
    assert study.best_params["depth"] == 8


def test_the_sampler_starts_from_past_trials_and_survives_pickling():
    def objective(trial):
        return sum(trial.suggest_categorical(f"b{i}", [0, 1]) for i in range(30))

    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.RandomSampler(0))
    study.enqueue_trial({f"b{i}": int(i > 0) for i in range(30)})
    study.optimize(objective, n_trials=5)
    study.sampler = OptunaSampler(seed=0)
    study.optimize(objective, n_trials=3)
    study = pickle.loads(pickle.dumps(study))
    study.optimize(objective, n_trials=45)
    assert study.best_value == 30


def test_failed_pruned_enqueued_and_parallel_trials_are_all_taken():
    def objective(trial):
        x = trial.suggest_float("x", -5, 5)
        trial.suggest_float("moving", 0, 1 + trial.number)
        if x > 4:
            raise optuna.TrialPruned
        return float("nan") if x < -4 else (x - 1) ** 2

    study = optuna.create_study(sampler=OptunaSampler(seed=0, batch=2))
    study.optimize(objective, n_trials=10, n_jobs=3)
    study.enqueue_trial({"x": 3.0})
    study.optimize(objective, n_trials=90)
    assert study.trials[10].value == 4
    assert study.best_value < 1e-6


def test_a_study_with_several_objectives_is_refused():
    study = optuna.create_study(directions=["minimize"] * 2, sampler=OptunaSampler())
    with pytest.raises(ValueError, match="one objective"):
        study.optimize(lambda trial: (trial.suggest_int("a", 0, 3), 1), n_trials=1)


@pytest.mark.parametrize("algorithm", ["auto", eda.algorithm("umda", population=10)])
def test_no_trial_is_random_however_many_are_under_way(algorithm, monkeypatch):
    def start():
        trial = study.ask()
        return trial, sum(trial.suggest_int(f"b{i}", 0, 1) for i in range(20))

    study = optuna.create_study(sampler=OptunaSampler(seed=0, algorithm=algorithm))
    running = [start()]
    monkeypatch.setattr(optuna_sampler, "setting_at", None)
    for _ in range(80):
        running.append(start())
        if len(running) == 7:
            study.tell(*running.pop(len(study.trials) % 3))
    # One in 170 random points is this good.
    assert sum(trial.value <= 4 for trial in study.trials if trial.values) >= 5
