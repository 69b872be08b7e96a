"""The classic t-norm families. `combine` is the textbook formula, and `forward` its logarithm in
a form that holds on wide data, where f itself underflows."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import final

from fisplug.arrays import (
    Array,
    Forward,
    Namespace,
    Params,
    at_least,
    extended_log,
    finite_below,
    softplus,
    unit_exp,
)
from fisplug.interfaces.component import parameter
from fisplug.interfaces.stages import Membership, TNorm
from fisplug.standard.tnorms.basic import TNORM_LAWS, Product


@final
@dataclass(frozen=True)
class Dombi(TNorm):
    """f = 1 / (1 + (sum_d (1 / mu_d - 1)^lambda)^(1/lambda))."""

    lambda_: float = parameter(2.0, above=0)

    laws = TNORM_LAWS

    def combine(self, xp: Namespace, degrees: Array) -> Array:
        return 1 / (1 + xp.sum((1 / degrees - 1) ** self.lambda_, axis=-1) ** (1 / self.lambda_))

    def forward(self, xp: Namespace, params: Params, log_degrees: Array, /) -> Forward:
        limits, logs = xp.finfo(log_degrees.dtype), finite_below(xp, log_degrees)
        gaps = at_least(xp, -xp.expm1(logs), float(limits.smallest_normal))
        log_odds = xp.log(gaps) - logs
        top = xp.max(log_odds, axis=-1, keepdims=True)
        # On a centre the slope can be infinite, but the membership is flat there.
        terms = xp.where(logs < 0, unit_exp(xp, (log_odds - top) * self.lambda_), 0.0)
        total = at_least(xp, xp.sum(terms, axis=-1), 1.0)
        log_norm = top[..., 0] + xp.log(total) / self.lambda_

        def pullback(gradient: Array) -> tuple[Params, Array]:
            return {}, terms / gaps * (gradient / (total + total * xp.exp(-log_norm)))[..., None]

        fires_fully = xp.all(logs >= 0, axis=-1)
        return xp.where(fires_fully, 0.0, -softplus(xp, log_norm)), pullback


@final
@dataclass(frozen=True)
class Hamacher(TNorm):
    """f = gamma / (gamma - 1 + prod_d (gamma / mu_d + 1 - gamma)).

    gamma = 0 is the limit f = 1 / (1 + sum_d (1 / mu_d - 1)), the Hamacher product.
    """

    gamma: float = parameter(0.0, at_least=0)

    laws = TNORM_LAWS

    def combine(self, xp: Namespace, degrees: Array) -> Array:
        if not (gamma := self.gamma):
            return Dombi(1.0).combine(xp, degrees)
        return gamma / (gamma - 1 + xp.prod(gamma / degrees + (1 - gamma), axis=-1))

    def forward(self, xp: Namespace, params: Params, log_degrees: Array, /) -> Forward:
        if not (gamma := self.gamma):
            return Dombi(1.0).forward(xp, params, log_degrees)
        logs = finite_below(xp, log_degrees)
        total = xp.sum(xp.log1p((1 - gamma) * xp.expm1(logs)) - logs, axis=-1)
        return -total - xp.log1p(xp.expm1(-total) * ((gamma - 1) / gamma)), None


@final
@dataclass(frozen=True)
class Einstein(TNorm):
    """f = 2 / (1 + prod_d (2 / mu_d - 1)), which is Hamacher's with gamma = 2."""

    laws = TNORM_LAWS

    def combine(self, xp: Namespace, degrees: Array) -> Array:
        return Hamacher(2.0).combine(xp, degrees)

    def forward(self, xp: Namespace, params: Params, log_degrees: Array, /) -> Forward:
        return Hamacher(2.0).forward(xp, params, log_degrees)


@final
@dataclass(frozen=True)
class Frank(TNorm):
    """f = log_base(1 + (base - 1) prod_d ((base^mu_d - 1) / (base - 1))).

    base = 1 is the limit, the product.
    """

    base: float = parameter(2.0, above=0)

    laws = TNORM_LAWS

    def adapt(self, membership: Membership, n_features: int) -> TNorm:
        return Product() if self.base == 1 else self

    def combine(self, xp: Namespace, degrees: Array) -> Array:
        shares = (self.base**degrees - 1) / (self.base - 1)
        return xp.log1p((self.base - 1) * xp.prod(shares, axis=-1)) / math.log(self.base)

    def forward(self, xp: Namespace, params: Params, log_degrees: Array, /) -> Forward:
        # Both maps are linear below eps, so there they need only their factor.
        linear = math.log(xp.finfo(log_degrees.dtype).eps)
        span, rate = self.base - 1, math.log(self.base)
        degrees = xp.exp(at_least(xp, log_degrees, linear))
        factors = xp.expm1(rate * degrees) / (span * degrees)
        total = xp.sum(log_degrees + xp.log(factors), axis=-1)
        product = xp.exp(at_least(xp, total, linear))
        return total + xp.log(xp.log1p(span * product) / (rate * product)), None


@final
@dataclass(frozen=True)
class SchweizerSklar(TNorm):
    """f = max(0, 1 + sum_d (mu_d^p - 1))^(1/p).

    p = 0 is the limit, the product. Above 0, no rule fires on more than a few features.
    """

    p: float = parameter(-2.0)

    @property
    def laws(self) -> tuple[str, ...]:
        return (*TNORM_LAWS, "nilpotent") if self.p > 0 else TNORM_LAWS

    def adapt(self, membership: Membership, n_features: int) -> TNorm:
        return self if self.p else Product()

    def combine(self, xp: Namespace, degrees: Array) -> Array:
        return at_least(xp, 1 + xp.sum(degrees**self.p - 1, axis=-1), 0.0) ** (1 / self.p)

    def forward(self, xp: Namespace, params: Params, log_degrees: Array, /) -> Forward:
        if self.p > 0:
            total = 1 + xp.sum(xp.expm1(self.p * log_degrees), axis=-1)
            return extended_log(xp, total) / self.p, None
        # The largest power is factored out.
        lowest = finite_below(xp, xp.min(log_degrees, axis=-1, keepdims=True))
        one = xp.exp(-self.p * lowest)
        powers = xp.exp(self.p * at_least(xp, log_degrees - lowest, 0.0))
        total = xp.sum(powers - one, axis=-1, keepdims=True) + one
        return (lowest + xp.log(total) / self.p)[..., 0], None
