"""The differentiable stages of a TSK model.

    x -> Membership -> rule base -> TNorm -> Defuzzifier -> w
    z -> Consequent -> g                                    y_c = sum_r w_r g_rc

Shapes use N rows, D features, S sets per feature, R rules and C outputs.
"""

from __future__ import annotations

import math
from abc import abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar

from fisplug.arrays import (
    Array,
    Forward,
    HostArray,
    Namespace,
    Params,
    Pullback,
    extended_log,
    finite_below,
)
from fisplug.interfaces.component import Component


@dataclass(frozen=True)
class Layout:
    """What a stage may build its starting values from."""

    center: HostArray
    """(S, D), in scaled units."""
    width: HostArray
    """(S, D), in scaled units."""
    n_sets: HostArray
    """(D,): how many of the S sets each feature really has. No rule uses the rest."""
    n_rules: int
    n_outputs: int
    n_features: int
    """D, or the number that each rule sees, if that is fewer."""


@dataclass(frozen=True)
class Stage(Component):
    """A step of the model. Its plain formula is the one method that an author must write."""

    formula: ClassVar[str]
    """The name of that method."""
    shortcuts: ClassVar[tuple[str, ...]] = ("forward", "laws")
    """The optional members, each of which restates something about the formula."""
    reads_data: ClassVar[bool] = False
    """Whether the input is the user's data, which needs no gradient."""

    def __init_subclass__(cls) -> None:
        # A parent's shortcuts describe the parent's formula: a new formula must not inherit them.
        interface = next((base for base in cls.__mro__[1:] if "formula" in vars(base)), None)
        if interface is not None and cls.formula in vars(cls):
            for name in set(cls.shortcuts) - set(vars(cls)):
                setattr(cls, name, getattr(interface, name))

    def initial_params(self, layout: Layout) -> dict[str, HostArray]:
        """The values to train, as NumPy arrays."""
        return {}

    @property
    def positive(self) -> tuple[str, ...]:
        """The params that training keeps above zero."""
        return ()

    @property
    def fixed(self) -> tuple[str, ...]:
        """The params that training leaves as they start."""
        return ()

    @property
    def laws(self) -> tuple[str, ...]:
        """The algebraic laws that the formula obeys, for `fisplug check` to verify."""
        return ()

    @abstractmethod
    def forward(self, xp: Namespace, params: Params, inputs: Array, /) -> Forward:
        """What the model runs: the formula with logarithms between stages, and its pullback.

        Each interface supplies this from the plain formula. Override it for a log form that is
        more stable, or to add a hand-written pullback. Neither may change its arguments.
        """


@dataclass(frozen=True)
class Membership(Stage):
    """How far a value belongs to each fuzzy set. `forward` maps x to ln mu."""

    kind = "membership"
    formula = "degree"
    shortcuts = ("forward", "laws", "lower_bound", "log_product", "is_gaussian")
    reads_data = True

    is_gaussian: ClassVar[bool] = False
    """Whether ln mu is finite, and falls with 1 / width^2."""

    @abstractmethod
    def degree(self, xp: Namespace, params: Params, x: Array) -> Array:
        """mu in [0, 1], (N, S, D), from x of shape (N, 1, D) and params of shape (S, D)."""

    @property
    def lower_bound(self) -> float:
        """A value that mu never falls below, whatever the params."""
        return 0.0

    @property
    def lengths(self) -> tuple[str, ...]:
        """The params that are distances along x. "center" is a place, and the rest have no unit."""
        return ("width",)

    @property
    def positive(self) -> tuple[str, ...]:
        return self.lengths

    def initial_params(self, layout: Layout) -> dict[str, HostArray]:
        return {"center": layout.center, "width": layout.width}

    def forward(self, xp: Namespace, params: Params, x: Array, /) -> Forward:
        return extended_log(xp, self.degree(xp, params, x)), None

    @property
    def has_log_product(self) -> bool:
        return type(self).log_product is not Membership.log_product

    def standalone(self, params: dict[str, HostArray]) -> tuple[Membership, dict[str, HostArray]]:
        """The same sets by a formula that holds in any unit, if this one has a length built in."""
        return self, params

    def log_product(self, xp: Namespace, params: Params, x: Array) -> tuple[Array, Pullback]:
        """sum_d ln mu, (N, S), from x of shape (N, D), with its pullback.

        Optional: write it where the sum needs no (N, S, D) array.
        """
        raise NotImplementedError


