"""What the classifier and the regressor share: fitting, and running the fitted model."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from copy import copy, deepcopy
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags, check_random_state
from sklearn.utils._array_api import check_same_namespace

from fisplug.arrays import Array, HostArray
from fisplug.backends.selection import HOST, choose, home_of, move
from fisplug.estimators.parameters import TSKParameters
from fisplug.estimators.summary import Summary, summarize, without_training
from fisplug.estimators.validation import (
    FLOATS,
    check_lengths,
    check_ranges,
    check_values,
    read_table,
    read_weights,
)
from fisplug.interfaces.backend import Backend
from fisplug.interfaces.component import check_flag
from fisplug.model import Model, Runner
from fisplug.reading.explanation import Explanation, explain
from fisplug.reading.importance import Sensitivity
from fisplug.reading.rules import Rules
from fisplug.reading.view import View
from fisplug.recipe import SETTINGS
from fisplug.registry import registry
from fisplug.scaler import Scaler, column_stats
from fisplug.tiles import Tiler
from fisplug.training.calibration import Evidence
from fisplug.training.data import TrainingSet
from fisplug.training.fitting import Fitting, Progress
from fisplug.training.loop import Watch
from fisplug.written import FuzzySet, Rule, RuleSystem

Targets = tuple[HostArray, HostArray | None]
"""The targets, (N, C), and each row's class if there are classes."""
STRUCTURE = (
    "preset",
    "scaling",
    "membership",
    "rule_base",
    "tnorm",
    "defuzzifier",
    "consequent",
    "n_sets",
    "batch_norm",
)

ATTRIBUTES_DOC = """
    loss_curve_ : list of float
        The training loss before each epoch's update.
    validation_curve_ : list of float
        With early stopping, the loss on the held-out rows after each epoch's update.
    phases_ : tuple
        For each phase before the last: its `loss_curve`, `gates`, and the `features` and `rules`
        that it kept. The other attributes describe the last phase.
    n_iter_ : int
        The number of epochs that ran.
    support_ : array of shape (n_features_in_,)
        Which columns the model reads: those that vary in training and survive any pruning.
    feature_importances_ : array of shape (n_features_in_,)
    n_rules_ : int
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        Only when fitted on a data frame with string column names.
"""


