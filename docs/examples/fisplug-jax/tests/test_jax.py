import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_wine

import fisplug.testing
from fisplug import TSKClassifier, TSKRegressor

X, y = load_wine(return_X_y=True)
CHECKS = fisplug.testing.checks("fisplug-jax", "adatsk", "ayatsk", "auto")
CHECKS += [check for check in fisplug.testing.checks() if check.name == "backends agree"]


@pytest.mark.parametrize("check", CHECKS, ids=str)
def test_conformance(check):
    check()


@pytest.mark.parametrize("batch_size", ["full", 50])
def test_a_step_is_traced_once_for_each_batch_size(batch_size):
    calls = []

    class Counting(fisplug.Loss):
        def row_losses(self, xp, outputs, targets):
            calls.append(isinstance(outputs, jax.core.Tracer))
            return xp.sum((outputs - targets) ** 2, axis=1) / 2

    settings = {"epochs": 20, "batch_size": batch_size, "random_state": 0}
    model = TSKClassifier("ayatsk", backend="jax", loss=Counting(), **settings).fit(X, y)
    assert any(calls)
    assert len(calls) < 10
    assert_allclose(model.loss_curve_, TSKClassifier("ayatsk", **settings).fit(X, y).loss_curve_)


@pytest.mark.parametrize("estimator", [TSKClassifier, TSKRegressor])
def test_jax_arrays_come_back_and_float64_stays_off(estimator):
    table = jax.numpy.asarray(X, dtype="float32")
    model = estimator("ayatsk", epochs=20).fit(table, y)
    predicted = model.predict(table)
    assert isinstance(predicted, jax.Array)
    assert "on jax" in model.summary()
    assert_allclose(predicted, model.fit(np.float32(X), y).predict(np.float32(X)), atol=1e-3)
    assert not jax.config.jax_enable_x64
