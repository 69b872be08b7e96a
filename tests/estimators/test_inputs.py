"""Awkward but ordinary input gives the same model as clean input."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_diabetes
from sklearn.exceptions import NotFittedError

import fisplug
from fisplug import TSKClassifier, TSKRegressor
from tests.support import both_estimators, every_preset, peak_memory, raw_outputs, table


def fitted_outputs(estimator, preset, X, y, **params):
    return raw_outputs(estimator(preset, epochs=20, random_state=0, **params).fit(X, y), X)


@every_preset
@both_estimators
@pytest.mark.parametrize(("unit", "offset"), [(1e6, 0), (1e-6, 0), (1, 1e9), (86400, 1.7e9)])
@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-8), ("float32", 1e-4)])
def test_units_and_offsets_of_X(preset, estimator, unit, offset, dtype, tolerance, put, get):
    X, y = table(64)
    X = np.round(X * 1024) / 1024  # so that the offset costs no value, nor the mean, a digit
    result = fitted_outputs(estimator, preset, put(X * unit + offset), y, dtype=dtype)
    expected = fitted_outputs(estimator, preset, put(X), y, dtype=dtype)
    assert_allclose(get(result), get(expected), atol=tolerance)


@every_preset
@pytest.mark.parametrize("unit", [1e200, 1e-200])
def test_extreme_units(preset, unit):
    X, y = table()
    expected = fitted_outputs(TSKRegressor, preset, X, y)
    assert_allclose(
        fitted_outputs(TSKRegressor, preset, X * unit, y * unit) / unit, expected, atol=1e-8
    )


@every_preset
@pytest.mark.parametrize(("unit", "offset"), [(1e6, 0), (1e-6, 0), (1, 1e9)])
@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_units_and_offsets_of_the_target(preset, unit, offset, dtype, put):
    X, y = load_diabetes(return_X_y=True)
    X, model = put(X, dtype), TSKRegressor(preset, epochs=20, random_state=0)
    standard, moved = (y - y.mean()) / y.std(), y * unit + offset
    expected = model.fit(X, standard).score(X, standard)
    assert model.fit(X, moved).score(X, moved) == pytest.approx(expected, abs=1e-4)


@every_preset
@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_a_constant_target(preset, dtype, put, get):
    X, _ = table()
    assert_array_equal(get(fitted_outputs(TSKRegressor, preset, put(X, dtype), [0.1] * 60)), 0.1)


def test_several_targets_keep_their_own_units():
    X, _ = table()
    y = np.c_[1e6 * X[:, 0], 1e-6 * X[:, 1]]
    model = TSKRegressor().fit(X, y)
    assert model.score(X, y) > 0.99
    assert TSKRegressor(epochs=1).fit(X, y[:, :1]).predict(X).shape == (60, 1)


@every_preset
@both_estimators
def test_constant_columns_are_left_out(preset, estimator, put, get):
    X, y = table()
    rounding = np.where(y > 0, 0.1 + 0.2, 0.3)
    model = estimator(preset, epochs=20, random_state=0).fit(
        put(np.c_[np.full(60, 5.0), X, rounding]), y
    )
    result = raw_outputs(model, put(np.c_[1e9 * y, X, -y]))
    assert_allclose(get(result), fitted_outputs(estimator, preset, X, y), atol=1e-9)
    assert get(model.support_).tolist()[::6] == [False, False]
    assert get(model.support_)[1:6].all() or model.phases_


@every_preset
@pytest.mark.parametrize("init", ["grid", "kmeans"])
def test_duplicates_and_more_rules_than_rows(preset, init, put, get):
    X, y = put([[0.0, 0.0, 1.0], [1.0, 1.0, 0.0]] * 4), [0, 1] * 4
    model = TSKClassifier(preset, n_sets=10, init=init, epochs=100, random_state=0).fit(X, y)
    assert get(model.predict(X)).tolist() == y


@every_preset
def test_one_feature_and_one_row(preset, put, get):
    X, y = table(n_features=1, n_classes=2)
    model = TSKClassifier(preset).fit(put(X), y)
    assert [get(model.predict(put([[x]]))).tolist() for x in (0.1, 0.9)] == [[0], [1]]


@every_preset
@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("n_features", [4, 1500])
def test_rows_far_outside(preset, dtype, n_features, put, get):
    X, y = table(n_features=n_features)
    distances = np.array([1e3, -1e3, 1e30, -1e30, np.finfo(dtype).max])[:, None]
    far = put(np.r_[distances * X[:1], distances * np.eye(1, n_features)], dtype)
    classifier = TSKClassifier(preset, epochs=20, random_state=0).fit(put(1e-3 * X, dtype), y)
    regressor = TSKRegressor(preset, epochs=20, random_state=0).fit(put(X, dtype), 1e9 * y)
    assert np.isfinite(get(classifier.decision_function(far))).all()
    assert np.isfinite(get(regressor.predict(far))).all()
    assert_allclose(get(classifier.predict_proba(far)).sum(1), 1, rtol=1e-6)
    assert_allclose(get(classifier.firing_strengths(far)).sum(1), 1, rtol=1e-6)


def read_only(X, folder):
    np.save(folder / "X.npy", X)
    return np.load(folder / "X.npy", mmap_mode="r")


FORMS = {
    "reversed": lambda X, _: X[::-1, ::-1].copy()[::-1, ::-1],
    "strided": lambda X, _: np.repeat(X, 2, axis=1)[:, ::2],
    "fortran": lambda X, _: np.asfortranarray(X),
    "memory map": read_only,
    "memory map of bytes": lambda X, folder: read_only(np.uint8(X), folder),
    "memory map of flags": lambda X, folder: read_only(X > 0, folder),
    "big-endian": lambda X, _: X.astype(">f8"),
    "int": lambda X, _: X.astype(np.int8),
    "bool": lambda X, _: X.astype(bool),
    "float16": lambda X, _: X.astype(np.float16),
    "object": lambda X, _: X.astype(object),
    "masked, none hidden": lambda X, _: np.ma.masked_invalid(X),
    "list": lambda X, _: X.tolist(),
    "pandas": lambda X, _: pd.DataFrame(X).astype({0: int, 1: bool, 2: "category"}),
    "nullable": lambda X, _: pd.DataFrame(X).astype({0: "Int64", 1: "boolean", 2: "Float64"}),
    "polars": lambda X, _: pl.DataFrame(X).cast({"column_0": pl.Int32, "column_1": pl.Boolean}),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "name", ["numpy", pytest.param("torch", marks=pytest.mark.backend("torch"))]
)
@both_estimators
def test_forms_of_the_same_table(form, name, estimator, tmp_path):
    X, y = table()
    X = np.round(X)
    given = FORMS[form](X.copy(), tmp_path)
    result = fitted_outputs(estimator, "ayatsk", given, y, backend=name)
    assert type(result) is np.ndarray
    assert_array_equal(result, fitted_outputs(estimator, "ayatsk", X, y, backend=name))
    assert_array_equal(np.asarray(given, dtype=float), X)


@pytest.mark.parametrize(
    "labels",
    [["b", "a", "ц"], [True, False, False], [-7, 1000, 3], [2.0, 5.0, 1.0]],
    ids=str,
)
@pytest.mark.parametrize("container", [np.array, list, pd.Series, pd.Categorical, pl.Series])
def test_labels_come_back_as_given(labels, container):
    X, y = np.repeat(np.eye(3), [9, 9, 1], axis=0), np.repeat(labels, [9, 9, 1]).tolist()
    predicted = TSKClassifier().fit(X, container(y)).predict(X).tolist()
    assert predicted == y
    assert type(predicted[0]) is type(y[0])


@every_preset
def test_text_labels_in_a_frame_with_a_class_of_one_row(preset):
    X, y = table(n_classes=2)
    frame, labels = pd.DataFrame(X).convert_dtypes(), np.array(["a", "b"], object)[y]
    labels[0] = "rare"
    model = TSKClassifier(preset, epochs=5, random_state=0)
    expected = model.fit(X, np.unique(labels, return_inverse=True)[1]).predict_proba(X)
    assert_array_equal(model.fit(frame, labels).predict_proba(frame), expected)
    assert model.classes_.tolist() == ["a", "b", "rare"]


@pytest.mark.parametrize("dtype", ["Int64", "boolean", "string"])
def test_nullable_labels_come_back_as_given(dtype):
    X, y = table(n_classes=2)
    y = pd.Series(y).astype(dtype)
    model = TSKClassifier().fit(X, y)
    assert type(model.predict(X).tolist()[0]) is type(y.tolist()[0])
    assert model.score(X, y) > 0.9


@pytest.mark.parametrize("preset", ["auto", "ayatsk"])
def test_a_memory_map_is_not_copied(preset, tmp_path, monkeypatch):
    monkeypatch.setattr(fisplug.NumpyBackend, "cache_bytes", 2**20)
    X = read_only(
        np.random.default_rng(0).integers(256, size=(200_000, 100), dtype=np.uint8), tmp_path
    )
    peak, _ = peak_memory(TSKClassifier(preset, n_sets=2, epochs=1, n_jobs=1), X, X[:, 0] > 99)
    assert peak < X.size * 8 / 2  # of a copy in float64


def test_float64_is_never_narrowed_unasked():
    X, y = table()
    model = TSKClassifier(epochs=2).fit(np.float32(X), y)
    assert model.decision_function(X).dtype == np.float64
    assert model.set_params(dtype=np.float32).fit(X, y).decision_function(X).dtype == np.float32


def test_fits_in_threads_are_independent(put, get):
    def fit(k):
        X, y = table(n_rows=4000 + k, n_features=5 * k)
        model = TSKClassifier("ayatsk", epochs=4).set_params(membership__k=k)
        return get(model.fit(put(X), y).predict_proba(put(X)))

    ks = [2, 3, 5, 10] * 2
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(fit, ks))
    for k, result in zip(ks, together, strict=True):
        assert_array_equal(result, fit(k))


@dataclass(frozen=True)
class Interrupting(fisplug.Optimizer):
    def update(self, *_):
        raise KeyboardInterrupt


@both_estimators
def test_an_interrupted_fit_leaves_the_estimator_as_it_was(estimator):
    X, y = table()
    other = pd.DataFrame(X[:, :2], columns=["a", "b"]), 5 * (y > 0)
    model = estimator(epochs=5, optimizer=Interrupting())
    with pytest.raises(KeyboardInterrupt):
        model.fit(*other)
    with pytest.raises(NotFittedError):
        model.summary()
    assert not [name for name in vars(model) if name.endswith("_")]

    before = model.set_params(optimizer=None).fit(X, y).predict(X)
    with pytest.raises(KeyboardInterrupt):
        model.set_params(optimizer=Interrupting()).fit(*other)
    assert_array_equal(model.predict(X), before)
