"""The checks of a part or a preset in whole models."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from fisplug.arrays import HostArray
from fisplug.estimators import TSKClassifier, TSKRegressor
from fisplug.interfaces.component import Component
from fisplug.interfaces.stages import TNorm
from fisplug.presets import Preset
from fisplug.testing.specimen import (
    N_FEATURES,
    WIDE,
    other_backends,
    partner,
    require,
    require_close,
)
from fisplug.training.stability import TrainingError

# Its membership has no pullback, so a backend's derived gradients get used too.
AROUND_A_PART = Preset(membership="generalized_bell", tnorm="geometric_mean", epochs=30)


def _table(n_rows: int, n_features: int) -> tuple[HostArray, HostArray]:
    """Two classes, well apart in a fifth of the columns."""
    X, y = np.random.default_rng(0).normal(size=(n_rows, n_features)), np.arange(n_rows) % 2
    X[:, ::5] += 4 * y[:, None]
    return X, y


def _settings(subject: Component | Preset) -> dict[str, Any]:
    if isinstance(subject, Preset):
        return {"preset": subject, "random_state": 0}
    preset = AROUND_A_PART
    if isinstance(subject, TNorm):
        preset = replace(preset, membership=partner(subject))
    return {"preset": preset, "random_state": 0, subject.kind: subject}


def trains(part: Component) -> None:
    curve = TSKClassifier(**_settings(part)).fit(*_table(40, N_FEATURES)).loss_curve_
    require(curve[-1] < curve[0], f"The loss went from {curve[0]:.3g} to {curve[-1]:.3g}.")


def classifies(preset: Preset) -> None:
    X, y = _table(120, N_FEATURES)
    score = TSKClassifier(**_settings(preset)).fit(X, y).score(X, y)
    require(score > 0.8, f"It gets only {score:.0%} of an easy training set right.")


def regresses(preset: Preset) -> None:
    X, _ = _table(120, N_FEATURES)
    score = TSKRegressor(**_settings(preset)).fit(X, X[:, 0]).score(X, X[:, 0])
    require(score > 0.5, f"Its R^2 is only {score:.2f} where the target is a column of X.")


def trains_on_wide_data_or_refuses(subject: Component | Preset) -> None:
    X, y = _table(12, WIDE)
    try:
        model = TSKClassifier(**_settings(subject), epochs=2).fit(X, y)
    except TrainingError:
        raise
    except ValueError:
        return
    require(np.isfinite(model.predict_proba(X)).all(), "The probabilities are not finite.")


def trains_alike_on_all_backends(subject: Component | Preset) -> None:
    X, y = _table(40, N_FEATURES)

    def outputs(backend: Any) -> Any:
        settings: dict[str, Any] = _settings(subject) | {"backend": backend, "epochs": 5}
        return TSKClassifier(**settings).fit(X, y).decision_function(X)

    is_backend = isinstance(subject, Component) and subject.kind == "backend"
    others, expected = [subject] if is_backend else other_backends(), outputs("numpy")
    for backend in others:
        require_close(outputs(backend), expected, f"{backend} and NumPy differ", 1e-5)


FOR_PARTS: list[Callable[[Any], None]] = [
    trains,
    trains_on_wide_data_or_refuses,
    trains_alike_on_all_backends,
]
FOR_PRESETS: list[Callable[[Any], None]] = [classifies, regresses, *FOR_PARTS[1:]]
