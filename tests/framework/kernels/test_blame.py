"""Each mistake is compiled for real. Its line ends in `# here`."""

import inspect

import numpy as np
import pytest
from gymnasium.spaces import Box

from evoloom import CompiledTask, DerivedEnv, EvoloomError
from evoloom.kernels import compiler
from evoloom.kernels.blame import blame
from evoloom.maths import clip

SPEEDS = {"walk": 1.0}


def a_list(state, action, world, key):
    both = [state[0], action[0]]  # here
    return (both[0],), 0.0, False


def a_dict(state, action, world, key):
    return ({"x": state[0]}["x"],), 0.0, False  # here


def a_global_dict(state, action, world, key):
    return (SPEEDS["walk"],), 0.0, False  # here


def a_new_array(state, action, world, key):
    forces = np.zeros(3)  # here
    return (forces[0],), 0.0, False


def an_unknown_name(state, action, world, key):
    if state[0] > 5:
        return (speed,), 0.0, False  # noqa: F821  # here
    return state, 0.0, False


def a_wrong_type(state, action, world, key):
    if state[0] > 5:
        return (state[0] * action,), 0.0, False  # here
    return state, 0.0, False


def a_wrong_type_for_our_maths(state, action, world, key):
    if state[0] > 5:
        return (clip(action, 0.0, 1.0),), 0.0, False  # here
    return state, 0.0, False


def two_lengths(state, action, world, key):
    if state[0] > 5:
        return (1.0, 2.0), 0.0, False  # here
    return state, 0.0, False  # here


def a_try(state, action, world, key):
    try:
        return (1 / state[0],), 0.0, False
    except ZeroDivisionError as error:  # noqa: F841  # here
        return state, 0.0, False


def a_with(state, action, world, key):
    with np.errstate(all="ignore"):  # here
        x = state[0]
    return (x,), 0.0, False


def a_generator(state, action, world, key):
    return (sum(x for x in state),), 0.0, False  # here


def an_import(state, action, world, key):
    import math  # here

    return (math.pi,), 0.0, False


def digits(x):
    return len(x.hex())  # here


def drag(x):
    if x > 5:
        return friction  # noqa: F821  # here
    return 0.0


def calls_digits(state, action, world, key):
    return (digits(state[0]),), 0.0, False


def calls_drag(state, action, world, key):
    return (drag(state[0]),), 0.0, False


def reset(world, key):
    return (1.0,)


def observe(state, world):
    return state


def message(step):
    box = Box(-1, 1, (1,))
    task = CompiledTask(observation_space=box, action_space=box, horizon=5, reset=reset, observe=observe, step=step)
    with pytest.raises(EvoloomError) as raised:
        DerivedEnv(task)
    return blame(raised.value.__cause__, compiler._compiled)


@pytest.mark.parametrize(
    ("step", "culprit", "cause"),
    [
        (a_list, None, "cannot make a list"),
        (a_dict, None, "cannot make a list, dict"),
        (a_global_dict, None, "cannot read SPEEDS"),
        (a_new_array, None, "or array"),
        (an_unknown_name, None, "speed is not defined"),
        (a_wrong_type, None, "no compiled mul(float64, UniTuple"),
        (a_wrong_type_for_our_maths, None, "UniTuple"),
        (two_lengths, None, "Every `return`"),
        (a_try, None, "`try` or `with`"),
        (a_with, None, "`try` or `with`"),
        (a_generator, None, "generator"),
        (an_import, None, "IMPORT_NAME"),
        (calls_digits, digits, "'hex'"),
        (calls_drag, drag, "friction is not defined"),
    ],
)
def test_a_mistake_is_reported_by_its_own_line(step, culprit, cause):
    lines, first = inspect.getsourcelines(culprit or step)
    sentence, source = message(step).split("\n")
    at = int(sentence.removeprefix(f"{__file__}, line ").partition(":")[0]) - first
    assert at >= 0 and lines[at].endswith("# here\n")
    assert cause in sentence
    assert source.strip() == lines[at].strip()


def test_an_error_that_names_no_place_keeps_its_cause():
    assert blame(ValueError("Cannot type this")) == "A kernel does not compile. Cannot type this."
