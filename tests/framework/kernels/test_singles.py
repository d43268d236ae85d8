import numba
import numpy as np
import pytest

from evoloom.kernels import simd, singles
from evoloom.lanes import load32, look_up, look_up_signed, store32


@pytest.mark.parametrize("features", [["+avx512f"], ["+avx2"], []])
@pytest.mark.parametrize("entry", [look_up, look_up_signed])
def test_each_instruction_set_looks_up_the_same_entries(features, entry, monkeypatch):
    def look_up_each_digit(numbers, found):
        for digit in range(8):
            store32(found, 16 * digit, entry(numbers, 0, digit, load32(numbers, 16)))

    if not set(features) <= set(simd.features(numba.core.registry.cpu_target.target_context)):
        pytest.skip("this processor lacks it")
    monkeypatch.setattr(singles, "features", lambda context: features)
    rng = np.random.default_rng(0)
    words, entries = rng.integers(2**32, size=16, dtype=np.uint32), rng.normal(size=16).astype(np.float32)
    if entry is look_up_signed:
        entries[8:] = -entries[:8]
    expected = [entries[int(f"{word:08x}"[7 - digit], 16)] for digit in range(8) for word in words]
    for function in (look_up_each_digit, numba.njit(look_up_each_digit)):
        function(np.concatenate([words.view(np.float32), entries]), found := np.zeros(128, np.float32))
        assert found.tolist() == expected
