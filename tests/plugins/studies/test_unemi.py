import dataclasses

import numpy as np
import pytest

import evoloom
from evoloom import Claim, Report, Table
from evoloom_plugins.environments.grids import LEFT, RIGHT
from evoloom_plugins.studies.unemi import paper


@pytest.fixture(scope="module")
def short():
    """A few generations of each of the four settings."""
    return [evoloom.run(experiment) for experiment in evoloom.compose("experiment=unemi", "stop.generations=12")]


def study(runs):
    report = Report(runs)
    assert not report.notes
    items = report.sections["Study: unemi"]
    return ([item for item in items if isinstance(item, kind)] for kind in (str, Table, Claim))


def ending(run, seed, share, innate, alphas, favoured=RIGHT):
    """The run as if it had gone the whole way and ended so."""
    q = np.zeros_like(run.blocks["q"])
    q[:, favoured] = 1
    return dataclasses.replace(
        run,
        seed=seed,
        config=run.config | {"stop": run.config["stop"] | {"generations": 500}},
        history=run.history | {"best_share": np.full(run.generations, share)},
        heldout={"share": share},
        variants={"innate": {"share": share * innate}},
        blocks=run.blocks | {"q": q, "alpha_start": np.array(alphas[0]), "alpha_end": np.array(alphas[1])},
    )


def test_a_short_sweep_gets_its_tables_its_figures_and_a_caveat(short, tmp_path):
    (caveat,), (fitness, parameters), _ = study(short)
    assert "(stop.generations=12)" in caveat
    for run, row in zip(short, fitness.rows, strict=True):
        assert row[1] == f"{run.history['generation_best'][-1] / run.history['best_optimum'][-1]:.1%}"
    assert fitness.rows[0][-2:] == [1, 0] and fitness.rows[3][-2:] == [0, 1]
    assert parameters.rows[-1][1] == f"{float(short[3].blocks['alpha_start']):.1f}"
    report = Report(short)
    report.write(tmp_path)
    assert not report.notes and len(list(tmp_path.glob("report/unemi-*.svg"))) == 3


def test_runs_that_end_as_the_paper_says_hold_every_claim(short):
    one, two, three, four = short
    runs = [ending(one, 0, 1.0, True, (50, 60)), ending(two, 0, 0.2, True, (4.8, 2.2))]
    runs += [ending(three, 0, 1.0, True, (50, 60)), ending(three, 1, 1.0, False, (1, 60))]
    caveats, _, claims = study([*runs, ending(four, 0, 0.97, False, (1, 60))])
    assert not caveats and [claim.held for claim in claims] == [True] * 9


def test_runs_that_end_otherwise_hold_none(short):
    one, two, three, four = short
    runs = [ending(one, 0, 0.875, True, (5, 6)), ending(two, 0, 0.8, True, (4.8, 2.2), LEFT)]
    runs += [ending(three, seed, 0.875, False, (50, 60)) for seed in range(5)]
    *_, claims = study([*runs, ending(four, 0, 0.97, True, (60, 60))])
    assert [claim.held for claim in claims] == [False] * 9


def test_claims_without_the_data_are_not_tested(short, tmp_path):
    runs = [ending(short[2], 0, 1.0, False, (1, 60))]
    *_, claims = study(runs)
    assert [claim.held for claim in claims] == [None] * 4 + [True] + [None] * 4
    Report(runs).write(tmp_path)
    assert {path.stem for path in tmp_path.glob("report/unemi-*.svg")} == {"unemi-evolution", "unemi-actions"}


def test_other_settings_are_not_taken_for_the_papers(short):
    config = short[3].config | {"environment": short[3].config["environment"] | {"change_every": 25}}
    (caveat,), tables, claims = study([dataclasses.replace(short[3], config=config)])
    assert "None of these runs" in caveat and not tables and {claim.held for claim in claims} == {None}


def test_the_drawn_probabilities_are_those_of_the_agent(short):
    run = short[1]
    run = dataclasses.replace(run, champion=run.champion._replace(genome=run.champion.genome.copy()))
    run.champion.genome[216:218] = 12  # α is 3 throughout life
    run.blocks = run.blocks | {"alpha_end": np.array(3.0)}
    grid, policy = paper.maze(run, run.champion.generation), run.policy()
    assert run.measures["optimum"] in (2000 // grid.shortest, 2000 // grid.shortest + 1)
    chances = paper.probabilities(run, grid, "alpha_end")
    assert not chances[grid.walls.ravel()].any()
    for cell in np.flatnonzero(chances.any(axis=1))[::8]:
        policy.reset(int(cell))
        mask = [int(grid.moves[cell]) >> action & 1 for action in range(4)]
        taken = np.bincount([policy(cell, mask) for _ in range(2000)], minlength=4) / 2000
        assert taken == pytest.approx(chances[cell], abs=0.04)
