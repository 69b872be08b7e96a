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


def map_arrays(function: Callable[[Array], Any], tree: Any) -> Any:
    """Apply a function to each array in nested dicts and tuples."""
    if isinstance(tree, dict):
        return {name: map_arrays(function, branch) for name, branch in tree.items()}
    if isinstance(tree, tuple):
        branches = [map_arrays(function, branch) for branch in tree]
        return getattr(tree, "_make", tuple)(branches)
    return None if tree is None else function(tree)


def leaves(tree: Any) -> list[Array]:
    """The arrays in nested dicts and tuples."""
    found: list[Array] = []
    map_arrays(found.append, tree)
    return found


def at_least(xp: Namespace, values: Array, floor: float) -> Array:
    # With both bounds NumPy takes its vectorised kernel, which is three times as fast.
    return xp.clip(values, floor, math.inf)


def constant(xp: Namespace, values: Array) -> Array:
    """The same values, through which no derived gradient flows."""
    return xp.stop_gradient(values) if hasattr(xp, "stop_gradient") else values


def safe_log(xp: Namespace, values: Array) -> Array:
    """ln(values), where anything below the smallest normal number counts as that number."""
    return xp.log(at_least(xp, values, float(xp.finfo(values.dtype).smallest_normal)))


def extended_log(xp: Namespace, values: Array) -> Array:
    """ln(values), which is -inf with a gradient of 0 where a value is 0 or below."""
    floor = log_floor(xp, values.dtype)
    return xp.where(values <= 0, -math.inf, xp.log(at_least(xp, values, floor)))


def log_floor(xp: Namespace, dtype: object) -> float:
    """The least positive value that `extended_log` tells apart: 1 / value must not overflow."""
    return float(xp.finfo(dtype).smallest_normal) * 2**10


def log_of_zero(xp: Namespace, dtype: object) -> float:
    """What stands for ln 0 where -inf would give NaN. Any logarithm this low means 0."""
    return float(xp.finfo(dtype).min) / 2**10


def finite_below(xp: Namespace, logs: Array) -> Array:
    """Logarithms with -inf raised to a number that can be subtracted from itself."""
    return at_least(xp, logs, log_of_zero(xp, logs.dtype))


def softplus(xp: Namespace, values: Array) -> Array:
    """ln(1 + exp(values)), with no overflow and the right derived gradient at 0."""
    size = xp.abs(values)
    return 0.5 * (values + size) + xp.log1p(xp.exp(-size))


def unit_power(xp: Namespace, base: Array, exponent: float) -> Array:
    """base^exponent for a base in [0, 1], always finite, and faster than `**`.

    Powers below eps^2 are raised to that: they add nothing to a sum whose largest term is 1,
    and processors slow down many times over once they turn subnormal.
    """
    limits = xp.finfo(base.dtype)
    eps, floor = float(limits.eps), float(limits.smallest_normal)
    if exponent > 0:
        floor = min(max(floor, eps ** (2 / exponent)), 1 - eps)
    faster = getattr(xp, "tabulated_power", None)
    if faster and (powers := faster(base, exponent, floor)) is not None:
        return powers
    logs = xp.log(xp.clip(base, floor, 1.0))
    logs *= exponent
    return xp.exp(logs)


def unit_exp(xp: Namespace, exponents: Array) -> Array:
    """exp of values up to 0, raised to eps^2 as in `unit_power`. It is fast where most are that."""
    floor = 2 * math.log(xp.finfo(exponents.dtype).eps)
    faster = getattr(xp, "sparse_exp", None)
    return faster(exponents, floor) if faster else xp.exp(xp.clip(exponents, floor, 0.0))


def softmax(xp: Namespace, logits: Array) -> Array:
    """Softmax over the last axis. A row that is -inf throughout gets equal shares."""
    logits = finite_below(xp, logits)
    shares = xp.exp(logits - xp.max(logits, axis=-1, keepdims=True))
    return shares / xp.sum(shares, axis=-1, keepdims=True)
