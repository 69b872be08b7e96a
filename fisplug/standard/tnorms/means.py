"""Means of the memberships. They are not t-norms in the strict sense, but do not shrink with D."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar, final

from fisplug.arrays import (
    Array,
    Forward,
    Namespace,
    Params,
    constant,
    extended_log,
    finite_below,
    unit_exp,
)
from fisplug.interfaces.component import parameter
from fisplug.interfaces.stages import TNorm


@final
@dataclass(frozen=True)
class GeometricMean(TNorm):
    """f = (prod_d mu_d)^(1/D), which keeps its scale as features are added."""

    laws = ("commutative", "monotone", "idempotent")

    def combine(self, xp: Namespace, degrees: Array) -> Array:
        return xp.prod(degrees ** (1 / degrees.shape[-1]), axis=-1)

    def product_power(self, n_features: int) -> float:
        return 1 / n_features


@dataclass(frozen=True)
class PowerMean(TNorm):
    """The family f = (mean_d mu_d^q)^(1/q) with q < 0, which nears the minimum as q falls."""

    laws: ClassVar[tuple[str, ...]] = ("commutative", "idempotent")

    @abstractmethod
    def exponent(self, xp: Namespace, log_degrees: Array, lowest: Array) -> Array:
        """q: a number, or (N, R, 1) like `lowest`, the least ln mu. It gets no gradient."""

    def combine(self, xp: Namespace, degrees: Array) -> Array:
        return xp.exp(PowerMean.forward(self, xp, {}, extended_log(xp, degrees))[0])

    def forward(self, xp: Namespace, params: Params, log_degrees: Array, /) -> Forward:
        lowest = finite_below(xp, xp.min(log_degrees, axis=-1, keepdims=True))
        q = self.exponent(xp, constant(xp, log_degrees), constant(xp, lowest))
        # The smallest membership is factored out, or mu^q would overflow.
        exponents = log_degrees - lowest
        exponents *= q
        terms = unit_exp(xp, exponents)
        total = xp.sum(terms, axis=-1, keepdims=True)

        def pullback(gradient: Array) -> tuple[Params, Array]:
            return {}, terms * (gradient[..., None] / total)

        return (lowest + xp.log(total / terms.shape[-1]) / q)[..., 0], pullback


@final
@dataclass(frozen=True)
class Softmin(PowerMean):
    """f = (mean_d mu_d^q)^(1/q), with a fixed q < 0."""

    q: float = parameter(-12.0, below=0)

    laws = GeometricMean.laws

    def exponent(self, xp: Namespace, log_degrees: Array, lowest: Array) -> float:
        return self.q
