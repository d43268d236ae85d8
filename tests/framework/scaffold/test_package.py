import os
import subprocess
import sys
import tomllib

import pytest

from evoloom import EvoloomError
from evoloom.cli.main import dispatch
from evoloom.scaffold.package import write_package
from support import command, results

NAMES = {"environment": "my-cart", "agent": "linear2", "encoding": "box", "algorithm": "random"}
SETTINGS = {
    "environment": ("power", 0.5),
    "agent": ("gain", 2.0),
    "encoding": ("levels", 5),
    "algorithm": ("mutations", 1.0),
}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A folder with a new package of each role, and an environment in which pip has installed them."""
    folder, site = tmp_path_factory.mktemp("packages"), tmp_path_factory.mktemp("site")
    for role, name in NAMES.items():
        write_package(role, name, folder)
    # With no index, pip fails if a package asks for anything at all.
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-index", "--no-build-isolation", "--target", site]
    subprocess.run([*pip, *(folder / name for name in NAMES.values())], check=True)
    return folder, os.environ | {"PYTHONPATH": str(site)}


def test_each_package_passes_its_own_tests(installed):
    folder, env = installed
    done = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=folder, env=env, capture_output=True, text=True)
    assert "8 passed" in done.stdout, done.stdout


def test_each_plugin_is_selected_overridden_and_swept(installed, tmp_path):
    chosen = [f"{role}={name}" for role, name in NAMES.items()]
    swept = [f"{role}.{key}={value},{value * 2}" for role, (key, value) in SETTINGS.items()]
    short = ["algorithm.population=6", "stop.generations=2", "workers=1", "report=false", "out=swept"]
    command("run", "-m", *chosen, *swept, *short, cwd=tmp_path, env=installed[1])
    found = results(tmp_path)
    assert len({path.read_text() for path in tmp_path.rglob("history.csv")}) == len(found) == 16
    assert {result["evaluator"] for result in found} == {"compiled"}
    assert {result["evaluations"] for result in found} == {12}
    for role, (key, value) in SETTINGS.items():
        sections = {(result["config"][role]["name"], result["config"][role][key]) for result in found}
        assert sections == {(NAMES[role], value), (NAMES[role], value * 2)}


def test_the_environment_is_about_40_lines(tmp_path):
    assert len(write_package("environment", "cart", tmp_path).read_text().splitlines()) <= 42


def test_pip_is_never_asked_for_evoloom(tmp_path):
    write_package("agent", "pilot", tmp_path)
    project = tomllib.loads((tmp_path / "pilot" / "pyproject.toml").read_text())
    assert project["project"]["dependencies"] == [] and project["build-system"]["requires"] == ["hatchling"]


def test_the_command_writes_here_and_never_over_anything(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert dispatch(["new", "Agent", "pilot"]) == 0
    assert "pip install -e ./pilot" in capsys.readouterr().out
    (tmp_path / "pilot" / "README.md").write_text("mine")
    with pytest.raises(EvoloomError, match="exists already"):
        dispatch(["new", "encoding", "pilot"])
    assert (tmp_path / "pilot" / "README.md").read_text() == "mine"


@pytest.mark.parametrize(
    ("name", "words"),
    [
        *(
            (name, "cannot name a plugin")
            for name in ("", "../up", "a/b", "2d", "Cart", "a b", "a\n", "é", "a-", "a" * 41)
        ),
        ("class", "keyword"),
        ("no", "keyword"),
        ("mlp", "installed agent"),
        ("okada", "installed experiment"),
        ("plugins", "evoloom_plugins is installed"),
    ],
)
def test_bad_names_are_refused_and_nothing_is_written(name, words, tmp_path):
    with pytest.raises(EvoloomError, match=words):
        write_package("environment", name, tmp_path)
    assert not list(tmp_path.iterdir())
