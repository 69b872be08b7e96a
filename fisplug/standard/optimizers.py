import math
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
        return xp.zeros_like(vector), xp.zeros_like(vector), xp.zeros_like(vector[0])

    def update(
        self, xp: Namespace, vector: Array, gradient: Array, state: tuple[Array, ...], rate: float
    ) -> tuple[Array, tuple[Array, ...]]:
        # The averages are kept without their factors 1 - beta, which join the bias corrections.
        mean, square, count = state[0] * self.beta1, state[1] * self.beta2, state[2] + 1
        mean += gradient
        square += gradient * gradient
        root = xp.sqrt(_total_weight(xp, self.beta2, count))
        divisor = xp.sqrt(square)
        divisor += self.eps * root
        step = mean / divisor
        step *= -rate * root / _total_weight(xp, self.beta1, count)
        step += vector
        return step, (mean, square, count)


def _total_weight(xp: Namespace, beta: float, count: Array) -> Array:
    """1 + beta + ... + beta^(count - 1), with all its digits in float32."""
    return xp.expm1(count * math.log(max(beta, 1e-30))) / (beta - 1)
