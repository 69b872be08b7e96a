"""Consequents by least squares, against dense linear algebra."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from sklearn.base import clone

from fisplug import Huber, TSKClassifier, TSKRegressor
from fisplug.backends.selection import HOST
from fisplug.model import Runner
from fisplug.tiles import Tiler
from fisplug.training import ridge
from fisplug.training.data import TrainingSet
from tests.interfaces.test_stages import PlainLinear
from tests.support import every_preset, part, table

SHAPES = pytest.mark.parametrize("shape", [(90, 4), (20, 40)], ids=["tall", "wide"])


def problem(shape):
    X, _ = table(*shape)
    X = (X - X.min(0)) / np.ptp(X, axis=0)
    y = np.sin(4 * X[:, 0]) + X[:, 1]
    return X, (y - y.mean()) / y.std()


def design_of(model, X):
    """With the bias scaled so that one penalty fits all its columns."""
    features = np.c_[X, np.full(len(X), X.shape[1] ** 0.5)]
    return (model.firing_strengths(X)[:, :, None] * features[:, None]).reshape(len(X), -1)


def ridge_of(design, y, weights, penalty):
    system = design.T * weights @ design + penalty * np.eye(design.shape[1])
    return np.linalg.solve(system, design.T * weights @ y)


def solved(**params):
    return TSKRegressor("ayatsk", solver="least_squares", train_antecedents=False, **params)


@SHAPES
@pytest.mark.parametrize("judged", [30, 2000])
def test_it_is_ridge_regression(shape, judged, put, get, monkeypatch):
    monkeypatch.setattr(ridge, "JUDGED_ROWS", judged)
    X, y = problem(shape)
    model = solved(weight_decay=1e-3).fit(put(X), y)
    expected = design_of(model, X + 0.1) @ ridge_of(design_of(model, X), y, 1 / len(y), 1e-3)
    assert_allclose(get(model.predict(put(X + 0.1))), expected, atol=1e-9)
    assert model.loss_curve_ == pytest.approx([0.5])


@SHAPES
def test_leave_one_out_outputs_are_those_of_real_refits(shape):
    X, y = problem(shape)
    model, weights = solved().fit(X, y), np.linspace(0.5, 1.5, len(y))
    data, design = TrainingSet(HOST, X, y[:, None], weights, None), design_of(model, X)
    with Tiler(HOST, X, 1) as tiler:
        found = ridge.ridge_for(Runner(model._model, tiler, "float64"), data).held_out(0.05)
    others = weights * (1 - np.eye(len(y)))
    expected = [row @ ridge_of(design, y, w, 0.05) for row, w in zip(design, others, strict=True)]
    assert_allclose(found[:, 0], expected, atol=1e-8)


def test_the_penalty_follows_the_noise():
    X, y = problem((90, 4))
    noise = np.random.default_rng(1).normal(size=90)
    clean, noisy = (solved().fit(X, t)._progress.history.weight_decay for t in (y, y + 3 * noise))
    assert noisy > 100 * clean


def test_no_penalty_on_duplicate_columns_interpolates():
    X, y = problem((20, 40))
    X = np.c_[X, X]
    assert_allclose(solved(weight_decay=0).fit(X, y).predict(X), y, atol=1e-6)


@SHAPES
def test_another_loss_is_minimised_too(shape, put, get):
    X, y = problem(shape)
    model = solved(loss=Huber(0.3), weight_decay=1e-3).fit(put(X), y)
    design = design_of(model, X)

    def objective(theta):
        errors = design @ theta - y
        slopes = errors.clip(-0.3, 0.3)
        loss = (slopes * (errors - slopes / 2)).mean() + 5e-4 * theta @ theta
        return loss, design.T @ slopes / len(y) + 1e-3 * theta

    best = minimize(objective, np.zeros(design.shape[1]), jac=True, options={"gtol": 1e-10}).x
    assert_allclose(get(model.predict(put(X))), design @ best, atol=1e-4)


@every_preset
@pytest.mark.parametrize("batch_size", ["full", 32])
def test_the_hybrid_ends_on_a_solve_and_beats_it_alone(preset, batch_size, put, get):
    X, y = problem((90, 4))
    settings = {"solver": "least_squares", "weight_decay": 1e-4, "n_sets": 3, "random_state": 0}
    last_phase = replace(part("preset", preset), phases=(), gate=None, early_stopping=False)
    alone = TSKRegressor(last_phase, epochs=20, train_antecedents=False, **settings).fit(put(X), y)
    hybrid = clone(alone).set_params(train_antecedents=True, batch_size=batch_size).fit(put(X), y)
    assert len(hybrid.loss_curve_) == 20
    assert hybrid.score(put(X), y) > alone.score(put(X), y)
    # At the optimum, each bias's gradient balances its slight penalty.
    errors = get(hybrid.predict(put(X))) - y
    network, bias = hybrid._model.network, hybrid._model.values["consequent"]["bias"][:, 0]
    pull = 1e-4 * bias / network.rule_size
    assert_allclose(errors @ hybrid.firing_strengths(X) / len(y), -pull, atol=1e-10)


def test_the_mix_finds_a_class_that_lies_between_two_others():
    random = np.random.default_rng(0)
    y = np.arange(300) % 3
    X = np.c_[y + 0.1 * random.normal(size=300), random.normal(size=300)]
    plain, mixed = (
        TSKClassifier(solver=solver, n_sets=1, random_state=0).fit(X, y).score(X, y)
        for solver in ("least_squares", "discriminant")
    )
    assert plain < 0.9
    assert mixed == 1


def test_refusals(monkeypatch):
    with pytest.raises(ValueError, match=r"linear in its params.*solver='gradient'"):
        solved(consequent=PlainLinear()).fit(*table())
    monkeypatch.setattr(ridge, "MAX_UNKNOWNS", 10)
    with pytest.raises(ValueError, match="60 rows and 18 unknowns is too large"):
        solved().fit(*table())


def test_a_diverging_hybrid_names_the_epoch_and_the_rate():
    model = solved().set_params(train_antecedents=True, optimizer="adam", learning_rate=1e308)
    with pytest.raises(ValueError, match=r"diverged at epoch \d+.*Lower learning_rate"):
        model.set_params(epochs=10).fit(*table())
