"""The estimators' parameters, and how `membership__k` reaches into a preset's frozen parts."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from joblib import cpu_count
from sklearn.base import BaseEstimator

from fisplug.interfaces import KINDS
from fisplug.interfaces.backend import Backend
from fisplug.interfaces.component import Component, Range
from fisplug.interfaces.gates import Gate
from fisplug.interfaces.learning import Loss, Optimizer
from fisplug.interfaces.stages import Consequent, Defuzzifier, Membership, TNorm
from fisplug.interfaces.structure import Initializer, RuleBase, Scaling
from fisplug.presets import Choice, Preset, Solver
from fisplug.recipe import default_of, depends_on_shape
from fisplug.registry import registry
from fisplug.spelling import unknown_name
from fisplug.training.loop import Epoch

ByColumn = Sequence[Any] | Mapping[Any, Any]

PARAMETERS_DOC = """
    Parameters
    ----------
    preset : str or Preset, default="auto"
        The parts and the training protocol. `fisplug list` shows the choices.
    membership, tnorm, defuzzifier, consequent, rule_base, init, loss, optimizer, scaling : \
str or component, default=None
        A registered name or an instance. Here and down to `rule_zeta`, None means as
        the preset says. `set_params(membership__k=10)` changes one field of a part.
    n_sets : int, default=None
        Fuzzy sets per feature. This and `membership` also take a list with an entry for each
        column, or a dict by column name or index.
    solver : {"gradient", "least_squares", "discriminant"}, default=None
        How the consequents are found: by gradient steps, by ridge regression, or by that and a
        logistic mix of a classifier's outputs. The last two alternate with gradient steps if the
        antecedents train.
    learning_rate : float, default=None
        Used as given, whereas a preset's own rate is lowered if training could diverge at it.
    epochs : int, default=None
        Passes over the training rows.
    batch_size : int or "full", default=None
        Rows per step. Mini-batches are shuffled every epoch.
    weight_decay : float, default=None
        Adds this times half the consequents' squared weights to the mean loss. Where no value is
        set, least squares chooses one by leave-one-out error.
    train_antecedents : bool, default=None
        If False, only the consequents train.
    early_stopping : bool, default=None
        Whether to hold out `validation_fraction` of the rows, stop after `patience` epochs
        without a lower loss on them, and keep the best epoch's model.
    validation_fraction : float, default=None
    patience : int, default=None
    uniform_penalty : float, default=None
        The strength of uniform regularisation, which evens out the rules' mean weights.
    drop_rule : float, default=None
        The chance that a rule is left out for a row, in training only.
    batch_norm : bool, default=None
        Whether the consequents' inputs are batch-normalised in training.
    gate : str or Gate, default=None
        For a preset without gates, this adds a first phase that selects features.
    feature_zeta, rule_zeta : float or list of float, default=None
        Gates above max - zeta (max - min) survive, so a larger zeta keeps more. Of several
        values, the one with the lowest leave-one-out error is taken.
    callback : callable, default=None
        Called after each epoch with an object that has `number`, `loss` and `validation_loss`.
        A true result stops the training.
    warm_start : bool, default=False
        Whether `fit` goes on from the fitted model, with its scaling and structure.
    backend : str or Backend, default=None
        "numpy" or "torch"; None follows X. Results come back in X's array type either way.
    device : str, default=None
        "cpu", "cuda" or "cuda:N"; None follows X.
    dtype : {"float32", "float64"}, default=None
        None is float32 for float32 input, and float64 for any other.
    random_state : int, RandomState or None, default=None
        Seeds k-means, mini-batches and any drawing of rows.
    verbose : bool, default=False
        Whether to show a progress bar.
    n_jobs : int, default=None
        Threads within one call; results do not depend on it. None uses as many as the array
        library would, which inside a joblib worker is that worker's share.
"""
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
    support_ : array of shape (n_columns,)
        Which columns the model reads: those that vary in training and survive any pruning.
    feature_importances_ : array of shape (n_columns,)
    n_rules_ : int
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        Only when fitted on a data frame with string column names.
"""


