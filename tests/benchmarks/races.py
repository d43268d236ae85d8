"""evoloom against its peers, on the same work in the same process, on one core."""

import dataclasses
import functools
import itertools
import tempfile

from timing import apart, millions, race

GYMNAX = {"cartpole": "CartPole-v1", "pendulum": "Pendulum-v1", "mountain_car": "MountainCar-v0"}


def ours(line):
    """A runner that times the whole of ``evoloom.run``: assembly, evolution and the held-out episodes."""
    import evoloom

    (experiment,) = evoloom.compose(*line.split())

    def runner(seed):
        run = evoloom.run(dataclasses.replace(experiment, seed=seed))
        return run.best_fitness, run.steps

    return runner


def _acrobot(hidden, population):
    from peers import deap_loop, jax_acrobot

    sizes = {"hidden": hidden, "population": population}
    line = f"experiment=acrobot_ga agent.hidden={hidden} algorithm.population={population}"
    usual = race(functools.partial(deap_loop.run, **sizes, evaluations=200), rounds=1)
    return *race(ours(line), functools.partial(jax_acrobot.run, **sizes), rounds=9), *usual


def _swept(runs):
    """A whole sweep on one worker, with that worker's start and the runs' folders."""
    from peers import jax_acrobot

    import evoloom

    points = evoloom.compose("experiment=acrobot_ga", "agent.hidden=16", "algorithm.population=10")

    def mine(_):
        with tempfile.TemporaryDirectory() as out:
            done = evoloom.sweep(points, out=out, runs=runs, workers=1, progress=False)
            return None, sum(summary.steps for summary in done.summaries)

    return race(mine, functools.partial(jax_acrobot.run, hidden=16, population=10), rounds=2)


def _maze():
    from peers import jax_maze

    return race(ours("experiment=maze"), functools.partial(jax_maze.run, generations=100))


def _deep(encoding):
    from peers import jax_acrobot

    line = f"agent.hidden=[256,256] encoding={encoding} algorithm=elitist_ga stop.evaluations=10000"
    theirs = functools.partial(jax_acrobot.run_deep, evaluations=2000, real=encoding == "real")
    return race(ours(line), theirs, rounds=3)


def papers():
    yield "Work", "evoloom", "JAX", "Times JAX", "DEAP and Gymnasium"
    for hidden, population in ((128, 50), (16, 10)):
        mine, jax, usual = apart(_acrobot, hidden, population)
        name = f"Acrobot GA, {hidden} units, {population} individuals"
        yield name, millions(mine), millions(jax), f"{mine / jax:.1f}", millions(usual)
    contests = {
        "The same, 160 runs in a sweep": (_swept, 160),
        "Maze, 100 learners": (_maze,),
        "Acrobot GA, 2 layers of 256 units, ±1 weights": (_deep, "sign"),
        "Acrobot GA, 2 layers of 256 units, real weights": (_deep, "real"),
    }
    for name, contest in contests.items():
        mine, jax = apart(*contest)
        yield name, millions(mine), millions(jax), f"{mine / jax:.1f}", ""


def _evosax(task, agent, population, generations):
    """Our rate, that of the peer's faster layout, and ours in float32 if the agent has that."""
    from peers import evosax_tasks

    line = f"environment={task} agent={agent} agent.scaling=false algorithm=openai_es episodes=1 validation=0 "
    line += f"algorithm.population={population} stop.evaluations={population * generations}"
    theirs = functools.partial(evosax_tasks.run, task=GYMNAX[task], agent=agent, population=population)
    layouts = (functools.partial(theirs, generations=generations, axis=axis) for axis in (0, -1))
    single = [ours(f"{line} agent.precision=float32")] if agent == "mlp" else []
    mine, first, last, *single = race(ours(line), *layouts, *single)
    return mine, max(first, last), *single


def evosax():
    yield "Task", "Agent", "Population", "evoloom", "evosax and gymnax", "Times", "Times, in float32"
    rows = [*((task, "mlp") for task in GYMNAX), *itertools.product(("cartpole", "pendulum"), ("rnn", "plastic"))]
    for (task, agent), (population, generations) in itertools.product(rows, ((64, 1000), (4096, 30))):
        mine, theirs, *single = apart(_evosax, task, agent, population, generations)
        times = f"{mine / theirs:.1f}", f"{single[0] / theirs:.1f}" if single else ""
        yield f"`{task}`", f"`{agent}`", f"{population:,}", millions(mine), millions(theirs), *times


def _genoxide(name):
    from peers import genoxide_functions

    import evoloom
    from evoloom_plugins.environments.function import Function

    case = genoxide_functions.CASES[name]
    (experiment,) = evoloom.compose(*f"environment=function {case.line} stop.evaluations={case.evaluations}".split())
    environment = Function(case.function, batched=True, **case.settings)

    def mine(seed):
        run = evoloom.run(dataclasses.replace(experiment, environment=environment, seed=seed))
        return run.best_fitness, run.evaluations

    mine, *theirs = race(mine, *(functools.partial(genoxide_functions.run, case, peer) for peer in case.peers))
    return mine, max(theirs)


def genoxide():
    from peers import genoxide_functions

    yield "Thousand evaluations a second", "evoloom", "genoxide", "Times"
    for name in genoxide_functions.CASES:
        mine, theirs = apart(_genoxide, name)
        yield name, f"{mine / 1e3:,.0f}", f"{theirs / 1e3:,.0f}", f"{mine / theirs:.2f}"


def _stock(name, generations):
    """The bare loop replays the actions of our run, so that both simulate the same episodes."""
    import gymnasium

    line = f"environment=gymnasium environment.id={name} agent=mlp algorithm=elitist_ga episodes=1 heldout_episodes=1"
    runner, tape = ours(f"{line} stop.generations={generations}"), []

    class Recorder(gymnasium.Wrapper):
        def reset(self, *, seed=None, options=None):
            tape.append((seed, actions := []))
            self.actions = actions
            return self.env.reset(seed=seed)

        def step(self, action):
            self.actions.append(action)
            return self.env.step(action)

    make = gymnasium.make
    gymnasium.make = lambda *args, **options: Recorder(make(*args, **options))
    runner(0)
    gymnasium.make, env = make, make(name)
    steps = sum(len(actions) for _, actions in tape)  # also those that only find the inputs' scales

    def bare(_):
        for seed, actions in tape:
            env.reset(seed=seed)
            for action in actions:
                env.step(action)
        return None, steps

    return race(lambda _: (runner(0)[0], steps), bare, rounds=3)


def gymnasium():
    yield "Task", "evoloom", "Bare `env.step`", "Share"
    tasks = {"CartPole-v1": 25, "Pendulum-v1": 8, "FrozenLake-v1": 100, "LunarLander-v3": 10, "Hopper-v5": 5}
    for name, generations in tasks.items():
        mine, bare = apart(_stock, name, generations)
        yield f"`{name}`", millions(mine), millions(bare), f"{mine / bare:.0%}"
