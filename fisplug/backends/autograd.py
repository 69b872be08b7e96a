"""Derived gradients on NumPy, by the autograd package dressed as an array API namespace."""

from collections.abc import Callable
from typing import Any

import autograd
import autograd.numpy as anp
import numpy as np
from autograd.tracer import isbox

from fisplug.arrays import Array, Namespace
from fisplug.backends.namespaces import amended


def _clip(x: Array, /, min: Array = None, max: Array = None) -> Array:
    # Written with `where`, so that a value on the bound keeps its gradient, as under torch.
    x = x if min is None else _where(x < min, min, x)
    return x if max is None else _where(x > max, max, x)


def _where(condition: Array, a: Array, b: Array, /) -> Array:
    # autograd's own does not sum the gradient of a branch that was broadcast.
    zeros = np.zeros(np.broadcast_shapes(*map(anp.shape, (condition, a, b))), dtype=bool)
    return anp.where(condition, *(side + zeros if isbox(side) else side for side in (a, b)))


XP = amended(
    anp,
    where=_where,
    clip=_clip,
    finfo=np.finfo,
    vecdot=lambda a, b, axis=-1: anp.sum(a * b, axis=axis),
    concat=anp.concatenate,
    permute_dims=anp.transpose,
    matrix_transpose=lambda x: anp.swapaxes(x, -1, -2),
    astype=lambda x, dtype, **_: x.astype(dtype),
)


def derive(
    function: Callable[[Namespace, Any, Any], Array], variables: Any, constants: Any
) -> tuple[Array, Callable[[Array], Any]]:
    pullback, value = autograd.make_vjp(lambda traced: function(XP, traced, constants))(variables)
    return value, pullback
