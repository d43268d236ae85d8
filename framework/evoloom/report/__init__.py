"""From stored runs to tables, tests and figures."""

from pathlib import Path

from rich.console import Console

from evoloom.storage.sweep import Sweep


def publish(sweep: Sweep, folder: Path | None, console: Console) -> None:
    """Print a sweep's scores."""
    for summary in sweep.summaries:
        console.print(f"{summary.best_fitness:.4f} {summary.heldout_fitness:.4f} {summary.folder}")
