import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fisplug import TSKClassifier
from fisplug.backends.blas import BLAS
from fisplug.backends.selection import HOST
from fisplug.tiles import Tiler
from tests.support import every_preset, peak_memory, table


@pytest.mark.parametrize("n_rows", [1, 7, 1000])
@pytest.mark.parametrize("row_bytes", [8, 10**4, 10**9])
def test_tiles_cover_each_row_once(n_rows, row_bytes):
    with Tiler(HOST, np.zeros((1, 1)), 1) as tiler:
        tiles = tiler.cut(n_rows, row_bytes)
    assert [row for tile in tiles for row in range(n_rows)[tile]] == list(range(n_rows))
    assert all(tile.stop > tile.start for tile in tiles)


@every_preset
@pytest.mark.parametrize("shape", [(6000, 30), (40, 9000)])
@pytest.mark.heavy
def test_results_do_not_depend_on_the_thread_count(preset, shape, put, get):
    X, y = table(*shape)
    X = put(X)
    one, *others = (
        get(
            TSKClassifier(preset, epochs=3, random_state=0, n_jobs=n_jobs)
            .fit(X, y)
            .predict_proba(X)
        )
        for n_jobs in (1, 3, None)
    )
    for other in others:
        assert_array_equal(other, one)


@every_preset
@pytest.mark.parametrize("train_antecedents", [True, False])
def test_results_do_not_depend_on_tiles_or_their_cache(
    preset, train_antecedents, backend, put, get, monkeypatch
):
    X, y = table()
    model = TSKClassifier(preset, epochs=10, random_state=0, train_antecedents=train_antecedents)
    whole = get(model.fit(put(X), y).decision_function(put(X)))
    monkeypatch.setattr(type(backend), "tile_bytes", 500)
    monkeypatch.setattr(type(backend), "cache_bytes", 1000)
    assert_allclose(get(model.fit(put(X), y).decision_function(put(X))), whole, atol=1e-9)


@every_preset
@pytest.mark.parametrize("shape", [(50, 100_000), (200_000, 50)])
@pytest.mark.heavy
def test_memory_stays_bounded_on_many_cores(preset, shape, monkeypatch, request):
    if shape[0] == 50 and preset in ("tsk", "htsk", "logtsk", "fsre-adatsk", "dg-tsk", "dg-aletsk"):
        why = "training many rules holds up to 11 copies of the unpruned params"
        request.applymarker(pytest.mark.xfail(reason=why, raises=AssertionError, strict=True))
    monkeypatch.setattr(BLAS, "free_threads", lambda: 64)
    X, y = table(*shape, n_classes=2)
    peak, bound = peak_memory(TSKClassifier(preset, epochs=None if preset == "auto" else 2), X, y)
    assert peak < bound
