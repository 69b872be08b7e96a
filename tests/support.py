"""Data and registry sweeps that several test modules share."""

import os
import re
import tracemalloc
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from fisplug import Consequent, FirstOrder, Preset, TSKClassifier, TSKRegressor
from fisplug.model import Runner
from fisplug.registry import registry
from fisplug.reproduction import datasets

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ["FISPLUG_DATA"]) if os.environ.get("FISPLUG_DATA") else None
PLAIN = Preset(membership="gaussian", tnorm="geometric_mean")
ODD_NAMES = ['it\'s "a"', "$x_^$", "<b>&", "two\nlines", "_цена"]


@dataclass(frozen=True)
class Quadratic(Consequent):
    def initial_params(self, layout):
        return FirstOrder().initial_params(layout)

    def outputs(self, xp, params, z):
        linear = FirstOrder().outputs(xp, params, z)
        return linear + linear * linear / 2


def code_of(page):
    return "\n".join(re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S))


def names(kind):
    return list(registry().entries[kind])


def part(kind, name):
    return registry().find(kind, name)


every_preset = pytest.mark.parametrize("preset", names("preset"))
both_estimators = pytest.mark.parametrize("estimator", [TSKClassifier, TSKRegressor])


@cache
def load(name):
    """Read-only X and y. The gene sets come from the folder named by FISPLUG_DATA."""
    found = datasets.find(name, DATA)
    if found is None:
        pytest.skip(f"needs {name}.npz in the folder named by FISPLUG_DATA")
    found.X.setflags(write=False)
    found.y.setflags(write=False)
    return found.X, found.y


def table(n_rows=60, n_features=5, n_classes=3):
    """Random X, and labels that depend on its first column."""
    X = np.random.default_rng(0).random((n_rows, n_features))
    return X, np.argsort(np.argsort(X[:, 0])) * n_classes // n_rows


def raw_outputs(model, X):
    return model.decision_function(X) if isinstance(model, TSKClassifier) else model.predict(X)


def all_outputs(model, X):
    """(N, C), for two classes too."""
    if isinstance(model, TSKClassifier):
        return model._run(Runner.outputs, X, "predict")
    return model.predict(X).reshape(len(X), -1)


def peak_memory(model, X, y):
    """The bytes that fit and predict add at their peak, and the bound that they must keep."""
    tracemalloc.start()
    try:
        model.fit(X, y).predict(X)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    values = sum(a.nbytes for params in model._model.values.values() for a in params.values())
    return peak, 2 * X.nbytes + 5 * values + 100e6
