"""The standard shapes, t-norms and defuzzifiers against values worked out from the textbooks."""

import math
from functools import reduce

import numpy as np
import pytest
from numpy.testing import assert_allclose

import fisplug.testing
from fisplug import TSKClassifier
from fisplug.backends.selection import HOST
from tests.support import names, part, table


def s(t):
    return 1 / (1 + math.exp(-t))


PARAMS = {
    "center": 1.0,
    "width": 2.0,
    "slope": 1.5,
    "edge": 0.5,
    "core": 0.5,
    "left": 1,
    "right": 4,
}
XS = [-2.0, -0.25, 0.25, 1.0, 2.0, 4.5]
DEGREES = {
    "generalized_bell": [1 / (1 + abs((x - 1) / 2) ** 3) for x in XS],
    "sigmoid": [s((x - 1) / 2) for x in XS],
    "sigmoid_difference": [s(2 * (x + 1)) - s(2 * (x - 3)) for x in XS],
    "sigmoid_product": [s(x + 1) * s((3 - x) / 4) for x in XS],
    "triangular": np.interp(XS, [0, 1, 5], [0, 1, 0]),
    "trapezoidal": np.interp(XS, [-0.5, 0.5, 1.5, 5.5], [0, 1, 1, 0]),
    "pi_shape": [0, 1 / 8, 7 / 8, 1, 31 / 32, 1 / 8],
    "s_shape": [0, 9 / 32, 23 / 32, 1, 1, 1],
    "z_shape": [1, 1, 1, 1, 1 / 2, 0],
}
PAIRWISE = {
    fisplug.Minimum(): min,
    fisplug.Lukasiewicz(): lambda a, b: max(0, a + b - 1),
    fisplug.Einstein(): lambda a, b: a * b / (2 - (a + b - a * b)),
    fisplug.Hamacher(): lambda a, b: a * b / (a + b - a * b),
    fisplug.Hamacher(0.3): lambda a, b: a * b / (0.3 + 0.7 * (a + b - a * b)),
    fisplug.Dombi(0.4): lambda a, b: 1 / (1 + ((1 / a - 1) ** 0.4 + (1 / b - 1) ** 0.4) ** 2.5),
    fisplug.Frank(5): lambda a, b: math.log(1 + (5**a - 1) * (5**b - 1) / 4, 5),
    fisplug.Frank(0.1): lambda a, b: math.log(1 + (0.1**a - 1) * (0.1**b - 1) / -0.9, 0.1),
    fisplug.Frank(1): lambda a, b: a * b,
    fisplug.SchweizerSklar(): lambda a, b: (a**-2 + b**-2 - 1) ** -0.5,
    fisplug.SchweizerSklar(0.5): lambda a, b: max(0, a**0.5 + b**0.5 - 1) ** 2,
    fisplug.SchweizerSklar(0): lambda a, b: a * b,
}


@pytest.mark.parametrize("name", DEGREES)
def test_shapes(name, backend, put, get):
    params = {key: put([[value]], float) for key, value in PARAMS.items()}
    degrees = part("membership", name).degree(backend.xp, params, put(XS)[:, None, None])
    assert_allclose(get(degrees).ravel(), DEGREES[name], atol=1e-15)


@pytest.mark.parametrize("tnorm", PAIRWISE, ids=repr)
@pytest.mark.parametrize("row", [[0.9, 0.7, 0.8, 1.0], [0.02, 0.5, 0.1, 0.3]], ids=str)
def test_tnorms_are_their_two_place_form_folded(tnorm, row, backend, put, get):
    expected, adapted = reduce(PAIRWISE[tnorm], row), tnorm.adapt(fisplug.Gaussian(), 4)
    assert_allclose(get(adapted.combine(backend.xp, put([row]))), expected)
    with backend.computing():
        assert_allclose(
            np.exp(get(adapted.forward(backend.xp, {}, put(np.log([row])))[0])), expected
        )


@pytest.mark.parametrize("tnorm", [t for t in PAIRWISE if t.adapt(None, 2) is t], ids=repr)
def test_other_settings_conform(tnorm):
    fisplug.testing.check(tnorm)


def test_dombi_and_softmin():
    row = np.array([0.5, 0.501, 0.9])
    assert_allclose(fisplug.Dombi(2).combine(np, row), 0.4139483325)
    assert_allclose(fisplug.Softmin(-12).combine(np, row), np.mean(row**-12) ** (-1 / 12))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("sum", [[0.25, 0.75], [0.5, 0.5]]),
        ("softmax", [[0.1, 0.9], [0.5, 0.5]]),
        ("unnormalized_sum", [[0.1, 0.3], [0, 0]]),
        ("winner_takes_all", [[0, 1], [0.5, 0.5]]),
    ],
)
def test_defuzzifiers(name, expected, backend, put, get):
    logs = put([[math.log(0.1), math.log(0.3)], [-math.inf, -math.inf]])
    with backend.computing():
        assert_allclose(get(part("defuzzifier", name).forward(backend.xp, {}, logs)[0]), expected)


@pytest.mark.parametrize("name", names("membership"))
def test_lengths_stay_positive_under_steps_larger_than_they_are(name):
    model = TSKClassifier("ayatsk", membership=name, tnorm="softmin", learning_rate=0.3, epochs=40)
    model.set_params(init__width=0.1).fit(*table())
    membership, params = model._model.network.membership, model._model.values["membership"]
    assert all((params[key] > 0).all() for key in membership.positive if key in params)
    with HOST.computing():
        degrees = membership.degree(np, params, np.linspace(-3, 3, 200)[:, None, None])
    assert ((degrees >= 0) & (degrees <= 1)).all()


@pytest.mark.parametrize("tnorm", [name for name in names("tnorm") if "adaptive" not in name])
@pytest.mark.parametrize("rule_base", ["coco", "full_grid"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_where_no_rule_fires_all_weigh_the_same(tnorm, rule_base, dtype):
    X, y = table(n_features=2)
    parts = {"membership": "triangular", "tnorm": tnorm, "rule_base": rule_base}
    model = TSKClassifier("ayatsk", **parts, init=fisplug.Grid(None), epochs=10, dtype=dtype)
    weights = model.fit(X, y).firing_strengths([[50, 0.1], [50, -50]])
    assert_allclose(weights, 1 / weights.shape[1], rtol=1e-6)


def test_a_membership_of_zero_silences_a_rule_among_many_features():
    X = np.array([[0.0] * 1000, [1.0] * 1000])
    model = TSKClassifier("ayatsk", membership="triangular", tnorm="geometric_mean", epochs=0)
    weights = model.fit(X, [0, 1]).firing_strengths([[3.0] + [0.0] * 999])
    assert weights.tolist() == [[0, 0, 1]]
