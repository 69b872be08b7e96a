"""The default preset beside scikit-learn's usual baselines, on the same five folds."""

import numpy as np
from sklearn import datasets as made
from sklearn.ensemble import (
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, StratifiedKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from fisplug import TSKClassifier, TSKRegressor
from fisplug.reproduction import datasets
from tests.benchmarks.workloads import seconds, show
from tests.support import DATA


def classification_sets():
    """Those that the preset was developed on, and those that it was not."""
    names = ["iris", "wine", "wdbc", "colon", "srbct", "leukemia", "prostate", "arcene"]
    seen = {one.name: (one.X, one.y) for name in names if (one := datasets.find(name, DATA))}
    X, y = made.load_digits(return_X_y=True)
    seen["digits, first 900"] = X[:900], y[:900]
    seen["moons"] = made.make_moons(500, noise=0.3, random_state=0)
    diabetes, progression = made.load_diabetes(return_X_y=True)
    grid = np.random.default_rng(7).uniform(0, 3, (1200, 4))
    unseen = {
        "digits, odd or even": (X[900:], y[900:] % 2),
        "diabetes, three bands": (diabetes, np.digitize(progression, [100, 190])),
        "8 blobs": made.make_blobs(800, 6, centers=8, cluster_std=4.5, random_state=7),
        "checkerboard": (grid, np.floor(grid[:, :2]).sum(axis=1) % 2),
        "5 classes of 3 clusters": made.make_classification(
            2000, 25, n_informative=7, n_classes=5, n_clusters_per_class=3, random_state=7
        ),
        "wide, 15 informative": made.make_classification(
            150, 600, n_informative=15, n_redundant=60, n_clusters_per_class=1, random_state=7
        ),
    }
    return seen, unseen


def regression_sets():
    seen = {
        "diabetes": made.load_diabetes(return_X_y=True),
        "Friedman 1": made.make_friedman1(1000, noise=1, random_state=0),
        "Friedman 3": made.make_friedman3(1000, noise=0.1, random_state=0),
    }
    wdbc, wine, digits = (
        load().data for load in (made.load_breast_cancer, made.load_wine, made.load_digits)
    )
    unseen = {
        "wdbc, worst concavity": (np.delete(wdbc, 26, axis=1), wdbc[:, 26]),
        "wine, alcohol": (wine[:, 1:], wine[:, 0]),
        "digits, one pixel": (np.delete(digits, 28, axis=1), digits[:, 28]),
        "swiss roll": made.make_swiss_roll(800, noise=1.0, random_state=7),
        "sparse linear": made.make_sparse_uncorrelated(300, 30, random_state=7),
    }
    return seen, unseen


def means(model, X, y, folds, scoring):
    results = cross_validate(
        model, X, y, cv=folds(5, shuffle=True, random_state=0), scoring=scoring
    )
    return [results[f"test_{name}"].mean() for name in scoring] + [results["fit_time"].mean()]


def classifiers(sets):
    models = [
        TSKClassifier(random_state=0),
        make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)),
        RandomForestClassifier(random_state=0),
    ]
    rows, scores = [], []
    for name, (X, y) in sets.items():
        ours, linear, forest = (
            means(model, X, y, StratifiedKFold, ["accuracy", "neg_log_loss"]) for model in models
        )
        svc = means(make_pipeline(StandardScaler(), SVC()), X, y, StratifiedKFold, ["accuracy"])
        scores.append([100 * one[0] for one in (ours, linear, forest, svc)])
        ratios = ours[1] / linear[1], ours[-1] / forest[-1]
        rows.append([name, *(f"{s:.1f}" for s in scores[-1]), *(f"{r:.2f}" for r in ratios)])
    rows.append(["**mean**", *(f"{s:.1f}" for s in np.mean(scores, axis=0))])
    show(
        ["data", "auto", "logistic", "forest", "SVC", "log loss / logistic's", "time / forest's"],
        rows,
    )


def regressors(sets):
    kinds = TSKRegressor, HistGradientBoostingRegressor, RandomForestRegressor
    rows, scores = [], []
    for name, (X, y) in sets.items():
        results = [means(kind(random_state=0), X, y, KFold, ["r2"]) for kind in kinds]
        scores.append([score for score, _ in results])
        rows.append(
            [name, *(f"{s:.3f}" for s in scores[-1]), f"{results[0][1] / results[2][1]:.2f}"]
        )
    rows.append(["**mean**", *(f"{s:.3f}" for s in np.mean(scores, axis=0))])
    show(["data", "auto", "boosting", "forest", "time / forest's"], rows)


def default():
    """The default preset: accuracy, R^2, log loss and fit time, on seen and then unseen sets."""
    TSKClassifier().fit(*made.load_iris(return_X_y=True))  # loads modules
    for sets in classification_sets():
        classifiers(sets)
    for sets in regression_sets():
        regressors(sets)
    X, y = made.make_classification(100_000, 50, n_informative=10, random_state=0)
    (taken,) = seconds(lambda: TSKClassifier(random_state=0).fit(X, y), repeats=1)
    print(f"100,000 x 50: {taken:.1f} s")
