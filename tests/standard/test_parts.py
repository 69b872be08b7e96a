import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fisplug import (
    FullGrid,
    Gaussian,
    GeometricMean,
    Grid,
    KMeans,
    Product,
    Sample,
    SumNormalization,
)


def sample_of(rows):
    return Sample(rows.min(0), rows.max(0), rows.__getitem__, rows, np.ones(len(rows)))


def test_known_values(backend, put, get):
    xp, params = backend.xp, {"center": put([[0.5]]), "width": put([[0.8]])}
    degrees = put([[0.5, 0.501, 0.9]])
    assert_allclose(get(Gaussian().degree(xp, params, put([[[0.2]]]))), 0.9321024924)
    assert_allclose(get(Product().combine(xp, degrees)), 0.22545)
    assert_allclose(get(GeometricMean().combine(xp, degrees)), 0.6086254097)
    weights = SumNormalization().weigh(xp, put([[0.1, 0.3], [0.0, 0.0]]))
    assert_allclose(get(weights), [[0.25, 0.75], [0.5, 0.5]])


def test_log_product_keeps_its_digits_far_from_the_origin(backend, put, get):
    center = np.float32(1e4 + np.array([[0, 1], [2, 3]]))
    x = center + np.float32(2**-7)
    params = {"center": put(center), "width": put(np.full((2, 2), 2**-7), "float32")}
    logs, _ = Gaussian().log_product(backend.xp, params, put(x))
    assert_allclose(np.diag(get(logs)), -1, rtol=1e-6)


def test_a_width_of_zero_stays_finite(backend, put, get):
    params = {"center": put([[0.5]], "float32"), "width": put([[0.0]], "float32")}
    logs, pullback = Gaussian().forward(backend.xp, params, put([[[0.5]], [[1.0]]], "float32"))
    gradients, _ = pullback(backend.xp.ones_like(logs))
    assert all(np.isfinite(get(array)).all() for array in (logs, *gradients.values()))


def test_full_grid_lists_every_combination():
    assert FullGrid().table(np.array([2, 2])).tolist() == [[0, 0], [0, 1], [1, 0], [1, 1]]
    assert len(np.unique(FullGrid().table(np.full(4, 3)), axis=0)) == 81


@pytest.mark.parametrize(("n_sets", "expected"), [(1, [4]), (3, [2, 4, 6])])
def test_grid_spans_the_data(n_sets, expected):
    center, width = Grid(0.5).place(sample_of(np.array([[2.0], [6.0]])), n_sets, None)
    assert center[:, 0].tolist() == expected
    assert_array_equal(width, 0.5)


@pytest.mark.parametrize("n_sets", [2, 5, 9])
def test_kmeans_repeats_centres_when_rows_run_out(n_sets):
    rows = np.array([[0.0, 1.0], [1.0, 0.0]] * 3)
    center, _ = KMeans().place(sample_of(rows), n_sets, np.random.RandomState(0))
    assert center.shape == (n_sets, 2)
    assert_allclose(np.unique(center, axis=0), rows[:2])
