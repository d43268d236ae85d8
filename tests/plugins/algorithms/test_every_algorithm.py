"""What all twelve must do under awkward scores, sizes and genes."""

import dataclasses
import io

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from evoloom import Mismatch, registry
from evoloom.storage.checkpoint import section
from evoloom_plugins.encodings.byte import Byte
from evoloom_plugins.encodings.ternary import Ternary
from plugins.algorithms.searching import REAL, SIGN, Search, solve, sphere

pytestmark = pytest.mark.filterwarnings("error")

ANY_GENES = ["deap", "elitist_ga", "es", "fast_ea", "map_elites", "nsga2", "random_search", "rank_thirds_ga"]
REAL_ONLY = ["cma_es", "de", "openai_es"]
ALGORITHMS = {name: registry.load("algorithm", name)() for name in [*ANY_GENES, *REAL_ONLY, "pbil"]}
ALGORITHMS["diagonal"] = dataclasses.replace(ALGORITHMS["cma_es"], covariance="diagonal")
CASES = [(name, REAL) for name in [*ANY_GENES, *REAL_ONLY, "diagonal"]]
CASES += [(name, encoding) for name in [*ANY_GENES, "pbil"] for encoding in (SIGN, Ternary(), Byte())]
every_case = pytest.mark.parametrize(
    ("name", "encoding"), CASES, ids=lambda x: x if isinstance(x, str) else repr(x)[:4]
)
every_algorithm = pytest.mark.parametrize("name", ALGORITHMS)


def search_by(name, encoding=None, genes=6, population=11, **facts):
    algorithm = dataclasses.replace(ALGORITHMS[name], population=population)
    encoding = encoding or (SIGN if name == "pbil" else REAL)
    return Search(algorithm, encoding, genes, measures=("value", "other"), **facts)


def two_measures(genomes):
    return np.column_stack([sphere(genomes), genomes[:, 0]])


def as_bytes(state):
    return [(np.shape(value), np.asarray(value).dtype, np.asarray(value).tobytes()) for value in state]


def stored(state):
    np.savez(file := io.BytesIO(), **{f"state/{name}": value for name, value in state._asdict().items()})
    return type(state)(**section(np.load(io.BytesIO(file.getvalue())), "state"))


@every_case
@pytest.mark.parametrize(("genes", "noisy"), [(1, False), (7, False), (1, True), (7, True)])
def test_awkward_scores_still_give_whole_generations_of_proper_genes(name, encoding, genes, noisy):
    search, rng = search_by(name, encoding, genes, bounded=True, noisy=noisy), np.random.default_rng(1)
    nothing, flat = np.full((11, 2), np.nan), np.ones((11, 2))
    holes = [np.where(rng.random((11, 2)) < share, np.nan, rng.random((11, 2))) for share in (0.8, 0.3, 0.0, 0.3)]
    for measures in [nothing, *holes, nothing, nothing, flat, flat, flat * [1, np.inf], *holes]:
        genomes = search.ask()
        assert genomes.shape == (11, genes)
        assert genomes.dtype == encoding.sample((1, 1), rng).dtype
        assert np.isfinite(genomes).all() if encoding is REAL else np.isin(genomes, encoding.alleles()).all()
        search.tell(genomes, measures).archive()


@every_algorithm
@pytest.mark.parametrize("noisy", [False, True])
def test_a_stored_state_goes_on_with_the_same_bits_and_no_argument_changes(name, noisy):
    unbroken, broken = search_by(name, noisy=noisy), search_by(name, noisy=noisy)
    for _ in range(6):
        unbroken.run(two_measures, 1)
        broken.state = stored(broken.state)
        for value in broken.state:
            if isinstance(value, np.ndarray):
                value.flags.writeable = False
        genomes = broken.ask()
        genomes.flags.writeable = False
        broken.tell(genomes, two_measures(genomes))
        assert as_bytes(broken.state) == as_bytes(unbroken.state)


@pytest.mark.parametrize(("name", "genes"), [("cma_es", 200), ("diagonal", 12_000), ("openai_es", 12_000)])
def test_blas_threads_change_no_bit(name, genes):
    states = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            states.append(as_bytes(search_by(name, genes=genes, population=101).run(two_measures, 3).state))
    assert states[0] == states[1]


@pytest.mark.parametrize(("name", "encoding"), [*((name, SIGN) for name in REAL_ONLY), ("pbil", REAL)])
def test_unsuitable_genes_are_refused(name, encoding):
    with pytest.raises(Mismatch, match=r"needs (real|discrete) genes"):
        search_by(name, encoding)


@pytest.mark.parametrize("name", sorted(set(ALGORITHMS) - {"random_search"}))
def test_a_minimised_measure_falls_past_a_region_of_nan(name):
    def cost(x):
        total = np.where(x[:, 0] > 0.5, np.nan, x.sum(axis=1))
        return np.column_stack([total, x[:, 1] > 0])

    encoding, settings = SIGN if name == "pbil" else REAL, {"measures": ["cost", "side"], "batched": True}
    run = solve(ALGORITHMS[name], encoding, {"evaluations": 6000}, minimise=True, function=cost, size=20, **settings)
    assert run.invalid > 0
    assert run.best_fitness < -14  # the least is -20; the best of 6,000 random genomes of real genes is near -10


@pytest.mark.parametrize("name", sorted(set(ALGORITHMS) - {"deap", "pbil", "openai_es", "cma_es", "diagonal"}))
def test_where_scores_vary_the_best_is_scored_again_and_luck_does_not_last(name):
    search = search_by(name, population=21, noisy=True)
    genomes = search.ask()
    search.tell(genomes, two_measures(genomes) + np.eye(21, 2) * [1000, 0])
    assert (search.ask() == genomes[0]).all(axis=1).any()
    search.run(two_measures, 1)
    assert not any(np.any(np.abs(value - 1000.0) < 100) for value in search.state)


@pytest.mark.parametrize("name", ["de", "deap", "fast_ea", "map_elites", "nsga2"])
def test_bounded_genes_do_not_drift_out_of_their_range(name):
    search = search_by(name, bounded=True).run(lambda genomes: np.ones((11, 2)), 200)
    assert np.abs(search.genomes).max() <= 1


@pytest.mark.parametrize("name", sorted(set(ALGORITHMS) - {"pbil", "random_search"}))
def test_what_learning_changed_is_inherited(name):
    search = search_by(name, lamarckian=True)
    for _ in range(30):
        learned = search.ask()
        learned[:, 1] = 5.0
        search.tell(learned, two_measures(learned))
    assert np.median(search.ask()[:, 1]) == pytest.approx(5.0, abs=0.5)
