import logging
import os
import subprocess
import sys

import numba
import pytest
from llvmlite.binding import get_host_cpu_features

import evoloom
from evoloom.kernels import compiler
from evoloom.kernels.compiler import kernel
from support import bits, command, results, run

USER = """
import logging
import helper
from evoloom.kernels.compiler import kernel, ready

def scale(x):
    return helper.scale(x)

logging.basicConfig(level=logging.INFO)
print(ready(kernel(scale), 1.0)(1.0))
"""


def test_an_edit_in_another_file_is_never_served_stale(tmp_path):
    (tmp_path / "user.py").write_text(USER)

    def outcome(constant, body):
        (tmp_path / "numbers_.py").write_text(f"FACTOR = {constant}\n")
        (tmp_path / "helper.py").write_text(f"from numbers_ import FACTOR\ndef scale(x):\n    return {body}\n")
        done = subprocess.run([sys.executable, "-B", "user.py"], cwd=tmp_path, capture_output=True, text=True)
        return float(done.stdout), "Compiling" in done.stderr

    assert outcome(2.0, "x * FACTOR") == (2.0, True)
    assert outcome(2.0, "x * FACTOR") == (2.0, False)
    assert outcome(3.0, "x * FACTOR") == (3.0, True)
    assert outcome(3.0, "x + FACTOR") == (4.0, True)


@pytest.mark.parametrize("ending", ["nbc", "nbi"])
@pytest.mark.parametrize("damage", [lambda data: data[:100], lambda data: b"", lambda data: data[:-99] + bytes(99)])
def test_a_damaged_cache_is_rebuilt(ending, damage, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    caplog.set_level(logging.INFO, "evoloom")

    def compiles():
        monkeypatch.setattr(compiler, "_compiled", {})  # as in a new process
        caplog.clear()
        assert evoloom.compiled(double)(2.0) == 4.0
        return "Compiling" in caplog.text

    assert compiles() and not compiles()
    (path,) = tmp_path.rglob(f"*.{ending}")
    path.write_bytes(damage(path.read_bytes()))
    assert compiles() and not compiles()


def double(x):
    return 2 * x


def test_a_routine_that_does_not_compile_names_its_line():
    with pytest.raises(evoloom.EvoloomError, match=r"test_compiler.py, line \d+: this does not compile"):
        evoloom.compiled(lambda x: [x][0])(1.0)


def test_without_the_compiler_a_run_gives_the_same_scores(tmp_path):
    line = "environment=acrobot environment.steps=20 agent=rnn algorithm=elitist_ga algorithm.population=8"
    line += " stop.generations=2 heldout_episodes=1"
    done = command("run", *line.split(), "out=out", cwd=tmp_path, env=os.environ | {"NUMBA_DISABLE_JIT": "1"})
    assert "Compiling" not in done.stderr and "Warning" not in done.stderr
    assert results(tmp_path)[0]["best_fitness"] == pytest.approx(run(line).best_fitness, rel=1e-9)


@pytest.mark.parametrize(
    "source",
    [
        "import enum\nclass Gain(enum.IntEnum):\n    HIGH = {}\ndef scale(x):\n    return x * Gain.HIGH.value",
        "import numpy\nGAINS = numpy.array([{}])\ndef scale(x):\n    return x * GAINS[0]",
        "import numba\n@numba.njit\ndef gain(x):\n    return x * {}\ndef scale(x):\n    return gain(x)",
        "import numba\n@numba.vectorize\ndef gain(x):\n    return x * {}\ndef scale(x):\n    return gain(x)",
        "def gained(gain):\n    return lambda x: x * gain\nscale = gained({})",
        "def scale(x, gain={}):\n    return x * gain",
    ],
)
def test_an_edit_to_anything_that_a_kernel_reaches_counts(source):
    for gain in (2, 3):
        names = {"__name__": "edited"}
        exec(source.format(gain), names)
        assert kernel(names["scale"])(1.0) == gain


def test_seed_width_population_and_encoding_do_not_compile_again(tmp_path):
    run("stop.generations=1")
    line = "run seed=9 agent.hidden=37 agent.layers=2 algorithm.population=7 encoding=byte stop.generations=1"
    assert "Compiling" not in command(*line.split(), cwd=tmp_path).stderr


@pytest.mark.skipif(not get_host_cpu_features().get("avx512f"), reason="this processor has nothing wider")
@pytest.mark.parametrize("line", ["experiment=acrobot_ga", "experiment=maze"])
def test_avx2_gives_the_bits_of_this_processor(line, tmp_path):
    line += " stop.generations=20"
    avx2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma", "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    done = command("run", *line.split(), "out=out", cwd=tmp_path, env=os.environ | avx2)
    assert "Compiling" in done.stderr
    assert results(tmp_path)[0]["evaluator"] == "compiled"
    assert bits(evoloom.load_run(tmp_path / "out")) == bits(run(line))


def test_a_function_that_a_kernel_calls_can_print_and_raise(capsys):
    names = {"__name__": "talking"}
    exec("def tell(x):\n print('got', x)\n if x < 0: raise ValueError('negative')\ndef top(x): tell(x)", names)
    kernel(names["top"])(1.5)
    assert capsys.readouterr().out == "got 1.5\n"
    with pytest.raises(ValueError, match="negative"):
        kernel(names["top"])(-1.0)
