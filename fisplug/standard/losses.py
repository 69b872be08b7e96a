from dataclasses import dataclass
from typing import final

from fisplug.arrays import Array, Namespace
from fisplug.interfaces.learning import Loss


@final
@dataclass(frozen=True)
class SquaredLoss(Loss):
    """Half the squared error, summed over the outputs."""

    def row_losses(self, xp: Namespace, outputs: Array, targets: Array) -> Array:
        error = outputs - targets
        return 0.5 * xp.sum(error * error, axis=1)

    def gradient(self, xp: Namespace, outputs: Array, targets: Array) -> Array:
        return outputs - targets
