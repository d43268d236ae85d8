"""``evoloom check``: whether plugins keep their roles' contracts."""

import argparse

from evoloom import registry, settings
from evoloom.cli import terminal
from evoloom.errors import EvoloomError, nearest, one_line
from evoloom.testing import Verdict, examine


def main(args: argparse.Namespace) -> int:
    installed = [(role, name) for role in registry.ROLES for name in registry.names(role)]
    chosen = [(role, name) for role, name in installed if args.name in (None, name)]
    if not chosen:
        hint = nearest(args.name, {name for _, name in installed})
        raise EvoloomError(f"There is no environment, agent, encoding or algorithm named {args.name}. {hint}")
    terminal.notices()
    output, failures, width = terminal.console(), 0, max(len(name) for _, name in chosen)
    for role, name in chosen:
        verdicts = _verdicts(role, name)
        faults = [f"\n  {check}: {fault}" for check, fault in verdicts if fault]
        result = "FAILED" + "".join(faults) if faults else f"ok: {', '.join(check for check, _ in verdicts)}"
        output.print(f"{role:<12} {name:<{width}}  {result}")
        failures += bool(faults)
    if len(chosen) > 1:
        output.print(f"{len(chosen) - failures} of {len(chosen)} plugins pass.")
    return 1 if failures else 0


def _verdicts(role: str, name: str) -> list[Verdict]:
    try:
        plugin = registry.load(role, name)
        if required := [key for key, default in settings.defaults(plugin).items() if str(default) == "???"]:
            fault = f"{role}.{required[0]} has no default. Give it one, or use evoloom.testing.check on an instance."
            return [Verdict("settings", fault)]
        return examine(plugin())
    except Exception as error:  # one broken plugin must not hide the others
        return [Verdict("loading", one_line(error))]