@dataclass(frozen=True)
class TNorm(Stage):
    """The AND of a rule's memberships. `forward` maps ln mu to ln f.

    Trained values, if there are any, reach `combine` as keyword arguments.
    """

    kind = "tnorm"
    formula = "combine"
    shortcuts = ("forward", "laws", "product_power")

    @abstractmethod
    def combine(self, xp: Namespace, degrees: Array) -> Array:
        """The firing strengths f, reducing the last axis: (N, R, D) to (N, R)."""

    def adapt(self, membership: Membership, n_features: int) -> TNorm:
        """The t-norm to use for these inputs. Raise ValueError to refuse them."""
        return self

    def product_power(self, n_features: int) -> float | None:
        """p, if f = (prod_d mu_d)^p for a fixed p. ln f is then a plain sum of logarithms."""
        return None

    def forward(self, xp: Namespace, params: Params, log_degrees: Array, /) -> Forward:
        shape = log_degrees.shape
        power = self.product_power(shape[-1])
        if power is None:
            return extended_log(xp, self.combine(xp, xp.exp(log_degrees), **params)), None

        def pullback(gradient: Array) -> tuple[Params, Array]:
            return {}, xp.broadcast_to((gradient * power)[..., None], shape)

        return xp.sum(log_degrees, axis=-1) * power, pullback


@dataclass(frozen=True)
class Defuzzifier(Stage):
    """Each rule's weight in the output. `forward` maps ln f to w.

    Trained values, if there are any, reach `weigh` as keyword arguments.
    """

    kind = "defuzzifier"
    formula = "weigh"

    @abstractmethod
    def weigh(self, xp: Namespace, strengths: Array) -> Array:
        """The weights w, (N, R), from the firing strengths f, (N, R)."""

    def forward(self, xp: Namespace, params: Params, log_strengths: Array, /) -> Forward:
        # On wide data f underflows, and f / sum f would be 0 / 0. So a row whose strongest rule
        # is below eps^2 is scaled up to that: its ratios stay, and its sizes still count as 0.
        logs = finite_below(xp, log_strengths)
        top = xp.max(logs, axis=-1, keepdims=True)
        level = xp.clip(top, 2 * math.log(xp.finfo(logs.dtype).eps), math.inf)
        return self.weigh(xp, xp.exp(logs - top + level), **params), None


@dataclass(frozen=True)
class Consequent(Stage):
    """What each rule predicts. `forward` maps z to g."""

    kind = "consequent"
    formula = "outputs"
    shortcuts = ("forward", "laws", "features", "slopes", "is_local")
    reads_data = True

    is_local: ClassVar[bool] = False
    """Whether it also takes z of shape (N, R, K), where each rule sees K features of its own."""

    standardize: bool = field(default=False, kw_only=True)
    """Whether z is X standardised on the training rows, and not the antecedents' scaled x."""

    @abstractmethod
    def outputs(self, xp: Namespace, params: Params, z: Array) -> Array:
        """g, (N, R, C), from z of shape (N, D)."""

    def features(self, xp: Namespace, z: Array) -> Params | None:
        """If g is linear in the params: for each one, (R, C, K) or (R, C), its K inputs, (N, K).

        That allows least squares, bounds the stable rate, and lets wide data train in N x N form.
        """
        return None

    def slopes(self, params: dict[str, HostArray], n_features: int) -> HostArray | None:
        """If g is linear in z: dg / dz, (R, C, D). It saves finding that out by trial."""
        return None

    def forward(self, xp: Namespace, params: Params, z: Array, /) -> Forward:
        return self.outputs(xp, params, z), None
