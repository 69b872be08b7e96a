"""The estimators inside scikit-learn."""

import pickle
import unittest

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator, estimator_checks_generator

from fisplug import FirstOrder, Preset, TSKClassifier
from fisplug_ayatsk import CompositeExponential
from tests.support import both_estimators, every_preset, load, table

UNLIKE_COPIES = {
    "auto": "it clusters, and leaves rows out",
    **dict.fromkeys(["tsk", "htsk", "logtsk", "mhtsk"], "it clusters"),
    **dict.fromkeys(["dombi", "admtsk", "aletsk"], "it trains in batches"),
    **dict.fromkeys(["dg-tsk", "dg-aletsk"], "it makes a rule of each sample"),
    "adptsk": "it batches from 500 rows on, and below that its softmin amplifies rounding",
    "adatsk-paper": "over 1000 steps, rounding moves the ceiling in q",
}


def allowed(preset):
    check = "check_sample_weight_equivalence_on_dense_data"
    return {check: UNLIKE_COPIES[preset]} if preset in UNLIKE_COPIES else {}


@every_preset
@both_estimators
@pytest.mark.heavy
@pytest.mark.filterwarnings("default")
def test_check_estimator(preset, estimator):
    results = check_estimator(
        estimator(preset), on_skip=None, expected_failed_checks=allowed(preset)
    )
    skipped = {r["check_name"] for r in results if r["status"] != "passed"} - set(allowed(preset))
    # Those for libraries and devices that are absent; the next test runs the rest by name.
    assert all(name.startswith("check_array_api") for name in skipped)
    assert len(results) > 50


@every_preset
@both_estimators
@pytest.mark.backend("torch")
@pytest.mark.filterwarnings("default")
def test_array_api_checks_really_run(preset, estimator):
    pytest.importorskip("array_api_strict")
    ran = []
    for instance, check in estimator_checks_generator(estimator(preset)):
        if "array_api" in repr(check) and not any(
            absent in repr(check) for absent in ("cupy", "dpnp", "cuda", "mps", "xpu")
        ):
            try:
                check(instance)
            except (unittest.SkipTest, pytest.skip.Exception) as skip:
                pytest.fail(f"{check} was skipped: {skip}")
            ran.append(check)
    assert len(ran) >= 7


def test_nested_parameters_reach_the_presets_parts_and_survive_cloning():
    model = TSKClassifier("ayatsk")
    assert model.get_params()["membership__k"] == 2
    model.set_params(membership__k=10, consequent__standardize=True)
    assert clone(model).membership == CompositeExponential(10)
    assert clone(model).consequent == FirstOrder(standardize=True)
    assert TSKClassifier("ayatsk").get_params()["membership__k"] == 2


def test_nested_parameters_apply_after_the_others():
    model = TSKClassifier().set_params(membership__k=5, preset="ayatsk")
    assert model.membership == CompositeExponential(5)
    model.set_params(membership__eps=0.2, membership="extended_gaussian")
    assert model.membership.eps == 0.2


def test_setting_what_was_read_changes_nothing():
    model = TSKClassifier("adatsk")
    assert repr(model.set_params(**model.get_params())) == "TSKClassifier(preset='adatsk')"


def test_a_failed_set_params_changes_nothing():
    model = TSKClassifier("ayatsk")
    with pytest.raises(ValueError, match="Did you mean 'membership__k'"):
        model.set_params(epochs=3, membership__kk=4)
    assert model.epochs is None


def test_grid_search_in_a_pipeline_on_two_processes():
    pipeline = make_pipeline(PCA(5, whiten=True), TSKClassifier("ayatsk", epochs=np.int64(40)))
    grid = {"tskclassifier__membership__k": np.array([2.0, 10.0])}
    search = GridSearchCV(pipeline, grid, scoring="neg_log_loss", n_jobs=2, error_score="raise")
    search.fit(*load("wine"))
    assert len(set(search.cv_results_["mean_test_score"])) == 2
    best = search.best_params_["tskclassifier__membership__k"]
    assert f"k={best}" in search.best_estimator_[-1].summary()


def test_numpy_scalars_leave_float32_alone():
    X, y = table()
    model = TSKClassifier("ayatsk", learning_rate=np.float64(0.01), n_sets=np.int8(2), epochs=3)
    model.set_params(optimizer__eps=np.float64(1e-8), train_antecedents=np.True_)
    assert model.fit(np.float32(X), y).predict_proba(np.float32(X)).dtype == np.float32


@every_preset
def test_pickled_models_predict_the_same(preset, put, get):
    X, y = table()
    model = TSKClassifier(preset, epochs=5).fit(put(X), y)
    copy = pickle.loads(pickle.dumps(model))
    assert_array_equal(get(copy.predict_proba(put(X))), get(model.predict_proba(put(X))))


def test_feature_names_are_kept_and_checked():
    X, y = table(n_features=3)
    frame = pd.DataFrame(X, columns=["a", "b $<i>", "ц"])
    model = TSKClassifier(epochs=2).fit(frame, y)
    assert model.feature_names_in_.tolist() == list(frame)
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame.iloc[:, ::-1])
    with pytest.warns(UserWarning, match="does not have valid feature names"):
        model.predict(X)
    assert not hasattr(model.fit(X, y), "feature_names_in_")


def test_a_preset_can_be_an_instance_that_follows_the_shape():
    preset = Preset(
        membership="gaussian", tnorm="product", n_sets=lambda shape: shape.n_outputs + 1, epochs=2
    )
    X, y = table()
    assert clone(TSKClassifier(preset)).fit(X, y).firing_strengths(X).shape == (60, 4)


@pytest.mark.parametrize("params", [{"n_sets": 2}, {"n_sets": 5}, {"init": "kmeans"}], ids=str)
@every_preset
def test_an_override_keeps_the_presets_other_parts(preset, params):
    def parts(**params):
        model = TSKClassifier(preset, epochs=2, random_state=0, **params).fit(*table())
        return [
            type(stage) for stage in model._model.network.stages
        ], model._model.network.membership

    assert parts(**params) == parts()


def test_summary():
    X, y = table(20, 1201)
    X[:, 3] = 7
    model = TSKClassifier("adatsk", epochs=4).fit(X, y)
    expected = [
        "preset 'adatsk'",
        "20 rows, 1,200 features (and 1 constant, left out), 3 outputs",
        "14,409: 3,600 antecedent (frozen), 10,809 consequent",
        "4 epochs, full batch, float64 on numpy (cpu)",
        "from 0.5 to ",
    ]
    assert [text for text in expected if text not in repr(model.summary())] == []
