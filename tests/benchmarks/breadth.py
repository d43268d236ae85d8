"""Every plugin at small and large sizes, through Python, the command and a sweep."""

import os
import resource
import sys
import tempfile
from pathlib import Path

import workloads
from timing import apart, command, millions

from evoloom import registry

REAL = "encoding=real algorithm=openai_es"
MAZE = "experiment=maze stop.generations=null"
LARGE_MAZE = "environment.rows=60 environment.columns=90 environment.obstacles=700"
OWN = "environment=function environment.function=workloads:"
CODE = [str(Path(__file__).parent), str(Path(__file__).parents[2] / "docs" / "examples")]
ENCODING = {"cma_es": "real", "cma_mae": "real", "de": "real", "openai_es": "real"}


def cases(folder):
    for name in sorted(set(registry.names("algorithm")) - {"islands", "neat"}):
        for population in (10, 10_000):
            yield f"algorithm={name} encoding={ENCODING.get(name, 'sign')} algorithm.population={population}"
    for name in ("byte", "real", "sign", "ternary"):
        for network in ("4", "[256,256]"):
            yield f"encoding={name} agent.hidden={network}"
    for size in (4, 64):
        yield f"algorithm=islands algorithm.islands={size}"
        yield f"environment=pendulum algorithm=neat algorithm.population={40 * size}"
        for agent in ("rnn", "plastic"):
            yield f"environment=pendulum agent={agent} agent.hidden={size} {REAL}"
    for name in ("cartpole", "pendulum", "mountain_car"):
        for population in (10, 10_000):
            yield f"environment={name} {REAL} algorithm.population={population}"
    yield f"environment=cartpole {REAL} episodes=100"
    yield "environment=cartpole encoding=real algorithm=random_search algorithm.population=1000"
    for extra in ("", "algorithm.population=10", "algorithm.population=10000", "agent.lamarckian=true", LARGE_MAZE):
        yield f"{MAZE} {extra}"
    yield f"{MAZE} agent=mlp"
    yield f"{MAZE} agent=mlp {LARGE_MAZE}"
    for extra in ("agent.hidden=4", "agent.hidden=[256,256]", "environment.id=FrozenLake-v1 agent=q_learner"):
        yield f"environment=gymnasium encoding=real {extra}"
    for population in (10, 10_000):
        yield f"environment=function environment.size=1000 algorithm.population={population}"
        yield f"environment=workloads:Homing {REAL} algorithm.population={population}"
    for population in (10, 1000):
        yield f"environment=double_pole agent=rnn environment.velocities=false {REAL} algorithm.population={population}"
        yield f"environment=pendulum agent=python {REAL} algorithm.population={population}"
        yield f"environment=deap environment.toolbox=deap_salesman:toolbox algorithm.population={population}"
    yield from ("environment=pendulum", "environment=pendulum validation=0", "experiment=unemi_plastic")
    for size in (10, 1000):
        yield f"{OWN}bowl environment.size={size}"
        yield f"{OWN}bowl environment.size={size} algorithm=de"
        yield f"{OWN}bowl environment.size={size} environment.timeout=10"
        yield f"{OWN}noisy_bowl environment.size={size} environment.noisy=true"
        yield f"{OWN}count environment.size={size} environment.bits=true"
        yield f"{OWN}tour environment.variables={{order:{{permutation:{size}}}}}"
        variables = f"{{x:{{low:-1,high:1,size:{size}}},n:{{low:0,high:20,integer:true}},kind:{{choices:[a,b]}}}}"
        yield f"{OWN}mixed environment.variables={variables} environment.constraints=[excess]"
        for name in ("nsga2", "nsga3", "map_elites", "cma_mae"):
            yield f"{OWN}three environment.size={size} environment.measures=[a,b,c] algorithm={name}"
    for rows in (100, 100_000):
        workloads.write_table(path := Path(folder, f"{rows}.csv"), rows)
        yield f"environment=regression environment.file={path}"


def _in_python(line):
    """Work (steps, or evaluations of a function), seconds, seconds in rollouts, and megabytes."""
    import evoloom
    from evoloom.evolution.assembly import Assembly
    from evoloom.kernels.routines import working_seconds

    sys.path += CODE
    (experiment,) = evoloom.compose(*line.split())
    kind, inside, marks = type(Assembly(experiment).problem.evaluator), [], []
    name = "live" if hasattr(kind, "live") else "evaluate"
    rollout = getattr(kind, name)

    def timed(*args):
        started = working_seconds()
        outcome = rollout(*args)
        inside.append(working_seconds() - started)
        return outcome

    class Marker(evoloom.Callback):
        def on_generation(self, progress):
            marks.append(len(inside))

    setattr(kind, name, timed)
    run = evoloom.run(experiment, callbacks=[Marker()])
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return run.steps or run.evaluations, run.seconds, sum(inside[: marks[-1]]), megabytes


def _rate(done):
    return sum((result["steps"] or result["evaluations"]) / result["seconds"] for result in done.results)


def breadth():
    yield "Overrides", "Python", "Command", "Sweep", "Outside rollouts", "Peak MB", "Start and end, s"
    os.environ["PYTHONPATH"] = os.pathsep.join(CODE)
    with tempfile.TemporaryDirectory() as folder:
        for case in cases(folder):
            line = f"{case} stop.seconds=0.7"
            work, seconds, inside, megabytes = apart(_in_python, line)
            lone, swept = command(f"run {line} workers=1"), command(f"run {line} runs=2 workers=2 report=false")
            rates = map(millions, (work / seconds, _rate(lone), _rate(swept)))
            name = case.replace(LARGE_MAZE, "(60 × 90)").replace(MAZE, "experiment=maze").replace(folder, ".").strip()
            around = lone.seconds - lone.total("seconds")
            yield f"`{name}`", *rates, f"{1 - inside / seconds:.0%}", f"{megabytes:.0f}", f"{around:.1f}"


def growth():
    yield "Ten times the", "From", "Time", "Peak memory"
    acrobot = "encoding=real stop.generations=20"
    for name, line, base in (
        ("population", f"{acrobot} algorithm.population={{}}", 2000),
        ("genes", f"{acrobot} agent.hidden={{}}", 1000),
        ("generations", "algorithm.population=10 stop.generations={}", 20_000),
        ("steps in a life", "experiment=maze stop.generations=2 environment.life={}", 400_000),
        ("cells in a maze", "experiment=maze stop.generations=20 environment.rows=30 environment.columns={}", 90),
    ):
        apart(_in_python, line.format(base))  # so that neither has to compile
        small, large = (apart(_in_python, line.format(size)) for size in (base, 10 * base))
        key = line.split()[-1].format(base)
        yield name, f"`{key}`", f"{large[1] / small[1]:.1f} times", f"{small[3]:.0f} to {large[3]:.0f} MB"
