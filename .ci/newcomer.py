"""Solve, learn and explore with an installed `depnet` command, from an awkward folder."""

import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any
from urllib.request import urlopen


def depnet(arguments: str) -> Any:
    return json.loads(subprocess.check_output(["depnet", *arguments.split(), "--json"]))


def ask(address: str, question: str, **query: Any) -> str:
    return urlopen(f"{address}api/{question}", json.dumps(query).encode()).read().decode()


assert not os.access(sys.prefix, os.W_OK), "the install should be read-only"
assert not os.access(Path.home(), os.W_OK), "the home folder should be read-only"
Path("problems.py").write_text("raise RuntimeError('this is not the package')\n")
Path("eda.py").write_text("def f(x):\n    return x.sum()\n")
Path("table.csv").write_text("rain,wet,cold\n" + "yes,yes,no\nno,no,no\nno,no,yes\n" * 40)

assert depnet("solve trap:5x9 --scramble 1 --seed 1")["value"] == 45
assert depnet("solve eda.py:f --bits 20 --maximize --target 20 --workers 2")["value"] == 20
assert depnet("solve hiff:4 --algorithm ebna --seed 1")["optimal"]
assert depnet("solve sphere:3 --budget 2000 --seed 1")["value"] < 1e-6
depnet("learn table.csv --out net.json")
assert "rain" in Path("net.json").read_text()

command = ["depnet", "explore", "table.csv", "--no-browser"]
with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as explorer:
    try:
        address = re.findall(r"http://\S+", explorer.stdout.readline())[0]
        first = re.findall(r'"first":"(\w+)"', urlopen(address).read().decode())[0]
        source = json.loads(ask(address, "source", source=first))["answer"]
        assert source["name"] == "table.csv", source
        answer = ask(address, "network", source=source["key"], gate="mean", max_parents=2)
        assert "wet" in answer, answer
    finally:
        explorer.send_signal(signal.SIGINT)
print(f"The installed command works on Python {sys.version.split()[0]}.")
