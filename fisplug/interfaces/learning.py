"""The parts that say what to minimise, and how."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from fisplug.arrays import Array, Namespace
from fisplug.interfaces.component import Component


@dataclass(frozen=True)
class Loss(Component):
    """The cost of each row. Training minimises the mean."""

    kind = "loss"

    needs_classes: ClassVar[bool] = False
    """Whether it has no meaning in regression."""

    @property
    def is_squared(self) -> bool:
        """Whether this is half the squared error, which least squares minimises in one solve."""
        return False

    @abstractmethod
    def row_losses(self, xp: Namespace, outputs: Array, targets: Array) -> Array:
        """(N,) from two (N, C) arrays. Targets are one-hot, or standardised for regression."""

    def gradient(self, xp: Namespace, outputs: Array, targets: Array) -> Array | None:
        """d row_losses / d outputs, (N, C); None leaves it to the backend."""
        return None


@dataclass(frozen=True)
class Optimizer(Component):
    """A pure update rule for one flat vector that holds all the trained values."""

    kind = "optimizer"

    linear: ClassVar[bool] = False
    """Whether a step is a fixed linear mix of the gradients so far, as in gradient descent.

    Such a rule diverges above a rate that the data sets, so a preset's rate is capped for it.
    It can also run in N x N form.
    """

    def start(self, xp: Namespace, vector: Array) -> tuple[Array, ...]:
        """The state before the first step. All of it must be arrays, even a step count."""
        return ()

    @abstractmethod
    def update(
        self, xp: Namespace, vector: Array, gradient: Array, state: tuple[Array, ...], rate: float
    ) -> tuple[Array, tuple[Array, ...]]:
        """The next vector and state."""
