"""Tune a compressor again for a new input, starting from the journal of the last time.

The inputs are two modules of Python's own library. From a shell, the second run would be:

    depnet solve tune.py:size --space lzma.toml --minimize --budget 10 --earlier first.db
"""

import argparse
import inspect
import lzma
import textwrap
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import eda

FINDERS = {name: getattr(lzma, f"MF_{name}") for name in ("HC3", "HC4", "BT2", "BT3", "BT4")}
space = eda.Space(
    {
        "lc": eda.Int(0, 4),
        "lp": eda.Int(0, 4),
        "pb": eda.Int(0, 4),
        "nice_len": eda.Int(4, 273, log=True),
        "depth": eda.Int(1, 200, log=True),
        "finder": eda.Choice(list(FINDERS)),
        "fast": bool,
    },
    limits=[{"sum": {"lc": 1, "lp": 1}, "at_most": 4}],
)


def size(data: bytes, x: dict[str, Any]) -> int:
    mode = lzma.MODE_FAST if x.pop("fast") else lzma.MODE_NORMAL
    own = {"id": lzma.FILTER_LZMA2, "dict_size": 2**16, "mf": FINDERS[x.pop("finder")]}
    return len(lzma.compress(data, lzma.FORMAT_RAW, filters=[own | x | {"mode": mode}]))


old, new = (inspect.getsource(module).encode()[:20_000] for module in (textwrap, argparse))
with TemporaryDirectory() as folder:
    journal = Path(folder, "first.db")
    eda.minimize(partial(size, old), space, budget=40, seed=0, checkpoint=journal)
    cold = eda.minimize(partial(size, new), space, budget=10, seed=0)
    warm = eda.minimize(partial(size, new), space, budget=10, seed=0, earlier=[journal])

for label, result in {"from nothing": cold, "from the journal": warm}.items():
    first = result.evaluated["value"].iloc[0]
    print(f"{label}: {first:,.0f} bytes at the first try, and {result.value:,.0f} after ten")
print(warm.earlier.round(2).to_string(index=False))
