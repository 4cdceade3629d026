"""SciPy's sparse arrays."""

import numpy as np
import pytest
import scipy.sparse as sp

import fsel


@pytest.fixture(scope="module")
def counts():
    """Mostly zeros, and classes that follow columns 7 and 30."""
    rng = np.random.default_rng(0)
    x = rng.integers(1, 4, size=(600, 40)) * (rng.random((600, 40)) < 0.15)
    return x, (x[:, 7] > 0) | (x[:, 30] > 1)


@pytest.mark.parametrize("kind", [sp.csr_array, sp.csc_array, sp.coo_array, sp.lil_array, sp.csr_matrix])
@pytest.mark.parametrize("dtype", [np.float32, np.int64])
def test_any_format_gives_the_result_of_the_dense_array(kind, dtype, counts):
    x, y = counts
    result = fsel.select(kind(x.astype(dtype)), y, criterion="cmim", k=2)
    assert result.indices == [7, 30]
    assert result.steps == fsel.select(x, y, criterion="cmim", k=2).steps
    np.testing.assert_array_equal(result.transform(kind(x)).toarray(), x[:, [7, 30]])


def test_a_matrix_too_large_to_be_dense_stays_sparse():
    # As doubles it would take 32 GB.
    rng = np.random.default_rng(0)
    y = rng.random(20_000) < 0.1
    noise = sp.random_array((20_000, 200_000), density=5e-5, rng=rng)
    x = sp.hstack([noise, sp.csr_array((y ^ (rng.random(20_000) < 0.02))[:, np.newaxis])], format="csr")
    selector = fsel.Selector("rank", k=1, max_memory="1G").fit(x, y)
    assert selector.get_support(indices=True) == [200_000]
    assert sp.issparse(selector.transform(x))


def test_transform_rebuilds_a_product(counts):
    x, _ = counts
    centred = x - x.mean(axis=0)
    product = centred[:, [3]] * centred[:, [9]]
    result = fsel.select(sp.csr_array(x), product, search="rank", criterion="pearson", products=1, k=1)
    np.testing.assert_allclose(result.transform(sp.csr_array(x)).toarray(), product, atol=1e-12)


def test_indices_outside_the_shape_are_an_error(counts):
    x, y = counts
    for index in (-1, 40):
        damaged = sp.csr_array(x)
        damaged.indices[5] = index
        with pytest.raises(ValueError, match="`table`"):
            fsel.select(damaged, y)
