import pickle

import optuna
import pytest
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

import eda
from eda import OptunaSampler
from eda.adapters import optuna_sampler
from eda.adapters.optuna_history import History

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


@pytest.mark.parametrize(("direction", "sign"), [("minimize", 1), ("maximize", -1)])
def test_a_pruned_trial_counts_by_how_it_stood_among_the_complete_ones(direction, sign):
    study, states = optuna.create_study(direction=direction), optuna.trial.TrialState
    for early, final in [(10, 1), (20, 2), (30, 3), (25, None), (37, None), (5, None)]:
        state, value = (states.COMPLETE, sign * final) if final else (states.PRUNED, None)
        reports = {0: sign * early}
        study.add_trial(optuna.create_trial(state=state, value=value, intermediate_values=reports))
    study.add_trial(optuna.create_trial(state=states.PRUNED))
    (history := History([direction[:3]])).read(study.trials)
    values = [sign * record.values[0] for record in history.finished[3:]]
    assert values == pytest.approx([2.5, 10, 2, float("nan")], nan_ok=True)


def test_a_study_learns_from_trials_that_were_all_pruned():
    def objective(trial):
        trial.report(sum((trial.suggest_float(name, -5, 5) - 1) ** 2 for name in "xyz"), step=0)
        raise optuna.TrialPruned

    study = optuna.create_study(sampler=OptunaSampler(seed=0))
    study.optimize(objective, n_trials=30)
    # 30 random points come this close once in 8,000 studies.
    assert min(trial.intermediate_values[0] for trial in study.trials) < 0.01


@pytest.mark.parametrize("algorithm", ["auto", eda.algorithm("umda", population=8)])
def test_a_study_with_several_directions_gets_its_front(algorithm):
    def objective(trial):
        level = trial.suggest_int("level", 0, 3)
        waste = sum(trial.suggest_int(f"b{i}", 0, 1) for i in range(6))
        return level + waste, level - waste

    sampler = OptunaSampler(seed=0, algorithm=algorithm)
    study = optuna.create_study(directions=["minimize", "maximize"], sampler=sampler)
    study.optimize(objective, n_trials=90)
    # At random, one study in 150 would have all four.
    assert {tuple(trial.values) for trial in study.best_trials} == {(i, i) for i in range(4)}


def repeats(study):
    return len(study.trials) - len({repr(trial.params) for trial in study.trials})


def test_a_branch_without_parameters_is_tried_once_even_if_it_is_the_best():
    def objective(trial):
        model = trial.suggest_categorical("model", ["plain", "tree", "net"])
        if model == "tree":
            return trial.suggest_float("depth", 1, 9)
        layers = trial.suggest_int("layers", 0, 2) if model == "net" else 0
        return sum(trial.suggest_float(f"units{i}", 1, 9) for i in range(layers))

    study = optuna.create_study(sampler=OptunaSampler(seed=0))
    study.optimize(objective, n_trials=40)
    assert study.best_value == 0 and repeats(study) == 0


@pytest.mark.parametrize("algorithm", ["auto", eda.algorithm("umda", population=8)])
def test_a_branch_that_no_simple_condition_describes_is_not_repeated(algorithm):
    def objective(trial):
        a, b = trial.suggest_int("a", 0, 2), trial.suggest_int("b", 0, 2)
        return trial.suggest_int("c", 1, 40) if a == b else 0

    study = optuna.create_study(sampler=OptunaSampler(seed=0, algorithm=algorithm))
    study.enqueue_trial({"a": 0, "b": 0})
    study.optimize(objective, n_trials=25)
    assert repeats(study) == 0


def test_a_parameter_added_later_is_searched_under_every_old_setting():
    def before(trial):
        return trial.suggest_categorical("kind", [0, 1, 2])

    study = optuna.create_study(sampler=OptunaSampler(seed=0))
    study.optimize(before, n_trials=3)
    study.optimize(lambda trial: before(trial) - trial.suggest_int("more", 0, 3), n_trials=14)
    assert study.best_value == -3


