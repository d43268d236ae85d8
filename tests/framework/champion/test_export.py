"""The exports against the Python policy, which is the code that training ran."""

import functools
import json
import re
import subprocess
from dataclasses import dataclass, replace

import gymnasium
import numpy as np
import onnx
import onnxruntime
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete
from hypothesis import given
from hypothesis import strategies as st

import evoloom
from evoloom import Channels, Environment, EvoloomError, GymnasiumTask
from evoloom.champion.c_header import _comment
from evoloom.cli.main import dispatch
from support import experiment, need_cc, run

SHORT = "stop.generations=3 algorithm.population=20 heldout_episodes=1"
COUNT = 1000
PRECISION = {"onnx": 1e-6, "double": 1e-10, "float": 1e-3}  # as docs/champions.md states
MIXED = Dict(
    at=Discrete(3, start=5), flags=MultiBinary(2), speed=Box(np.float32([0, -np.inf]), np.float32([4, np.inf]))
)
SPACES = {
    "choices": MultiDiscrete([2, 5, 3], start=[-1, 0, 7]),
    "amounts": Box(np.array([-np.inf, 0, -np.inf, 2]), np.array([np.inf, np.inf, 0.5, 5]), dtype=np.float64),
}
PROGRAM = """
#include "pilot.h"
#include <stdio.h>
int main(void) {
    double x;
    for (;;) {
        pilot_real observation[PILOT_OBSERVATIONS];
        unsigned char legal[4];
        ACTION action[PILOT_ACTIONS];
        for (int i = 0; i < PILOT_OBSERVATIONS + MASK; i++) {
            if (scanf("%lf", &x) != 1) return 0;
            if (i < PILOT_OBSERVATIONS) observation[i] = x; else legal[i - PILOT_OBSERVATIONS] = x;
        }
#if MASK
        pilot_act(observation, legal, action);
#else
        (void)legal;
        pilot_act(observation, action);
#endif
        for (int i = 0; i < PILOT_ACTIONS; i++) printf("%.17g ", (double)action[i]);
    }
}
"""
CC = ["cc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]


def cc(words, folder):
    need_cc()
    subprocess.run([*CC, *words], cwd=folder, check=True)


class Noise(gymnasium.Env):
    def reset(self, seed=None):
        self.space = Dict(MIXED.spaces, seed=seed)
        return self.space.sample(), {}

    def step(self, action):
        return self.space.sample(), float(action[0]), False, False, {}


@dataclass
class Spaces(Environment):
    actions: str

    def task(self):
        return GymnasiumTask(
            make=lambda render_mode: Noise(), observation_space=MIXED, action_space=SPACES[self.actions], horizon=3
        )


CASES = {
    "acrobot": "experiment=acrobot_ga",
    "narrow weights": "experiment=acrobot_ga agent.weight_range=0.25 agent.scaling=false",
    "running moments": "environment=gymnasium encoding=real agent.hidden=[9,4,6]",
    "masks": "environment=maze environment.life=50 environment.change_every=1 encoding=sign",
    "choices": "encoding=ternary",
    "amounts": "encoding=byte agent.hidden=0",
}


@functools.cache
def case(name):
    """A run, observations as rows, masks, and the Python policy's actions."""
    chosen = experiment(f"{SHORT} {CASES[name]}")
    done = evoloom.run(replace(chosen, environment=Spaces(name)) if name in SPACES else chosen)
    space, policy = done.assembly().task.observation_space, done.policy()
    space.seed(0)
    seen = [space.sample() for _ in range(COUNT)]
    if name not in SPACES and isinstance(space, Box):
        seen = np.float32(seen).astype(float) * (0.1 if name == "running moments" else 1) // 2**-16 * 2**-16
    rows = np.array([np.hstack(list(one.values()) if isinstance(one, dict) else [one]) for one in seen], float)
    masks = np.random.default_rng(0).integers(1, 16, (COUNT, 1)) & [1, 2, 4, 8] > 0 if name == "masks" else None
    actions = np.array([np.ravel(policy(one, None if masks is None else masks[at])) for at, one in enumerate(seen)])
    assert len(np.unique(actions, axis=0)) > 1
    return done, rows, masks, actions


@pytest.mark.parametrize("name", CASES)
def test_onnxruntime_gives_the_policys_actions(name, tmp_path):
    done, rows, masks, actions = case(name)
    path = evoloom.export(done, tmp_path / "pilot.onnx")
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    (found,) = session.run(None, {"observation": np.float32(rows)} | ({} if masks is None else {"action_mask": masks}))
    assert found.dtype.kind == actions.dtype.kind
    np.testing.assert_allclose(found, actions, rtol=PRECISION["onnx"], atol=PRECISION["onnx"])


@pytest.mark.parametrize(("name", "real"), [*((name, "double") for name in CASES), ("acrobot", "float")])
def test_a_c_program_gives_the_policys_actions(name, real, tmp_path):
    done, rows, masks, actions = case(name)
    evoloom.export(done, tmp_path / "pilot.h")
    (tmp_path / "main.c").write_text(PROGRAM)
    discrete = Channels(done.assembly().task.action_space).discrete
    flags = [f"-DPILOT_REAL={real}", f"-DMASK={4 * (masks is not None)}", f"-DACTION={'long' if discrete else real}"]
    cc([*flags, "main.c", "-o", "pilot"], tmp_path)
    numbers = " ".join(map(repr, (rows if masks is None else np.hstack([rows, masks])).ravel().tolist()))
    printed = subprocess.run([tmp_path / "pilot"], input=numbers, text=True, capture_output=True, check=True).stdout
    found = np.array(printed.split(), float).reshape(actions.shape)
    np.testing.assert_allclose(found, actions, rtol=PRECISION[real], atol=PRECISION[real])


def test_outputs_that_tie_on_paper_give_one_choice_everywhere(tmp_path):
    """±1 weights on one-hot inputs make such ties, which rounding would break in each format in its own way."""
    done, rng = case("masks")[0], np.random.default_rng(0)
    cells = np.arange(54)
    for _ in range(40):
        genome = rng.choice(np.int8([-1, 1]), len(done.champion.genome))
        other = replace(done, champion=done.champion._replace(genome=genome))
        session, policy = onnxruntime.InferenceSession(evoloom.export(other, tmp_path / "tie.onnx")), other.policy()
        inputs = {"observation": np.float32(cells[:, None]), "action_mask": np.ones((54, 4), bool)}
        assert session.run(None, inputs)[0].ravel().tolist() == [policy(cell) for cell in cells]


def test_the_128_unit_controller_is_129_bytes(tmp_path):
    done = case("acrobot")[0]
    text = evoloom.export(done, tmp_path / "pilot.h").read_text()
    packed = np.array(
        re.search(r"unsigned char pilot_weights\[129\] = {(.*?)}", text, re.DOTALL)[1].split(","), np.uint8
    )
    assert np.unpackbits(packed, bitorder="little", count=1025).tolist() == (done.champion.genome > 0).tolist()
    assert "#include" not in text


NASTY = '*/ #error out\n#error line\r/* <script>%s%n {{ 7*7 }} ??/\n??= \\\n" é *\\\n/ '


@pytest.mark.parametrize("file", ["9 lives*%.h", "int.H", "é.h", "a\n#error b.h"])
def test_names_stay_text_in_c(file, tmp_path):
    done = case("acrobot")[0]
    done = replace(done, config=done.config | {"environment": {"name": NASTY, NASTY: [NASTY]}, NASTY: NASTY})
    text = evoloom.export(done, tmp_path / file).read_text()
    (tmp_path / "main.c").write_text(text + "int main(void) { return 0; }\n")
    cc(["-fsyntax-only", "main.c"], tmp_path)
    assert json.loads(re.search(r'^ \* "environment": (.*)$', text, re.MULTILINE)[1]) == done.config["environment"]


@given(st.text('*/?\\\n\r"u0é'))
def test_any_text_survives_a_c_comment(text):
    line = _comment(text)
    assert json.loads(line) == text
    assert line.isascii() and not set(line) & set("*?\n\r")


def test_the_arrays_are_enough_to_act(tmp_path):
    done, rows, _, actions = case("acrobot")
    evoloom.save_run(done, tmp_path)
    assert dispatch(["export", str(tmp_path), "--to", str(tmp_path / "new" / "pilot.npz")]) == 0
    with np.load(tmp_path / "new" / "pilot.npz") as arrays:
        inputs = (rows - arrays["scaling/centre"]) * arrays["scaling/factor"]
        torque = np.tanh(np.tanh(inputs @ arrays["w1"].T + arrays["b1"]) @ arrays["w2"].T + arrays["b2"])
        assert json.loads(arrays["written_by_evoloom"].item())["agent"]["hidden"] == 128
    np.testing.assert_allclose(torque, actions, atol=PRECISION["double"])


@pytest.mark.parametrize(("line", "block"), [("experiment=maze", "q"), ("environment=function", "x")])
def test_what_has_no_network_exports_arrays_alone(line, block, tmp_path):
    done = run(f"{SHORT} {line}")
    with np.load(evoloom.export(done, tmp_path / "best.npz")) as arrays:
        assert (arrays[block] == done.blocks[block]).all()
    for ending in ("h", "onnx"):
        with pytest.raises(EvoloomError, match=r"network.* as \.npz"):
            evoloom.export(done, tmp_path / f"best.{ending}")


@pytest.mark.parametrize("ending", ["h", "onnx", "npz"])
def test_only_an_earlier_export_is_written_over(ending, tmp_path):
    done, path = case("acrobot")[0], tmp_path / f"pilot.{ending}"
    path.write_text("my own work")
    with pytest.raises(EvoloomError, match="exists"):
        evoloom.export(done, path)
    assert path.read_text() == "my own work"
    path.unlink()
    first = evoloom.export(case("narrow weights")[0], path).read_bytes()
    assert evoloom.export(done, path).read_bytes() != first


def test_an_unknown_ending_is_refused(tmp_path):
    with pytest.raises(EvoloomError, match=r"\.onnx, \.h or \.npz"):
        evoloom.export(tmp_path, tmp_path / "pilot.pkl")
