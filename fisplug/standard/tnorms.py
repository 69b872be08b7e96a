"""T-norms that are a sum of logarithms."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import final

from fisplug.arrays import Array, Forward, Namespace, Params
from fisplug.interfaces.stages import TNorm


@dataclass(frozen=True)
class PowerProduct(TNorm):
    """The family f = prod_d mu_d^p."""

    @abstractmethod
    def product_power(self, n_features: int) -> float: ...

    def combine(self, xp: Namespace, degrees: Array) -> Array:
        return xp.prod(degrees ** self.product_power(degrees.shape[-1]), axis=-1)

    def forward(self, xp: Namespace, params: Params, log_degrees: Array, /) -> Forward:
        shape = log_degrees.shape
        power = self.product_power(shape[-1])

        def pullback(gradient: Array) -> tuple[Params, Array]:
            return {}, xp.broadcast_to((gradient * power)[..., None], shape)

        return xp.sum(log_degrees, axis=-1) * power, pullback


@final
@dataclass(frozen=True)
class Product(PowerProduct):
    """f = prod_d mu_d. With many features, one rule takes all the weight."""

    def product_power(self, n_features: int) -> float:
        return 1.0


@final
@dataclass(frozen=True)
class GeometricMean(PowerProduct):
    """f = (prod_d mu_d)^(1/D), which keeps its scale as features are added."""

    def product_power(self, n_features: int) -> float:
        return 1 / n_features
