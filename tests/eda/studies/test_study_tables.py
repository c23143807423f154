"""Summaries and tests, on runs whose answers are known."""

from pathlib import Path

import pandas as pd
import pytest
from scipy import stats

from eda import StudyResults
from eda.studies.published import edna_2008

VALUES = {
    "good": [1, 2, 3, 4, 5, 6],
    "fair": [7, 8, 9, 10, 11, 13],
    "poor": [12, 14, 15, 16, 17, 18],
}


def record(algorithm, seed, value, **more):
    return {
        "problem": "p",
        "population": 10,
        "algorithm": algorithm,
        "seed": seed,
        "status": "done",
        "success": False,
        "sense": "min",
        "value": value,
        "violation": 0.0,
        "evaluations": 500,
        "cpu_seconds": float(len(algorithm)),
        "structure_seconds": 3.0,
        "sampling_seconds": 1.0,
    } | more


def results_of(records):
    return StudyResults(records, name="known", baseline=records[0]["algorithm"])


@pytest.fixture
def results():
    return results_of([record(a, s, v) for a in VALUES for s, v in enumerate(VALUES[a])])


def test_the_tests_are_scipys_with_holms_correction(results):
    overall, pairs = results.kruskal_wallis(), results.mann_whitney()
    assert overall["p"][0] == pytest.approx(stats.kruskal(*VALUES.values()).pvalue)
    plain = [
        stats.mannwhitneyu(VALUES[p.first], VALUES[p.second]).pvalue for p in pairs.itertuples()
    ]
    assert pairs["p"].tolist() == pytest.approx(plain)
    assert pairs["p_holm"].tolist() == pytest.approx([3 * plain[0]] * 3)
    assert pairs["effect"].tolist() == pytest.approx([1, 1, 35 / 36])
    assert "good > fair, poor; fair > poor" in str(results)


def test_a_measure_can_be_chosen(results):
    assert results.mann_whitney("value")["effect"][0] == 0
    assert results.kruskal_wallis("evaluations")["p"][0] == 1
    with pytest.raises(ValueError, match="Did you mean 'cpu_seconds'"):
        results.kruskal_wallis("cpu_second")


def test_rank_puts_feasibility_before_value_and_quick_successes_first():
    ladder = [
        record("a", 1, 2.0, success=True, evaluations_to_success=10),
        record("b", 1, 1.0, success=True, evaluations_to_success=20),
        record("c", 1, 5.0),
        record("d", 1, 0.0, violation=1.0),
    ]
    assert (results_of(ladder).mann_whitney()["effect"] == 1).all()


def test_the_summary():
    wins = [record("ab", s, 0.0, success=s < 8, evaluations_to_success=s) for s in range(9)]
    failure = {"problem": "p", "population": 10, "algorithm": "ab", "seed": 9, "status": "failed"}
    first, second = results_of([*wins, failure, record("abcdef", 0, 1.0)]).summary().itertuples()
    assert (first.runs, first.failed, first.successes) == (10, 1, 8)
    assert (first.success_low, first.success_high) == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert (second.relative_time, second.ms_per_evaluation, second.structure_share) == (3, 12, 0.75)


def test_a_users_text_stays_text(tmp_path):
    report = results_of([record("=cmd|<b>", 1, -1.0)]).report()
    report.save(tmp_path)
    saved = pd.read_csv(tmp_path / "runs.csv")
    assert (saved["algorithm"][0], saved["value"][0]) == ("'=cmd|<b>", -1)
    assert r"=cmd\|\<b>" in report.text


def test_a_store_of_format_1_still_opens():
    results = StudyResults.load(Path(__file__).parents[2] / "fixtures" / "study-v1")
    summary = results.summary()
    assert summary["algorithm"].tolist() == ["umda", "ga"] and summary["runs"].tolist() == [2, 2]
    assert summary["value"].tolist() == [8, 8] and results.histories["value"].max() == 8


def test_the_shipped_figures_equal_the_papers(shared):
    names = {"successes_of_30": "successes", "time_relative_to_edna_mean": "relative_time"}
    ours = edna_2008.published().set_index(["problem", "population", "algorithm"]).sort_index()
    theirs = pd.read_csv(shared.parent / "papers" / "edna-2008.csv", dtype={"size": str})
    for row in theirs.itertuples():
        measure = names.get(row.measure, row.measure)
        if measure == "successes" or row.value:
            cell = f"{row.problem}:{row.size}", row.population, row.algorithm
            assert ours.loc[cell, measure] == row.value
    assert len(ours) == 18 * 3 * 5
