"""Whole processes, from start to exit, with a warm cache."""

import functools
import os
import sys
import tempfile
from pathlib import Path

from timing import EVOLOOM, apart, command, fastest, millions, race

JAX_SCRIPT = [sys.executable, str(Path(__file__).parent / "peers" / "jax_acrobot.py")]
LANDER = "run experiment=lunar_lander stop.evaluations=2000"
SHORT_RUNS = "run experiment=okada stop.evaluations=1000 report=false"


def start():
    yield "Process", "Seconds"
    for line in ("--help", "list", "run --help", "run experiment=acrobot_ga"):
        yield f"`evoloom {line}`", f"{fastest([*EVOLOOM, *line.split()], 5).seconds:.2f}"
    yield "The JAX script of that run", f"{fastest(JAX_SCRIPT).seconds:.2f}"
    with tempfile.TemporaryDirectory() as cache:
        kept = ["env", f"JAX_COMPILATION_CACHE_DIR={cache}", "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS=0"]
        yield "The JAX script, with JAX's compilation cache", f"{fastest([*kept, *JAX_SCRIPT], 4).seconds:.2f}"
        cold = ["env", f"NUMBA_CACHE_DIR={cache}", *EVOLOOM, "run", "experiment=acrobot_ga"]
        yield "`evoloom run experiment=acrobot_ga`, the first time", f"{fastest(cold, 1).seconds:.2f}"


def _jax_on_the_study():
    from peers import jax_acrobot

    cells = [(hidden, population) for hidden in (16, 32, 64, 128, 256) for population in (10, 50)]
    rates = race(*(functools.partial(jax_acrobot.run, hidden=m, population=c) for m, c in cells), rounds=2)
    return len(rates) / sum(1 / rate for rate in rates)


def _checkpoint_share(line):
    """The time inside the checkpointer, as a share of a stored run's whole time."""
    import time

    import evoloom
    from evoloom.storage.checkpoint import Checkpointer

    spent = []

    def timed(method):
        def wrapper(*args):
            started = time.perf_counter()
            method(*args)
            spent.append(time.perf_counter() - started)

        return wrapper

    Checkpointer.on_generation, Checkpointer.on_finish = map(
        timed, (Checkpointer.on_generation, Checkpointer.on_finish)
    )
    points = evoloom.compose(*line.split())
    evoloom.run(points[0])
    with tempfile.TemporaryDirectory() as out:
        seconds = sum(evoloom.sweep([point], out=out, workers=1)[0].seconds for point in points)
    return sum(spent) / seconds


def _row(name, done, note=""):
    return name, f"{done.seconds:.1f}", f"{done.megabytes:.0f}", note


def sweeps():
    yield "Command", "Seconds", "Peak MB", "Comparison"
    jax = max(apart(_jax_on_the_study, cores=cores) for cores in (1, os.cpu_count()))
    for warming in ("run experiment=okada runs=1", "run experiment=unemi runs=1 stop.generations=2"):
        command(warming)
    for line in ("run experiment=okada", "run experiment=unemi", LANDER):
        one = command(f"{line} workers=1")
        with tempfile.TemporaryDirectory() as folder:
            two = command(f"{line} workers=2 out=.", folder)
            yield _row(f"`{line} workers=1`", one)
            yield _row("with 2 workers", two, f"{one.seconds / two.seconds:.2f} times as fast")
            if "okada" in line:
                rate = two.total("steps") / two.seconds
                yield (
                    "",
                    "",
                    "",
                    f"{millions(rate)} million steps a second, {rate / jax:.1f} times JAX's {millions(jax)}",
                )
                yield _row("the same again, all finished", command(f"{line} out=.", folder))
                report = command("report .", folder)
                yield _row("`report` on it", report, f"{report.seconds / two.seconds:.0%} of the sweep")
    for runs in (11, 110):
        with tempfile.TemporaryDirectory() as folder:
            done = command(f"{SHORT_RUNS} runs={runs} out=.", folder)
            count = len(done.results)
            yield _row(
                f"`okada` at 1,000 evaluations, {count:,} runs", done, f"{done.seconds / count * 1e3:.1f} ms a run"
            )
            yield _row("`report` on it", command("report .", folder))
    for line in ("experiment=okada", "experiment=unemi"):
        yield f"Checkpoints in `{line}`", "", "", f"{apart(_checkpoint_share, line):.1%} of the time of evolving"
