"""The before and after of docs/deap.md."""

import ast
import runpy
from pathlib import Path

import pytest

from evoloom import streams

DOCS = Path(__file__).parents[3] / "docs"


@pytest.mark.parametrize("name", ["deap_before.py", "deap_after.py"])
def test_each_script_is_on_the_page_and_finds_the_best_packing(name, capsys):
    script = DOCS / "examples" / name
    assert script.read_text(encoding="utf-8") in (DOCS / "deap.md").read_text(encoding="utf-8")
    with streams.seeded_globals(0):
        names = runpy.run_path(str(script))
    best = [0] * 101  # by dynamic programming: the most value for each capacity
    for weight, value in zip(names["WEIGHTS"], names["VALUES"], strict=True):
        best = [max(old, best[room - weight] + value if room >= weight else 0) for room, old in enumerate(best)]
    score, taken = capsys.readouterr().out.split(" ", 1)
    assert float(score) == names["worth"](ast.literal_eval(taken)) == best[100]
