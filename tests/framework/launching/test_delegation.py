import pytest
import yaml

import evoloom
from support import bits, command, results, run

LINE = "environment=function environment.function=rastrigin encoding=real stop.generations=6"


@pytest.mark.parametrize("launcher", ["joblib", "submitit_local"])
def test_hydras_launchers_give_our_bits_and_skip_finished_runs(launcher, tmp_path):
    (tmp_path / "my.yaml").write_text(f"defaults:\n  - override /hydra/launcher: {launcher}\nsweep:\n  seed: [3, 5]")
    words = ["run", "my.yaml", *LINE.split(), "runs=2", "report=false", "out=out"]
    command(*words, cwd=tmp_path)
    expected = [bits(run(f"{LINE} seed={seed}")) for seed in (3, 4, 5, 6)]
    assert [bits(result) for result in evoloom.load_sweep(tmp_path / "out")] == expected
    before = results(tmp_path)
    command(*words, cwd=tmp_path)
    assert results(tmp_path) == before  # a run made again would have other seconds


def test_optuna_searches_in_the_direction_of_the_fitness(tmp_path):
    search = ["hydra/sweeper=optuna", "hydra.sweeper.n_trials=5", "encoding.sigma=interval(0.01,1)"]
    command("run", "-m", *LINE.split(), *search, "report=false", "out=out", cwd=tmp_path)
    scores = {result["config"]["encoding"]["sigma"]: result["best_fitness"] for result in results(tmp_path)}
    found = yaml.safe_load(next(tmp_path.rglob("optimization_results.yaml")).read_text())
    assert len(set(scores.values())) == 5
    assert found["best_value"] == scores[found["best_params"]["encoding.sigma"]] == min(scores.values())
