"""The command that lists the benchmarks and runs any of them."""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def benchmarks(*arguments):
    command = [sys.executable, "-m", "benchmarks", *arguments]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)


def test_every_script_is_listed_under_a_name_of_its_own():
    files = (ROOT / "benchmarks").rglob("[!_]*.py")
    scripts = [path.stem for path in files if "__main__" in path.read_text("utf-8")]
    listed = re.findall(r"^  (\w+) +\S", benchmarks().stdout, re.MULTILINE)
    assert "bbob" in listed
    assert sorted(listed) == sorted(scripts)


def test_a_script_is_given_its_arguments():
    assert "--repeats" in benchmarks("first_run", "--help").stdout


def test_an_unknown_name_is_refused():
    ended = benchmarks("nothing")
    assert ended.returncode == 1
    assert "no benchmark 'nothing'" in ended.stderr
