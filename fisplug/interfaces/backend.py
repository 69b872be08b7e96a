"""What an array library must supply to train and run models."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

from fisplug.arrays import Array, HostArray, Namespace
from fisplug.interfaces.component import Component
from fisplug.interfaces.threads import NativePool

State: TypeAlias = tuple[Array, ...]
Step: TypeAlias = Callable[[State], tuple[State, Array]]
"""A pure function from the training state to the next one and the loss before the update."""


@dataclass(frozen=True)
class Backend(Component):
    """An array library on one device."""

    kind = "backend"

    device: Any = None

    @property
    @abstractmethod
    def xp(self) -> Namespace:
        """The array API namespace that components receive."""

    @abstractmethod
    def owns(self, array: object) -> bool:
        """Whether this is one of the library's arrays. Must not import the library."""

    @abstractmethod
    def from_numpy(self, array: HostArray) -> Array:
        """The array on this device. It may share memory, and is never written to."""

    @abstractmethod
    def to_numpy(self, array: Array) -> HostArray: ...

    def adopt(self, array: Array) -> Array:
        """One of the library's own arrays, as plain data on this device."""
        return self.xp.asarray(array, device=self.device)

    def derive(
        self, function: Callable[[Namespace, Any, Any], Array], variables: Any, constants: Any
    ) -> tuple[Array, Callable[[Array], Any]]:
        """`function(xp, variables, constants)` and its pullback to the variables.

        Both arguments are arrays, or tuples and dicts of them.
        """
        raise ValueError(
            f"{self} cannot derive gradients, and a component has no hand-written one. "
            "Use backend='numpy' or backend='torch'."
        )

    @property
    def on_host(self) -> bool:
        """Whether Python waits for each operation, so that reading a value costs nothing."""
        return True

    @property
    def tile_bytes(self) -> int:
        """The size to aim for in a tile's largest temporary array."""
        return 2**21

    @property
    def cache_bytes(self) -> float:
        """How much scaled data to keep between epochs. The rest is scaled again each time."""
        return 2**28

    @property
    def native_pool(self) -> NativePool | None:
        """The library's own threads, if tile threads should take their place."""
        return None

    def computing(self) -> AbstractContextManager[object]:
        """The settings that each thread holds while it computes."""
        return nullcontext()

    def for_parts(self, parts: Iterable[Component]) -> Self:
        """This backend as it should run steps that are made of these parts."""
        return self

    def compiled(self, step: Callable[..., Any]) -> Callable[..., Any]:
        """A faster form of a pure function of arrays, which will be called many times."""
        return step

    def iterate(self, step: Step, state: State) -> Iterator[tuple[State, Array]]:
        """Apply one step over and over, as fast as the library can."""
        step = self.compiled(step)
        while True:
            state, loss = step(state)
            yield state, loss
