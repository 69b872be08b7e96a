import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone

from fisplug import FuzzySet, Linear, Rule, TSKClassifier, TSKRegressor

SETS = {
    "service": {"poor": FuzzySet.gaussian(0, 2), "great": FuzzySet.triangle(4, 10, 10)},
    "food": {
        "bad": FuzzySet.trapezoid(0, 0, 1, 3),
        "tasty": FuzzySet("sigmoid", {"center": 7, "width": 1}),
    },
    "bill": {},
}
RULES = [
    Rule({"service": "poor"}, 5),
    Rule({"food": "bad"}, 4, weight=0.5),
    Rule({"service": "great", "food": "tasty"}, Linear(20, {"food": 0.5, "bill": -0.01})),
]
X = np.random.default_rng(0).uniform(0, 10, (200, 3)) * [1, 1, 20]
X[:2, :2] = [[0, 0], [10, 10]]  # on the upright sides


def tips(X, combine=np.multiply):
    service, food, bill = X.T
    great, tasty = np.interp(service, [4, 10], [0, 1]), 1 / (1 + np.exp(7 - food))
    strengths = np.c_[
        np.exp(-(service**2) / 8), 0.5 * np.interp(food, [1, 3], [1, 0]), combine(great, tasty)
    ]
    outputs = np.c_[np.full((len(X), 2), [5, 4]), 20 + 0.5 * food - 0.01 * bill]
    return (strengths * outputs).sum(axis=1) / strengths.sum(axis=1)


@pytest.mark.parametrize(("tnorm", "combine"), [(None, np.multiply), ("minimum", np.minimum)])
def test_it_predicts_as_written(tnorm, combine, put, get):
    model = TSKRegressor.from_rules(SETS, RULES, tnorm=tnorm)
    assert_allclose(get(model.predict(put(X))), tips(X, combine), rtol=1e-7)


def test_it_reads_back_as_written():
    text = str(TSKRegressor.from_rules(SETS, RULES).rules())
    assert "Rule 1 (weight 0.5)\n  IF   food is bad" in text
    assert "service is poor (center 0, width 2)\n  THEN y = 5\n" in text


def test_frames_are_checked_by_name():
    model, frame = TSKRegressor.from_rules(SETS, RULES), pd.DataFrame(X, columns=list(SETS))
    assert_allclose(model.predict(frame), model.predict(X))
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame.iloc[:, ::-1])
    with pytest.raises(ValueError, match="in this order"):
        model.fit(frame.iloc[:, ::-1], tips(X))


@pytest.mark.parametrize(
    "params", [{}, {"consequent__standardize": True}, {"scaling": "standard"}], ids=str
)
def test_fitting_starts_from_the_rules_even_in_a_clone(params):
    model = clone(TSKRegressor.from_rules(SETS, RULES)).set_params(**params)
    y, partly = tips(X + np.eye(3)[0]) + 2, X * [1, 0, 1]
    assert_allclose(model.set_params(epochs=0).fit(partly, y).predict(X), tips(X), rtol=1e-7)
    before = model.score(X, y)
    assert model.set_params(epochs=None).fit(X, y).score(X, y) > max(before, 0.95)
    assert "service is great" in str(model.rules())


def test_classes_and_several_targets():
    sets = {"t": {"cold": FuzzySet.gaussian(0, 8), "hot": FuzzySet.gaussian(30, 8)}}
    classifier = TSKClassifier.from_rules(
        sets, [Rule({"t": "cold"}, "on"), Rule({"t": "hot"}, {"off": 2})]
    )
    assert classifier.predict([[3], [14], [25]]).tolist() == ["on", "off", "off"]
    assert classifier.fit([[1], [2], [9]], ["on"] * 3).classes_.tolist() == ["off", "on"]
    rules = [
        Rule({"t": "cold"}, {"heat": 1, "fan": 0}),
        Rule({}, {"fan": Linear(0, {"t": 1}), "heat": 0}),
    ]
    assert_allclose(
        TSKRegressor.from_rules(sets, rules).predict([[0], [1e3]]), [[0.5, 0], [0, 1e3]], atol=1e-9
    )


@pytest.mark.parametrize(
    ("sets", "rule", "message"),
    [
        (SETS, Rule({"servise": "poor"}, 1), "Did you mean 'service'"),
        (SETS, Rule({"food": "tasy"}, 1), "Did you mean 'tasty'"),
        (SETS, Rule({}, Linear(0, {"bil": 1})), "Did you mean 'bill'"),
        (SETS, Rule({}, "cheap"), "then must be a finite number"),
        (SETS, Rule({}, 1, weight=0), "weight must be"),
        ({"a": {"x": FuzzySet.gaussian(0, -1)}}, Rule({}, 1), "width must be"),
        (
            {"a": {"x": FuzzySet("triangular", {"center": 0})}},
            Rule({}, 1),
            "takes center, left, right",
        ),
        ({"a": {"x": FuzzySet("unit_gaussian", {"center": 0})}}, Rule({}, 1), "no meaning"),
        ({"a": {"x": (0, 1)}}, Rule({}, 1), "FuzzySets"),
    ],
)
def test_refusals(sets, rule, message):
    with pytest.raises(ValueError, match=message):
        TSKRegressor.from_rules(sets, [rule])


def test_corners_must_be_in_order():
    with pytest.raises(ValueError, match="in order"):
        FuzzySet.triangle(0, 5, 3)
