"""The explorer and the report, as far as they can be checked without a browser."""

import gc
import json
import re
import shutil
import socket
import sys
from pathlib import Path

import numpy as np
import pytest

import depnet
import eda
from eda import plots
from eda.cli import main
from eda.explorer import briefs, run_view, sources
from eda.explorer.files import File, Files, copies
from eda.explorer.made_up import RULES, MadeUp
from eda.reports.page import run_data, write_report

CHOICES = run_view.choices()


def opened(path):
    return sources.open_files(Files([File(path)]))


def data_in(path):
    return json.loads(re.search('id="data">(.*?)</script>', path.read_text(encoding="utf-8"))[1])


@pytest.mark.parametrize("model", CHOICES["model"])
def test_the_code_of_a_stopped_run_repeats_it_for_every_model(model):
    configuration = run_view.Configuration(
        problem="sphere:6" if model.startswith("gaussian") else "trap:4x4",
        scramble=3,
        seed=5,
        generations=50,
        model=model,
        gate="mean",
        max_parents=3,
        sampler=CHOICES["pairs"][model],
        replacement="truncation",
        population=60,
    )
    frames = configuration.frames()
    *_, frame = (next(frames) for _ in range(4))
    exec(frame["code"], names := {})
    result = names["result"]
    assert (result.value, result.evaluations) == (frame["value"], 180)
    strengths = sorted(strength for *_, strength in result.network.edges(data="strength"))
    assert frame["links"]["strengths"] == pytest.approx(strengths, rel=1e-4)


def test_the_sampler_blocks_runs_as_in_its_preset():
    shared = {"problem": "hiff:5", "scramble": 3, "seed": 5, "generations": 2, "population": 300}
    parts = {"model": "dependency", "sampler": "blocks", "replacement": "restricted-tournament"}
    *_, frame = run_view.Configuration(gate="mean", max_parents=2, **shared, **parts).frames()
    exec(frame["code"], names := {})
    preset = names["eda"].algorithm("edna-blocks", gate="mean", max_parents=2, population=300)
    assert names["algorithm"] == preset and names["result"].value == frame["value"]


@pytest.mark.parametrize("rule", RULES)
def test_made_up_rows_follow_their_rule(rule):
    recipe = MadeUp(rule, 0.1, (0.9, 0.4), 0.3, 20_000)
    cases = (recipe.frame() == "yes").groupby(recipe.causes)["effect"].agg(["mean", "size"])
    truth = recipe.chance(np.array(cases.index.tolist(), dtype=int))
    assert (abs(cases["mean"] - truth) <= 4 * np.sqrt(truth * (1 - truth) / cases["size"])).all()


def test_the_built_in_data_opens_on_its_class():
    table = sources.built_in().table
    outline = table.outline()
    assert outline["variables"][outline["first"]]["name"] == "class"


def test_observed_counts_leave_out_rows_with_a_gap(tmp_path):
    (tmp_path / "t.csv").write_text("a,b,k\n" + "x,u,1\nx,u,1\ny,u,1\n?,u,1\nx,?,1\ny,v,1\n")
    table = opened(tmp_path / "t.csv").table
    assert table.predictions(0, 0, None, None)["parents"] == [1]
    chosen = table.predictions(0, 0, [1], [0])["chosen"]
    assert (chosen["hits"], chosen["rows"]) == (2, 3)
    assert table.predictions(0, 0, [], [])["chosen"]["rows"] == 5


def test_a_journal_gives_the_history_of_its_run(tmp_path):
    result = eda.minimize(
        sum,
        eda.Bits(20),
        constraints=lambda x: 3 - x[:4].sum(),
        algorithm=eda.EDA(population=40),
        budget=200,
        seed=2,
        checkpoint=tmp_path / "run",
    )
    points = run_data(opened(tmp_path / "run").campaign.result)["progress"]["points"]
    feasible = result.history.query("violation == 0")
    assert points[:-1].tolist() == feasible[["evaluations", "value"]].to_numpy().tolist()


