import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare, kstest, norm

from evoloom import Block, Layout
from evoloom_plugins.encodings.byte import Byte
from evoloom_plugins.encodings.real import Real
from evoloom_plugins.encodings.sign import Sign
from evoloom_plugins.encodings.ternary import Ternary

BYTES = [Byte(gray, mutation) for gray in (False, True) for mutation in ("gaussian", "bit", "uniform")]
DISCRETE = [Sign(), Ternary(), *BYTES]
generators = st.integers(0, 2**32).map(np.random.default_rng)
STEPS = Layout([Block("step", (1,), 0, 255)])


@st.composite
def layouts(draw):
    ranges = draw(
        st.lists(st.tuples(st.floats(-100, 100), st.floats(0.01, 100), st.booleans()), min_size=1, max_size=3)
    )
    return Layout([Block(f"b{at}", (2,), low, low + span, bounded) for at, (low, span, bounded) in enumerate(ranges)])


def every_allele(encoding, layout):
    return encoding.alleles()[:, None].repeat(layout.size, axis=1)


@given(st.sampled_from([*DISCRETE, Real()]), layouts(), generators)
def test_a_sample_decodes_within_its_ranges_and_encodes_back(encoding, layout, rng):
    genomes = encoding.sample((20, layout.size), rng)
    genomes.flags.writeable = False
    parameters = encoding.decode(genomes, layout)
    parameters.flags.writeable = False
    assert parameters.dtype == np.float64
    assert ((layout.low - 1e-12 <= parameters) & (parameters <= layout.high + 1e-12)).all()
    assert encoding.encode(parameters, layout).dtype == genomes.dtype
    assert np.allclose(encoding.encode(parameters, layout), genomes, rtol=0, atol=1e-9)


@given(st.sampled_from(DISCRETE), layouts())
def test_alleles_decode_to_even_steps_from_low_to_high(encoding, layout):
    steps = np.sort(encoding.decode(every_allele(encoding, layout), layout), axis=0)
    assert np.allclose(steps, np.linspace(layout.low, layout.high, len(steps)), rtol=0, atol=1e-11)


@given(st.sampled_from(DISCRETE), layouts(), generators)
def test_encoding_finds_the_nearest_allele_even_out_of_range(encoding, layout, rng):
    parameters = layout.low + (layout.high - layout.low) * rng.uniform(-1, 2, (20, layout.size))
    nearest = np.abs(encoding.decode(every_allele(encoding, layout), layout)[:, None] - parameters).min(axis=0)
    assert np.allclose(np.abs(encoding.decode(encoding.encode(parameters, layout), layout) - parameters), nearest)


@given(st.sampled_from(DISCRETE), st.integers(0, 500), generators)
def test_mutation_stays_within_the_alleles(encoding, count, rng):
    genes = encoding.sample((1, count), rng)[0]
    genes.flags.writeable = False
    mutants = encoding.mutate(genes, rng)
    assert (mutants.shape, mutants.dtype) == (genes.shape, genes.dtype)
    assert np.isin(mutants, encoding.alleles()).all()


@pytest.mark.parametrize("encoding", DISCRETE, ids=repr)
def test_samples_are_uniform(encoding):
    values, counts = np.unique(encoding.sample((100, 300), np.random.default_rng(0)), return_counts=True)
    assert values.tolist() == sorted(encoding.alleles())
    assert chisquare(counts).pvalue > 0.001


@pytest.mark.parametrize(
    ("encoding", "gene", "mutants"),
    [
        (Sign(), 1, [-1]),
        (Sign(), -1, [1]),
        (Ternary(), -1, [0, 1]),
        (Ternary(), 0, [-1, 1]),
        (Ternary(), 1, [-1, 0]),
        (Byte(mutation="bit"), 5, [1, 4, 7, 13, 21, 37, 69, 133]),
        (Byte(mutation="uniform"), 5, list(range(256))),
    ],
)
def test_mutants_are_equally_likely(encoding, gene, mutants):
    genes = np.full(20_000, gene, encoding.alleles().dtype)
    values, counts = np.unique(encoding.mutate(genes, np.random.default_rng(0)), return_counts=True)
    assert values.tolist() == mutants
    assert len(values) == 1 or chisquare(counts).pvalue > 0.001


@pytest.mark.parametrize("gray", [False, True])
def test_gaussian_bytes_move_by_rounded_clipped_noise(gray):
    encoding = Byte(gray, sigma=100)
    genes = encoding.encode(np.full((50_000, 1), 60.0), STEPS)[:, 0]
    steps = encoding.decode(encoding.mutate(genes, np.random.default_rng(0))[:, None], STEPS)[:, 0]
    chances = np.diff(norm.cdf([-np.inf, *np.arange(255) + 0.5, np.inf], 60, 100))
    assert chisquare(np.bincount(steps.astype(int)), 50_000 * chances).pvalue > 0.001


def test_gray_code_is_the_reflected_one():
    code = [0]
    for bit in range(8):
        code += [word + 2**bit for word in reversed(code)]
    genes = Byte(gray=True).encode(np.arange(256.0)[:, None], STEPS)[:, 0]
    assert genes.tolist() == code
    assert (np.bitwise_count(genes[1:] ^ genes[:-1]) == 1).all()


def test_real_genes_start_uniform_and_mutate_normally():
    rng = np.random.default_rng(0)
    genes = Real().sample((1, 20_000), rng)[0]
    assert kstest(genes, "uniform", (-1, 2)).pvalue > 0.001
    assert kstest((Real(sigma=0.2).mutate(genes, rng) - genes) / 0.2, "norm").pvalue > 0.001


def test_real_genes_leave_their_range_only_in_an_unbounded_block():
    layout = Layout([Block("held", (2,), 0, 10, bounded=True), Block("free", (2,), 0, 10)])
    assert Real().decode(np.array([[-3.0, 3.0, -3.0, 3.0]]), layout).tolist() == [[0, 10, -10, 20]]
