"""Gates, pruning and the regularisers."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import fisplug
from fisplug import Phase, Preset, TSKClassifier, TSKSelector
from fisplug.training import fitting
from fisplug.training.pruning import above_threshold
from fisplug.training.regularizers import dropped_rules
from tests.interfaces.test_stages import Cauchy
from tests.support import both_estimators, every_preset, load, table

X, Y = table(80, 8)


@dataclass(frozen=True)
class Tanh(fisplug.Gate):
    start = 0.3

    def opening(self, xp, p):
        return xp.tanh(p)


@pytest.fixture
def objectives(monkeypatch):
    made, build = [], fitting.objective_for
    monkeypatch.setattr(fitting, "objective_for", lambda *a: made.append(build(*a)) or made[-1])
    return made


def assert_is_the_gradient(objective, penalty=lambda vector: 0):
    random = np.random.default_rng(0)
    vector = objective.start() + 0.2 * random.random(len(objective.start()))
    way = random.normal(size=len(vector))
    ends = [
        objective.loss_and_gradient(v)[0] + penalty(v)
        for v in (vector + 1e-6 * way, vector - 1e-6 * way)
    ]
    assert_allclose(
        objective.loss_and_gradient(vector)[1] @ way, (ends[0] - ends[1]) / 2e-6, rtol=1e-6
    )


@pytest.mark.parametrize("gate", ["signed_gate", Tanh()], ids=str)
@pytest.mark.parametrize("features", [None, "membership", "consequent"])
@pytest.mark.parametrize(
    "params",
    [
        {},
        {"train_antecedents": False},
        {"membership": Cauchy()},
        {"membership": Cauchy(), "train_antecedents": False},
        {"batch_norm": True},
    ],
    ids=str,
)
def test_gradients_through_gates(gate, features, params, objectives):
    phase = Phase(name="gated", feature_gates=features, rule_gates=True)
    preset = Preset(membership="gaussian", tnorm="product", gate=gate, phases=(phase,), epochs=1)
    TSKClassifier(preset, n_jobs=1, **params).fit(X, Y)
    assert_is_the_gradient(objectives[0])


def uniformity(weights, tau):
    return ((np.mean(weights, axis=0) - tau) ** 2).sum()


def test_uniform_regularisation_is_its_formula(objectives):
    assert uniformity([[0.7, 0.2, 0.1], [0.5, 0.3, 0.2]], 0.5) == pytest.approx(0.195)
    TSKClassifier("ayatsk", defuzzifier="unnormalized_sum", uniform_penalty=7, epochs=1).fit(X, Y)
    assert_is_the_gradient(
        objectives[0], lambda v: 7 * uniformity(next(objectives[0].passes(v))[1], 1 / 3)
    )


def test_dropped_rules():
    logs = dropped_rules((20_000, 3), 0.5, np.random.RandomState(0))
    assert (logs.max(axis=1) == 0).all()
    assert np.isinf(logs).mean() == pytest.approx(0.5 - 1 / 8, abs=0.01)


def test_batch_normalisation_is_a_layer_that_is_folded_in():
    settings = {
        "n_sets": 1,
        "epochs": 2,
        "batch_size": 20,
        "learning_rate": 0.05,
        "random_state": 7,
    }
    model = TSKClassifier("adatsk-paper", batch_norm=True, **settings).fit(X, Y)
    z, random = (X - X.mean(0)) / X.std(0), np.random.RandomState(7)
    weight, bias, gamma, beta = np.zeros((8, 3)), np.zeros(3), np.ones(8), np.zeros(8)
    for batch in np.concatenate([random.permutation(80) for _ in range(2)]).reshape(-1, 20):
        normal = (z[batch] - z[batch].mean(0)) / np.sqrt(z[batch].var(0) + 1e-5)
        inputs = gamma * normal + beta
        errors = 0.05 * (inputs @ weight + bias - np.eye(3)[Y[batch]]) / 20
        gamma, beta = gamma - (errors @ weight.T * normal).sum(0), beta - (errors @ weight.T).sum(0)
        weight, bias = weight - inputs.T @ errors, bias - errors.sum(0)
    assert_allclose(model.decision_function(X), (gamma * z + beta) @ weight + bias, atol=1e-12)
    assert set(model._model.values["consequent"]) == {"weight", "bias"}


@every_preset
@both_estimators
def test_the_regularisers_work_with_any_preset(preset, estimator, put, get):
    settings = {"epochs": 15, "random_state": 0}
    plain = estimator(preset, solver="gradient", **settings).fit(X, Y)
    model = estimator(preset, uniform_penalty=1, drop_rule=0.3, batch_norm=True, **settings).fit(
        put(X), Y
    )
    assert min(model.loss_curve_) < model.loss_curve_[0]
    assert model.loss_curve_ != plain.loss_curve_
    assert_array_equal(get(model.firing_strengths(put(X))), get(model.firing_strengths(put(X))))


@pytest.mark.parametrize(
    ("sizes", "zeta", "at_least", "kept"),
    [([0, 1, 6, 10], 0.5, 1, [2, 3]), ([0, 1, 6, 10], 0, 1, [3]), ([2, 2, 2], 0.5, 2, [0, 1])],
)
def test_thresholds(sizes, zeta, at_least, kept):
    assert np.flatnonzero(above_threshold(np.array(sizes, float), zeta, at_least)).tolist() == kept


@pytest.mark.parametrize(
    "params",
    [
        {"preset": "dg-tsk"},
        {"preset": "fsre-adatsk"},
        {"preset": "dg-aletsk"},
        {"gate": "signed_gate"},
    ],
    ids=str,
)
def test_a_pruned_model_is_smaller_and_still_takes_the_full_table(params):
    model = TSKClassifier(random_state=0, **params).fit(X, Y)
    kept = model.get_support()
    assert kept[0]
    assert model._model.values["consequent"]["weight"].shape == (model.n_rules_, 3, kept.sum())
    assert kept.sum() <= 4
    assert_array_equal(model.predict(np.where(kept, X, 1e9)), model.predict(X))
    assert model.score(X, Y) > 0.8
    assert not hasattr(model, "partial_fit")
    assert "pruned" in model.summary()


def test_a_larger_zeta_keeps_more():
    counts = [
        TSKClassifier("dg-tsk", epochs=50, feature_zeta=z, rule_zeta=z).fit(X, Y) for z in (0.1, 1)
    ]
    assert [(m.get_support().sum(), m.n_rules_ < 40) for m in counts] == [(2, True), (7, False)]


def test_a_presets_own_rate_is_lowered_until_it_is_stable():
    preset = Preset(
        membership="gaussian",
        tnorm="product",
        optimizer="gradient_descent",
        learning_rate=50.0,
        gate=Tanh(),
    )
    assert TSKClassifier(preset).fit(X, Y).phases_[0].final_loss < 0.5


def test_the_selector_in_a_pipeline():
    frame = pd.DataFrame(X, columns=list("abcdefgh"))
    selector = TSKSelector(TSKClassifier("dg-tsk"))
    pipeline = make_pipeline(selector, LinearDiscriminantAnalysis()).fit(frame, Y)
    assert "a" in pipeline[0].get_feature_names_out()
    assert pipeline[-1].n_features_in_ < 8
    assert pipeline.score(frame, Y) > 0.9
    with pytest.raises(ValueError, match="no gates"):
        TSKSelector(TSKClassifier()).fit(X, Y)


@pytest.mark.filterwarnings("default")
def test_the_selector_passes_check_estimator():
    results = check_estimator(
        TSKSelector(TSKClassifier("dg-tsk", epochs=3, random_state=0)), on_skip=None
    )
    assert len(results) > 40


@pytest.mark.parametrize(("defuzzifier", "merges"), [("sum", True), ("softmax", False)])
def test_equal_rules_are_merged_if_that_changes_no_output(defuzzifier, merges, monkeypatch):
    X, y = load("iris")
    model = TSKClassifier("dg-tsk", defuzzifier=defuzzifier).fit(X, y)
    monkeypatch.setattr(fitting, "without_twins", lambda progress, *_: progress)
    whole = clone(model).fit(X, y)
    assert len({rule.intercepts.tobytes() for rule in whole.rules()}) < whole.n_rules_
    assert (model.n_rules_ < whole.n_rules_) == merges
    assert sum(rule.weight for rule in model.rules()) == whole.n_rules_
    assert_allclose(model.decision_function(X + 0.05), whole.decision_function(X + 0.05), atol=1e-9)
    coverage = [rule.coverage for rule in model.rules()]
    assert_allclose(coverage, model.firing_strengths(X).mean(axis=0))
