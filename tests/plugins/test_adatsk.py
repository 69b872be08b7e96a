import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp, softmax

from fisplug import Shape, TSKClassifier
from fisplug_adatsk import AdaSoftmin, CompositeGaussian, ExtendedGaussian, UnitGaussian
from tests.support import part


@pytest.mark.parametrize(
    ("membership", "expected"),
    [
        (UnitGaussian(), 0.9139311853),
        (CompositeGaussian(), 0.9343562330),
        (ExtendedGaussian(), 0.9388922431),
    ],
)
def test_membership_values(membership, expected, backend, put, get):
    params = {"center": put([[0.5]]), "width": put([[0.8]])}
    assert_allclose(
        get(membership.degree(backend.xp, params, put([[[0.2]]]))), expected, atol=1e-10
    )


@pytest.mark.parametrize(
    ("degrees", "expected"),
    [([0.5, 0.501, 0.9], 0.5004877995), ([1.0, 1.0, 1.0], 1.0), ([0.3], 0.3)],
)
@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-10), ("float32", 1e-6)])
def test_softmin_values(degrees, expected, dtype, tolerance, backend, put, get):
    strength = AdaSoftmin().combine(backend.xp, put([degrees], dtype))
    assert_allclose(get(strength), expected, atol=tolerance)


@pytest.mark.parametrize(("lowest", "q"), [(-1e-9, -1000), (-0.7, -985), (-400, -1), (-1e4, -1)])
def test_softmin_exponent_is_rounded_up_and_clamped(lowest, q, backend, put, get):
    logs = np.array([[lowest, lowest * 0.999, 0.0]])
    result, _ = AdaSoftmin().forward(backend.xp, {}, put(logs))
    assert_allclose(get(result), (logsumexp(q * logs) - np.log(3)) / q, atol=1e-12, rtol=0)


def test_a_far_row_still_tells_the_rules_apart(put, get):
    model = TSKClassifier("adatsk", epochs=0).fit(put([[0.0], [1.0]]), [0, 1])
    expected = softmax(-((7.0 - np.array([0, 0.5, 1])) ** 2))
    assert_allclose(get(model.firing_strengths(put([[7.0]])))[0], expected, rtol=1e-9)


def test_protocols_follow_the_number_of_features():
    practical, paper = part("preset", "adatsk"), part("preset", "adatsk-paper")
    shapes = [Shape(10, n_features, 2, True, n_features) for n_features in (4, 38, 39, 1000, 1001)]
    assert [paper.learning_rate(s) for s in shapes] == [0.05, 0.05, 1 / 40, 1 / 1001, 1 / 1002]
    assert [practical.learning_rate(s) for s in shapes[:2]] == [0.1, 1 / 39]
    assert [practical.train_antecedents(s) for s in shapes[3:]] == [True, False]
