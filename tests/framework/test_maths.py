import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from evoloom import lanes, maths
from evoloom.kernels.compiler import kernel
from evoloom.lanes import load, store


def everything(x, out):
    for row in range(len(x)):
        value = load(x, row)
        sine, cosine = maths.sincos(value)
        store(out, 5 * row, sine)
        store(out, 5 * row + 1, cosine)
        store(out, 5 * row + 2, maths.exp(value))
        store(out, 5 * row + 3, maths.tanh(value))
        store(out, 5 * row + 4, maths.wrap(value))


def compiled(values):
    x = np.resize(np.asarray(values, float), (len(values) // lanes.LANES + 1, lanes.LANES))
    out = np.empty((5 * len(x), lanes.LANES))
    kernel(everything)(x, out)
    return [out[at::5].ravel()[: len(values)] for at in range(5)]


def ulps(ours, exact):
    return np.max(np.abs(ours - exact) / np.spacing(np.abs(exact)))


@pytest.mark.parametrize("reach", [1e-8, 0.5, 30.0, 700.0])
def test_kernels_agree_with_numpy_to_a_few_units_in_the_last_place(reach):
    x = np.random.default_rng(0).uniform(-reach, reach, 100_000)
    sine, cosine, exp, tanh, _ = compiled(x)
    assert ulps(exp, np.exp(x)) <= 4
    assert ulps(tanh, np.tanh(x)) <= 8
    assert np.abs(sine - np.sin(x)).max() < 4e-16 * min(reach, 1)
    assert np.abs(cosine - np.cos(x)).max() < 4e-16


@given(st.floats(-1e6, 1e6))
def test_angles_up_to_a_million(x):
    sine, cosine, _, _, wrapped = (part[0] for part in compiled([x]))
    assert (sine, cosine) == pytest.approx((np.sin(x), np.cos(x)), abs=1e-14)
    assert abs(wrapped) <= np.pi + 1e-9
    assert np.sin(wrapped) == pytest.approx(np.sin(x), abs=1e-9)


@given(st.floats(-700, 700))
def test_python_gives_what_the_kernel_gives(x):
    plain = [*maths.sincos(x), maths.exp(x), maths.tanh(x)]
    assert plain == pytest.approx([part[0] for part in compiled([x])][:4], rel=1e-13, abs=1e-15)


def test_extremes_saturate_and_nan_stays():
    _, _, exp, tanh, _ = compiled([-np.inf, -1e9, 1e9, np.inf, np.nan])
    assert exp[:2].tolist() == [0, 0]
    assert np.isfinite(exp[2:4]).all()
    assert tanh[:4].tolist() == [-1, -1, 1, 1]
    assert np.isnan([exp[4], tanh[4]]).all()


def shuffle(table, places, out):
    lanes.deposit(table, load(places, 1), load(places, 0))
    lanes.fetch(table, load(places, 0), out, 0)
    lanes.scatter(table, load(places, 1), 2, load(out, 1))
    store(out, 4, lanes.gather(table, load(places, 0), 1))


@given(st.integers(0, 1000), st.integers(4, 40))
def test_compiled_look_ups_equal_their_numpy_definitions(seed, rows):
    rng = np.random.default_rng(seed)
    table, places = rng.random((rows, lanes.LANES)), rng.integers(rows - 3, size=(2, lanes.LANES)).astype(float)
    plain, fast = ([table.copy(), places, np.zeros((5, lanes.LANES))] for _ in range(2))
    shuffle(*plain)
    kernel(shuffle)(*fast)
    assert all(map(np.array_equal, plain, fast))


def test_split_is_splitmix64():
    """The first outputs for seed 1234567 of Vigna's reference program."""
    expected = [6457827717110365317, 3203168211198807973, 9817491932198370423]
    assert [maths.split(1234567, index) for index in range(3)] == expected


def test_draws_are_uniform_along_a_stream_and_across_streams():
    along = [maths.uniform(7, index) for index in range(3000)]
    across = [maths.uniform(key, 0) for key in range(3000)]
    assert min(stats.kstest(draws, "uniform").pvalue for draws in (along, across)) > 0.001
