from dataclasses import dataclass
from typing import final

from fisplug.arrays import Array, Namespace
from fisplug.interfaces.component import parameter
from fisplug.interfaces.learning import Optimizer


@final
@dataclass(frozen=True)
class GradientDescent(Optimizer):
    """Plain steps against the gradient."""

    linear = True

    def update(
        self, xp: Namespace, vector: Array, gradient: Array, state: tuple[Array, ...], rate: float
    ) -> tuple[Array, tuple[Array, ...]]:
        return vector - rate * gradient, state


@final
@dataclass(frozen=True)
class Adam(Optimizer):
    """Steps of mean / (sqrt(square) + eps), from running averages of the gradient."""

    beta1: float = parameter(0.9, at_least=0, below=1)
    beta2: float = parameter(0.999, at_least=0, below=1)
    eps: float = parameter(1e-8, above=0)

    def start(self, xp: Namespace, vector: Array) -> tuple[Array, ...]:
        return tuple(xp.zeros_like(like) for like in (vector, vector, vector[0], vector[0]))

    def update(
        self, xp: Namespace, vector: Array, gradient: Array, state: tuple[Array, ...], rate: float
    ) -> tuple[Array, tuple[Array, ...]]:
        # The bias corrections 1 - beta^t are the same running averages, taken of the number 1.
        mean, square, mean_mass, square_mass = state
        mean, mean_mass = _blend(mean, gradient, self.beta1), _blend(mean_mass, 1, self.beta1)
        square = _blend(square, gradient * gradient, self.beta2)
        square_mass = _blend(square_mass, 1, self.beta2)
        step = mean * (rate / mean_mass) / (xp.sqrt(square / square_mass) + self.eps)
        return vector - step, (mean, square, mean_mass, square_mass)


def _blend(average: Array, latest: Array, memory: float) -> Array:
    return memory * average + (1 - memory) * latest
