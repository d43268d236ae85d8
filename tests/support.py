"""What many tests share."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import evoloom

COMMAND = [sys.executable, "-m", "evoloom"]


def command(*words, cwd, ok=True, **options):
    """Run the evoloom command. With ``ok=False`` it must fail, and without a traceback."""
    done = subprocess.run([*COMMAND, *map(str, words)], cwd=cwd, capture_output=True, text=True, **options)
    assert (done.returncode == 0) == ok, done.stdout + done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def experiment(line=""):
    """The one experiment that a line of overrides composes."""
    (only,) = evoloom.compose(*line.split())
    return only


def run(line=""):
    """Run a line of overrides in memory."""
    return evoloom.run(experiment(line))


def results(folder):
    """Every result.json under a folder, read without evoloom."""
    return [json.loads(path.read_text()) for path in sorted(Path(folder).rglob("result.json"))]


def install(site, package, source, **groups):
    """Lay out a one-module package as pip would, and return an environment in which it is installed."""
    info = site / f"{package}-1.0.dist-info"
    info.mkdir(parents=True, exist_ok=True)
    (site / f"{package}.py").write_text(textwrap.dedent(source))
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n")
    sections = [
        f"[evoloom.{group}]\n" + "".join(f"{name} = {package}:{target}\n" for name, target in points.items())
        for group, points in groups.items()
    ]
    (info / "entry_points.txt").write_text("\n".join(sections))
    return os.environ | {"PYTHONPATH": str(site)}


def need_cc():
    if not shutil.which("cc"):
        pytest.skip("there is no C compiler")


def bits(run):
    """All of a run that its seed decides, in a form that compares bit for bit."""
    arrays = {**run.history, **run.blocks, "genome": run.champion.genome, "scaling": run.champion.scaling}
    if run.archive:
        arrays |= {"archive": run.archive.genomes, "archive measures": run.archive.measures}
    numbers = (run.best_fitness, run.heldout_fitness, run.steps, run.evaluations)
    return repr(numbers), {name: array.tobytes() for name, array in arrays.items()}


def stored_bits(folder):
    """``bits`` of each finished run under a folder, by its config."""
    return {json.dumps(run.config, sort_keys=True): bits(run) for run in evoloom.load_sweep(folder)}
