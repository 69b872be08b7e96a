"""Derived gradients on NumPy, by the autograd package dressed as an array API namespace.

It has NumPy's older names, and lacks some of the standard's functions and gradients. A few of
its gradients are replaced because they are slow, leave float32, or are wrong at an edge.
"""

import math
from collections.abc import Callable
from functools import partial
from itertools import count
from typing import Any

import autograd.numpy as anp
import numpy as np
from autograd.core import make_vjp
from autograd.extend import defvjp, notrace_primitive, primitive
from autograd.numpy.numpy_boxes import ArrayBox
from autograd.numpy.numpy_vspaces import ArrayVSpace
from autograd.tracer import getval, isbox

from fisplug.arrays import Array, Namespace, leaves, map_arrays
from fisplug.backends.namespaces import amended
from fisplug.backends.recording import StandIn

# Formulas reach these through the array, where no namespace can supply them.
ArrayBox.mT = property(lambda self: anp.swapaxes(self, -1, -2))
ArrayBox.device = "cpu"
# The same values for any other user of autograd. Its gradient of x**2 takes a general power.
ArrayBox.__pow__ = lambda x, p: anp.square(x) if type(p) is int and p == 2 else anp.power(x, p)


class _StandInSpace(ArrayVSpace):  # type: ignore[misc]
    """Lets a step with derived gradients be recorded. Sums must start from zero in each replay."""

    def __init__(self, like: StandIn) -> None:
        self.shape, self.dtype = like.shape, like.dtype
        self.zeros = partial(np.zeros_like, like, order="C")


ArrayBox.register(StandIn)
_StandInSpace.register(StandIn)


def _differentiable(function: Callable[..., Array], *rules: Callable[..., Array]) -> Any:
    """Rule i maps (gradient, result, *arguments) to argument i's gradient, before broadcasting."""

    def maker(index: int, result: Array, *arguments: Any, **options: Any) -> Any:
        like, rule = arguments[index], rules[index]
        return lambda gradient: _summed_to(
            np.shape(like), rule(gradient, result, *arguments, **options)
        )

    # Wrapped, or autograd would take these rules for the NumPy function everywhere.
    traced = primitive(lambda *arguments, **options: function(*arguments, **options))
    defvjp(traced, *(partial(maker, index) for index in range(len(rules))))
    return traced


def _summed_to(shape: tuple[int, ...], gradient: Array) -> Array:
    if np.shape(gradient) == shape:
        return gradient
    padded = (1,) * (gradient.ndim - len(shape)) + shape
    return gradient.sum(tuple(axis for axis, size in enumerate(padded) if size == 1)).reshape(shape)


def _spread(reduced: Array, axis: Any, keepdims: bool) -> Array:
    """The result of a reduction, or its gradient, shaped to broadcast against the input."""
    return reduced if keepdims or axis is None else np.expand_dims(reduced, axis)


def _sum_rule(g: Array, _: Array, x: Array, axis: Any = None, keepdims: bool = False) -> Array:
    spread = np.empty_like(x)  # in x's layout, which the later steps inherit
    spread[...] = _spread(g, axis, keepdims)
    return spread


def _extreme_rule(g: Array, top: Array, x: Array, axis: Any = None, keepdims: bool = False) -> Any:
    ties = x == _spread(top, axis, keepdims)
    return ties * _spread(g / ties.sum(axis, x.dtype, keepdims=keepdims), axis, keepdims)


def _prod_rule(g: Array, _: Array, x: Array, axis: Any = None, keepdims: bool = False) -> Array:
    zeros = x == 0
    factors = x + zeros
    others_nonzero = zeros.sum(axis, keepdims=True) == zeros
    others = factors.prod(axis, keepdims=True) / factors * others_nonzero
    return others * _spread(g, axis, keepdims)


def _larger(a: Array, b: Array, gradient: Array) -> Array:
    """a's share of the gradient of max(a, b)."""
    return gradient * (a >= b) - 0.5 * gradient * (a == b)


_sum = _differentiable(np.sum, _sum_rule)
_where = _differentiable(
    lambda a, b, condition: np.where(condition, a, b),
    lambda g, _, a, b, condition: np.where(condition, g, 0),
    lambda g, _, a, b, condition: np.where(condition, 0, g),
)
# A value on the bound keeps its gradient, as under torch.
_clip_to_numbers = _differentiable(
    np.clip,
    lambda g, clipped, x, *_: np.where(clipped == x, g, 0),
)
_maximum = _differentiable(
    np.maximum,
    lambda g, _, a, b: _larger(a, b, g),
    lambda g, _, a, b: _larger(b, a, g),
)


def _clip(x: Array, /, min: Array = None, max: Array = None) -> Array:
    low, high = -math.inf if min is None else min, math.inf if max is None else max
    if not (isbox(low) or isbox(high)):
        return _clip_to_numbers(x, low, high)
    return _where(high, _where(low, x, x < low), x > high)


