import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import eda
from eda.runtime import ledger

BITS, WEIGHTS = eda.Bits(8), np.array([[3, 1, 4, 1, 5, 9, 2, 6], [2, 7, 1, 8, 2, 8, 1, 8]])
AIMS = {"cost": "min", "gain": "max"}


class Random:
    spaces, several_objectives = ("bits", "mixed"), True

    def search(self, task):
        while True:
            yield task.space.sample(task.batch, task.rng)


def measure(x):
    cost, gain = WEIGHTS @ x
    return {"gain": gain, "ones": x.sum(), "cost": np.nan if x[:3].all() else cost, "x0": "text"}


def optimize(objective=measure, **options):
    options = {"objectives": AIMS, "algorithm": Random(), "budget": 200, "seed": 1} | options
    return eda.optimize(objective, BITS, **options)


def plain_front(table):
    good = table[table.violation == 0].drop_duplicates([f"x{i}" for i in range(8)])
    pairs = list(zip(good.cost, good.gain, strict=True))
    return sorted(
        (c, g)
        for c, g in pairs
        if not any(d <= c and h >= g and (d, h) != (c, g) for d, h in pairs)
    )


@pytest.mark.parametrize("batch", [1, 7])
def test_the_front_is_what_no_feasible_point_dominates(batch):
    result = optimize(constraints=lambda x: x.sum() - 5, batch=batch)
    front, table = result.front, result.evaluated
    assert list(front) == [*(f"x{i}" for i in range(8)), "cost", "gain"]
    assert list(zip(front.cost, front.gain, strict=True)) == plain_front(table)
    assert np.array_equal(front.iloc[:, :8] @ WEIGHTS.T, front[["cost", "gain"]])
    assert 0 < result.failures == table.gain.isna().sum()
    assert set(plain_front(table)) <= set(
        zip(result.history.cost, result.history.gain, strict=True)
    )


def test_the_front_is_whole_when_not_every_evaluation_is_kept(monkeypatch):
    whole = optimize()
    monkeypatch.setattr(ledger, "KEPT_BYTES", 800)
    monkeypatch.setattr(ledger, "_WEEDED_EVERY", 30)
    cut = optimize()
    assert len(cut.evaluated) < 100
    assert cut.front.equals(whole.front)
    assert cut.evaluated.equals(whole.evaluated.loc[cut.evaluated.index])


def test_no_objective_is_picked_quietly():
    result = pickle.loads(pickle.dumps(optimize()))
    for name in ("x", "value"):
        with pytest.raises(ValueError, match=r"several objectives \(cost, gain\).*front"):
            getattr(result, name)
    assert f"min cost and max gain, a front of {len(result.front)}," in repr(result)


def test_a_journal_keeps_every_value_and_output_and_resumes(tmp_path):
    path, whole = tmp_path / "run.db", optimize()
    optimize(budget=60, checkpoint=path)
    with ThreadPoolExecutor(2) as threads:
        resumed = optimize(checkpoint=path, executor=threads)
    table = eda.read_journal(path)
    assert list(table)[8:] == ["cost", "gain", "violation", "error", "ones", "x0_"]
    assert table.ones.equals(table.iloc[:, :8].sum(axis=1))
    for result in (resumed, eda.read_result(path)):
        pd.testing.assert_frame_equal(result.evaluated, table, check_index_type=False)
        assert result.front.equals(whole.front)
    with pytest.raises(ValueError, match="other objectives"):
        optimize(checkpoint=path, objectives={"cost": "min", "gain": "min"})


@pytest.mark.parametrize("form", [list, pd.DataFrame, lambda v: pd.DataFrame(v)[[*AIMS]].values])
def test_a_run_is_told_dicts_a_table_or_rows(form):
    run = eda.Run(BITS, objectives=AIMS, algorithm=Random(), budget=200, batch=7, seed=1)
    while not run.done:
        X = run.ask()
        run.tell(X, form([measure(x) for x in X]))
    assert run.result().front.equals(optimize(batch=7).front)


def test_repeats_are_averaged_and_an_infinite_value_is_a_failure():
    run = eda.Run(eda.Bits(2), objectives=AIMS, algorithm=Random())
    run.add([[0, 0], [0, 0], [0, 1], [1, 1]], [(0, 9), (8, 1), (3, 6), (np.inf, 7)])
    assert run.result().front.to_numpy().tolist() == [[0, 1, 3, 6]]
    assert run.result().failures == 1


def test_one_named_objective_has_a_best_point_and_its_outputs():
    result = optimize(objectives={"gain": "max"})
    assert result.value == result.evaluated.gain.max() == result.front.gain[0]
    assert result.outputs["ones"] == result.x.sum()
    assert (result.standard_error, result.repeats) == (0, 1)


def test_with_nothing_feasible_the_front_is_empty():
    result = optimize(constraints=lambda x: 1.0)
    assert (len(result.front), result.feasible) == (0, False)
    assert "the front is empty" in result.notes[-1]


@pytest.mark.parametrize("batch", [1, 7])
def test_a_result_holds_the_evaluations_that_it_had_at_the_time(batch):
    seen, options = [], {"algorithm": Random(), "budget": 50, "batch": batch, "seed": 1}
    eda.minimize(sum, BITS, callback=seen.append, **options)
    table = eda.minimize(sum, BITS, **options).evaluated
    assert table.value.tolist() == table.iloc[:, :8].sum(axis=1).tolist()
    assert all(result.evaluated.equals(table[: result.evaluations]) for result in seen[::5])


def test_a_result_can_be_pickled_though_its_space_cannot():
    space = eda.Space({"a": eda.Real(0, 1), "f": eda.Choice([None, lambda: 0])})
    result = eda.minimize(lambda x: x["a"] + bool(x["f"]), space, algorithm=Random(), budget=30)
    assert len(pickle.loads(pickle.dumps(result)).evaluated) == 30


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"objectives": ["cost", "gain"]}, "sense of each by name"),
        ({"objectives": "min"}, "sense of each by name"),
        ({"objectives": {}}, "at least 1"),
        ({"objectives": {"cost": "least"}}, "objective 'cost': unknown sense"),
        ({"objectives": {"cost": "min", "size": "min"}}, "returned no 'size'"),
        ({"target": 3}, "target is for one"),
        ({"algorithm": "cga"}, "cga takes one objective"),
    ],
)
def test_mistakes_get_one_clear_error(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        optimize(**options)


def test_one_table_may_hold_the_points_their_values_and_other_outputs():
    table = pd.DataFrame({"x": [1, 2], "a": [1.0, 2.0], "b": [2.0, 1.0], "note": ["p", "q"]})
    run = eda.Run(eda.Space({"x": eda.Int(0, 9)}), objectives={"a": "min", "b": "min"}, noisy=True)
    run.add(table, table)
    assert list(run.result().evaluated) == ["x", "a", "b", "violation", "error", "note"]
    assert run.result().front.equals(table.drop(columns="note"))
