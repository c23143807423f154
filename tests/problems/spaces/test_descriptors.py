from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import eda
from eda.surrogate.features import Encoder
from eda.surrogate.outcome import RUGGED, Regression
from eda.surrogate.process import Observations

FIXTURES = Path(__file__).parents[2] / "fixtures"
TABLE = pd.DataFrame({"size": [1.0, 2, 6], "charge": [0, 1, 0]}, index=["a", "b", "c"])


@pytest.mark.parametrize(
    "given",
    [
        TABLE[::-1],
        TABLE.reset_index(drop=True),
        TABLE[::-1].reset_index(),
        TABLE.set_axis([7, 3, 9]),
        TABLE.to_numpy(),
        TABLE.to_numpy().tolist(),
        TABLE.to_dict("index"),
        pd.concat([TABLE, TABLE[:1].set_axis(["unused"])]),
        (TABLE * 1e200 + 3e200).assign(same=0.1, blank=np.nan, code=["x", "y", "z"]),
        TABLE.astype(str),
    ],
)
def test_every_way_of_writing_them_gives_the_same_numbers(given):
    expected = ((TABLE - TABLE.mean()) / TABLE.std(ddof=0)).to_numpy()
    assert eda.Choice(list("abc"), descriptors=given).descriptors.standard == pytest.approx(
        expected
    )


def test_gaps_count_as_average_and_constants_as_nothing():
    for given in ([[1], None, [3]], [1, np.inf, 3], {"a": [1], "c": [3]}, [["1"], ["n/a"], ["3"]]):
        standard = eda.Choice(["a", None, "c"], descriptors=given).descriptors.standard
        assert standard.ravel() == pytest.approx([-(1.5**0.5), 0, 1.5**0.5])
    assert eda.Choice(list("abc"), descriptors=np.ones((3, 4))).descriptors is None


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (TABLE.to_numpy()[:2], "3 choices and 2 rows"),
        (TABLE.rename(index={"c": "C"}), "no row for 'c'"),
        (pd.concat([TABLE, TABLE[:1]]), "two rows for 'a'"),
        ("table.csv", "must be a DataFrame"),
        (np.zeros((3, 5001)), "number of descriptors"),
    ],
)
def test_mistakes_are_named(given, message):
    with pytest.raises((TypeError, ValueError), match=message):
        eda.Choice(list("abc"), descriptors=given)


def test_a_space_file_of_version_3_reads_them_from_beside_it():
    solvent, wash, _ = eda.Space.read(FIXTURES / "space-v3.toml").variables
    assert solvent.choices == ["hexane", "toluene", "ethanol", "water", "None"]
    assert solvent.descriptors.names[:2] == ["permittivity", "boils at"]
    assert np.sign(wash.descriptors.standard[:, 0]).tolist() == [1, -1, 0]


def forty_choices(columns):
    """Descriptors that are noisy mixtures of two properties, and the first of those."""
    rng = np.random.default_rng(columns)
    hidden = rng.normal(size=(40, 2))
    table = hidden @ rng.normal(size=(2, columns)) + 0.2 * rng.normal(size=(40, columns))
    table[rng.random(table.shape) < 0.02] = np.nan
    return eda.Space({"ligand": eda.Choice(range(40), descriptors=table), "on": bool}), hidden[:, 0]


@pytest.mark.parametrize("columns", [4, 2000])
def test_a_choice_that_was_never_tried_is_predicted_from_its_like(columns):
    space, effect = forty_choices(columns)
    runs = pd.DataFrame({"ligand": range(20), "on": [True, False] * 10, "y": effect[:20]})
    plan = eda.plan_round(space, runs, 0, maximize="y")
    untried = [{"ligand": i, "on": True} for i in range(20, 40)]
    explained = plan.explanations["y"].predict(untried)["mean"]
    model = plan.campaign.model
    chosen_by = model.objectives[0].posterior.at(model.encoder(space.encode(untried))).mean
    for predicted in (explained, chosen_by):
        assert np.corrcoef(predicted, effect[20:])[0, 1] > 0.8


