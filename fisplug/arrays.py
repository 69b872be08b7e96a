"""Type names and small numerical helpers for code written against the array API."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = Any
"""An array of whichever library is computing."""

HostArray: TypeAlias = NDArray[Any]
"""A NumPy array, whatever the backend."""

Namespace: TypeAlias = Any
"""An array API namespace, always called `xp`."""

Params: TypeAlias = dict[str, Array]
"""One component's trained values, by name."""

Pullback: TypeAlias = Callable[[Array], tuple[Params, Array | None]]
"""From the gradient of a result to the gradients of the params and of the input."""

Forward: TypeAlias = tuple[Array, Pullback | None]
"""A result with its pullback; None leaves the pullback to the backend."""


def at_least(xp: Namespace, values: Array, floor: float) -> Array:
    # With both bounds NumPy takes its vectorised kernel, which is three times as fast.
    return xp.clip(values, floor, math.inf)


def safe_log(xp: Namespace, values: Array) -> Array:
    """ln(values), where anything below the smallest normal number counts as that number."""
    return xp.log(at_least(xp, values, float(xp.finfo(values.dtype).smallest_normal)))


def softmax(xp: Namespace, logits: Array) -> Array:
    """Softmax over the last axis. A row that is -inf throughout gets equal shares."""
    logits = at_least(xp, logits, float(xp.finfo(logits.dtype).min))
    shares = xp.exp(logits - xp.max(logits, axis=-1, keepdims=True))
    return shares / xp.sum(shares, axis=-1, keepdims=True)
