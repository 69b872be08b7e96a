"""The default backend."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from types import ModuleType
from typing import Any, Self, final

import numpy as np
from numpy._core.umath import clip as clip_ufunc  # type: ignore[attr-defined]

from fisplug.arrays import Array, HostArray, Namespace
from fisplug.backends.blas import BLAS
from fisplug.backends.namespaces import amended
from fisplug.backends.powers import sparse_exp, tabulated_power
from fisplug.backends.purity import has_side_effects
from fisplug.backends.recording import Replayed
from fisplug.interfaces.backend import Backend
from fisplug.interfaces.component import Component
from fisplug.interfaces.threads import NativePool


@final
@dataclass(frozen=True)
class NumpyBackend(Backend):
    """NumPy on the CPU."""

    replay: bool = True
    """Whether to record a small step's NumPy calls once, and from then on make only those."""

    def checked(self) -> Self:
        if self.device is not None and str(self.device) != "cpu":
            raise ValueError(
                f"NumPy has no device {self.device!r}. Use backend='torch', or device='cpu'."
            )
        return replace(super().checked(), device=None)

    @property
    def xp(self) -> Namespace:
        return _namespace()

    def owns(self, array: object) -> bool:
        return isinstance(array, np.ndarray)

    def from_numpy(self, array: HostArray) -> Array:
        return array

    def to_numpy(self, array: Array) -> HostArray:
        return np.asarray(array)

    def derive(
        self, function: Callable[[Namespace, Any, Any], Array], variables: Any, constants: Any
    ) -> tuple[Array, Callable[[Array], Any]]:
        from fisplug.backends import autograd

        return autograd.derive(function, variables, constants)

    @property
    def native_pool(self) -> NativePool:
        return BLAS

    @contextmanager
    def computing(self) -> Iterator[None]:
        # Overflow ends in a loss that is not finite, which training reports with its cause.
        with np.errstate(all="ignore"):
            # A broadcast along runs shorter than the buffer is copied first. errstate restores it.
            np.setbufsize(512)
            yield

    def for_parts(self, parts: Iterable[Component]) -> Self:
        return replace(self, replay=False) if any(map(has_side_effects, parts)) else self

    def compiled(self, step: Callable[..., Any]) -> Callable[..., Any]:
        return Replayed(step) if self.replay else step


@cache
def _namespace() -> ModuleType:
    """NumPy, less the Python layers that cost more than the work on a small model's arrays."""

    def reduction(ufunc: np.ufunc) -> Callable[..., Array]:
        def reduce(x: Array, /, axis: Any = None, **options: Any) -> Array:
            return ufunc.reduce(x, axis, **options)

        return reduce

    def clip(x: Array, /, min: Array = None, max: Array = None) -> Array:
        return x.clip(min, max) if min is None or max is None else clip_ufunc(x, min, max)

    def vecdot(a: Array, b: Array, /, *, axis: int = -1) -> Array:
        # BLAS is the fastest along contiguous memory, and ten times slower than einsum across it.
        if a.strides[axis] == b.strides[axis] == a.itemsize:
            return np.vecdot(a, b, axis=axis)  # type: ignore[call-overload]
        after = "abcdefgh"[: a.ndim - 1 - axis % a.ndim]
        return np.einsum(f"...i{after},...i{after}->...{after}", a, b)

    def take(x: Array, indices: Array, /, *, axis: int = 0) -> Array:
        # NumPy's own first copies all of an array that is not in C order, such as a data frame's.
        return x[(slice(None),) * (axis % x.ndim) + (indices,)]

    return amended(
        np,
        sum=reduction(np.add),
        max=reduction(np.maximum),
        min=reduction(np.minimum),
        clip=clip,
        take=take,
        vecdot=vecdot,
        sparse_exp=sparse_exp,
        stop_gradient=lambda x: x,  # NumPy is slow to say that it lacks a name
        tabulated_power=tabulated_power,
        reshape=lambda x, shape, **options: x.reshape(shape, **options),
        permute_dims=lambda x, axes: x.transpose(axes),
    )