class BaseTSK(TSKParameters, ABC):
    support_: Array
    _progress: Progress
    _summary: Summary
    _names_optional: bool
    """Whether the features were named by written rules, so that X may come without names."""
    _set_labels: list[list[str]] | None
    _random: np.random.RandomState

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train on raw X and y; all scaling happens inside the model.

        A weight counts like that many copies of its row, so a weight of 0 removes the row.
        """
        resume = check_flag("warm_start", self.warm_start) and self.__sklearn_is_fitted__()
        return self._fit_a_copy(X, y, sample_weight, resume=resume)

    @classmethod
    def from_rules(
        cls, sets: Mapping[str, Mapping[str, FuzzySet]], rules: Sequence[Rule], **params: Any
    ) -> Self:
        """A model that predicts by these rules at once, and that `fit` fine-tunes from them.

        `sets` has each column of X, in order, with its fuzzy sets by label. `params` are the
        estimator's, such as `tnorm`, which is the product by default.
        """
        system = RuleSystem.of(sets, rules, classify=is_classifier(cls()))
        model, (low, high) = cls(system.preset(), **params), system.bounds()
        # Rows that span the sets stand in for data: they fix the scaling, and no more.
        places = np.random.default_rng(0).permuted(
            np.tile(np.linspace(0, 1, 101), (len(low), 1)), axis=1
        )
        X, y = low + (high - low) * places.T, model._stand_in_targets(system.outputs, 101)
        model._fit(X, y, None, resume=False, epochs=0)
        model._without_data()
        return model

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
    def _read_targets(
        self, y: Any, weights: HostArray | None
    ) -> tuple[HostArray, HostArray | None]:
        """y, checked, and the weights of its rows."""

    @abstractmethod
    def _encode(
        self, y: HostArray, weights: HostArray | None, *, resume: bool, **known: Any
    ) -> Targets:
        """Unless resuming, also note how to decode outputs."""

    @abstractmethod
    def _output_scaler(self) -> Scaler:
        """From the model's outputs to the user's units."""

    @abstractmethod
    def _output_names(self) -> list[str]: ...

    @abstractmethod
    def _stand_in_targets(self, outputs: Sequence[Any], n_rows: int) -> HostArray: ...

    def _without_data(self) -> None:
        """Forget what the stand-in rows of written rules seemed to show."""
        self._progress.history.coverage[:] = np.nan
        self._summary = without_training(self._summary)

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

    def _calibrate(self, evidence: Evidence, share: float) -> None:
        """Learn what is needed from the outputs on this call's share of the recent rows."""

    def _can_stream(self) -> bool:
        phased = self._setting("gate") or registry().find("preset", self.preset).phases
        if phased or self._setting("solver") != "gradient":
            raise AttributeError(
                "partial_fit needs a preset that trains by gradient, in one phase."
            )
        return True

    def _fit_chunk(self, X: Any, y: Any, sample_weight: Any, **known: Any) -> Self:
        resume = self.__sklearn_is_fitted__()
        return self._fit_a_copy(X, y, sample_weight, resume=resume, chunk=True, epochs=1, **known)

    def _fit_a_copy(self, *data: Any, **options: Any) -> Self:
        # So that an error or Ctrl-C leaves this estimator as it was.
        fitted = copy(self)
        fitted._fit(*data, **options)
        self.__dict__ = fitted.__dict__
        return self

    def _fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any,
        *,
        resume: bool,
        chunk: bool = False,
        epochs: int | None = None,
        **known: Any,
    ) -> None:
        preset = registry().find("preset", self.preset)
        overrides = {name: getattr(self, name) for name in SETTINGS}
        if epochs is not None:
            overrides |= {"epochs": epochs, "early_stopping": False}
        if self.callback is not None and not callable(self.callback):
            raise ValueError(f"callback must be a function or None; got {self.callback!r}.")
        earlier = self._resumed() if resume else None
        if not resume:
            self._start_afresh()
            self._names_optional = preset.start is not None
            self._set_labels = preset.start and [
                list(named) for named in preset.start.sets.values()
            ]
        if preset.start and known.get("classes") is None:
            known["outputs"] = preset.start.outputs
        home = home_of(X)
        X, backend, dtype = self._read(X, home, reset=not resume)
        names = getattr(self, "feature_names_in_", None)

        with Tiler(backend, X, self._n_threads()) as tiler:
            # Even for a tiny table: on a busy machine, native threads would stall every step.
            tiler.take_over_threads()
            data = self._training_set(backend, X, y, sample_weight, dtype, resume, known)
            check_values(backend, data.X, dtype, names)
            weights = None if data.given_weights is None else data.host_weights
            stats = column_stats(tiler, data.X, weights)
            check_ranges(stats, "X", names)
            watch = Watch(bool(self.verbose), self.callback)
            fitting = Fitting(
                preset,
                overrides,
                names,
                tiler,
                self._random,
                watch,
                data,
                stats,
                self._output_scaler(),
            )
            progress, recipe, evidence = fitting.run(earlier)
            if evidence is not None:
                self._calibrate(evidence, len(data) / (len(data) + 100) if chunk and resume else 1)
            sensitivity = Sensitivity.later(progress.model, data)

        if not (chunk or self.warm_start):
            progress = replace(progress, optimizer_state=())
        if preset.start and not resume:
            self.feature_names_in_ = np.array(list(preset.start.sets), object)
            self._set_labels = None if progress.phases else self._set_labels
        origin = f"preset '{self.preset}'" if isinstance(self.preset, str) else "own preset"
        title = f"{type(self).__name__}, {origin}"
        self._adopt(progress, sensitivity, summarize(title, progress, recipe, backend, len(data)))
        self.support_ = home.from_numpy(self.support_)

    def _adopt(self, progress: Progress, sensitivity: Sensitivity, summary: Summary) -> None:
        self._progress, self._sensitivity, self._summary = progress, sensitivity, summary
        self.loss_curve_ = progress.history.losses
        self.validation_curve_ = progress.history.validation_losses
        self.n_iter_, self.phases_ = len(self.loss_curve_), progress.phases
        self.n_rules_, self.support_ = progress.model.network.n_rules, progress.model.support.copy()

    def _start_afresh(self) -> None:
        # scikit-learn's None would draw from, and so change, NumPy's global state.
        seed = self.random_state
        self._random = np.random.RandomState() if seed is None else check_random_state(seed)
        self._structure = {name: repr(getattr(self, name)) for name in STRUCTURE}

    def _resumed(self) -> Progress:
        for name, before in self._structure.items():
            if repr(getattr(self, name)) != before:
                raise ValueError(
                    f"{name} was {before} when the model was fitted, so training cannot go on "
                    "from it. Call `fit` with warm_start=False."
                )
        self._random = deepcopy(self._random)
        return self._progress

    def _training_set(
        self,
        backend: Backend,
        X: Array,
        y: Any,
        weights: Any,
        dtype: str,
        resume: bool,
        known: dict[str, Any],
    ) -> TrainingSet:
        if y is None:
            name = type(self).__name__
            raise ValueError(f"{name} requires y to be passed, but the target y is None.")
        n_rows = X.shape[0]
        if n_rows == 1 and not resume:
            raise ValueError("Cannot fit on 1 sample: at least 2 rows are needed.")
        known["names"] = getattr(y, "columns", [getattr(y, "name", None)])
        y, weights = self._read_targets(on_host(y), read_weights(on_host(weights), n_rows))
        check_lengths(n_rows, y)
        if weights is not None and not weights.all():
            kept = np.flatnonzero(weights)
            if len(kept) < 2 - resume:
                raise ValueError(
                    f"Only {len(kept)} samples have a weight above zero: at least 2 rows, and for "
                    "a classifier 2 classes, are needed."
                )
            X, y, weights = (
                backend.xp.take(X, backend.from_numpy(kept), axis=0),
                y[kept],
                weights[kept],
            )
        weights = None if weights is None or (weights == 1).all() else weights
        targets, classes = self._encode(y, weights, resume=resume, **known)
        return TrainingSet(backend, X, targets.astype(dtype), weights, classes)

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
        if home is HOST and backend != HOST and X.dtype not in FLOATS:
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


def on_host(data: Any) -> Any:
    """A tensor as a NumPy array; anything else as it is."""
    home = home_of(data)
    return data if home is HOST else home.to_numpy(data)
