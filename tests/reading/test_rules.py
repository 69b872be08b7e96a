import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

import fisplug
from fisplug import TSKClassifier, TSKRegressor
from tests.interfaces.test_stages import Cauchy, Harmonic, PlainLinear, WeightedProduct
from tests.support import (
    ODD_NAMES,
    Quadratic,
    all_outputs,
    both_estimators,
    every_preset,
    names,
    table,
)

X, Y = table()
RAW = np.c_[X * [1e6, 1e-6, 86400e2, 1, 3] + [0, 0, 1.7e9, -40, 0], np.full(60, 7.0)]
TARGET = {TSKClassifier: Y, TSKRegressor: np.c_[1e3 * np.sin(3 * X[:, 0]) + 5e4, X[:, 1]]}


@dataclass(frozen=True)
class Laplace(fisplug.Membership):
    """Its length of 1 is built in, so it has no form in the user's units."""

    def initial_params(self, layout):
        return {"center": layout.center}

    def degree(self, xp, params, x):
        return xp.exp(-xp.abs(x - params["center"]))


def degree(term, X):
    """From the exported numbers, where there are any."""
    if term.params is None:
        return term(X[:, term.column])
    params = {name: np.full((1, 1), value) for name, value in term.params.items()}
    return term.shape.degree(np, params, X[:, term.column, None, None]).ravel()


def evaluate(rules, X):
    strengths, outputs = [], []
    for rule in rules:
        degrees = np.stack([degree(term, X) for term in rule.terms], axis=-1)
        strengths.append(rule.weight * rules.tnorm.combine(np, degrees, **rules.tnorm_params))
        linear = rule.slopes is not None
        outputs.append(
            rule.intercepts + (X - rule.means) @ rule.slopes.T if linear else rule.outputs(X)
        )
    weights = rules.defuzzifier.weigh(np, np.stack(strengths, axis=1))
    return np.einsum("nr,rnc->nc", weights, np.array(outputs))


def assert_rules_are_the_model(model):
    expected = all_outputs(model, RAW)
    with np.errstate(divide="ignore"):
        found = evaluate(model.rules(), RAW)
    assert_allclose(
        found / expected.std(axis=0), expected / expected.std(axis=0), rtol=0, atol=1e-9
    )


@every_preset
@both_estimators
def test_the_rules_of_every_preset_are_the_model(preset, estimator):
    assert_rules_are_the_model(
        estimator(preset, epochs=20, random_state=0).fit(RAW, TARGET[estimator])
    )


@pytest.mark.parametrize(
    "params",
    [
        *({"membership": name, "tnorm": "product"} for name in names("membership")),
        {"membership": Cauchy(), "tnorm": Harmonic(), "consequent": PlainLinear()},
        {"membership": Laplace(), "tnorm": WeightedProduct(), "consequent": Quadratic()},
        {"membership": {1: ["z_shape", "triangular"]}, "n_sets": 2, "tnorm": "minimum"},
        {"rule_base": "full_grid", "n_sets": [2, 3, 1, 1, 2, 2], "consequent": "zero_order"},
        {"batch_norm": True, "batch_size": 16},
    ],
    ids=str,
)
def test_so_are_those_of_other_parts(params):
    assert_rules_are_the_model(TSKClassifier("ayatsk", epochs=20, **params).fit(RAW, Y))


def test_the_frame_alone_gives_the_outputs():
    model = TSKRegressor(random_state=0).fit(
        pd.DataFrame(RAW, columns=list("abcdef")), pd.Series(np.sin(6 * X[:, 0]), name="t")
    )
    rules, logs, outputs = model.rules(), [], []
    for _, rule in rules.to_frame().groupby("rule"):
        x = RAW[:, ["abcdef".index(name) for name in rule["feature"]]]
        logs.append(
            -(((x - rule["center"].to_numpy()) / rule["width"].to_numpy()) ** 2).mean(axis=1) / 2
        )
        outputs.append(
            rule["intercept: t"].iloc[0]
            + (x - rule["mean"].to_numpy()) @ rule["slope: t"].to_numpy()
        )
    weights = softmax(rules.defuzzifier.sharpness * np.array(logs), axis=0)
    assert len(rules) > 1
    assert_allclose(
        (weights * outputs).sum(axis=0),
        model.predict(pd.DataFrame(RAW, columns=list("abcdef"))),
        atol=1e-9,
    )


@pytest.mark.parametrize("n_sets", [2, 3, 5, 12])
def test_labels_follow_the_trained_centres(n_sets):
    rules = TSKClassifier("ayatsk", n_sets=n_sets, init="kmeans", epochs=30).fit(X, Y).rules()
    order = ["very low", "low", "medium", "high", "very high"]
    for terms in zip(*(rule.terms for rule in rules), strict=True):
        ranks = [order.index(term.label) for term in sorted(terms, key=lambda term: term.center)]
        assert ranks == sorted(ranks)
        assert len(set(ranks)) == n_sets or n_sets > 5


def test_coverage_is_the_mean_weight():
    weights = np.arange(60) % 3
    model = TSKClassifier("ayatsk", epochs=30).fit(X, Y, weights)
    expected = np.average(model.firing_strengths(X), axis=0, weights=weights)
    assert_allclose([rule.coverage for rule in model.rules()], expected)


def test_printing_stays_short_on_wide_data():
    rules = TSKClassifier("ayatsk", epochs=5).fit(*table(30, 7000)).rules()
    assert len(str(rules)) < 3000
    assert str(rules).count("6,995 more conditions") == 3
    assert "x0 - 0.5" in str(rules) or "x0 - 0.4" in str(rules)
    assert "more" not in rules.to_text(max_terms=None)
    assert "and 2 more rules" in rules.to_text(max_rules=1)


def test_timestamps_keep_their_digits():
    text = str(
        TSKRegressor("ayatsk", epochs=0)
        .fit(1.7e9 + np.array([[0.0], [10], [20]]), [0, 1, 2])
        .rules()
    )
    assert all(part in text for part in ("low (center 1700000000, width 20)", "center 1700000020"))


def test_names_stay_text():
    frame, labels = pd.DataFrame(X, columns=ODD_NAMES), np.array(ODD_NAMES)[Y]
    rules = TSKClassifier("ayatsk", epochs=5).fit(frame, labels).rules()
    assert [term.feature for term in rules[0].terms] == ODD_NAMES
    assert all(name.replace("\n", "\\n") in str(rules) for name in ODD_NAMES)
    page = rules._repr_html_()
    assert "&lt;b&gt;" in page
    assert not re.search(r"<b>(?!AND)|\$[^<]*\$", page)


@pytest.mark.parametrize(
    ("shape", "params", "linear"),
    [((30, 2000), {}, True), ((60, 2), {"n_sets": 1}, True), ((60, 2), {}, False)],
)
def test_summary_says_when_the_model_is_in_effect_linear(shape, params, linear):
    summary = TSKClassifier("ayatsk", epochs=100, **params).fit(*table(*shape)).summary()
    assert ("in effect linear" in summary) == linear
