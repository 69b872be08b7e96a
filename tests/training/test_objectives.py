from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose

import fisplug
from fisplug import TSKClassifier
from fisplug.training.gram import GramObjective
from tests.support import both_estimators, raw_outputs, table


@dataclass(frozen=True)
class Momentum(fisplug.Optimizer):
    linear = True

    def start(self, xp, vector):
        return (xp.zeros_like(vector),)

    def update(self, xp, vector, gradient, state, rate):
        velocity = 0.5 * state[0] + gradient
        return vector - rate * velocity, (velocity,)


@dataclass(frozen=True)
class LogCosh(fisplug.Loss):
    def row_losses(self, xp, outputs, targets):
        return xp.sum(xp.log(xp.cosh(outputs - targets)), axis=1)

    def gradient(self, xp, outputs, targets):
        return xp.tanh(outputs - targets)


@pytest.fixture
def gram_fits(monkeypatch):
    calls, values = [], GramObjective.values
    monkeypatch.setattr(GramObjective, "values", lambda *a: calls.append(1) or values(*a))
    return calls


@both_estimators
@pytest.mark.parametrize(
    "params",
    [{}, {"optimizer": Momentum()}, {"loss": LogCosh()}, {"membership": "gaussian", "n_sets": 5}],
    ids=str,
)
def test_gram_form_is_the_same_descent(estimator, params, gram_fits, put, get, monkeypatch):
    X, y = table(30, 80)
    model = estimator("adatsk", train_antecedents=False, epochs=40, **params)
    fast = get(raw_outputs(model.fit(put(X), y), put(X + 0.1))), model.loss_curve_
    assert len(gram_fits) == 1

    monkeypatch.setattr(type(params.get("optimizer", fisplug.GradientDescent())), "linear", False)
    plain = get(raw_outputs(model.fit(put(X), y), put(X + 0.1))), model.loss_curve_
    assert len(gram_fits) == 1
    assert_allclose(fast[0], plain[0], atol=1e-11)
    assert_allclose(fast[1], plain[1], atol=1e-11)


@pytest.mark.parametrize(
    "params", [{"optimizer": "adam"}, {"batch_size": 10}, {"train_antecedents": True}], ids=str
)
def test_gram_form_is_left_where_it_would_not_be_exact(params, gram_fits):
    TSKClassifier("adatsk", epochs=5, **params).fit(*table(30, 1200))
    assert not gram_fits


@pytest.mark.parametrize("train_antecedents", [True, False])
def test_frozen_antecedents_do_not_move(train_antecedents):
    X, y = table()
    before, after = (
        TSKClassifier("ayatsk", epochs=epochs, train_antecedents=train_antecedents)
        .fit(X, y)
        .firing_strengths(X)
        for epochs in (0, 20)
    )
    assert np.array_equal(before, after) != train_antecedents
