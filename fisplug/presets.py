"""A preset is data: which parts make a model, and how they train."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Literal, TypeAlias, TypeVar

from fisplug.interfaces.learning import Loss, Optimizer
from fisplug.interfaces.stages import Consequent, Defuzzifier, Membership, TNorm
from fisplug.interfaces.structure import Initializer, RuleBase, Scaling

T = TypeVar("T", covariant=True)


@dataclass(frozen=True)
class Shape:
    """The size of a training set. Constant columns and rows of zero weight do not count."""

    n_rows: int
    n_features: int
    n_outputs: int


@dataclass(frozen=True)
class Choice(Generic[T]):
    """Options for a setting, of which the one with the lowest leave-one-out error is taken."""

    options: tuple[T, ...]
    default: T
    """For when there is no such error to go by, as with solver="gradient"."""


Setting: TypeAlias = T | Choice[T] | Callable[[Shape], T | Choice[T]]
Solver: TypeAlias = Literal["gradient", "least_squares", "discriminant"]


@dataclass(frozen=True, kw_only=True)
class Preset:
    """The defaults behind an estimator's parameters of the same names.

    A part is a registered name or an instance. Any setting may be a function of the data's
    `Shape`, such as `learning_rate=lambda shape: 1 / shape.n_features`.
    """

    description: str = ""
    scaling: Setting[str | Scaling] = "minmax"
    membership: Setting[str | Membership]
    rule_base: Setting[str | RuleBase] = "coco"
    tnorm: Setting[str | TNorm]
    defuzzifier: Setting[str | Defuzzifier] = "sum"
    consequent: Setting[str | Consequent] = "first_order"
    n_sets: Setting[int] = 3
    init: Setting[str | Initializer] = "grid"
    solver: Solver = "gradient"
    loss: Setting[str | Loss] = "squared"
    optimizer: Setting[str | Optimizer] = "adam"
    learning_rate: Setting[float] = 0.01
    epochs: Setting[int] = 300
    batch_size: Setting[int | Literal["full"]] = "full"
    weight_decay: Setting[float | None] = None
    """None is 0 for gradient steps, and is chosen by leave-one-out error for least squares."""
    train_antecedents: Setting[bool] = True
    early_stopping: Setting[bool] = False
    validation_fraction: Setting[float] = 0.1
    patience: Setting[int] = 20
