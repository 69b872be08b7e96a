"""The array API's differentiable functions, derived on NumPy and compared with torch."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fisplug.backends.selection import HOST, home_of

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.backend("torch")

UNARY = """abs acos asin asinh atan atanh ceil cos cosh exp expm1 floor log log1p log2 log10
negative positive reciprocal round sign sin sinh sqrt square tan tanh trunc matrix_transpose
tril triu zeros_like ones_like"""
BINARY = """add atan2 copysign divide hypot logaddexp maximum minimum multiply pow remainder
subtract vecdot"""
REDUCTIONS = "max mean min prod std sum var"
FORMULAS = [
    *(f"xp.{name}(a)" for name in UNARY.split()),
    *(f"xp.{name}({both})" for name in BINARY.split() for both in ("a, b", "b, a")),
    *(
        f"xp.{name}(a{options})"
        for name in REDUCTIONS.split()
        for options in ("", ", axis=-1", ", axis=(0, 2)", ", axis=1, keepdims=True")
    ),
    *(
        f"xp.cumulative_{name}(a, axis={options})"
        for name in ("sum", "prod")
        for options in ("1", "-1, include_initial=True")
    ),
    *(f"xp.linalg.vector_norm(a, axis=-1, ord={order})" for order in (2, 3, "float('inf')")),
    "xp.acosh(a + 1)",
    "xp.var(a, axis=0, correction=1)",
    "xp.prod(xp.where(a < 0.3, a - a, a), axis=-1)",
    "xp.prod(a - a[0, 0, 0], axis=-1)",
    "xp.max(xp.concat([a, a], axis=-1), axis=-1)",
    "xp.maximum(a, a) + xp.minimum(a, 0.5) + xp.maximum(0.5, b)",
    "xp.clip(a, 0.3, 0.6) + xp.clip(a, min=0.5) + xp.clip(a, max=b)",
    "xp.where(a > 0.5, b, 1.0) + xp.where(a > b, a, b)",
    "a**2 + (a - 0.5) ** 3 + 2**a + a**b + a**-0.5 + abs(a - 0.5) + 1 / a - a % 0.3",
    "a.mT @ a + xp.matmul(b.mT, b)",
    "xp.tensordot(a, b, axes=2)",
    "xp.sort(a, axis=1) * 2 + xp.sort(a, descending=True)",
    "xp.take(a, xp.asarray([2, 0, 2]), axis=1)",
    "xp.take_along_axis(a, xp.argsort(a, axis=1)[:, :2, :], axis=1)",
    "xp.broadcast_to(b, (6, 2, 3, 5))",
    "xp.stack(xp.broadcast_arrays(a, b), axis=1)",
    "xp.unstack(a, axis=1)[2]",
    "xp.flip(a, axis=1) + xp.flip(a) + xp.roll(a, 1, axis=-1)",
    "xp.diff(a, axis=1)",
    "xp.squeeze(xp.expand_dims(a, axis=0), axis=0)",
    "xp.moveaxis(xp.permute_dims(xp.reshape(a, (3, -1, 2)), (2, 0, 1)), 0, 1)",
    "xp.tile(b, (2, 2)) * 1",
    "xp.repeat(b, 2, axis=0)",
    "a + xp.astype(xp.astype(b, xp.float64), b.dtype)",
    "a * xp.ones(5, dtype=a.dtype, device=a.device) * xp.full_like(a, 2) + xp.finfo(a.dtype).eps",
    "a * xp.astype(a > 0.5, a.dtype) + xp.where(xp.isfinite(a) & ~xp.signbit(a), a, 0.0)",
]


@pytest.mark.parametrize("formula", FORMULAS)
@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-10), ("float32", 1e-3)])
def test_numpy_derives_what_torch_does(formula, dtype, tolerance):
    def function(xp, variables, _):
        return eval(formula, {"xp": xp, **variables})

    def run(backend):
        random = np.random.default_rng(0)
        a, b = (random.uniform(0.1, 0.9, shape).astype(dtype) for shape in [(2, 3, 5), (3, 5)])
        variables = {"a": backend.from_numpy(a), "b": backend.from_numpy(b)}
        value, pullback = backend.derive(function, variables, None)
        gradient = np.asarray(random.normal(size=tuple(value.shape)), dtype)
        gradients = pullback(backend.from_numpy(gradient))
        return [backend.to_numpy(array) for array in (value, gradients["a"], gradients["b"])]

    for found, expected in zip(run(HOST), run(home_of(torch.zeros(1))), strict=True):
        assert_allclose(found, expected, rtol=tolerance, atol=tolerance, strict=True)