def test_an_odd_choice_is_no_likelier_to_be_best_but_the_end_of_a_series_is():
    def variances(table):
        space = eda.Space({"x": eda.Choice(range(len(table)), descriptors=table)})
        return sum(part.share * part.table**2 @ np.ones(part.table.shape[1])
                   for part in space.feature_parts(0) if part.is_described)  # fmt: skip

    cloud = np.random.default_rng(0).normal(size=(30, 100)) * np.repeat([1, 2], 15)[:, None]
    plain, odd = variances(cloud).reshape(2, -1).mean(axis=1)
    assert odd < 1.5 * plain  # it is 4 times as far, squared
    series = np.outer(np.arange(9.0), np.arange(1, 21))
    assert (np.diff(variances(series)[4:]) > 0).all()


def test_the_gradient_of_the_likelihood_includes_their_share():
    space, effect = forty_choices(10)
    encoder, rng = Encoder(space), np.random.default_rng(0)
    rows, model = space.sample(30, rng), Regression(encoder, RUGGED)
    data = Observations(encoder(rows), effect[rows[:, 0]] + rng.normal(size=30))
    model.condition(data, noisy=True, refit=True)
    density = model._process.log_posterior
    theta = rng.normal(size=model._process.size) / 2
    steps = 1e-6 * np.eye(len(theta))
    slopes = [(density(theta + s, data)[0] - density(theta - s, data)[0]) / 2e-6 for s in steps]
    assert density(theta, data)[1] == pytest.approx(slopes, abs=1e-5)


def test_useless_ones_lose_their_share_and_useful_ones_take_it():
    space, effect = forty_choices(4)
    encoder, rng = Encoder(space), np.random.default_rng(0)
    rows = space.sample(120, rng)

    def share(effect):
        model, values = Regression(encoder, RUGGED), effect[rows[:, 0]] + rows[:, 1]
        data = Observations(encoder(rows), (values - values.mean()) / values.std())
        model.condition(data, noisy=False, refit=True)
        own = model.relevances * (encoder.columns == 0)
        return own[encoder.is_described].sum() / own.sum()

    assert share(effect) > 0.8
    assert np.median([share(rng.permutation(effect)) for _ in range(5)]) < 0.1


def test_the_explanation_names_the_descriptor_that_matters_and_seldom_any_other():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(24, 300))).add_prefix("d")
    space = eda.Space({"ligand": eda.Choice(range(24), descriptors=table), "t": eda.Real(0, 1)})
    rows = space.sample(70, rng)

    def explanation(effect):
        values = effect[rows[:, 0].astype(int)] + 3 * rows[:, 1] + 0.2 * rng.normal(size=70)
        return eda.Explanation(space, rows, values, name="yield")

    told = explanation(-table["d7"].to_numpy())
    assert told.descriptors().query("confidence > 0.95")["descriptor"].tolist() == ["d7"]
    assert "ligand: yield falls with d7" in told.summary()
    by_luck = [explanation(rng.normal(size=24)).descriptors().confidence[0] for _ in range(40)]
    assert np.sum(np.array(by_luck) > 0.95) <= 6  # 2 are expected, and 7 once in 300 times


@pytest.mark.parametrize("count", [4, 30])
def test_numbers_among_candidates_count_by_value(count):
    values = [*np.linspace(-1, 0, count - 1), 50.0]
    space = eda.Candidates(pd.DataFrame({"x": [*values, None]}))
    rows = space.encode([{"x": x} for x in (*values, None)])
    at = Encoder(space)(rows).coordinates
    assert np.sum((at[count - 1] - at[count - 2]) ** 2) > 10 * np.sum((at[count - 2] - at[0]) ** 2)
    assert (space.from_unit(space.to_unit(rows)) == rows).all()


def test_numbers_that_span_decades_count_by_their_logarithms():
    space = eda.Candidates([{"rate": 10.0**power} for power in (-5, -4, -2, -1)])
    gaps = np.diff(space.to_unit(np.arange(4)[:, None]).ravel())
    assert gaps[1] / gaps[0] == pytest.approx(2, rel=0.1)
