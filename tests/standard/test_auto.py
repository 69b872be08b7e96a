"""The default preset."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_friedman1, make_moons
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fisplug import Choice, Preset, TSKClassifier, TSKRegressor
from tests.support import load, table


def n_rules(model):
    return model._model.network.n_rules


def test_it_learns_a_curved_boundary_among_noise():
    X, y = make_moons(1600, noise=0.15, random_state=0)
    X = np.c_[X, np.random.default_rng(0).normal(size=(1600, 15))]
    model = TSKClassifier(random_state=0).fit(X[:600], y[:600])
    assert model.score(X[600:], y[600:]) > 0.96
    stretch = model._model.stats.deviation / model._model.x_scaler.unit
    assert stretch[:2].min() > 10 * np.median(stretch)


def test_a_feature_with_no_trend_is_kept():
    X, y = make_friedman1(2000, 30, noise=1, random_state=0)
    assert TSKRegressor(random_state=0).fit(X[:1000], y[:1000]).score(X[1000:], y[1000:]) > 0.92


def test_a_linear_target_gets_one_rule():
    X, _ = table(200)
    assert n_rules(TSKRegressor(random_state=0).fit(X, X @ np.arange(5))) == 1


def test_the_seed_fixes_the_model(put, get):
    X, y = load("wine")
    first, again = (
        get(TSKClassifier(random_state=3).fit(put(X), y).predict_proba(put(X))) for _ in "12"
    )
    assert_array_equal(first, again)
    assert_allclose(first, TSKClassifier(random_state=3).fit(X, y).predict_proba(X), atol=1e-7)


@pytest.mark.parametrize(
    ("preset", "name"),
    [
        *(("auto", n) for n in ("iris", "wine", "wdbc", "srbct")),
        ("ayatsk", "wine"),
        ("ayatsk", "wdbc"),
    ],
)
def test_probabilities_are_about_as_good_as_logistic_regressions(preset, name):
    ours, theirs = (
        -cross_validate(model, *load(name), scoring="neg_log_loss")["test_score"].mean()
        for model in (
            TSKClassifier(preset, random_state=0),
            make_pipeline(StandardScaler(), LogisticRegression()),
        )
    )
    assert ours < 1.5 * theirs


def test_copies_of_rows_do_not_make_it_learn_them_by_heart():
    X, _ = table(150)
    y = X[:, 0] + np.random.default_rng(1).normal(size=150)
    once, thrice = (
        TSKRegressor(random_state=0).fit(np.tile(X, (k, 1)), np.tile(y, k)) for k in (1, 3)
    )
    assert_allclose(thrice.predict(X), once.predict(X), atol=1e-8)


def test_rows_that_repeat_by_chance_all_count():
    X = np.random.default_rng(0).integers(2, size=(600, 6))
    y = X[:, :3].sum(axis=1) % 2
    assert TSKClassifier(random_state=0).fit(X, y).score(X, y) == 1


def test_settings_pin_the_search():
    X, y = make_moons(200, noise=0.1, random_state=0)
    model = TSKClassifier(n_sets=7).set_params(defuzzifier__sharpness=4.0).fit(X, y)
    assert (n_rules(model), model._model.network.defuzzifier.sharpness) == (7, 4)
    assert n_rules(TSKClassifier(rule_base="full_grid").fit(X, y)) == 9


@pytest.mark.parametrize(
    ("params", "n_iter"),
    [
        ({}, 1),
        ({"epochs": 5}, 5),
        ({"solver": "gradient"}, 100),
        ({"epochs": 5, "train_antecedents": False}, 1),
    ],
    ids=str,
)
def test_asking_for_gradient_steps_gives_them(params, n_iter):
    assert TSKClassifier(**params).fit(*table()).n_iter_ == n_iter


def test_any_preset_may_have_choices():
    X, _ = table(200, 2)
    preset = Preset(
        membership="gaussian",
        tnorm="product",
        consequent=Choice(("zero_order", "first_order"), default="zero_order"),
        n_sets=1,
        solver="least_squares",
        train_antecedents=False,
    )
    assert TSKRegressor(preset).fit(X, X[:, 0]).score(X, X[:, 0]) > 0.999
    assert "ZeroOrder" in TSKRegressor(preset, solver="gradient").fit(X, X[:, 0]).summary()
