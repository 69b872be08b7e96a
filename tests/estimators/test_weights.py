import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fisplug import TSKClassifier
from tests.support import both_estimators, every_preset, raw_outputs, table

X, Y = table()
COUNTS = np.random.default_rng(1).integers(4, size=60)


@every_preset
@both_estimators
@pytest.mark.parametrize("params", [{}, {"batch_size": 16, "early_stopping": True}], ids=str)
def test_a_zero_weight_removes_the_row(preset, estimator, params, put, get):
    kept, model = COUNTS > 0, estimator(preset, epochs=10, random_state=0, **params)
    spoilt, labels = np.where(kept[:, None], X, 1e9), np.where(kept, Y, 7)
    weighted = get(raw_outputs(model.fit(put(spoilt), labels, COUNTS), put(X)))
    assert_array_equal(
        weighted, get(raw_outputs(model.fit(put(X[kept]), Y[kept], COUNTS[kept]), put(X)))
    )


@both_estimators
@pytest.mark.parametrize(
    "params",
    [
        {"preset": "ayatsk", "scaling": "standard", "init": "quantiles"},
        {"preset": "adatsk", "loss": "huber", "weight_decay": 0.1},
        {"preset": "adatsk", "train_antecedents": False},
        {"preset": "ayatsk", "solver": "least_squares", "weight_decay": 0.01},
    ],
    ids=str,
)
@pytest.mark.parametrize("n_features", [5, 100])
def test_a_weight_counts_as_copies(estimator, params, n_features, put, get):
    X, y = table(60, n_features)
    model = estimator(epochs=10, **params)
    weighted = get(raw_outputs(model.fit(put(X), y, put(COUNTS)), put(X))), model.loss_curve_
    model.fit(X.repeat(COUNTS, axis=0), y.repeat(COUNTS))
    assert_allclose(weighted[0], raw_outputs(model, X), atol=1e-8)
    assert_allclose(weighted[1], model.loss_curve_, atol=1e-8)


@pytest.mark.parametrize("scale", [1e-30, 1e-3])
def test_small_weights_do_not_blur_the_probabilities(scale):
    model, weights = TSKClassifier("ayatsk", epochs=20), (COUNTS + 1) / (COUNTS + 1).mean()
    expected = model.fit(X, Y, weights).predict_proba(X)
    assert_allclose(model.fit(X, Y, scale * weights).predict_proba(X), expected, atol=1e-9)


def test_weights_count_in_batches_of_one():
    X, y = np.array([[0.0], [0], [1], [1]]), [0, 1, 0, 1]
    model = TSKClassifier("adatsk", batch_size=1, epochs=50, random_state=0)
    assert model.fit(X, y, [20, 1, 1, 20]).predict([[0], [1]]).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("class_weight", "factors"),
    [({"a": 3}, [3, 1, 1]), ("balanced", [10 / 3, 5 / 6, 2 / 3])],
    ids=str,
)
def test_class_weights_multiply_the_rows(class_weight, factors):
    codes = np.repeat([0, 1, 2], [6, 24, 30])
    y, model = np.array(["a", "b", "c"])[codes], TSKClassifier("ayatsk", epochs=20)
    expected = model.fit(X, y, np.array(factors)[codes]).predict_proba(X)
    assert_allclose(
        model.set_params(class_weight=class_weight).fit(X, y).predict_proba(X), expected
    )


@pytest.mark.parametrize(
    ("weights", "class_weight", "message"),
    [
        (-COUNTS, None, "Negative"),
        (COUNTS * np.nan, None, "NaN"),
        (COUNTS[1:], None, r"expected \(60,\)"),
        (0 * COUNTS, None, "zero"),
        (np.eye(60)[0], None, "at least 2 rows"),
        (Y == 0, None, "only one class"),
        (None, {"0": 2}, r"names \['0'\], which y lacks"),
        (None, {0: -1}, "class_weight must be a finite number >= 0"),
        (None, "balance", "'balanced'"),
    ],
)
def test_refusals(weights, class_weight, message):
    with pytest.raises(ValueError, match=message):
        TSKClassifier(class_weight=class_weight).fit(X, Y, weights)
