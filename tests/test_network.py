import numpy as np
import pytest
from numpy.testing import assert_allclose

from fisplug import TSKClassifier
from fisplug.backends.selection import HOST
from fisplug.network import Circuit
from tests.support import PLAIN, table


@pytest.mark.parametrize("tnorm", ["adaptive_yager", "product"])
def test_rules_that_share_sets_add_up_their_gradients(tnorm):
    X, y = table(n_features=3)
    model = TSKClassifier("ayatsk", rule_base="full_grid", tnorm=tnorm, epochs=30).fit(X, y)._model
    circuit = Circuit(model.network, HOST, "float64")

    def run(center):
        values = model.values | {"membership": model.values["membership"] | {"center": center}}
        return circuit.outputs(values, X, *circuit.weights(values, X))

    center = model.values["membership"]["center"]
    outputs, backward = run(center)
    steps = 1e-6 * np.eye(9).reshape(9, 3, 3)
    slopes = [((run(center + h)[0] ** 2 - run(center - h)[0] ** 2) / 2).sum() / 2e-6 for h in steps]
    assert_allclose(backward(outputs)["membership"]["center"].ravel(), slopes, atol=1e-6)


def test_a_full_grid_of_gaussians_fires_as_the_product_of_its_sets():
    X = np.array([[0.0, 0.0], [1.0, 1.0]])
    model = TSKClassifier(PLAIN, rule_base="full_grid", tnorm="product", n_sets=2, epochs=0).fit(
        X, [0, 1]
    )
    first, second = (np.exp(-((x - np.array([0, 1])) ** 2) / 2) for x in (0.1, 0.7))
    strengths = np.outer(first, second).ravel()
    assert_allclose(model.firing_strengths([[0.1, 0.7]])[0], strengths / strengths.sum())
