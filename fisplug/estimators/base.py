"""What the classifier and the regressor share in training."""

from abc import abstractmethod
from collections.abc import Sequence
from copy import copy, deepcopy
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils import check_random_state

from fisplug.arrays import Array, HostArray
from fisplug.backends.selection import home_of, to_host
from fisplug.estimators.fitted import FittedTSK
from fisplug.estimators.summary import Summary, summarize, without_training
from fisplug.estimators.validation import (
    check_lengths,
    check_ranges,
    check_values,
    read_weights,
)
from fisplug.interfaces.backend import Backend
from fisplug.interfaces.component import check_flag
from fisplug.presets import Preset
from fisplug.progress import Progress
from fisplug.reading.importance import Sensitivity
from fisplug.registry import registry
from fisplug.scaler import column_stats
from fisplug.settings import SETTINGS
from fisplug.tiles import Tiler
from fisplug.training.calibration import Evidence
from fisplug.training.data import TrainingSet
from fisplug.training.fitting import Fitting
from fisplug.training.loop import Watch
from fisplug.written.system import RuleSystem, Sets
from fisplug.written.vocabulary import Rule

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
"""The parameters that must stay as they are for training to go on."""
MEMORY = 100
"""In `partial_fit`, the number of rows that the temperature so far counts for."""


@dataclass(frozen=True)
class Call:
    """One request to train, with the data as the user gave it."""

    X: Any
    y: Any
    sample_weight: Any = None
    resume: bool = False
    is_chunk: bool = False
    epochs: int | None = None
    outputs: Any = None
    """The classes or the targets' names, where they are declared and not read from y."""


