import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fisplug import TSKClassifier
from fisplug_adatsk import ExtendedGaussian
from fisplug_ayatsk import AdaptiveYager, CompositeExponential, Yager
from tests.support import table


def test_membership_runs_from_one_down_to_its_bound(backend, put, get):
    params = {"center": put([[0.5]]), "width": put([[0.8]])}
    degrees = CompositeExponential(10).degree(backend.xp, params, put([[[0.5]], [[0.2]], [[1e3]]]))
    assert_allclose(get(degrees).ravel(), [1, 10 ** (0.9321024924 - 1), 0.1], atol=1e-9)


@pytest.mark.parametrize(
    ("membership", "n_features", "expected"),
    [
        (CompositeExponential(10), 30, 32.2815),
        (CompositeExponential(2), 8, 3),
        (ExtendedGaussian(0.75), 2, 0.5),
    ],
)
def test_lambda_follows_the_lower_bound(membership, n_features, expected):
    assert AdaptiveYager().adapt(membership, n_features).lambda_ == pytest.approx(
        expected, abs=1e-4
    )


@pytest.mark.parametrize(
    ("tnorm", "degrees", "expected"),
    [
        (Yager(2), [0.7, 0.6], 0.5),
        (Yager(0.5), [0.99, 0.96, 1.0], 0.91),
        (Yager(2), [1.0, 1.0], 1.0),
        (Yager(1), [0.2, 0.3], 0.0),
        (Yager(1, minimum=False), [0.2, 0.3], -0.5),
        (Yager(500), [0.9] * 5000, 1 - 0.1 * 5000 ** (1 / 500)),  # 0.1^500 underflows
        (Yager(1e9), [0.9, 0.4, 0.7], 0.4),
    ],
)
@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-12), ("float32", 1e-6)])
def test_yager_values(tnorm, degrees, expected, dtype, tolerance, backend, put, get):
    assert_allclose(get(tnorm.combine(backend.xp, put([degrees], dtype))), expected, atol=tolerance)


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("n_features", [2, 13, 30, 2000])
@pytest.mark.parametrize("k", [2, 10])
def test_rules_weigh_the_same_where_all_are_at_zero(dtype, n_features, k, put, get):
    X, y = table(20, n_features)
    model = TSKClassifier("ayatsk", epochs=3).set_params(membership__k=k).fit(put(X, dtype), y)
    assert_allclose(get(model.firing_strengths(put(X + 1e3, dtype))), 1 / 3, rtol=1e-6)


def test_one_feature_fires_as_its_membership(put, get):
    model = TSKClassifier("ayatsk", epochs=0).fit(put([[0.0], [1.0]]), [0, 1])
    degrees = np.array([2 ** (math.exp(-((0.3 - c) ** 2) / 2) - 1) for c in (0, 0.5, 1)])
    assert_allclose(get(model.firing_strengths(put([[0.3]])))[0], degrees / degrees.sum())


def test_adaptive_forms_and_their_fixed_lambda_agree():
    X, y = table(n_features=8)
    forms = [AdaptiveYager(), AdaptiveYager(minimum=True), Yager(3), Yager(3, minimum=False)]
    fits = [TSKClassifier("ayatsk", tnorm=form, epochs=20).fit(X, y) for form in forms]
    for other in fits[1:]:
        assert_allclose(other.decision_function(X), fits[0].decision_function(X), atol=1e-9)


def test_an_unbounded_membership_is_refused_with_the_fix():
    with pytest.raises(ValueError, match=r"lower bound.*UnitGaussian.*composite_exponential"):
        TSKClassifier("adatsk", tnorm="adaptive_yager").fit(*table())


def test_negative_firing_strengths_are_refused_with_the_fix():
    with pytest.raises(ValueError, match=r"negative.*tnorm__minimum=True.*lambda_ >= 3\."):
        TSKClassifier("ayatsk", tnorm=Yager(2, minimum=False)).fit(*table(n_features=8))
