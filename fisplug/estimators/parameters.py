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
from fisplug.registry import registry
from fisplug.settings import default_of, depends_on_shape
from fisplug.spelling import unknown_name
from fisplug.training.loop import Epoch

ByColumn = Sequence[Any] | Mapping[Any, Any]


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
