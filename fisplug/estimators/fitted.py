"""What a fitted classifier and regressor share: running the model, and reading it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import copy
from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags
from sklearn.utils._array_api import check_same_namespace

from fisplug.arrays import Array, HostArray
from fisplug.backends.selection import HOST, choose, home_of, move
from fisplug.estimators.parameters import TSKParameters
from fisplug.estimators.summary import Summary
from fisplug.estimators.validation import (
    FLOATS,
    check_values,
    read_table,
)
from fisplug.interfaces.backend import Backend
from fisplug.model import Model, Runner
from fisplug.progress import Progress
from fisplug.reading.explanation import Explanation, explain
from fisplug.reading.importance import Sensitivity
from fisplug.reading.rules import Rules
from fisplug.reading.view import View
from fisplug.scaler import Scaler
from fisplug.tiles import Tiler


class FittedTSK(TSKParameters, ABC):
    support_: Array
    _progress: Progress
    _sensitivity: Sensitivity
    _summary: Summary
    _names_optional: bool
    """Whether the features were named by written rules, so that X may come without names."""
    _set_labels: list[list[str]] | None

    def firing_strengths(self, X: Any) -> Array:
        """Each rule's weight w in each row's output, of shape (n_rows, n_rules)."""
        return self._run(Runner.weights, X, "firing_strengths")

    def rules(self) -> Rules:
        """The model as a sequence of IF-THEN rules in the user's units and names; print it."""
        return Rules(self._view())

    def explain(self, X: Any) -> Explanation:
        """Outputs as a `base` plus `contributions` by feature, and the rules' `shares`."""
        view, home = self._view(), home_of(X)
        table, dtype = self._host_table(X)
        return Explanation(
            *map(home.from_numpy, explain(self._model, view.target_scaler, table, dtype))
        )

    @property
    def feature_importances_(self) -> Array:
        """How far the outputs move when a feature does, by its standard deviation; sums to 1."""
        effects = self._view().sensitivity.effects[0]
        effects = effects if effects.any() else self._model.support * 1.0
        return home_of(self.support_).from_numpy(effects / effects.sum())

    def get_support(self, indices: bool = False) -> HostArray:
        """Which of X's columns the model reads, as a mask or as their indices."""
        self._check_fitted()
        return np.flatnonzero(self._model.support) if indices else self._model.support.copy()

    def summary(self) -> Summary:
        """The model's parts, sizes and training result, as text."""
        self._check_fitted()
        return self._summary

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_progress")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.array_api_support = True
        return tags

    @property
    def _model(self) -> Model:
        return self._progress.model

    @abstractmethod
    def _output_scaler(self) -> Scaler:
        """From the model's outputs to the user's units."""

    @abstractmethod
    def _output_names(self) -> list[str]: ...

    def _view(self) -> View:
        self._check_fitted()
        names = getattr(self, "feature_names_in_", [f"x{d}" for d in range(self.n_features_in_)])
        outputs = self._output_scaler(), list(map(str, names)), self._output_names()
        return View(self._progress, self._sensitivity, *outputs, self._set_labels)

    def _host_table(self, X: Any) -> tuple[HostArray, str]:
        """X, checked, in NumPy; and the dtype in which it would be predicted."""
        X, backend, dtype = self._read(X, home_of(X), reset=False)
        X = backend.to_numpy(X)
        check_values(HOST, X, dtype, getattr(self, "feature_names_in_", None))
        return X, dtype

    def _read(self, X: Any, home: Backend, *, reset: bool) -> tuple[Array, Backend, str]:
        """X, checked and on the backend that will compute; that backend; and the dtype."""
        backend, dtype = choose(self.backend, self.device, home), self._dtype_name()
        judge = self
        if not reset and self._names_optional and not hasattr(X, "columns"):
            del (judge := copy(self)).feature_names_in_
        X = read_table(judge, X, home, reset=reset)
        if dtype is None:
            single = X.dtype == home.xp.float32 and (reset or self._model.dtype == "float32")
            dtype = "float32" if single else "float64"
        if home is HOST and not backend.owns(X) and X.dtype not in FLOATS:
            X = X.astype(np.float64)
        return move(X, backend), backend, dtype

    def _run(self, compute: Callable[[Runner, Array], Array], X: Any, method: str) -> Array:
        """The result, in X's library and on X's device."""
        self._check_fitted()
        check_same_namespace(X, self, attribute="support_", method=method)
        home = home_of(X)
        X, backend, dtype = self._read(X, home, reset=False)
        with Tiler(backend, X, self._n_threads()) as tiler:
            check_values(backend, X, dtype, getattr(self, "feature_names_in_", None))
            result = compute(Runner(self._model, tiler, dtype), X)
        return move(result, home)

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call `fit` first.")
