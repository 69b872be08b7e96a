"""Registered parts in combination: each either trains or is refused before training."""

from itertools import combinations, product

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fisplug import TSKClassifier, TSKRegressor
from fisplug.interfaces import KINDS
from fisplug.training.stability import TrainingError
from tests.support import names, part, table

SWEPT = [kind for kind in KINDS if kind != "backend"]
MODEL = ["membership", "tnorm", "defuzzifier", "consequent", "rule_base", "init"]
X, Y = table(24, 3)


def mixes(kinds):
    for chosen in product(*map(names, kinds)):
        yield {kind: part(kind, name).example() for kind, name in zip(kinds, chosen, strict=True)}


def trains_or_is_refused(estimator, parts):
    model = estimator("ayatsk", tnorm="geometric_mean", epochs=4, random_state=0)
    model.set_params(**parts)
    try:
        model.fit(X, Y)
    except TrainingError as error:
        pytest.fail(f"{parts} failed in training: {error}")
    except ValueError as error:
        # A refusal names a part and says what to use instead.
        assert any(repr(one) in str(error) for one in model.get_params().values()), parts  # noqa: PT017
        return False
    assert np.isfinite(model.firing_strengths(np.r_[X, 1e3 * X])).all(), parts
    assert np.isfinite(model.predict(np.r_[X, 1e3 * X])).all(), parts
    assert min(model.loss_curve_[1:]) <= model.loss_curve_[0] or parts["init"].seeds_biases, parts
    return True


@pytest.mark.parametrize("kinds", list(combinations(SWEPT, 2)), ids="-".join)
@pytest.mark.parametrize("estimator", [TSKClassifier, TSKRegressor])
def test_every_pair(kinds, estimator):
    trained = [trains_or_is_refused(estimator, parts) for parts in mixes(kinds)]
    assert any(trained)


@pytest.mark.slow
@pytest.mark.parametrize("membership", names("membership"))
def test_every_model(membership):
    trained = [
        trains_or_is_refused(TSKClassifier, parts | {"membership": part("membership", membership)})
        for parts in mixes(MODEL[1:])
    ]
    assert np.mean(trained) > 0.5


@pytest.mark.usefixtures("deriving")
@pytest.mark.parametrize("tnorm", names("tnorm"))
@pytest.mark.parametrize("rule_base", names("rule_base"))
def test_backends_agree(tnorm, rule_base, put, get):
    parts = {"tnorm": tnorm, "rule_base": part("rule_base", rule_base).example()}
    model = TSKClassifier("ayatsk", **parts, epochs=20, random_state=0)
    expected = model.fit(X, Y).decision_function(X)
    assert model.loss_curve_[-1] < 0.7 * model.loss_curve_[0]
    assert_allclose(get(model.fit(put(X), Y).decision_function(put(X))), expected, atol=1e-8)
