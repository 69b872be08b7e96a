from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score

from fisplug.arrays import Array, HostArray, Namespace, softmax
from fisplug.backends.selection import home_of
from fisplug.estimators.base import ATTRIBUTES_DOC, BaseTSK, on_host
from fisplug.estimators.parameters import PARAMETERS_DOC
from fisplug.estimators.validation import read_labels
from fisplug.model import Runner
from fisplug.training.calibration import temperature


class TSKClassifier(ClassifierMixin, BaseTSK):  # type: ignore[misc]
    __doc__ = f"""A Takagi-Sugeno-Kang fuzzy classifier, with one output per class.
    {PARAMETERS_DOC}
    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.
    temperature_ : float
        The T of `predict_proba`.{ATTRIBUTES_DOC}"""

    def predict(self, X: Any) -> Array:
        """The label with the largest output. Text labels always come as a NumPy array."""
        home = home_of(X)
        winners = self._run(lambda run, X: run.xp.argmax(run.outputs(X), axis=1), X, "predict")
        labels = self.classes_[home.to_numpy(winners)]
        return home.from_numpy(labels) if labels.dtype.kind in "biuf" else labels

    def predict_proba(self, X: Any) -> Array:
        """softmax(y / T), of shape (n_rows, n_classes)."""
        return self._run(
            lambda run, X: softmax(run.xp, run.outputs(X) / self.temperature_), X, "predict_proba"
        )

    def decision_function(self, X: Any) -> Array:
        """The raw outputs y, of shape (n_rows, n_classes); for two classes, y1 - y0."""

        def margins(runner: Runner, X: Array) -> Array:
            outputs = runner.outputs(X)
            return outputs[:, 1] - outputs[:, 0] if outputs.shape[1] == 2 else outputs

        return self._run(margins, X, "decision_function")

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows that are classified correctly."""
        predicted = on_host(self.predict(X))
        return float(accuracy_score(on_host(y), predicted, sample_weight=on_host(sample_weight)))

    def _encode(self, y: Any, dtype: str) -> HostArray:
        self.classes_, codes = np.unique(read_labels(y), return_inverse=True)
        if len(self.classes_) == 1:
            raise ValueError(f"y has only one class, {self.classes_[0]}: at least 2 are needed.")
        return np.asarray(codes[:, None] == np.arange(len(self.classes_)), dtype=dtype)

    def _calibrate(self, xp: Namespace, outputs: Array, targets: Array) -> None:
        self.temperature_ = temperature(xp, outputs, targets)