def test_a_report_of_an_infeasible_run_charts_the_violation(tmp_path):
    space = eda.Space({"<b>": eda.Choice(["x", "y"]), "n": eda.Int(1, 9)})
    result = eda.maximize(
        lambda p: p["n"], space, constraints=lambda p: p["n"], algorithm="umda", budget=50, seed=1
    )
    write_report(result, tmp_path / "run.html")
    data = data_in(tmp_path / "run.html")
    assert data["progress"]["name"] == "least violation"
    assert data["progress"]["points"][-1] == [50, 1]
    assert data["point"] == [["<b>", result.x["<b>"]], ["n", "1"]]


def test_a_missing_extra_gives_its_install_command(monkeypatch, capsys, tmp_path):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    monkeypatch.delitem(sys.modules, "eda.explorer.server", raising=False)
    monkeypatch.delattr("eda.explorer.server", raising=False)
    assert main(["explore"]) == 2
    assert 'pip install ".[explore]"' in capsys.readouterr().err
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    net = depnet.DependencyNetwork([(0, 1)])
    for draw in (lambda: plots.network(net), lambda: net.export(tmp_path / "net.png")):
        with pytest.raises(ImportError, match=re.escape('pip install ".[plot]"')):
            draw()
    net.export(tmp_path / "net.html")
    assert data_in(tmp_path / "net.html")["network"]["names"] == ["0", "1"]


def test_a_missing_file_or_a_busy_port_is_one_message(capsys, tmp_path):
    assert main(["explore", str(tmp_path / "none.csv")]) == 2
    assert "there is no file" in capsys.readouterr().err
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["explore", "--port", str(taken.getsockname()[1])]) == 2
    assert "choose another --port" in capsys.readouterr().err


@pytest.mark.parametrize(
    "line", ["candidates = '{}'", "sent = {{ type = 'choice', descriptors = '{}' }}"]
)
def test_an_uploaded_space_file_reads_only_the_files_that_came_with_it(line, tmp_path):
    def uploaded(**texts):
        named = {name.replace("_", "."): text.encode() for name, text in texts.items()}
        sizes = [(name, len(content)) for name, content in named.items()]
        return copies(sizes, b"".join(named.values()))

    (private := tmp_path / "stock.csv").write_text("private,size\nc,1\nd,2\n")
    (runs := tmp_path / "runs.csv").write_text("sent,y\na,5\n")
    for name in (private, "stock.csv", "../stock.csv", "~/stock.csv"):
        space = line.format(name)
        with pytest.raises(OSError, match=r"names the file stock\.csv; open that together"):
            sources.open_files(Files([File(runs), *uploaded(space_toml=space)]))
        sent = uploaded(space_toml=space, stock_csv="sent,size\na,1\nb,2\n")
        source = sources.open_files(Files([File(runs), *sent]))
        assert source.description == "1 run in the space of space.toml"
        assert list(source.campaign.space.variables[0].labels) == ["a", "b"]
    folder = sent[0].path.parent
    del sent, source
    gc.collect()
    assert not folder.exists()


def test_stored_choices_come_back_whole_for_a_table_with_their_columns(tmp_path, monkeypatch):
    monkeypatch.setattr(briefs, "_folder", lambda: tmp_path)
    stored = shutil.copy(Path(__file__).parents[2] / "fixtures" / "choices-v1.json", tmp_path)
    (tmp_path / "cut.json").write_text('{"version": 1, "col')
    (path := tmp_path / "t.csv").write_text(
        "Run,heat,oven,lot,yield,cost,pH,purity\n1,40,1,a,,,,\n"
    )
    sheet = opened(path).campaign
    brief = sheet.completed(briefs.recall(sheet.headings))
    assert [column._asdict() for column in brief] == json.loads(Path(stored).read_text())["columns"]
    assert briefs.recall(sheet.headings[1:]) == brief and briefs.recall(sheet.headings[2:]) == ()