class BaseTSK(FittedTSK):
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train on raw X and y; all scaling happens inside the model.

        A weight counts like that many copies of its row, so a weight of 0 removes the row.
        """
        resume = check_flag("warm_start", self.warm_start) and self.__sklearn_is_fitted__()
        return self._fit_a_copy(Call(X, y, sample_weight, resume))

    @classmethod
    def from_rules(cls, sets: Sets, rules: Sequence[Rule], **params: Any) -> Self:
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
        model._fit(Call(X, y, epochs=0))
        model._without_data()
        return model

    @abstractmethod
    def _read_targets(
        self, y: Any, weights: HostArray | None
    ) -> tuple[HostArray, HostArray | None]:
        """y, checked, and the weights of its rows."""

    @abstractmethod
    def _encode(self, y: HostArray, weights: HostArray | None, call: Call) -> Targets:
        """Unless the call resumes, also note how to decode outputs."""

    @abstractmethod
    def _stand_in_targets(self, outputs: Sequence[Any], n_rows: int) -> HostArray: ...

    def _calibrate(self, evidence: Evidence, share: float) -> None:
        """Learn what is needed from the outputs on this call's share of the recent rows."""

    def _without_data(self) -> None:
        """Forget what the stand-in rows of written rules seemed to show."""
        self._progress.history.coverage[:] = np.nan
        self._summary = without_training(self._summary)

    def _can_stream(self) -> bool:
        phased = self._setting("gate") or registry().find("preset", self.preset).phases
        if phased or self._setting("solver") != "gradient":
            raise AttributeError(
                "partial_fit needs a preset that trains by gradient, in one phase."
            )
        return True

    def _fit_chunk(self, X: Any, y: Any, sample_weight: Any, classes: Any = None) -> Self:
        resume = self.__sklearn_is_fitted__()
        return self._fit_a_copy(Call(X, y, sample_weight, resume, True, epochs=1, outputs=classes))

    def _fit_a_copy(self, call: Call) -> Self:
        # So that an error or Ctrl-C leaves this estimator as it was.
        fitted = copy(self)
        fitted._fit(call)
        self.__dict__ = fitted.__dict__
        return self

    def _fit(self, call: Call) -> None:
        preset: Preset = registry().find("preset", self.preset)
        if self.callback is not None and not callable(self.callback):
            raise ValueError(f"callback must be a function or None; got {self.callback!r}.")
        if call.resume:
            self._check_resumable()
        else:
            self._start_afresh()
        if preset.start and call.outputs is None:
            call = replace(call, outputs=preset.start.outputs)
        home = home_of(call.X)
        X, backend, dtype = self._read(call.X, home, reset=not call.resume)
        with Tiler(backend, X, self._n_threads()) as tiler:
            # Even for a tiny table: on a busy machine, native threads would stall every step.
            tiler.take_over_threads()
            self._train(preset, self._training_set(call, backend, X, dtype), tiler, call)
        self.support_ = home.from_numpy(self.support_)
        if not call.resume:
            self._take_names(preset.start)

    def _train(self, preset: Preset, data: TrainingSet, tiler: Tiler, call: Call) -> None:
        names = getattr(self, "feature_names_in_", None)
        check_values(data.backend, data.X, data.host_targets.dtype.name, names)
        stats = column_stats(
            tiler, data.X, None if data.given_weights is None else data.host_weights
        )
        check_ranges(stats, "X", names)
        overrides = {name: getattr(self, name) for name in SETTINGS}
        if call.epochs is not None:
            overrides |= {"epochs": call.epochs, "early_stopping": False}
        watch, scaler = Watch(bool(self.verbose), self.callback), self._output_scaler()
        fitting = Fitting(preset, overrides, names, tiler, self._random, watch, data, stats, scaler)
        progress, recipe, evidence = fitting.run(self._progress if call.resume else None)

        if evidence is not None:
            self._calibrate(
                evidence, len(data) / (len(data) + MEMORY * (call.is_chunk and call.resume))
            )
        if not (call.is_chunk or self.warm_start):
            progress = replace(progress, optimizer_state=())
        origin = f"preset '{self.preset}'" if isinstance(self.preset, str) else "own preset"
        title = f"{type(self).__name__}, {origin}"
        summary = summarize(title, progress, recipe, data.backend, len(data))
        self._adopt(progress, Sensitivity.later(progress.model, data), summary)

    def _adopt(self, progress: Progress, sensitivity: Sensitivity, summary: Summary) -> None:
        self._progress, self._sensitivity, self._summary = progress, sensitivity, summary
        self.loss_curve_ = progress.history.losses
        self.validation_curve_ = progress.history.validation_losses
        self.n_iter_, self.phases_ = len(self.loss_curve_), progress.phases
        self.n_rules_, self.support_ = progress.model.network.n_rules, progress.model.support.copy()

    def _take_names(self, written: RuleSystem | None) -> None:
        self._names_optional, self._set_labels = written is not None, None
        if written is not None:
            self.feature_names_in_ = np.array(list(written.sets), object)
            # Pruning renumbers the sets.
            self._set_labels = None if self.phases_ else list(map(list, written.sets.values()))

    def _start_afresh(self) -> None:
        # scikit-learn's None would draw from, and so change, NumPy's global state.
        seed = self.random_state
        self._random = np.random.RandomState() if seed is None else check_random_state(seed)
        self._structure = {name: getattr(self, name) for name in STRUCTURE}

    def _check_resumable(self) -> None:
        for name, before in self._structure.items():
            if (now := getattr(self, name)) is not before and repr(now) != repr(before):
                raise ValueError(
                    f"{name} was {before!r} when the model was fitted, so training cannot go on "
                    "from it. Call `fit` with warm_start=False."
                )
        self._random = deepcopy(self._random)  # the original keeps its own, should this call fail

    def _training_set(self, call: Call, backend: Backend, X: Array, dtype: str) -> TrainingSet:
        if call.y is None:
            name = type(self).__name__
            raise ValueError(f"{name} requires y to be passed, but the target y is None.")
        n_rows, fewest = X.shape[0], 1 if call.resume else 2
        if n_rows < fewest:
            raise ValueError("Cannot fit on 1 sample: at least 2 rows are needed.")
        weights = read_weights(to_host(call.sample_weight), n_rows)
        y, weights = self._read_targets(to_host(call.y), weights)
        check_lengths(n_rows, y)
        if weights is not None and not weights.all():
            kept = np.flatnonzero(weights)
            if len(kept) < fewest:
                raise ValueError(
                    f"Only {len(kept)} samples have a weight above zero: at least 2 rows, and for "
                    "a classifier 2 classes, are needed."
                )
            X = backend.xp.take(X, backend.from_numpy(kept), axis=0)
            y, weights = y[kept], weights[kept]
        weights = None if weights is None or (weights == 1).all() else weights
        targets, classes = self._encode(y, weights, call)
        return TrainingSet(backend, X, targets.astype(dtype), weights, classes)
