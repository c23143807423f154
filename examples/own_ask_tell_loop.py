"""Drive a run yourself, in visits that could be days apart and in different processes.

A kiln holds six test pieces at once. Each visit opens the journal, reports on the pieces that are
ready, and closes it. Those that are not ready are asked for again on the next visit.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import eda

space = eda.Space(
    {
        "clay": eda.Choice(["stoneware", "porcelain", "earthenware"]),
        "degrees": eda.Int(900, 1300),
        "hours": eda.Real(0.5, 12, log=True),
    }
)


def flaws(piece: dict) -> float:
    """A made-up formula that stands in for the measurement."""
    ideal = {"stoneware": 1220, "porcelain": 1280, "earthenware": 1050}[piece["clay"]]
    heat = piece["degrees"] + 10 * piece["hours"] - ideal
    return (heat / 50) ** 2 + 1 / piece["hours"] + (piece["clay"] != "porcelain")


def visit(journal: Path) -> eda.Result:
    with eda.Run(space, sense="min", batch=6, budget=48, seed=1, checkpoint=journal) as run:
        ready = run.ask()[-4:]
        run.tell(ready, [flaws(piece) for piece in ready])
        return run.result()


with TemporaryDirectory() as folder:
    journal = Path(folder) / "kiln.db"
    while (result := visit(journal)).stop_reason is None:
        print(f"{result.evaluations:2} pieces, fewest flaws {result.value:.3f}")
    print(result.x)
    print(eda.read_journal(journal).tail(3))
