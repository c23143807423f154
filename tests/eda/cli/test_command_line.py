import csv
import json
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import depnet
from eda.cli import main
from eda.evaluation import file_function

ROOT = Path(__file__).parents[3]
DEPNET = str(Path(sys.executable).with_name("depnet"))
SPACE = """
kind = { type = "choice", choices = ["plain", "a b; touch $HOME 'x' {depth}", "=1+1"] }
depth = { type = "int", low = 1, high = 3 }
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    Path("space.toml").write_text(SPACE)
    Path("my.py").write_text(
        "print('loading')\n"
        "def f(x):\n    print('working')\n    return x.sum()\n"
        "def broken(x):\n    return {}['key']\n"
        "def limit(x):\n    return x.sum() - 3\n"
    )


def program(body):
    Path("simulate").write_text(f"#!/bin/sh\n{body}\n")
    Path("simulate").chmod(0o755)


def solve(capsys, line, *more):
    assert main(["solve", *line.split(), *more, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize(
    ("flags", "value"),
    [
        ("--bits 6 --maximize", 6),
        ("--bits 6 --maximize --constraint my.py:limit", 3),
        ("--categories 3,3,5 --maximize", 8),
        ("--reals 2 -1e0 1 --minimize", -2),
    ],
)
def test_a_function_in_a_file_is_solved_and_cannot_spoil_the_json(flags, value, capsys):
    facts = solve(capsys, f"my.py:f {flags} --budget 3e2 --seed 1")
    assert facts["value"] == pytest.approx(value, abs=1e-3) == sum(facts["x"])


def test_a_result_can_start_the_next_run(capsys):
    first = solve(capsys, "trap:4x4 --budget 200 --seed 1")
    Path("first.json").write_text(json.dumps(first))
    assert solve(capsys, "trap:4x4 --budget 1 --initial first.json")["x"] == first["x"]


def test_the_summary_describes_the_network_and_files_are_written(capsys):
    words = ["solve", "trap:4x4", "--seed", "1", "--network", "net.json", "--report", "run.html"]
    assert main(words) == 0
    printed = capsys.readouterr().out
    assert "16 (optimal)" in printed and "\nnetwork " in printed
    assert len(depnet.load("net.json")) == 16
    assert "trap:4x4" in Path("run.html").read_text()


def test_a_program_gets_each_value_as_one_argument(capsys):
    program('[ $# = 2 ] || exit 3\necho starting\necho "$(($1 * ${#2}))"\necho')
    flags = "--space space.toml --maximize --no-noisy --checkpoint run.db --command"
    facts = solve(capsys, flags, "./simulate {depth} {kind}")
    longest = "a b; touch $HOME 'x' {depth}"
    assert (facts["x"], facts["value"]) == ({"kind": longest, "depth": 3}, 3 * len(longest))
    assert (facts["evaluations"], facts["stop_reason"]) == (9, "exhausted")

    assert main(["journal", "run.db", "--out", "all.csv"]) == 0
    rows = list(csv.DictReader(Path("all.csv").read_text().splitlines()))
    assert {row["kind"] for row in rows} == {"plain", longest, "'=1+1"}
    assert len(rows) == 9


def test_a_command_or_a_file_that_has_changed_is_not_given_the_old_values(capsys, monkeypatch):
    flags = "--space space.toml --maximize --checkpoint run.db --budget 9 --command"

    def best(more="0"):
        return solve(capsys, flags, f"./simulate {{depth}} {more} {{kind}}")["value"]

    program("echo >> calls; echo $(($1 + $2 + $(cat bonus) + ${EXTRA:-0}))")
    Path("bonus").write_text("0")
    assert best() == best() == 3
    assert len(Path("calls").read_text()) == 9
    assert best("10") == 13
    Path("bonus").write_text("100")
    assert best("10") == 113
    monkeypatch.setenv("EXTRA", "1000")
    assert best("10") == 1113
    program("echo $1")
    assert best("10") == 3


def test_a_function_whose_file_or_import_has_changed_is_not_given_the_old_values(capsys):
    flags = "scaled.py:f --bits 2 --maximize --checkpoint run.db"
    for times, plus in ((1, 0), (2, 0), (2, 5)):
        sys.modules.pop("plus", None)  # as in a new process
        file_function._load.cache_clear()
        Path("plus.py").write_text(f"PLUS = {plus}{' ' * plus}")
        Path("scaled.py").write_text(f"import plus\ndef f(x): return {times} * sum(x) + plus.PLUS")
        assert solve(capsys, flags)["value"] == 2 * times + plus


def test_a_program_that_prints_several_objectives_gives_a_front(capsys):
    program("""echo "{\\"time\\": $1, \\"gain\\": $(($1 + ${#2})), \\"log\\": NaN}" """)
    flags = "--space space.toml --minimize time --maximize gain --front front.csv --command"
    facts = solve(capsys, flags, "./simulate {depth} {kind}")
    longest = "a b; touch $HOME 'x' {depth}"
    assert facts["objectives"] == {"time": "min", "gain": "max"} and "x" not in facts
    assert facts["front"] == [
        {"x": {"kind": longest, "depth": d}, "values": {"time": d, "gain": d + len(longest)}}
        for d in (1, 2, 3)
    ]
    assert depnet.read_table("front.csv")["depth"].tolist() == [1, 2, 3]

    Path("first.json").write_text(json.dumps(facts))
    words = ["solve", "--initial", "first.json", "--budget", "3", *flags.split()]
    assert main([*words, "./simulate {depth} {kind}"]) == 0
    assert '   3    31  {"kind": "a b;' in capsys.readouterr().out

    one = solve(capsys, "--space space.toml --maximize gain --command", "./simulate {depth} {kind}")
    assert (one["value"], one["outputs"]) == (31, {"time": 3, "log": None})


def test_conditions_and_lists_of_a_space_file_reach_the_program(capsys):
    Path("space.toml").write_text(
        'tuned = { type = "bool" }\n'
        'depth = { type = "int", low = 1, high = 2, when = { tuned = [true] } }\n'
        'order = { type = "permutation", items = ["a", "b"] }'
    )
    program('echo "$# $*" >> calls; echo 1')
    solve(capsys, "--space space.toml --maximize --no-noisy --command", "./simulate {order} {*}")
    options = [(2, ""), (4, " --tuned --depth=1"), (4, " --tuned --depth=2")]
    expected = [f"{count} {order}{rest}" for count, rest in options for order in ("a b", "b a")]
    assert sorted(Path("calls").read_text().splitlines()) == sorted(expected)


@pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")
def test_the_manuals_compiler_example_runs(capsys):
    shutil.copytree(ROOT / "examples/compiler_flags", ".", dirs_exist_ok=True)
    page = (ROOT / "docs/command-line.md").read_text("utf-8").replace("\\\n", "")
    words = shlex.split(re.search("^depnet solve (--space flags.*)", page, re.MULTILINE)[1])
    found = solve(capsys, "", *words, "--budget", "3", "--workers", "1")
    assert (found["evaluations"], found["failures"]) == (3, 0)
    assert all(member["values"]["size"] > 1000 for member in found["front"])


def test_links_are_confirmed_out_of_the_budget(capsys):
    Path("linked.py").write_text("def f(x):\n    return x.sum() + 5 * (x[0] != x[3])")
    words = "solve linked.py:f --bits 7 --maximize --budget 48 --confirm 16 --seed 1"
    assert main(words.split()) == 0
    assert "confirmed" in capsys.readouterr().out


@pytest.mark.parametrize(("word", "meant"), [("False", False), ("no", False), ("True", True)])
def test_an_option_is_switched_however_it_is_spelt(word, meant, capsys, monkeypatch):
    given = {}
    monkeypatch.setattr("eda.algorithm", lambda name, **options: given.update(options) or "umda")
    solve(capsys, f"onemax:4 --algorithm ebna --option warm-start={word}")
    assert given == {"warm_start": meant}


def test_what_is_solved_may_follow_the_sense(capsys):
    assert solve(capsys, "--bits 2 --maximize my.py:f")["value"] == 2
    assert solve(capsys, "--maximize trap:4x1")["optimal"]


def test_a_hung_program_is_ended_with_its_children(capsys):
    program('if [ "$1" = 1 ]; then sleep 600 & echo $! > pid; wait; fi\necho 4')
    facts = solve(capsys, "--bits 1 --maximize --timeout 1.5 --command", "./simulate {x}")
    assert (facts["x"], facts["failures"]) == ([0], 1)
    wait_for(lambda: is_gone(int(Path("pid").read_text())))


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "name one thing"),
        ("trp:5x9", "Did you mean 'trap'"),
        ("missing.cnf", "missing.cnf"),
        ("trap:4x4 --bits 5", "--bits is only for"),
        ("trap:4x4 --minimize", "to be maximized"),
        ("trap:4x4 --algorithm umda --option popultion=5", "Did you mean 'population'"),
        ("trap:4x4 --report no/run.html", "no folder"),
        ("trap:4x4 --network net.xyz", "extension"),
        ("trap:4x4 --checkpoint no/run.db", "no folder"),
        ("trap:4x4 --checkpoint my.py", "not a journal"),
        ("trap:4x4 --checkpoint a.json --network a.json", "another use"),
        ("trap:4x4 --maximize a b", "has one objective"),
        ("my.py:f --bits 5 --maximize --minimize", "name each after its flag"),
        ("my.py:f --bits 5 --maximize a --minimize a", "named twice"),
        ("my.py:limit --bits 5 --minimize a b", "must return a dict with a, b"),
        ("my.py:f --bits 5 --minimize a b --front front.json", "written as .csv"),
        ("my.py --bits 5 --maximize", "FILE.py:FUNCTION"),
        ("my.py:f --maximize", "--bits N"),
        ("my.py:f --bits 5", "--maximize or --minimize"),
        ("my.py:f --categories 3x3 --maximize", "such as 3,3,5"),
        ("my.py:brokn --bits 5 --maximize", "Did you mean 'broken'"),
        ("my.py:broken --bits 5 --maximize", "my.py, line 6: KeyError: 'key'"),
        ("my.py:broken --bits 3 --maximize --on-error skip", "All 8 evaluations failed"),
        ("my.py:f --space none.toml --maximize", "none.toml: No such file"),
        ("--space space.toml --maximize --command|./simulate {dpth}", "Did you mean 'depth'"),
        ("--bits 2 --maximize --command|./absent {x}", "no program ./absent"),
        ("--bits 2 --maximize --command|./my.py {x}", "make it executable"),
        ("--bits 2 --maximize --command|./simulate", "needs an argument {x}"),
        ("--bits 2 --maximize --command|./simulate {x}", "exited with 3: no licence"),
        ("--bits 2 --maximize --command|echo cost {x}", "but printed 'cost"),
    ],
)
def test_a_mistake_exits_with_2_and_one_message(words, message, capsys):
    program("echo no licence >&2; exit 3")
    flags, *command = words.split("|")
    assert main(["solve", *flags.split(), *command]) == 2
    out, err = capsys.readouterr()
    assert out == ""
    (line,) = err.replace("loading\n", "").splitlines()
    assert line.startswith("depnet: error: ") and message in line


def test_the_command_and_its_workers_ignore_the_users_own_eda_and_problems():
    Path("problems.py").write_text("raise SystemExit('the wrong problems')")
    Path("helper.py").write_text("BONUS = 100")
    Path("eda.py").write_text(
        "import threading, helper\nlock = threading.Lock()\n"
        "def f(x):\n    with lock:\n        print('working')\n        return x.sum() + helper.BONUS"
    )
    words = "solve eda.py:f --bits 3 --maximize --workers 2 --json"
    ended = subprocess.run([DEPNET, *words.split()], capture_output=True, text=True, check=True)
    assert json.loads(ended.stdout)["value"] == 103


def test_a_name_that_the_terminal_cannot_show_is_escaped(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    Path("space.toml").write_text('"größe" = { type = "bool" }', encoding="utf-8")
    Path("mine.py").write_text("def f(x):\n    return sum(x.values())")
    words = "solve mine.py:f --space space.toml --maximize"
    ended = subprocess.run([DEPNET, *words.split()], capture_output=True, text=True, check=True)
    assert r"gr\xf6\xdfe" in ended.stdout


@pytest.mark.parametrize(
    ("workers", "ending"),
    [(2, signal.SIGINT), (2, signal.SIGKILL), (1, signal.SIGINT), (1, signal.SIGTERM)],
)
def test_ctrl_c_prints_the_best_so_far_and_no_ending_leaves_a_process_behind(workers, ending):
    # The first sleep is left without a parent, and the second ignores polite signals.
    stuck = "(sleep 600 & echo $! >> pids); trap '' TERM; sleep 600 & echo $! >> pids; wait"
    program(f"echo >> started\nif [ $(wc -l < started) -gt 4 ]; then {stuck}; fi\necho 4")
    words = f"solve --bits 30 --algorithm umda --maximize --workers {workers} --json --command"
    process = subprocess.Popen(
        [DEPNET, *words.split(), "./simulate {x}"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        # Tests that run in the background inherit an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    (pids := Path("pids")).touch()
    try:
        wait_for(lambda: len(pids.read_text().split()) == 2 * workers)
        family = [child.pid for child in psutil.Process(process.pid).children(recursive=True)]
        process.send_signal(ending)
        out, err = process.communicate(timeout=120)
    finally:
        process.kill()
    wait_for(lambda: all(map(is_gone, [*family, *map(int, pids.read_text().split())])))
    assert err == b""
    if ending == signal.SIGINT:
        assert process.returncode == 130
        assert (json.loads(out)["value"], json.loads(out)["stop_reason"]) == (4, "interrupted")