@dataclass(repr=False, eq=False)
class TSKParameters(BaseEstimator):  # type: ignore[misc]
    preset: str | Preset = "auto"
    _: KW_ONLY
    membership: str | Membership | ByColumn | None = None
    tnorm: str | TNorm | None = None
    defuzzifier: str | Defuzzifier | None = None
    consequent: str | Consequent | None = None
    rule_base: str | RuleBase | None = None
    n_sets: int | ByColumn | None = None
    init: str | Initializer | None = None
    scaling: str | Scaling | None = None
    solver: Solver | None = None
    loss: str | Loss | None = None
    optimizer: str | Optimizer | None = None
    learning_rate: float | None = None
    epochs: int | None = None
    batch_size: int | Literal["full"] | None = None
    weight_decay: float | None = None
    train_antecedents: bool | None = None
    early_stopping: bool | None = None
    validation_fraction: float | None = None
    patience: int | None = None
    uniform_penalty: float | None = None
    drop_rule: float | None = None
    batch_norm: bool | None = None
    gate: str | Gate | None = None
    feature_zeta: float | Sequence[float] | None = None
    rule_zeta: float | Sequence[float] | None = None
    callback: Callable[[Epoch], object] | None = None
    warm_start: bool = False
    backend: str | Backend | None = None
    device: Any = None
    dtype: Any = None
    random_state: int | np.random.RandomState | None = None
    verbose: bool | int = False
    n_jobs: int | None = None

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters; if `deep`, also the fields of each part in effect."""
        params: dict[str, Any] = super().get_params(deep=False)
        for kind in KINDS if deep else ():
            # A name that is wrong is for `fit` to report.
            with suppress(ValueError):
                part = self._part(kind)
                fields = {} if isinstance(self._setting(kind), Choice) else part.hyperparameters()
                params |= {f"{kind}__{name}": value for name, value in fields.items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Set parameters. `membership__k=10` sets `membership` to a changed copy of the part."""
        known = super().get_params(deep=False)
        trial = copy(self)
        for key in sorted(params, key=lambda key: "__" in key):
            name, _, path = key.partition("__")
            if name not in (KINDS if path else known):
                raise ValueError(f"Invalid parameter. {unknown_name('parameter', key, known)}")
            value = params[key]
            if path:
                part = trial._part(name)
                if (value := _with_field(part, path, value)) is part and not isinstance(
                    trial._setting(name), Choice
                ):
                    continue
            setattr(trial, name, value)
        self.__dict__ = trial.__dict__
        return self

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        return twin

    def __getstate__(self) -> dict[str, Any]:
        # A worker has the installed plugins, but not what `fisplug.register` added here. All of
        # it goes along, as a grid search sets names only once the estimator has arrived.
        state: dict[str, Any] = dict(super().__getstate__())
        if packed := registry().pack():
            state["_registered"] = packed
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        registry().unpack(state.pop("_registered", []))
        super().__setstate__(state)

    def _setting(self, name: str) -> Any:
        given = getattr(self, name)
        return (
            getattr(registry().find("preset", self.preset), name, None) if given is None else given
        )

    def _part(self, kind: str) -> Component:
        given = default_of(self._setting(kind))
        if given is None or depends_on_shape(given):
            raise ValueError(f"The {kind} follows the data. Set {kind} before any of its fields.")
        part: Component = registry().find(kind, given)
        return part

    def _dtype_name(self) -> str | None:
        if self.dtype is None:
            return None
        try:
            name: str = np.dtype(self.dtype).name
        except TypeError:
            name = str(self.dtype).rpartition(".")[2]  # as in "torch.float32"
        if name in ("float32", "float64"):
            return name
        raise ValueError(f"dtype must be 'float32', 'float64' or None; got {self.dtype!r}.")

    def _n_threads(self) -> int | None:
        if self.n_jobs is None:
            return None
        n_jobs: int = Range(whole=True).check("n_jobs", self.n_jobs)
        if n_jobs == 0:
            raise ValueError("n_jobs must be a count of threads, -1 for all cores, or None; got 0.")
        return n_jobs if n_jobs > 0 else max(1, int(cpu_count()) + 1 + n_jobs)


def _with_field(part: Component, path: str, value: object) -> Component:
    fields = part.hyperparameters()
    name, _, rest = path.partition("__")
    if name not in fields or (rest and not isinstance(fields[name], Component)):
        known = (f"{part.kind}__{field}" for field in fields)
        problem = unknown_name("parameter", f"{part.kind}__{path}", known)
        raise ValueError(f"Invalid parameter for {part}. {problem}")
    value = _with_field(fields[name], rest, value) if rest else value
    return part if value is fields[name] else replace(part, **{name: value})
