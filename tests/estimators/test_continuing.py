"""warm_start and partial_fit."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fisplug import TSKClassifier, TSKRegressor
from tests.support import both_estimators, load, raw_outputs, table

X, Y = table()


@both_estimators
@pytest.mark.parametrize(
    "params",
    [
        {"preset": "ayatsk"},
        {"preset": "ayatsk", "batch_size": 16, "random_state": 0},
        {"preset": "adatsk", "train_antecedents": False},
    ],
    ids=str,
)
@pytest.mark.parametrize("n_features", [5, 100])
def test_two_warm_fits_are_one_long_one(estimator, params, n_features, put, get):
    X, y = table(60, n_features)
    whole = estimator(epochs=12, **params).fit(X, y)
    halves = estimator(epochs=6, warm_start=True, **params).fit(put(X), y).fit(put(X), y)
    assert_allclose(get(raw_outputs(halves, put(X))), raw_outputs(whole, X), atol=1e-9)
    assert_allclose(halves.loss_curve_, whole.loss_curve_, atol=1e-9)


def test_a_warm_default_keeps_its_rules_and_solves_anew():
    model = TSKRegressor(warm_start=True, random_state=0).fit(X, np.sin(6 * X[:, 0]))
    before = model.firing_strengths(X)
    assert model.fit(X, np.cos(6 * X[:, 0])).score(X, np.cos(6 * X[:, 0])) > 0.9
    assert_array_equal(model.firing_strengths(X), before)
    assert before.shape[1] > 1


def test_what_cannot_go_on_is_refused_and_changes_nothing():
    model = TSKClassifier("ayatsk", epochs=3, warm_start=True).fit(X, Y)
    before = model.predict_proba(X)
    with pytest.raises(ValueError, match=r"labels \[3\]"):
        model.fit(X, Y + 1)
    with pytest.raises(ValueError, match="4 features"):
        model.fit(X[:, 1:], Y)
    with pytest.raises(ValueError, match=r"n_sets was None.*warm_start=False"):
        model.set_params(n_sets=2).fit(X, Y)
    assert_array_equal(model.predict_proba(X), before)


def test_only_gradient_presets_offer_partial_fit():
    assert not hasattr(TSKClassifier(), "partial_fit")
    assert not hasattr(TSKRegressor("ayatsk", solver="least_squares"), "partial_fit")
    assert hasattr(TSKRegressor(solver="gradient"), "partial_fit")


@pytest.mark.parametrize("preset", ["ayatsk", "adatsk"])
def test_partial_fit_is_an_epoch(preset, put, get):
    model = TSKClassifier(preset)
    for _ in range(8):
        model.partial_fit(put(X), Y, classes=[0, 1, 2])
    expected = TSKClassifier(preset, epochs=8).fit(X, Y).decision_function(X)
    assert_allclose(get(model.decision_function(put(X))), expected, atol=1e-10)


def test_a_stream_may_begin_with_one_class_and_go_on_row_by_row():
    X, y = load("wine")
    model = TSKClassifier("ayatsk").partial_fit(X[:30], y[:30], classes=[0, 1, 2])
    scaler = model._model.x_scaler
    for rows in np.random.default_rng(0).integers(len(y), size=(200, 20)):
        model.partial_fit(X[rows], y[rows])
    model.partial_fit(X[:1], y[:1])
    assert model._model.x_scaler is scaler
    assert model.score(X, y) > 0.9
    assert 0.7 < model.predict_proba(X).max(axis=1).mean() < 0.999


@pytest.mark.parametrize("preset", ["ayatsk", "adatsk"])
def test_a_column_that_begins_to_vary_is_taken_in(preset, put, get):
    target = X[:, 0] + 2 * X[:, 2]
    first = X.copy()
    first[:, 2] = 0.5
    model = TSKRegressor(preset).partial_fit(put(first), target)
    assert not get(model.support_)[2]
    for _ in range(150):
        model.partial_fit(put(X), target)
    assert get(model.support_).all()
    assert model.score(X, target) > 0.95


def test_partial_fit_refusals():
    with pytest.raises(ValueError, match="classes must be passed"):
        TSKClassifier("ayatsk").partial_fit(X, Y)
    with pytest.raises(ValueError, match=r"labels \[2\]"):
        TSKClassifier("ayatsk").partial_fit(X, Y, classes=[0, 1])
    with pytest.raises(ValueError, match="as a dict"):
        TSKClassifier("ayatsk", class_weight="balanced").partial_fit(X, Y, classes=[0, 1, 2])
    grid = TSKRegressor("ayatsk", rule_base="full_grid").partial_fit(X * [1, 1, 0, 1, 1], Y)
    with pytest.raises(ValueError, match=r"columns \[2\] were constant"):
        grid.partial_fit(X, Y)
