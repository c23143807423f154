"""The limits of table files, learning and network files: see `capped.py`.

python -m benchmarks table_limits [WORD ...]
"""

from functools import partial
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd

import depnet
import depnet.io.tables
import depnet.learning.learner  # here, so that no attempt is charged for it
from benchmarks.limits.capped import MIB, Case, Work, try_limits


def text(block: str, times: int, head: str = "") -> Work:
    with Path("t.csv").open("w") as file:
        file.write(head)
        file.writelines([block] * times)
    return partial(depnet.read_table, "t.csv")


def grid(cell: str, rows: int, columns: int) -> Work:
    return text(",".join([cell] * columns) + "\n", rows)


def distinct_numbers(size: int) -> Work:
    """Sixteen characters a cell, in which hardly any is like another."""
    rng = np.random.default_rng(0)
    with Path("t.csv").open("wb") as file:
        for _ in range(size):
            cells = rng.integers(ord("0"), ord("9") + 1, (MIB // 256, 16, 16), dtype=np.uint8)
            cells[..., 1], cells[..., -1], cells[:, -1, -1] = ord("."), ord(","), ord("\n")
            file.write(cells.tobytes())
    return partial(depnet.read_table, "t.csv")


def parquet(past: int) -> Work:
    """Half numbers, and half a text that is stored once."""
    numbers = np.arange(MIB + past) % 1000 / 7
    table = pd.DataFrame({f"c{i}": numbers for i in range(64)}, copy=False)
    table.assign(text="x" * 504).to_parquet("t.parquet")
    return partial(depnet.read_table, "t.parquet")


def workbook(past: int) -> Work:
    """Numbers, as Excel writes them."""
    pd.DataFrame({"a": [1]}).to_excel("small.xlsx")
    cells = (f'<c r="{c}{{0}}" s="0"><v>0.{{0}}12345678</v></c>' for c in "ABCDEFGHIJKLMNOP")
    row, name = f'<row r="{{0}}">{"".join(cells)}</row>', "xl/worksheets/sheet1.xml"
    with ZipFile("small.xlsx") as small, ZipFile("t.xlsx", "w") as large:
        for other in set(small.namelist()) - {name}:
            large.writestr(other, small.read(other))
        with large.open(name, "w") as sheet:
            size = sheet.write(small.read(name).partition(b"<row")[0])
            for line in range(1, MIB):
                if (size := size + sheet.write(row.format(line).encode())) > (511 + past) * MIB:
                    break
            sheet.write(b"</sheetData></worksheet>")
    return partial(depnet.read_table, "t.xlsx")


def chain(rows: int, columns: int, states: int = 2) -> np.ndarray:
    """Each column is a noisy copy of the last."""
    rng = np.random.default_rng(0)
    steps = rng.integers(states, size=(rows, columns)) * (rng.random((rows, columns)) < 0.4)
    return (steps.cumsum(axis=1) + np.arange(rows)[:, None]) % states


def learning(table: np.ndarray, **options: object) -> Work:
    return lambda: depnet.learn(table, **options).links()


def bif(variables: int, parents: int, states: int = 2, first: int = 0) -> Work:
    """Each variable from `first` on has those before it as its parents."""
    names, row = ", ".join(f"s{k}" for k in range(states)), ", ".join([str(1 / states)] * states)
    with Path("n.bif").open("w") as file:
        for i in range(variables):
            file.write(f"variable v{i} {{ type discrete [ {states} ] {{ {names} }}; }}\n")
            given = " ".join(f"v{j}" for j in range(max(i - parents, 0), i) if i >= first)
            file.write(f"probability ( v{i} {given} ) {{ default {row}; }}\n")
    return partial(depnet.load, "n.bif")


def saved_network(past: int) -> Work:
    """Nearly all links, which take more memory for their text than numbers do."""
    depnet.DependencyNetwork.from_links(range(2000), None, [(0, 1, 0.5)]).save("n.json")
    head, _, rest = Path("n.json").read_text().partition('"edges": [')
    with Path("n.json").open("w") as file:
        size = file.write(f'{head}"edges": [')
        for i in range(2000**2):
            ends = f'"parent": {i // 2000}, "child": {i % 2000}'
            size += file.write(f'{{{ends}, "attributes": {{"strength": {i / 7e6}}}}}, ')
            if size > (255.9 + past) * MIB:
                break
        file.write(rest)
    return partial(depnet.load, "n.json")


def full_table(past: int) -> Work:
    table = chain(100, 6, 10 + past)
    return partial(depnet.learn(table, structure={0: range(1, 6)}).export, "n.bif")


def configurations(past: int) -> Work:
    return learning(chain(100, 63 + past), gate="table", structure={0: range(1, 63 + past)})


def sampling(past: int) -> Work:
    table = pd.DataFrame(chain(500, 20)).replace({0: "absent", 1: "present"})
    return partial(depnet.learn(table).sample, 5_000_000 + past, seed=0)


def picture(past: int) -> Work:
    ends = np.random.default_rng(0).integers(1, 200, (10_000 + past, 10)).cumsum(axis=1).tolist()
    links = [(i, (i + step) % len(ends), 1 / step) for i, own in enumerate(ends) for step in own]
    network = depnet.DependencyNetwork.from_links(range(len(ends)), None, links)
    return partial(network.export, "n.html")


CASES: dict[str, Case] = {
    "Text of 512 MiB, all distinct numbers": lambda past: distinct_numbers(512 + past),
    "Text of 20,000,000 rows": lambda past: text("1,ab\n" * 1000, 20_000 + past, "a,b\n"),
    "Text of 100,000 columns": lambda past: grid("0.5", 20, 100_000 + past),
    "Text of 125,000,000 cells, reals": lambda past: grid("0.5", 125_000 + past, 1000),
    "Text line of 16,777,215 characters": lambda past: text(
        ("x" * 131_071 + ",") * 127 + "x" * (131_070 + past) + "\n", 2
    ),
    "Parquet of 1 GiB": parquet,
    "Workbook of 512 MiB": workbook,
    "Learning from 10,000 columns": lambda past: learning(chain(300, 10_000 + past)),
    "Learning with 256 states": lambda past: learning(
        chain(5000, 4, 256 + past), bins=dict.fromkeys(range(4))
    ),
    "Learning 2^62 configurations": configurations,
    "Sample of 100,000,000 cells": sampling,
    "Full table of 1,000,000 cells": full_table,
    "BIF of 10,000 variables": lambda past: bif(10_000 + past, 1),
    "BIF of 1,000 states": lambda past: bif(5, 1, 1000 + past),
    "BIF of 500,000 links": lambda past: bif(8933 + past, 7),
    "BIF of 50,000,000 cells": lambda past: bif(21 + past, 20, first=20),
    "Saved network of 256 MiB": saved_network,
    "Picture of 10,000 variables and 100,000 links": picture,
}


if __name__ == "__main__":
    try_limits(CASES)
