from __future__ import annotations

from dataclasses import dataclass
from typing import final

from fisplug import (
    Array,
    Forward,
    Gate,
    Namespace,
    Params,
    TNorm,
    at_least,
    constant,
    extended_log,
    log_floor,
    unit_exp,
)

STEEPNESS = 700.0


@final
@dataclass(frozen=True)
class AleSoftmin(TNorm):
    """f = ln(sum_d exp(q mu_d)) / q, with q = -700 / max_d mu_d; or 0 where that is negative.

    q is set per row and rule, and is a constant in differentiation.
    """

    laws = ("commutative",)

    def combine(self, xp: Namespace, degrees: Array) -> Array:
        return at_least(xp, unfloored(xp, degrees)[0], 0.0)

    def forward(self, xp: Namespace, params: Params, log_degrees: Array, /) -> Forward:
        degrees = xp.exp(log_degrees)
        strengths, terms, total = unfloored(xp, degrees)

        def pullback(gradient: Array) -> tuple[Params, Array]:
            floor = log_floor(xp, total.dtype)
            factor = xp.where(strengths > floor, gradient, 0.0) / (
                total * at_least(xp, strengths, floor)
            )
            result = terms * degrees
            result *= factor[..., None]
            return {}, result

        return extended_log(xp, strengths), pullback


def unfloored(xp: Namespace, degrees: Array) -> tuple[Array, Array, Array]:
    """f before its floor, and the terms and the total whose ratio is its gradient."""
    lowest = xp.min(degrees, axis=-1, keepdims=True)
    highest = constant(xp, xp.max(degrees, axis=-1, keepdims=True))
    q = -STEEPNESS / at_least(xp, highest, log_floor(xp, degrees.dtype))
    exponents = degrees - lowest
    exponents *= q
    terms = unit_exp(xp, exponents)
    total = xp.sum(terms, axis=-1)
    return lowest[..., 0] + xp.log(total) / q[..., 0], terms, total


@final
@dataclass(frozen=True)
class ExponentialGate(Gate):
    """M = 1 - exp(-10 p^2), from p = 0.01."""

    def opening(self, xp: Namespace, p: Array) -> Array:
        return -xp.expm1(-10 * p * p)

    def slope(self, xp: Namespace, p: Array) -> Array:
        return 20 * p * xp.exp(-10 * p * p)
