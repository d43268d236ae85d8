"""What many tests share."""

import json
import subprocess
import sys
from pathlib import Path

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
