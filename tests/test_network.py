import numpy as np
import pytest
from numpy.testing import assert_allclose

from fisplug import TSKClassifier
from fisplug.backends.selection import HOST
from fisplug.network import Circuit
from tests.support import names, part, table


@pytest.mark.parametrize("membership", names("membership"))
@pytest.mark.parametrize("tnorm", names("tnorm"))
@pytest.mark.parametrize("rule_base", names("rule_base"))
def test_parts_mix_and_backends_agree(membership, tnorm, rule_base, put, get):
    X, y = table(n_features=3)
    parts = {"membership": membership, "tnorm": tnorm, "rule_base": rule_base}
    model = TSKClassifier(**parts, n_sets=2, epochs=20)
    if tnorm == "adaptive_yager" and not part("membership", membership).lower_bound:
        with pytest.raises(ValueError, match="lower bound"):
            model.fit(put(X), y)
        return
    expected = model.fit(X, y).decision_function(X)
    assert model.loss_curve_[-1] < 0.7 * model.loss_curve_[0]
    assert_allclose(get(model.fit(put(X), y).decision_function(put(X))), expected, atol=1e-8)


def test_rules_that_share_sets_add_up_their_gradients():
    X, y = table(n_features=3)
    model = TSKClassifier("ayatsk", rule_base="full_grid", epochs=30).fit(X, y)._model
    circuit = Circuit(model.network, HOST)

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
    model = TSKClassifier(rule_base="full_grid", tnorm="product", n_sets=2, epochs=0).fit(X, [0, 1])
    first, second = (np.exp(-((x - np.array([0, 1])) ** 2) / 2) for x in (0.1, 0.7))
    strengths = np.outer(first, second).ravel()
    assert_allclose(model.firing_strengths([[0.1, 0.7]])[0], strengths / strengths.sum())