def _mean(x: Array, /, axis: Any = None, keepdims: bool = False) -> Array:
    total = _sum(x, axis=axis, keepdims=keepdims)
    return total * (anp.size(total) / anp.size(x))


def _var(x: Array, /, axis: Any = None, correction: float = 0, keepdims: bool = False) -> Array:
    deviations = x - _mean(x, axis, keepdims=True)
    total = _sum(deviations * deviations, axis=axis, keepdims=keepdims)
    return total / (anp.size(x) / anp.size(total) - correction)


def _take_along_axis(x: Array, indices: Array, /, axis: int = -1) -> Array:
    index = list(np.indices(x.shape, sparse=True))
    index[axis] = indices
    return x[tuple(index)]


def _sort(x: Array, /, axis: int = -1, descending: bool = False, stable: bool = True) -> Array:
    order = np.argsort(-getval(x) if descending else getval(x), axis, stable=stable)
    return _take_along_axis(x, order, axis)


def _running(
    step: Callable[[Array, Array], Array], initial: Callable[[Array], Array]
) -> Callable[..., Array]:
    def cumulate(x: Array, /, axis: int = 0, include_initial: bool = False) -> Array:
        # Doubling the reach each time takes log2(length) passes.
        x = anp.moveaxis(x, axis, 0)
        for reach in (2**power for power in range((len(x) - 1).bit_length())):
            x = anp.concatenate([x[:reach], step(x[reach:], x[:-reach])])
        x = anp.concatenate([initial(getval(x)[:1]), x]) if include_initial else x
        return anp.moveaxis(x, 0, axis)

    return cumulate


def _vector_norm(x: Array, /, axis: Any = None, keepdims: bool = False, ord: float = 2) -> Array:
    if math.isinf(ord):
        return (XP.max if ord > 0 else XP.min)(XP.abs(x), axis=axis, keepdims=keepdims)
    return _sum(XP.abs(x) ** ord, axis=axis, keepdims=keepdims) ** (1 / ord)


XP: Namespace = amended(
    anp,
    abs=_differentiable(np.abs, lambda g, _, x: g * np.sign(x)),
    asarray=lambda x, dtype=None, **_: (
        x.astype(dtype or x.dtype) if isbox(x) else np.asarray(x, dtype)
    ),
    astype=lambda x, dtype, **_: x.astype(dtype),
    broadcast_arrays=lambda *arrays: [
        XP.broadcast_to(x, np.broadcast_shapes(*map(anp.shape, arrays))) for x in arrays
    ],
    broadcast_to=_differentiable(np.broadcast_to, lambda g, *_: g),
    clip=_clip,
    concat=anp.concatenate,
    copysign=lambda a, b: XP.abs(a) * XP.where(np.signbit(getval(b)), -1, 1).astype(a.dtype),
    cumulative_prod=_running(anp.multiply, np.ones_like),
    cumulative_sum=_running(anp.add, np.zeros_like),
    finfo=lambda like: np.finfo(anp.result_type(like)),
    flip=_differentiable(np.flip, lambda g, *_, **axis: np.flip(g, **axis)),
    linalg=amended(anp.linalg, vector_norm=_vector_norm),
    matrix_transpose=lambda x: x.mT,
    max=_differentiable(np.max, _extreme_rule),
    maximum=_maximum,
    mean=_mean,
    min=_differentiable(np.min, _extreme_rule),
    minimum=lambda a, b: -_maximum(-a, -b),
    permute_dims=anp.transpose,
    positive=lambda x: x,
    prod=_differentiable(np.prod, _prod_rule),
    signbit=notrace_primitive(np.signbit),
    sort=_sort,
    std=lambda x, **options: anp.sqrt(_var(x, **options)),
    stop_gradient=getval,
    sum=_sum,
    take=lambda x, indices, axis=0: x[(slice(None),) * (axis % x.ndim) + (indices,)],
    take_along_axis=_take_along_axis,
    unstack=lambda x, axis=0: tuple(anp.moveaxis(x, axis, 0)),
    var=_var,
    vecdot=lambda a, b, axis=-1: _sum(a * b, axis=axis),
    where=lambda condition, a, b: _where(a, b, condition),
)


def derive(
    function: Callable[[Namespace, Any, Any], Array], variables: Any, constants: Any
) -> tuple[Array, Callable[[Array], Any]]:
    def traced(flat: Any) -> Array:
        # Formulas get real dicts of traced arrays, as autograd's own dict lacks much of one.
        boxes = (flat[index] for index in count())
        value = function(XP, map_arrays(lambda _: next(boxes), variables), constants)
        # autograd warns of a result that does not depend on the variables.
        return value if isbox(value) else _where(value, _sum(flat[0]), True)

    def pull(gradient: Array) -> Any:
        gradients = iter(pullback(gradient))
        return map_arrays(lambda like: next(gradients).astype(like.dtype, copy=False), variables)

    pullback, value = make_vjp(traced, leaves(variables))
    return value, pull
