import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from threading import current_thread

import numpy as np
import pytest
from joblib import Parallel, delayed
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_info, threadpool_limits

from fisplug import TSKClassifier
from fisplug.backends import powers
from fisplug.backends.allocator import keep_freed_memory
from fisplug.backends.blas import BLAS
from fisplug.backends.selection import HOST
from fisplug.tiles import Tiler
from tests.support import table

CUBE = np.random.default_rng(0).random((80, 3, 50))


@pytest.mark.parametrize("exponent", [1, 2, 2.7, 31.28, 256])
@pytest.mark.parametrize("axes", [(0, 1, 2), (2, 0, 1)])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_tabulated_power_matches_the_c_library(exponent, axes, dtype, monkeypatch):
    monkeypatch.setattr(powers, "_has_avx512", lambda: False)
    base = dtype(CUBE**5).transpose(axes)
    base[0, 0, :3] = 0, 1, np.nan
    floor = float(dtype(1e-14 ** (1 / exponent)))
    result = powers.tabulated_power(base, exponent, floor)
    # One rounding of the base moves the power by `exponent` roundings.
    tolerance = (exponent + 3) * np.finfo(dtype).eps
    assert_allclose(result, np.maximum(np.float64(base), floor) ** exponent, rtol=tolerance)
    assert (result.dtype, result.strides) == (dtype, base.strides)


@pytest.mark.parametrize("steepness", [1, 1e3, 1e5])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_sparse_exp_gives_the_same_bits_as_the_dense_one(steepness, dtype, monkeypatch):
    monkeypatch.setattr(powers, "_has_avx512", lambda: False)
    exponents = dtype(-steepness * CUBE).transpose(2, 0, 1)
    exponents[0, 0] = 1, -np.inf, np.nan
    floor = 2 * float(np.log(np.finfo(dtype).eps))
    expected = np.exp(exponents.clip(floor, 0))
    assert_array_equal(powers.sparse_exp(exponents, floor), expected, strict=True)


@pytest.mark.parametrize("axis", [0, 1, -1, -2, -3])
@pytest.mark.parametrize("order", ["C", "F"])
def test_the_fast_namespace_means_what_numpy_means(axis, order):
    xp, a = HOST.xp, np.asarray(CUBE, order=order)
    assert_allclose(xp.vecdot(a, a + 1, axis=axis), np.vecdot(a, a + 1, axis=axis))
    for name in ("sum", "min", "max"):
        assert getattr(xp, name)(a) == getattr(np, name)(a)
        assert_array_equal(*(getattr(n, name)(a, axis=axis, keepdims=True) for n in (xp, np)))
    assert_array_equal(*(n.take(a, np.array([2, 0]), axis=axis) for n in (xp, np)))
    assert_array_equal(xp.clip(a, max=0.5), np.clip(a, max=0.5))


def test_mini_batches_do_not_copy_a_fortran_ordered_table():
    X, y = table(40_000, 100)
    X = np.asfortranarray(X)
    keep_freed_memory()  # its untouched block would count
    tracemalloc.start()
    try:
        TSKClassifier("ayatsk", batch_size=500, epochs=1, n_jobs=1).fit(X, y)
        assert tracemalloc.get_traced_memory()[1] < 0.75 * X.nbytes
    finally:
        tracemalloc.stop()


def test_a_fit_leaves_numpys_settings_alone():
    before = threadpool_info(), np.geterr(), np.getbufsize()
    TSKClassifier("ayatsk", epochs=2, n_jobs=2).fit(*table(5000, 50))
    assert (threadpool_info(), np.geterr(), np.getbufsize()) == before


def blas_threads():
    return {pool["num_threads"] for pool in BLAS._controller.info()}


def test_overlapping_holders_on_two_threads_restore_the_users_count():
    before, first, second = blas_threads(), BLAS.hold(), BLAS.hold()
    with ThreadPoolExecutor(1) as other:
        first.__enter__()
        other.submit(second.__enter__).result()
        first.__exit__(None, None, None)
        during = other.submit(blas_threads).result()
        other.submit(second.__exit__, None, None, None).result()
    assert during <= {1}
    assert blas_threads() == before


def test_default_threads_follow_the_users_limit_and_joblib():
    if not any(pool["user_api"] == "blas" for pool in threadpool_info()):
        pytest.skip("this BLAS has no thread setting")

    def threads_at_work(n_jobs):
        with Tiler(HOST, CUBE[0], n_jobs) as tiler:
            return set(tiler.map(lambda _: current_thread().name[:7], tiler.cut(100, 10**6)))

    with threadpool_limits(1):
        assert "fisplug" not in threads_at_work(None)
        assert threads_at_work(3) == {"fisplug"}
    assert Parallel(n_jobs=-1)([delayed(threads_at_work)(None)]) == [{"MainThr"}]
