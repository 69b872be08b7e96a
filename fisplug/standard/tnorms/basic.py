"""The t-norms with no parameter to tune."""

from __future__ import annotations

from dataclasses import dataclass
from typing import final

from fisplug.arrays import Array, Forward, Namespace, Params, at_least
from fisplug.interfaces.stages import TNorm

TNORM_LAWS = ("commutative", "monotone", "associative", "identity")


@final
@dataclass(frozen=True)
class Product(TNorm):
    """f = prod_d mu_d. With many features, one rule takes all the weight."""

    laws = TNORM_LAWS

    def combine(self, xp: Namespace, degrees: Array) -> Array:
        return xp.prod(degrees, axis=-1)

    def product_power(self, n_features: int) -> float:
        return 1.0


@final
@dataclass(frozen=True)
class Minimum(TNorm):
    """f = min_d mu_d. Features that tie share the gradient."""

    laws = (*TNORM_LAWS, "idempotent")

    def combine(self, xp: Namespace, degrees: Array) -> Array:
        return xp.min(degrees, axis=-1)

    def forward(self, xp: Namespace, params: Params, log_degrees: Array, /) -> Forward:
        lowest = xp.min(log_degrees, axis=-1)

        def pullback(gradient: Array) -> tuple[Params, Array]:
            ties = xp.astype(log_degrees == lowest[..., None], lowest.dtype)
            ties *= (gradient / xp.sum(ties, axis=-1))[..., None]
            return {}, ties

        return lowest, pullback


@final
@dataclass(frozen=True)
class Lukasiewicz(TNorm):
    """f = max(0, 1 - sum_d (1 - mu_d)). With more than a few features, no rule fires."""

    laws = (*TNORM_LAWS, "nilpotent")

    def combine(self, xp: Namespace, degrees: Array) -> Array:
        return at_least(xp, 1 - xp.sum(1 - degrees, axis=-1), 0.0)
