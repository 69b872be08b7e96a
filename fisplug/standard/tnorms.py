from dataclasses import dataclass
from typing import final

from fisplug.arrays import Array, Namespace
from fisplug.interfaces.stages import TNorm


@final
@dataclass(frozen=True)
class Product(TNorm):
    """f = prod_d mu_d. With many features, one rule takes all the weight."""

    def combine(self, xp: Namespace, degrees: Array) -> Array:
        return xp.prod(degrees, axis=-1)

    def product_power(self, n_features: int) -> float:
        return 1.0


@final
@dataclass(frozen=True)
class GeometricMean(TNorm):
    """f = (prod_d mu_d)^(1/D), which keeps its scale as features are added."""

    def combine(self, xp: Namespace, degrees: Array) -> Array:
        return xp.prod(degrees ** (1 / degrees.shape[-1]), axis=-1)

    def product_power(self, n_features: int) -> float:
        return 1 / n_features
