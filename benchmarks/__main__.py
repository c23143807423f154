"""List the benchmarks, or run one: python -m benchmarks [NAME [ARGUMENT ...]]

`NAME --help` says what one measures and takes. Most need `uv sync --group bench` and DEPNET_DATA.
"""

import ast
import runpy
import sys
from itertools import groupby
from pathlib import Path


def scripts() -> dict[str, Path]:
    """By name, without the modules that only serve them."""
    paths = sorted(Path(__file__).parent.glob("*/*.py"))
    return {
        path.stem: path for path in paths if '__name__ == "__main__"' in path.read_text("utf-8")
    }


def summary(path: Path) -> str:
    """Read without importing, which would need every peer installed."""
    return ast.get_docstring(ast.parse(path.read_bytes())).splitlines()[0]


def main() -> None:
    found = scripts()
    if sys.argv[1:] in ([], ["-h"], ["--help"]):
        print(__doc__, end="")
        for folder, paths in groupby(found.values(), lambda path: path.parent):
            print(f"\n{folder.name}/  {summary(folder / '__init__.py')}")
            for path in paths:
                print(f"  {path.stem:<18} {summary(path)}")
        return
    name = sys.argv.pop(1).removesuffix(".py")
    if name not in found:
        sys.exit(f"There is no benchmark {name!r}; `python -m benchmarks` lists them.")
    module = f"benchmarks.{found[name].parent.name}.{name}"
    runpy.run_module(module, run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    main()
