"""Each measurement gets a process of its own, so that none inherits another's memory, threads or caches."""

import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

EVOLOOM = [str(Path(sys.executable).with_name("evoloom"))]
# The fastest flags found. Together they make JAX 1.4 times as fast on the Acrobot as its defaults do.
os.environ["XLA_FLAGS"] = (
    "--xla_cpu_prefer_vector_width=512 --xla_cpu_enable_fast_math=true --xla_cpu_experimental_ynn_fusion_type= "
    "--xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=100000000"
)


class Process(NamedTuple):
    seconds: float
    megabytes: float  # the peak of its largest process
    results: list

    def total(self, key):
        return sum(result[key] for result in self.results)


def process(words, folder=None):
    """Time a whole process, in ``folder`` or in an empty one."""
    with tempfile.TemporaryDirectory() as empty, tempfile.TemporaryFile() as said:
        started = time.perf_counter()
        with subprocess.Popen(words, cwd=folder or empty, stdout=said, stderr=said) as child:
            _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - started
        if status:
            said.seek(0)
            raise SystemExit(f"{' '.join(words)} failed:\n{said.read().decode()}")
        results = [json.loads(path.read_bytes()) for path in Path(folder or empty).rglob("result.json")]
    return Process(seconds, usage.ru_maxrss / 1024, results)


def command(line, folder=None):
    return process([*EVOLOOM, *line.split()], folder)


def fastest(words, repeats=3):
    return min((process(words) for _ in range(repeats)), key=lambda done: done.seconds)


def apart(function, *args, cores=1):
    """Call a function in a new process that may use ``cores`` cores."""
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    with ProcessPoolExecutor(1, get_context("spawn"), os.sched_setaffinity, (0, allowed)) as pool:
        return pool.submit(function, *args).result()


def race(*runners, rounds=5):
    """Each runner's best steps a second, over rounds in which they take turns. The first round only warms up.

    A runner takes a seed and returns a fitness and its steps.
    """
    rates = [[] for _ in runners]
    for seed in range(rounds + 1):
        for runner, own in zip(runners, rates, strict=True):
            started = time.perf_counter()
            _, steps = runner(seed)
            own.append(steps / (time.perf_counter() - started))
    return [max(own[1:]) for own in rates]


def millions(rate):
    return f"{rate / 1e6:.3g}" if rate < 1e9 else f"{rate / 1e6:,.0f}"
