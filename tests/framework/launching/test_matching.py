"""Which run is this? Each test edits something between two launches into one folder."""

import dataclasses
import logging
import shutil
import sys
import types
from pathlib import Path

import gymnasium
import numpy as np
import pandas
import pytest

import evoloom
from evoloom import Callback, Experiment, Stop
from evoloom.cli.main import dispatch
from evoloom.evolution import closing
from evoloom.evolution.assembly import Assembly
from evoloom.evolution.fingerprint import fingerprint
from evoloom.storage import checkpoint, matching
from evoloom.storage.individuals import load_individuals
from evoloom_plugins.algorithms.es import ES
from evoloom_plugins.encodings.real import Real
from evoloom_plugins.environments.function import Function
from support import bits, experiment, results


@pytest.fixture(autouse=True)
def trained(tmp_path, monkeypatch, caplog):
    """The generations that were made in this process."""
    made, save = [], checkpoint.Checkpointer.on_generation
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(checkpoint.Checkpointer, "on_generation", lambda *a: (made.append(a[1].generations), save(*a)))
    monkeypatch.setattr(logging.getLogger("evoloom"), "propagate", True)
    return made


def point(body="-(x ** 2).sum()", generations=3, **settings):
    scope = {"__name__": "mine"}
    exec(f"import os, pathlib, sys, time\ndef f(x): return {body}", scope)
    sys.modules["mine"] = module = types.ModuleType("mine")
    module.f, module.__file__ = scope["f"], "mine.py"
    task = Function("mine:f", size=2)
    return Experiment(environment=task, encoding=Real(), algorithm=ES(6), stop=Stop(generations), **settings)


@pytest.fixture(autouse=True)
def forget_the_module():
    yield
    sys.modules.pop("mine", None)


def launch(*args, **settings):
    (run,) = evoloom.sweep([point(*args, **settings)], out="out")
    return run


class Kill(Callback):
    def on_generation(self, progress):
        if progress.generations == 2:
            raise KeyboardInterrupt


def killed(*args, **settings):
    with pytest.raises(KeyboardInterrupt):
        evoloom.sweep([point(*args, **settings)], out="out", callbacks=[Kill()])


READS = "float(pathlib.Path('data').read_text()) - (x ** 2).sum()"


def test_an_edit_gets_its_own_folder_and_an_undone_edit_finds_the_old_one(trained, caplog):
    first = launch("min(x.sum(), 50)")
    edited = launch("min(x.sum(), 60)")  # the champion scores the same, so only the digest can tell
    assert "Your code" in caplog.text
    assert (edited.revision, edited.folder.parent.name) == (2, f"{first.folder.parent.name}-2")
    assert launch("min(x.sum(), 50)").folder == first.folder
    assert launch("min(x.sum(), 60)", 5).revision == 2
    assert trained == [1, 2, 3, 1, 2, 3, 4, 5]


@pytest.mark.parametrize("first", [launch, killed])
def test_an_edited_data_file_is_never_mixed_with_the_old(first, tmp_path, caplog):
    (tmp_path / "data").write_text("1000")
    first(READS)
    before = {path: path.read_bytes() for path in tmp_path.glob("out/*/*/*")}
    (tmp_path / "data").write_text("0")
    assert bits(launch(READS)) == bits(evoloom.run(point(READS)))
    assert "data, which your code reads, has changed" in caplog.text
    assert all(path.read_bytes() == content for path, content in before.items())


@pytest.mark.parametrize("then", [{}, {"generations": 4}, {"heldout_episodes": 5}])
def test_a_data_file_counts_though_the_champion_scores_the_same(then, tmp_path):
    body, revisions = "min(x.sum(), float(pathlib.Path('data').read_text()))", []
    for content, settings in (("50", {}), ("50", then), ("60", then), ("50", then)):
        (tmp_path / "data").write_text(content)
        revisions.append(launch(body, **settings).revision)
    assert revisions == [1, 1, 2, 1]


def test_data_that_comes_by_another_way_is_found_by_the_champion(monkeypatch, caplog):
    for value in "12":
        monkeypatch.setenv("OFFSET", value)
        assert launch("x.sum() + float(os.getenv('OFFSET'))").revision == int(value)
    assert "no longer gets its score" in caplog.text


def test_a_scratch_file_is_no_data(trained, tmp_path):
    body = "[pathlib.Path('scratch').write_text(str(x.sum())), float(pathlib.Path('scratch').read_text())][1]"
    for content in "12":
        (tmp_path / "scratch").write_text(content)
        launch(body)
    assert trained == [1, 2, 3]


def test_a_file_that_a_setting_names_counts_by_its_content(tmp_path):
    @dataclasses.dataclass
    class WithFile(Function):
        file: str = evoloom.setting("data", "A file.", names_file=True)

    revisions = []
    for content in "121":
        (tmp_path / "data").write_text(content)
        revisions += [evoloom.sweep([dataclasses.replace(point(), environment=WithFile())], out="out")[0].revision]
    assert revisions == [1, 2, 1]


