"""A preset is data: which parts make a model, and how they train."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeAlias, TypeVar

from fisplug.arrays import HostArray
from fisplug.interfaces.gates import Gate
from fisplug.interfaces.learning import Loss, Optimizer
from fisplug.interfaces.stages import Consequent, Defuzzifier, Membership, TNorm
from fisplug.interfaces.structure import Initializer, RuleBase, Scaling

if TYPE_CHECKING:
    from fisplug.written.system import RuleSystem

T = TypeVar("T", covariant=True)


@dataclass(frozen=True)
class Shape:
    """The size of a training set. Constant columns and rows of zero weight do not count."""

    n_rows: int
    n_features: int
    n_outputs: int
    is_classification: bool
    n_all_features: int
    """Before any phase pruned them."""

    @property
    def is_wide(self) -> bool:
        """Whether it has more than 1000 features, where the articles change their protocols."""
        return self.n_features > 1000


def adam_rate(*, regression: float, classification: float = math.inf) -> Callable[[Shape], float]:
    """The articles' 0.01, or 0.001 for classifying wide data, as a preset's `learning_rate`.

    A step of Adam moves an output by up to D times the rate. On other data the rate is lowered so
    that this stays within the bound given for the task.
    """

    def rate(shape: Shape) -> float:
        if shape.is_classification and shape.is_wide:
            return 0.001
        bound = classification if shape.is_classification else regression
        return min(0.01, bound / shape.n_features)

    return rate


@dataclass(frozen=True)
class Choice(Generic[T]):
    """Options for a setting, of which the one with the lowest leave-one-out error is taken."""

    options: tuple[T, ...]
    default: T
    """For when there is no such error to go by, as with solver="gradient"."""


Setting: TypeAlias = T | Choice[T] | Callable[[Shape], T | Choice[T]]
Solver: TypeAlias = Literal["gradient", "least_squares", "discriminant"]


@dataclass(frozen=True, kw_only=True)
class Phase:
    """Training that comes before a preset's own, and prunes what it gates."""

    name: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Those in which it differs from the preset. The user's own settings hold in every phase."""
    feature_gates: Literal["membership", "consequent"] | None = None
    """Where each feature's gate acts: as the power of its memberships, or on its slopes."""
    rule_gates: bool = False
    """Whether a gate multiplies each rule's output."""
    select_rules: Callable[[HostArray, HostArray | None], HostArray] | None = None
    """Or else: from the training rows' rule weights and classes to a mask of the rules to keep."""
    keep: Literal["features", "sets", "all"] = "all"
    """What the next phase inherits: just the choice of features, the rules and their sets too, or
    the consequents as well."""

    @property
    def has_gates(self) -> bool:
        return bool(self.feature_gates or self.rule_gates)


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
    uniform_penalty: Setting[float] = 0.0
    drop_rule: Setting[float] = 0.0
    batch_norm: Setting[bool] = False
    gate: str | Gate | None = None
    feature_zeta: Setting[float | tuple[float, ...]] = 0.5
    rule_zeta: Setting[float | tuple[float, ...]] = 0.3
    phases: tuple[Phase, ...] = ()
    start: "RuleSystem | None" = None
    """Written rules, whose values the model starts with."""
