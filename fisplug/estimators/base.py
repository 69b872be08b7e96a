"""What the classifier and the regressor share: fitting, and running the fitted model."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import copy
from typing import Any, Self

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags, check_random_state
from sklearn.utils._array_api import check_same_namespace

from fisplug.arrays import Array, HostArray, Namespace
from fisplug.backends.selection import HOST, choose, home_of, move
from fisplug.estimators.parameters import TSKParameters
from fisplug.estimators.summary import Summary, summarize
from fisplug.estimators.validation import check_ranges, check_values, read_table
from fisplug.interfaces.backend import Backend
from fisplug.interfaces.columns import Columns
from fisplug.model import Runner
from fisplug.presets import Shape
from fisplug.recipe import SETTINGS, resolve
from fisplug.registry import registry
from fisplug.scaler import column_stats, varying
from fisplug.tiles import Tiler
from fisplug.training.loop import train
from fisplug.training.start import initial_model

ATTRIBUTES_DOC = """
    loss_curve_ : list of float
        The training loss before each epoch's update.
    support_ : array of shape (n_features_in_,)
        Which columns the model reads: those that vary in training.
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        Only when fitted on a data frame with string column names.
"""


class BaseTSK(TSKParameters, ABC):
    def fit(self, X: Any, y: Any) -> Self:
        """Train on raw X and y; all scaling happens inside the model."""
        # A copy does the work, so that an error or Ctrl-C leaves this estimator as it was.
        fitted = copy(self)
        fitted._fit(X, y)
        self.__dict__ = fitted.__dict__
        return self

    def firing_strengths(self, X: Any) -> Array:
        """Each rule's weight w in each row's output, of shape (n_rows, n_rules)."""
        return self._run(Runner.weights, X, "firing_strengths")

    def summary(self) -> Summary:
        """The model's parts, sizes and training result, as text."""
        self._check_fitted()
        return self._summary

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.array_api_support = True
        return tags

    @abstractmethod
    def _encode(self, y: Any, dtype: str) -> HostArray:
        """Check y, note how to decode outputs, and return the targets, (N, C)."""

    def _calibrate(self, xp: Namespace, outputs: Array, targets: Array) -> None:
        """Learn what is needed from the outputs on the training rows."""

    def _fit(self, X: Any, y: Any) -> None:
        preset = registry().find("preset", self.preset)
        # scikit-learn's None would draw from, and so change, NumPy's global state.
        seed = self.random_state
        random = np.random.RandomState() if seed is None else check_random_state(seed)
        home = home_of(X)
        X, backend, dtype = self._read(X, home, reset=True)
        if y is None:
            name = type(self).__name__
            raise ValueError(f"{name} requires y to be passed, but the target y is None.")
        if X.shape[0] == 1:
            raise ValueError("Cannot fit on 1 sample: at least 2 rows are needed.")
        targets = self._encode(on_host(y), dtype)
        if len(targets) != X.shape[0]:
            raise ValueError(
                f"X and y have inconsistent numbers of samples: {X.shape[0]} and {len(targets)}."
            )

        with Tiler(backend, X, self._n_threads()) as tiler:
            # Even for a tiny table: on a busy machine, native threads would stall every step.
            tiler.take_over_threads()
            check_values(backend, X, dtype, getattr(self, "feature_names_in_", None))
            stats = column_stats(tiler, X)
            check_ranges(stats, "X", getattr(self, "feature_names_in_", None))
            support = varying(stats)
            if not support.any():
                raise ValueError("Every column of X is constant, so there is nothing to learn.")
            shape = Shape(X.shape[0], int(support.sum()), targets.shape[1])
            overrides = {name: getattr(self, name) for name in SETTINGS}
            columns = Columns(support, getattr(self, "feature_names_in_", None))
            recipe = resolve(preset, overrides, shape, columns)
            classes = targets.argmax(axis=1) if hasattr(self, "classes_") else None
            model = initial_model(
                recipe, backend, X, stats, support, shape.n_outputs, classes, dtype, random
            )
            targets = backend.from_numpy(targets)
            model, history, outputs = train(
                model, recipe, tiler, X, targets, random, bool(self.verbose)
            )
            self._calibrate(backend.xp, outputs, targets)

        self._model = model
        origin = f"preset '{self.preset}'" if isinstance(self.preset, str) else "own preset"
        title = f"{type(self).__name__}, {origin}"
        self._summary = summarize(title, model, recipe, history, backend, shape.n_rows)
        self.loss_curve_ = history.losses
        self.support_ = home.from_numpy(support.copy())

    def _read(self, X: Any, home: Backend, *, reset: bool) -> tuple[Array, Backend, str]:
        """X, checked and on the backend that will compute; that backend; and the dtype."""
        backend, dtype = choose(self.backend, self.device, home), self._dtype_name()
        X = read_table(self, X, home, reset=reset)
        if dtype is None:
            single = X.dtype == home.xp.float32 and (reset or self._model.dtype == "float32")
            dtype = "float32" if single else "float64"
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


def on_host(data: Any) -> Any:
    """A tensor as a NumPy array; anything else as it is."""
    home = home_of(data)
    return data if home is HOST else home.to_numpy(data)
