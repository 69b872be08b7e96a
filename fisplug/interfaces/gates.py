from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from fisplug.arrays import Array, Namespace
from fisplug.interfaces.component import Component


@dataclass(frozen=True)
class Gate(Component):
    """A trained factor on a feature or a rule. It starts almost shut, and the loss opens it."""

    kind = "gate"

    start: ClassVar[float] = 0.01
    """The first value of p."""

    @abstractmethod
    def opening(self, xp: Namespace, p: Array) -> Array:
        """M(p), from -1 to 1. Pruning goes by its size."""

    def slope(self, xp: Namespace, p: Array) -> Array | None:
        """dM / dp; None leaves it to the backend."""
        return None
