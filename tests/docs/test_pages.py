"""As a reader would, saves each block that follows "`FILE`:", and runs the other sh and python blocks in order."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from evoloom.cli.main import dispatch
from support import command, need_cc, results

DOCS = Path(__file__).parents[2] / "docs"
BLOCK = re.compile(r"(?:`(?P<file>[\w./]+)`:\n\n)?^```(?P<language>\w+)\n(?P<code>.*?)^```$", re.DOTALL | re.MULTILINE)
LEAVES = {
    "tutorials/experiment.md": (4, ["balance/*/*/replay.gif"]),
    "tutorials/sweep.md": (32, ["sizes/report.html", "sizes/summary.csv", "sizes/report/*.tex", "sizes/report/*.svg"]),
    "tutorials/plugin.md": (3, ["parking/tests/test_evoloom_parking.py", "windy/parking-*", "winds/report.html"]),
    "champions.md": (1, ["swing/*/*/replay.gif", "from_python.npz", "pilot.npz", "fly"]),
    "plugins.md": (0, []),
}


def enter(line, folder):
    words, site = shlex.split(line), folder / ".site"
    if words[:3] == ["pip", "install", "-e"]:  # into a folder, so that the tests' own environment stays as it is
        options = ["--quiet", "--no-index", "--no-build-isolation", "--target", site]
        subprocess.run([sys.executable, "-m", "pip", "install", *options, *words[3:]], check=True)
    elif words[0] != "evoloom":
        if words[0] == "cc":
            need_cc()
        subprocess.run(line, shell=True, check=True)
    elif site.exists():
        command(*words[1:], cwd=folder, env=os.environ | {"PYTHONPATH": str(site)})
    else:
        assert dispatch(words[1:]) == 0, line


@pytest.mark.parametrize("page", LEAVES)
def test_a_page_works_as_written(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    names = {}
    for block in BLOCK.finditer((DOCS / page).read_text(encoding="utf-8")):
        if block["file"]:
            Path(block["file"]).write_text(block["code"], encoding="utf-8")
        elif block["language"] == "python":
            exec(compile(block["code"], page, "exec"), names)
        elif block["language"] == "sh":
            for line in block["code"].replace("\\\n", "").splitlines():
                enter(line, tmp_path)
    runs, files = LEAVES[page]
    assert len(results(tmp_path)) == runs
    assert [pattern for pattern in files if not list(tmp_path.glob(pattern))] == []