def test_a_widened_range_is_searched():
    study = optuna.create_study(sampler=OptunaSampler(seed=0))
    for high in (1, 10):
        study.optimize(lambda t, high=high: (t.suggest_float("x", 0, high) - 7) ** 2, n_trials=25)
    assert sum(trial.value < 0.01 for trial in study.trials) >= 5  # 2% of the range


@pytest.mark.filterwarnings("ignore:PartialFixedSampler is experimental")
def test_a_fixed_parameter_is_left_alone_and_the_rest_searched():
    def objective(trial):
        return (trial.suggest_float("x", -5, 5) - trial.suggest_float("y", -5, 5)) ** 2

    study = optuna.create_study(sampler=OptunaSampler(seed=0))
    study.optimize(objective, n_trials=10)
    study.sampler = optuna.samplers.PartialFixedSampler({"y": 2.0}, study.sampler)
    study.optimize(objective, n_trials=25)
    assert {trial.params["y"] for trial in study.trials[10:]} == {2.0}
    assert sum(trial.value < 0.01 for trial in study.trials[10:]) >= 5  # 2% of the range


def test_choices_that_are_equal_but_differ_in_type_are_each_tried():
    choices, given = [1, 1.0, True, "sqrt", None, float("nan")], []
    study = optuna.create_study(sampler=OptunaSampler(seed=0))
    study.optimize(lambda t: given.append(t.suggest_categorical("c", choices)) or 0, n_trials=6)
    assert sorted(map(repr, given)) == sorted(map(repr, choices))


@pytest.mark.parametrize(
    "distribution",
    [
        FloatDistribution(-1e308, 1e308),
        FloatDistribution(5e-324, 1e308, log=True),
        FloatDistribution(1, 1 + 1e-15),
        FloatDistribution(0, 1, step=1e-6),
        IntDistribution(0, 2**62),
        IntDistribution(1, 2**62, log=True),
        CategoricalDistribution(range(1500)),
        CategoricalDistribution(["a", "a"]),
    ],
    ids=range(8),
)
def test_every_distribution_is_taken(distribution):
    study = optuna.create_study(sampler=OptunaSampler(seed=0))
    for number in range(4):
        trial = study.ask({"x": distribution})
        assert distribution._contains(distribution.to_internal_repr(trial.params["x"]))
        study.tell(trial, number)


def test_copies_of_a_sampler_and_its_jobs_try_different_points():
    def objective(trial):
        return trial.suggest_float("x", 0, 1) + trial.suggest_int("n", 0, 9)

    study = optuna.create_study(sampler=OptunaSampler(seed=0))
    study.optimize(objective, n_trials=12, n_jobs=4)
    copies = [pickle.loads(pickle.dumps(study.sampler)) for _ in range(3)]
    for study.sampler in copies * 4:
        study.optimize(objective, n_trials=1)
    assert repeats(study) == 0

    space = study.sampler.infer_relative_search_space(study, study.trials[0])
    space.clear()
    assert len(study.sampler.infer_relative_search_space(study, study.trials[0])) == 2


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


@pytest.mark.parametrize("direction", ["minimize", "maximize"])
def test_a_deleted_study_leaves_nothing_to_the_next_of_its_name(direction):
    storage, sampler = optuna.storages.InMemoryStorage(), OptunaSampler(seed=0)

    def tried(sampler, direction, best):
        study = optuna.create_study(
            study_name="again", storage=storage, sampler=sampler, direction=direction
        )
        study.optimize(lambda trial: abs(trial.suggest_int("x", 0, 30) - best), n_trials=6)
        settings = [trial.params for trial in study.trials]
        optuna.delete_study(study_name="again", storage=storage)
        return settings

    tried(sampler, "minimize", 3)
    assert tried(sampler, direction, 25) == tried(OptunaSampler(seed=0), direction, 25)
