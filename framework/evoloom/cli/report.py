"""``evoloom report``: the tables, tests and figures of the runs under some folders."""

import argparse
from pathlib import Path

from evoloom.cli import terminal
from evoloom.errors import EvoloomError
from evoloom.report import publish
from evoloom.storage.sweep import load_sweep


def main(args: argparse.Namespace) -> int:
    folders = [Path(folder).expanduser() for folder in args.folders]
    sweep = load_sweep(*folders)
    if not (sweep.summaries or sweep.unfinished or sweep.failed or sweep.damaged):
        raise EvoloomError(f"There are no runs under {', '.join(args.folders)}. Give the `out` folder of a sweep.")
    publish(sweep, folders[0], terminal.console(), ("pdf",) if args.pdf else ())
    return 0
