from dataclasses import dataclass
from typing import final

from fisplug.arrays import Array, Namespace, softmax
from fisplug.interfaces.component import parameter
from fisplug.interfaces.learning import Loss


@final
@dataclass(frozen=True)
class SquaredLoss(Loss):
    """Half the squared error, summed over the outputs."""

    is_squared = True

    def row_losses(self, xp: Namespace, outputs: Array, targets: Array) -> Array:
        error = outputs - targets
        return 0.5 * xp.sum(error * error, axis=1)

    def gradient(self, xp: Namespace, outputs: Array, targets: Array) -> Array:
        return outputs - targets


@final
@dataclass(frozen=True)
class CrossEntropy(Loss):
    """-sum_c t_c ln softmax(y)_c, for classifiers."""

    needs_classes = True

    def row_losses(self, xp: Namespace, outputs: Array, targets: Array) -> Array:
        logits = outputs - xp.max(outputs, axis=1, keepdims=True)
        return xp.log(xp.sum(xp.exp(logits), axis=1)) - xp.sum(targets * logits, axis=1)

    def gradient(self, xp: Namespace, outputs: Array, targets: Array) -> Array:
        return softmax(xp, outputs) - targets


@final
@dataclass(frozen=True)
class Huber(Loss):
    """e^2 / 2 for an error e up to delta, and delta (|e| - delta / 2) beyond, summed over outputs.

    In regression, delta is in standard deviations of the target.
    """

    delta: float = parameter(0.2, above=0)

    def row_losses(self, xp: Namespace, outputs: Array, targets: Array) -> Array:
        bounded = self.gradient(xp, outputs, targets)
        return xp.sum(bounded * (outputs - targets - bounded / 2), axis=1)

    def gradient(self, xp: Namespace, outputs: Array, targets: Array) -> Array:
        return xp.clip(outputs - targets, -float(self.delta), float(self.delta))
