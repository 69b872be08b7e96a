import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fisplug import Membership, TSKClassifier, TSKRegressor
from tests.support import both_estimators, every_preset, load, table


def test_loss_curve_holds_the_loss_before_each_update():
    X, y = table()
    longer = TSKClassifier("ayatsk", epochs=6).fit(X, y)
    outputs = TSKClassifier("ayatsk", epochs=5).fit(X, y).decision_function(X)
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
        TSKRegressor("ayatsk", epochs=3, random_state=seed, **params).fit(X, y).predict(X)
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
@pytest.mark.heavy
def test_default_rates_do_not_diverge(preset, params, n_features):
    X, y = table(50, n_features)
    X = 50 * (X[:, :1] + 0.2 * X)  # nearly equal columns make the steepest loss
    model = TSKClassifier(preset, random_state=0, **params).fit(X, y)
    assert model.loss_curve_[-1] < (np.log(3) if "CrossEntropy" in model.summary() else 0.5)


@pytest.mark.parametrize("preset", ["auto", "adatsk", "adatsk-paper", "ayatsk"])
def test_float32_follows_float64(preset, put, get):
    X, y = load("wine")
    model = TSKClassifier(preset, epochs=20, random_state=0)
    expected = model.fit(X, y).decision_function(X)
    result = get(model.fit(put(X, "float32"), y).decision_function(put(X, "float32")))
    assert result.dtype == np.float32
    assert_allclose(result, expected, atol=1e-4)


def test_weight_decay_pulls_on_the_weights_and_not_the_biases(put, get):
    X, y = table()
    model = TSKClassifier("adatsk-paper", n_sets=1, epochs=30, weight_decay=0.5).fit(put(X), y)
    design, weights = np.c_[(X - X.min(0)) / np.ptp(X, axis=0), np.ones(60)], np.zeros((6, 3))
    for _ in range(30):
        decay = 0.5 * weights * (np.arange(6) < 5)[:, None]
        weights -= 0.05 * (design.T @ (design @ weights - np.eye(3)[y]) / 60 + decay)
    assert_allclose(get(model.decision_function(put(X))), design @ weights, atol=1e-12)


@pytest.mark.parametrize("params", [{}, {"batch_size": 16}, {"solver": "least_squares"}], ids=str)
def test_early_stopping_restores_the_best_epoch(params, put, get):
    X, _ = table(80, 30)
    y = X[:, 0] + 0.2 * np.random.default_rng(1).normal(size=80)
    model = TSKRegressor("ayatsk", early_stopping=True, patience=5, random_state=0, **params)
    model.set_params(validation_fraction=0.3, learning_rate=0.02).fit(put(X), y)
    best, stopped = int(np.argmin(model.validation_curve_)) + 1, get(model.predict(put(X)))
    assert model.n_iter_ == best + 5 < 300
    assert f"kept epoch {best}" in model.summary()
    assert_allclose(get(model.set_params(epochs=best).fit(put(X), y).predict(put(X))), stopped)


def test_early_stopping_leaves_every_class_a_row():
    model = TSKClassifier("ayatsk", early_stopping=True, validation_fraction=0.9, random_state=0)
    X, y = np.repeat(np.eye(3), [9, 9, 1], axis=0), np.repeat([0, 1, 2], [9, 9, 1])
    assert model.fit(X, y).score(X, y) == 1


def test_a_callback_follows_and_stops_the_training(put):
    seen = []
    model = TSKClassifier("ayatsk", callback=lambda epoch: seen.append(epoch) or epoch.number == 4)
    X, y = table()
    model.fit(put(X), y)
    assert seen == [(number, loss, None) for number, loss in enumerate(model.loss_curve_, 1)]
    assert len(seen) == 4


@every_preset
def test_cross_entropy_classifies_and_is_refused_for_regression(preset, put):
    X, y = load("wine")
    model = TSKClassifier(preset, loss="cross_entropy", random_state=0).fit(put(X), y)
    assert (
        "CrossEntropy(), from " + ("" if model.phases_ else f"{np.log(3):.4g}") in model.summary()
    )
    assert model.score(X, y) > 0.9
    with pytest.raises(ValueError, match="for classifiers"):
        TSKRegressor(preset, loss="cross_entropy").fit(X, y)


@pytest.mark.parametrize("preset", ["auto", "ayatsk"])
def test_huber_shrugs_off_outliers(preset):
    X, _ = table(200)
    y = X[:, 0] + 5 * (np.arange(200) % 20 == 0)
    squared, huber = (
        TSKRegressor(preset, loss=loss, random_state=0).fit(X, y).score(X, X[:, 0])
        for loss in ("squared", "huber")
    )
    assert squared < 0.5 < 0.9 < huber


@pytest.mark.parametrize("solver", ["gradient", "least_squares"])
def test_a_gradient_that_is_not_finite_is_blamed_on_its_part(solver):
    class Rooted(Membership):
        def degree(self, xp, params, x):
            return xp.exp(-xp.sqrt((x - params["center"]) ** 2))

    with pytest.raises(ValueError, match=r"gradient of .*Rooted\(\) is not finite"):
        TSKClassifier("adatsk", membership=Rooted(), solver=solver).fit(*table())


@every_preset
def test_float32_scores_as_float64_does(preset, put, get):
    X, y = load("wine")
    model = TSKClassifier(preset, epochs=20, random_state=0)
    expected = model.fit(X, y).score(X, y)
    assert get(model.fit(put(X, "float32"), y).predict_proba(put(X, "float32"))).dtype == np.float32
    assert model.score(put(X, "float32"), y) == pytest.approx(expected, abs=0.012)  # two rows
