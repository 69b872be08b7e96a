import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import log_softmax, softmax

from fisplug import TSKClassifier
from tests.support import every_preset, load, table


@every_preset
def test_probabilities_are_a_softmax_that_keeps_the_class(preset, put, get):
    X, y = load("wine")
    model = TSKClassifier(preset, epochs=30).fit(put(X), y)
    outputs, probabilities = get(model.decision_function(put(X))), get(model.predict_proba(put(X)))
    assert_allclose(probabilities, softmax(outputs / model.temperature_, axis=1))
    assert_array_equal(probabilities.argmax(1), get(model.predict(put(X))))


@pytest.mark.parametrize("shape", [(90, 5), (30, 2000)])
def test_temperature_minimises_the_smoothed_cross_entropy(shape):
    X, y = table(*shape)
    X, y = X[5:], y[5:]  # classes of unequal size
    model = TSKClassifier("ayatsk").fit(X, y)
    doubt = 1 / (np.bincount(y)[y, None] + 2)
    targets = np.where(np.eye(3)[y], 1 - doubt, doubt / 2)
    losses = [
        -(targets * log_softmax(model.decision_function(X) / (model.temperature_ * f), 1)).sum()
        for f in (0.999, 1, 1.001)
    ]
    assert np.argmin(losses) == 1


def test_an_untrained_model_gives_equal_probabilities():
    X, y = table()
    assert_allclose(TSKClassifier(epochs=0).fit(X, y).predict_proba(X), 1 / 3)
