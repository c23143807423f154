"""A progress bar that watches a run from a thread of its own, and so costs the run nothing."""

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table

from eda.runtime.engine import Engine


def progress_bar(engine: Engine) -> Live:
    budget, seconds = engine.settings.budget, engine.settings.seconds

    def render() -> Table:
        so_far = engine.result(at_a_glance=True)
        elapsed = so_far.timings["total"]
        share = max(
            so_far.evaluations / budget if budget else 0,
            elapsed / seconds if seconds else 0,
        )
        is_several = len(so_far.objectives) > 1
        standing = f"front of {len(so_far.front):,}" if is_several else f"best {so_far.value:.10g}"
        line = Table.grid(padding=(0, 2))
        line.add_row(
            ProgressBar(total=1, completed=share, width=30),
            f"{so_far.evaluations:,} evaluations",
            standing + ("" if so_far.feasible else " (infeasible)"),
            f"{elapsed:.0f} s",
        )
        return line

    return Live(console=Console(stderr=True), get_renderable=render, redirect_stdout=False)
