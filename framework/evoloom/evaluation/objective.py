"""The evaluator of a function of the parameters."""

import functools
import hashlib
import time
from collections import OrderedDict
from collections.abc import Callable, Sequence

import numpy as np

from evoloom.arrays import Floats
from evoloom.evaluation.calling import Called, Caller, joined
from evoloom.evaluation.evaluator import Evaluator, Outcome, episode_stream
from evoloom.evaluation.scaling import Trial
from evoloom.roles.objective import Objective

SLOW_SECONDS = 1e-4  # a row. Looking one up then adds a tenth at most,
SLOW_SECONDS_PER_PARAMETER = 1e-7  # with this for its digest.
KNOWN_BYTES = 2**25  # for known scores, after which the longest unused go
ENTRY_BYTES = 250  # for each, besides its measures


@functools.lru_cache(maxsize=4)
def _no_lives(count: int) -> tuple[Floats, Floats]:
    """The tallies and learned parameters of individuals that take no steps."""
    return np.broadcast_to(0.0, (count, 1)), np.empty((count, 0))


class ObjectiveEvaluator(Evaluator):
    """Calls a function of the parameters. A row that fails is NaN, and a slow row that is known is not scored again."""

    name = "function"

    def __init__(self, task: Objective) -> None:
        self.task, self.literal = task, task.literal
        self._call: Callable[[Floats, Sequence[int], int], Called] = Caller(task)
        if task.timeout is not None:
            from evoloom.evaluation.time_limit import LimitedCaller

            self._call = self._limited = LimitedCaller(task, task.timeout)
        self._known: OrderedDict[bytes, bytes] = OrderedDict()
        self._remembers, self._slow, self._repeats = False, True, not task.changes
        self._seconds, self._rows = 0.0, 0  # since the speed was last judged

    def remember(self, on: bool) -> None:
        self._remembers = on

    def close(self) -> None:
        if self.task.timeout is not None:
            self._limited.close()

    def evaluate(self, parameters: Floats, first: int, trial: Trial) -> Outcome:
        count, world = len(parameters), episode_stream(trial)
        numbers = range(first, first + count)
        values, failed, traceback, _ = self._episode(parameters, numbers, world)
        if trial.episodes > 1:
            for episode in range(1, trial.episodes):
                called = self._episode(parameters, numbers, world + episode)
                values, failed, traceback = (
                    values + called.values,
                    failed + called.failed,
                    traceback or called.traceback,
                )
            # A row that fails in several episodes is still one evaluation.
            values, failed = values / trial.episodes, min(failed, int(np.isnan(values).all(axis=1).sum()))
        return Outcome(values, *_no_lives(count), failed, traceback)

    def _episode(self, parameters: Floats, numbers: Sequence[int], seed: int) -> Called:
        if self.task.batched:
            return self._isolating(parameters, numbers, seed)
        if self.task.timeout is not None or (self._slow and self.task.evaluate_one):
            rows = range(len(parameters))
            called = joined([self._unknown(parameters[at : at + 1], numbers[at : at + 1], seed) for at in rows])
        else:
            called = (self._unknown if self._slow else self._timed)(parameters, numbers, seed)
        if self._rows:
            self._slow = self._seconds > self._rows * (SLOW_SECONDS + SLOW_SECONDS_PER_PARAMETER * parameters.shape[1])
            self._seconds, self._rows = 0.0, 0
        return called

    def _unknown(self, parameters: Floats, numbers: Sequence[int], seed: int) -> Called:
        """Score the rows that are not known, and keep their scores. Failures may pass, and are not kept."""
        if not self._repeats:
            return self._timed(parameters, numbers, seed)
        # Without its padding, a row of any length has one key.
        keys = [hashlib.blake2b(row.tobytes().rstrip(b"\0"), digest_size=16).digest() for row in parameters]
        values, new = np.empty((len(keys), len(self.task.measures))), []
        for at, key in enumerate(keys):
            if self._remembers and key in self._known:
                values[at] = np.frombuffer(self._known[key])
                self._known.move_to_end(key)
            else:
                new.append(at)
        if not new:
            return Called(values)
        called = self._timed(parameters[new], [numbers[at] for at in new], seed)
        values[new] = called.values
        for at, valid in zip(new, (called.values == called.values).all(axis=1).tolist(), strict=True):
            if valid and self._repeats:
                self._known[keys[at]] = values[at].tobytes()
        while len(self._known) * (ENTRY_BYTES + values[0].nbytes) > KNOWN_BYTES:
            self._known.popitem(last=False)
        return called._replace(values=values)

    def _timed(self, parameters: Floats, numbers: Sequence[int], seed: int) -> Called:
        started = time.perf_counter()
        called = self._isolating(parameters, numbers, seed)
        self._seconds += time.perf_counter() - started
        self._rows += len(parameters)
        self._repeats &= not called.draws
        return called

    def _isolating(self, parameters: Floats, numbers: Sequence[int], seed: int) -> Called:
        """Where rows fail together, find those at fault by halving."""
        called = self._call(parameters, numbers, seed)
        if not called.failed or len(parameters) == 1 or self.task.evaluate_one:
            return called
        halves = slice(len(parameters) // 2), slice(len(parameters) // 2, None)
        return joined([self._isolating(parameters[half], numbers[half], seed) for half in halves])
