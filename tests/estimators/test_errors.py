"""Bad parameters and bad arrays get an error that names the cause."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from fisplug import Gaussian, Product, TSKClassifier
from tests.support import both_estimators, table


@both_estimators
@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"epochs": -1}, "epochs must be an integer >= 0; got -1"),
        ({"epochs": 2.5}, "epochs must be an integer"),
        ({"epochs": True}, "epochs must be an integer"),
        ({"learning_rate": 0}, "learning_rate must be a finite number > 0"),
        ({"learning_rate": float("nan")}, "learning_rate must be"),
        ({"learning_rate": "fast"}, "learning_rate must be"),
        ({"n_sets": 0}, "n_sets must be an integer >= 1"),
        ({"n_sets": 10**9}, "n_sets must be .* < 100000"),
        ({"batch_size": 0}, "batch_size, unless 'full', must be an integer >= 1"),
        ({"batch_size": "all"}, "batch_size, unless 'full'"),
        ({"train_antecedents": "no"}, "train_antecedents must be True or False"),
        ({"consequent__standardize": "no"}, "consequent__standardize must be True or False"),
        ({"membership__k": 1}, "membership__k must be a finite number > 1; got 1"),
        ({"membership__k": float("inf")}, "membership__k must be"),
        ({"optimizer__beta1": 1}, "optimizer__beta1 must be a finite number >= 0 and < 1"),
        ({"epoch": 3}, "Unknown parameter 'epoch'. Did you mean 'epochs'"),
        ({"tnorm__k": 3}, "Invalid parameter for AdaptiveYager.*tnorm__minimum"),
        ({"epochs__k": 3}, "Unknown parameter 'epochs__k'"),
        ({"backend__compile": True}, "Set backend before"),
        ({"preset": "AYATKS"}, "Unknown preset 'AYATKS'. Did you mean 'ayatsk'"),
        ({"membership": "gausian"}, "Did you mean 'gaussian'"),
        ({"membership": Gaussian}, "must be an instance of fisplug.Membership"),
        ({"membership": Product()}, "must be an instance of fisplug.Membership"),
        ({"backend": "pytorch"}, "Unknown backend 'pytorch'. Did you mean 'torch'"),
        ({"backend": "numpy", "device": "cuda"}, "NumPy has no device 'cuda'.*backend='torch'"),
        ({"dtype": "float16"}, "dtype must be 'float32', 'float64' or None"),
        ({"dtype": "fast"}, "dtype must be"),
        ({"n_jobs": 0}, "n_jobs must be"),
        ({"random_state": "seed"}, "seed"),
    ],
    ids=str,
)
def test_bad_parameters(estimator, params, message):
    with pytest.raises(ValueError, match=message):
        estimator("ayatsk").set_params(**params).fit(*table())


@pytest.mark.parametrize(
    ("n_features", "count"), [(30, r"3\^30 = 205,891,132,094,649"), (20_000, r"3\^20000")]
)
def test_a_full_grid_past_the_limit(n_features, count):
    with pytest.raises(ValueError, match=f"{count} rules.*100,000.*'coco'"):
        TSKClassifier(rule_base="full_grid").fit(*table(10, n_features))


@both_estimators
@pytest.mark.parametrize(
    ("value", "message"),
    [
        (np.nan, "NaN in column 3.*SimpleImputer"),
        (-np.inf, "infinity in column 3.*SimpleImputer"),
        (1e39, "1e.39 in column 3, too large for float32. Use dtype='float64'"),
    ],
)
def test_bad_values(estimator, value, message, put):
    X, y = table()
    model = estimator(dtype="float32", epochs=1).fit(put(X), y)
    X[7, 3] = value
    with pytest.raises(ValueError, match=message):
        model.predict(put(X))
    with pytest.raises(ValueError, match=message):
        model.fit(put(X), y)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (pd.DataFrame({"a": [1, 2], "age": pd.array([1, None])}), "NaN in column 'age'"),
        (pl.DataFrame({"a": [1, 2], "age": [1, None]}), "NaN in column 'age'"),
        (np.ma.masked_equal([[1, 2], [3, 4]], 4), "NaN in column 1"),
        ([[1, 2], [3, None]], "NaN in column 1"),
        (pd.DataFrame({"a": [1, 2], "city": ["1", "Oslo"]}), "'city'.*'Oslo'.*OneHotEncoder"),
        (pl.DataFrame({"a": [1, 2], "city": ["Rome", "Oslo"]}), "'city'.*OneHotEncoder"),
        (
            pd.DataFrame({"a": [1, 2], "day": pd.date_range("2020", periods=2)}),
            "'day'.*not numeric",
        ),
        ([[1, "x"], [2, "y"]], "Column 1 .*OneHotEncoder"),
        ([[1e308, 0], [-1e308, 1]], "range of column 0"),
    ],
)
def test_the_faulty_column_is_named(X, message):
    with pytest.raises(ValueError, match=message):
        TSKClassifier().fit(X, [0, 1])


def test_sparse_input():
    with pytest.raises(TypeError, match=r"Sparse.*toarray.*TruncatedSVD"):
        TSKClassifier().fit(sparse.eye_array(3), [0, 1, 2])


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (np.ones((0, 2)), [], "0 sample"),
        (np.ones((1, 2)), [0], "1 sample"),
        (np.ones((3, 2)), [4, 4, 4], "one class"),
        (np.ones((3, 2)), [0, 1, 0], "Every column of X is constant"),
        (np.ones((3, 0)), [0, 1, 0], "0 feature"),
        (np.ones(3), [0, 1, 0], "Reshape your data"),
        (np.eye(3), [0, 1], "inconsistent numbers of samples"),
        (np.eye(3), [], "inconsistent numbers of samples"),
        (np.eye(3), [0.5, 1, 2], "continuous"),
        (np.eye(3), [0, np.nan, 1], "y contains NaN"),
        (np.eye(3), ["a", None, "b"], "y has missing labels"),
        (np.eye(3), pd.Series(["a", None, "b"], dtype="string"), "y has missing labels"),
        (np.eye(3) * 1j, [0, 1, 0], "Complex"),
    ],
)
def test_tables_with_nothing_to_learn(X, y, message, put):
    with pytest.raises(ValueError, match=message):
        TSKClassifier().fit(put(X), y)


def test_another_number_of_features(put):
    X, y = table()
    with pytest.raises(ValueError, match=r"X has 4 features, but .* is expecting 5"):
        TSKClassifier(epochs=1).fit(put(X), y).predict(put(X[:, :4]))


def test_unscaled_values_that_would_overflow():
    X, y = table()
    with pytest.raises(ValueError, match=r"too large to train on in float32.*scaling='minmax'"):
        TSKClassifier(scaling="none").fit(np.float32(1e20 * X), y)