def test_a_task_that_never_repeats_itself_still_resumes_and_is_skipped(trained):
    body = "x.sum() + os.urandom(1)[0] + time.perf_counter()"
    killed(body)
    assert not launch(body).repeatable
    launch(body)
    assert trained == [1, 2, 3]


def test_a_checkpoint_of_other_versions_is_not_continued(trained, monkeypatch, caplog):
    killed()
    real = closing.versions
    monkeypatch.setattr(closing, "versions", lambda experiment: real(experiment) | {"numpy": "99"})
    assert launch().revision == 2
    assert trained == [1, 2, 1, 2, 3]
    assert "and is 99" in caplog.text
    monkeypatch.setattr(closing, "versions", lambda experiment: real(experiment) | {"numpy": "99", "evoloom": "99"})
    launch(generations=4)
    assert trained[5:] == [4]


def test_a_retry_does_not_load_a_checkpoint_that_has_no_champion(tmp_path):
    (tmp_path / "data").write_text("nan")
    assert evoloom.sweep([point(READS)], out="out").failed
    (tmp_path / "data").write_text("0")
    assert bits(launch(READS)) == bits(evoloom.run(point(READS)))
    assert not list(tmp_path.rglob("error.txt"))


def test_a_higher_limit_goes_on_and_keeps_the_shorter_result(trained):
    shorter, longer = launch(), launch(generations=5)
    assert trained == [1, 2, 3, 4, 5]
    assert bits(evoloom.load_run(shorter.folder)) == bits(shorter)
    assert bits(longer) == bits(evoloom.run(point(generations=5)))


def test_other_heldout_episodes_train_nothing_even_without_a_checkpoint(trained):
    noisy = Function(lambda x, seed: x.sum() + seed % 7, size=2, noisy=True)
    few = dataclasses.replace(point(generations=2, heldout_episodes=2), environment=noisy)
    (first,) = evoloom.sweep([few], out="out")
    (first.folder / "checkpoint.npz").unlink()
    (again,) = evoloom.sweep([more := dataclasses.replace(few, heldout_episodes=5)], out="out")
    assert trained == [1, 2]
    assert bits(again) == bits(evoloom.run(more)) != bits(evoloom.load_run(first.folder))


def test_a_renamed_folder_and_a_setting_without_effect_move_nothing(trained, tmp_path):
    launch().folder.parent.rename(tmp_path / "out" / "my name")
    assert launch(validation=0.5).folder.parent.name == "my name"
    assert trained == [1, 2, 3]


def test_text_that_looks_like_an_interpolation_is_found_again(trained):
    odd = point()
    odd.environment.measures = ["a\\${b}"]
    assert len({evoloom.sweep([odd], out="out")[0].folder for _ in range(2)}) == 1
    assert trained == [1, 2, 3]


def test_finished_runs_of_the_first_release_are_found(trained):
    shutil.copytree(Path(__file__).parents[1] / "storage" / "format1" / "function", "out")
    assert dispatch(["run", str(next(Path("out").rglob("config.yaml"))), "out=out"]) == 0
    assert (trained, len(results("out"))) == ([], 1)


def test_a_finished_sweep_costs_one_evaluation_a_point_or_none(monkeypatch):
    calls, real = [], matching.comes_back
    monkeypatch.setattr(matching, "comes_back", lambda *args: calls.append(args) or real(*args))
    points = [point(), experiment("environment=function stop.generations=1")]
    for each in points:
        for seed in range(3):
            evoloom.sweep([dataclasses.replace(each, seed=seed)], out="out")
    calls.clear()
    assert len(evoloom.sweep(points, runs=3, out="out")) == 6
    assert len(calls) == 1


def test_an_edit_to_a_registered_task_is_seen(monkeypatch):
    from gymnasium.envs.classic_control import CartPoleEnv

    codes = set()
    for gravity in (9.8, 1.6):
        task = type("Mine", (CartPoleEnv,), {"__module__": "__main__", "moon": gravity})
        monkeypatch.setitem(gymnasium.registry, "Mine-v0", gymnasium.envs.registration.EnvSpec("Mine-v0", task))
        codes.add(fingerprint(Assembly(experiment("environment=gymnasium environment.id=Mine-v0"))).code)
    assert len(codes) == 2


def test_a_record_of_individuals_is_whole_after_any_earlier_launch():
    launch()
    for generations in (3, 5):
        (run,) = evoloom.sweep([point(generations=generations)], out="out", record=True)
        assert np.unique(load_individuals(run.folder)["generation"]).tolist() == list(range(1, generations + 1))


def test_columns_of_callbacks_are_stored_and_tell_runs_apart():
    class Spread(Callback):
        def columns(self, progress):
            return {"widest": float(progress.genomes.max())}

    launch()
    done = evoloom.sweep([point()], out="out", callbacks=[Spread()])
    assert "widest" in done[0].history
    table = pandas.DataFrame((both := evoloom.load_sweep("out")).histories())
    assert table.groupby("revision")["widest"].count().to_dict() == {1: 0, 2: 3}
    assert table["best"].tolist() == [value for run in both for value in run.history["best"]]
    assert repr(both) == "<Sweep: 2 finished>"
    both.summaries[0].config["study"] = "<script>"
    assert "&lt;script&gt;" in both._repr_html_()
