import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectFromModel

from fisplug import TSKClassifier, TSKRegressor
from tests.interfaces.test_stages import Cauchy, Harmonic, PlainLinear
from tests.support import Quadratic, all_outputs, both_estimators, every_preset, table

X, Y = table()
X = np.c_[np.ones(60), 100 * X + 1e6]


@every_preset
@both_estimators
def test_contributions_add_up_to_the_outputs(preset, estimator, put, get):
    model = estimator(preset, epochs=10, random_state=0).fit(put(X), 1e3 * Y)
    base, contributions, shares = map(get, model.explain(put(X + 30)))
    assert_allclose(
        base + contributions.sum(axis=1), all_outputs(model, X + 30), rtol=1e-9, atol=1e-9
    )
    assert_allclose(shares, model.firing_strengths(X + 30), atol=1e-9)
    assert not contributions[:, ~model.get_support()].any()
    importances = get(model.feature_importances_)
    assert (importances.sum(), importances[0]) == (pytest.approx(1), 0)


@pytest.mark.parametrize("consequent", ["first_order", PlainLinear()], ids=str)
def test_a_contribution_is_the_mixed_slope_times_the_offset(consequent):
    model = TSKRegressor("ayatsk", consequent=consequent, epochs=30).fit(X, np.c_[Y, -5 * Y])
    slopes = np.array([rule.slopes for rule in model.rules()])
    expected = np.einsum("nr,rcd,nd->ndc", model.firing_strengths(X), slopes, X - X.mean(axis=0))
    assert_allclose(model.explain(X).contributions, expected, atol=1e-9)


def test_a_consequent_that_is_not_linear_adds_up_too():
    model = TSKClassifier("ayatsk", consequent=Quadratic(), epochs=30).fit(X, Y)
    base, contributions, _ = model.explain(X)
    assert_allclose(base + contributions.sum(axis=1), model.decision_function(X), atol=1e-9)
    assert model.feature_importances_.argmax() == 1


def test_the_importances_of_a_linear_model_are_its_standardised_slopes():
    slopes = np.array([0, 1, -3, 0, 2, 0])
    model = TSKRegressor(n_sets=1, scaling="standard", weight_decay=0).fit(X, X @ slopes)
    expected = np.abs(slopes) * X.std(axis=0)
    assert_allclose(model.feature_importances_, expected / expected.sum(), atol=1e-6)
    assert SelectFromModel(model, threshold=0.1).fit(X, X @ slopes).get_support(True).tolist() == [
        1,
        2,
        4,
    ]


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"membership": Cauchy(), "tnorm": Harmonic()},
        {"defuzzifier": "winner_takes_all", "rule_base": "full_grid", "n_sets": 2},
        {"preset": "mhtsk"},
    ],
    ids=str,
)
def test_a_feature_that_acts_through_the_antecedents_alone_counts(params):
    X, y = table(200, 3, n_classes=2)
    model = TSKClassifier("ayatsk", consequent="zero_order", random_state=0).set_params(**params)
    assert model.fit(X, y).feature_importances_[0] > 0.6


def test_no_training_row_is_pickled():
    model = TSKClassifier("ayatsk", epochs=2).fit(X, Y)
    inner = np.sort(X[:, 1])[30]
    assert inner.tobytes() not in pickle.dumps(model)
    assert_allclose(
        pickle.loads(pickle.dumps(model)).feature_importances_, model.feature_importances_
    )


def test_an_unfitted_model_says_so():
    for read in (
        TSKRegressor.rules,
        lambda model: model.explain(X),
        lambda model: model.feature_importances_,
    ):
        with pytest.raises(NotFittedError):
            read(TSKRegressor())
