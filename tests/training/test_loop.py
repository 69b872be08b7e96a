import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fisplug import TSKClassifier, TSKRegressor
from tests.support import both_estimators, every_preset, load, table


def test_loss_curve_holds_the_loss_before_each_update():
    X, y = table()
    longer = TSKClassifier(epochs=6).fit(X, y)
    outputs = TSKClassifier(epochs=5).fit(X, y).decision_function(X)
    assert type(longer.loss_curve_) is list
    assert len(longer.loss_curve_) == 6
    assert longer.loss_curve_[0] == 0.5
    assert longer.loss_curve_[5] == pytest.approx(((outputs - np.eye(3)[y]) ** 2).sum() / 120)


def test_mini_batches_are_steps_on_shuffled_rows(put, get):
    X, y = table(21)  # the last batch has one row
    settings = {"n_sets": 1, "epochs": 3, "batch_size": 5, "learning_rate": 0.05, "random_state": 7}
    model = TSKClassifier("adatsk-paper", **settings).fit(put(X), y)

    design = np.c_[(X - X.min(0)) / np.ptp(X, axis=0), np.ones(21)]
    weights, random = np.zeros((6, 3)), np.random.RandomState(7)
    for _ in range(3):
        for batch in np.split(random.permutation(21), [5, 10, 15, 20]):
            errors = design[batch] @ weights - np.eye(3)[y[batch]]
            weights -= 0.05 * design[batch].T @ errors / len(batch)
    assert_allclose(get(model.decision_function(put(X))), design @ weights, atol=1e-12)
    assert len(model.loss_curve_) == 3


@pytest.mark.parametrize("params", [{"batch_size": 8}, {"init": "kmeans"}], ids=str)
def test_randomness_follows_the_seed_and_leaves_the_global_state(params):
    X, y = table()
    before = np.random.get_state()[1:3]  # noqa: NPY002
    first, again, other, _ = (
        TSKRegressor(epochs=3, random_state=seed, **params).fit(X, y).predict(X)
        for seed in (1, 1, 2, None)
    )
    assert_array_equal(first, again)
    assert not np.array_equal(first, other)
    np.testing.assert_equal(np.random.get_state()[1:3], before)  # noqa: NPY002


@pytest.mark.parametrize("verbose", [False, True])
def test_progress_bar(verbose, capsys):
    TSKClassifier(epochs=7, verbose=verbose).fit(*table())
    printed = capsys.readouterr()
    assert printed.out == ""
    assert ("7/7" in printed.err and "loss=" in printed.err) if verbose else printed.err == ""


@both_estimators
@pytest.mark.parametrize(
    "params",
    [
        {"preset": "adatsk", "learning_rate": 50.0},
        {"preset": "adatsk", "learning_rate": 50.0, "epochs": 1},
        {"preset": "adatsk", "learning_rate": 1.0, "epochs": 1, "batch_size": 2},
        {"preset": "adatsk", "learning_rate": 1e3, "epochs": 200, "batch_size": 1},
        {"preset": "adatsk", "learning_rate": 5.0, "train_antecedents": False, "dtype": "float32"},
        {"preset": "ayatsk", "learning_rate": 1e4, "epochs": 20},
    ],
    ids=str,
)
def test_divergence_is_refused(estimator, params, put):
    X, y = table(20, 30)
    model = estimator(**params, random_state=0)
    with pytest.raises(ValueError, match=r"diverged at epoch \d+.*Lower learning_rate"):
        model.fit(put(X), y)
    assert not hasattr(model, "loss_curve_")


@every_preset
@pytest.mark.parametrize(
    "params",
    [
        {"batch_size": 1, "epochs": 10},
        {"batch_size": 16, "epochs": 30},
        {"optimizer": "gradient_descent", "scaling": "none", "epochs": 50},
        {"optimizer": "gradient_descent", "scaling": "standard", "n_sets": 1, "epochs": 50},
    ],
    ids=str,
)
@pytest.mark.parametrize("n_features", [38, 1000])
def test_default_rates_do_not_diverge(preset, params, n_features):
    X, y = table(50, n_features)
    X = 50 * (X[:, :1] + 0.2 * X)  # nearly equal columns make the steepest loss
    model = TSKClassifier(preset, random_state=0, **params).fit(X, y)
    assert model.loss_curve_[-1] < 0.5


@every_preset
def test_float32_follows_float64(preset, put, get):
    X, y = load("wine")
    model = TSKClassifier(preset, epochs=20)
    expected = model.fit(X, y).decision_function(X)
    result = get(model.fit(put(X, "float32"), y).decision_function(put(X, "float32")))
    assert result.dtype == np.float32
    assert_allclose(result, expected, atol=1e-4)
