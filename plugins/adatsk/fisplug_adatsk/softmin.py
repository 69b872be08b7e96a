from __future__ import annotations

import math
from dataclasses import dataclass
from typing import final

from fisplug import Array, Forward, Namespace, Params, TNorm, at_least, safe_log

LOG_LIMIT = 690.0
"""The article picks q so that mu^q stays below e^690, which float64 can hold."""
STEEPEST = 1000.0


@final
@dataclass(frozen=True)
class AdaSoftmin(TNorm):
    """f = (mean_d mu_d^q)^(1/q), with q = ceil(690 / ln min_d mu_d) within [-1000, -1].

    q is set per row and rule, and is a constant in differentiation.
    """

    def combine(self, xp: Namespace, degrees: Array) -> Array:
        return xp.exp(_log_softmin(xp, safe_log(xp, degrees))[0])

    def forward(self, xp: Namespace, params: Params, log_degrees: Array, /) -> Forward:
        return _log_softmin(xp, log_degrees)


def _log_softmin(xp: Namespace, log_degrees: Array) -> Forward:
    limits = xp.finfo(log_degrees.dtype)
    lowest = at_least(xp, xp.min(log_degrees, axis=-1, keepdims=True), float(limits.min))
    # Bounding the divisor, not the quotient, also covers ln mu = 0.
    q = xp.ceil(LOG_LIMIT / xp.clip(lowest, -LOG_LIMIT, -LOG_LIMIT / (STEEPEST + 0.5)))
    # The smallest membership is factored out: mu^q itself overflows float32 below mu = 0.92.
    exponents = log_degrees - lowest
    exponents *= q
    # Terms below eps^2 add nothing, and are slow once they turn subnormal.
    terms = xp.exp(xp.clip(exponents, 2 * math.log(limits.eps), 0.0))
    total = xp.sum(terms, axis=-1, keepdims=True)

    def pullback(gradient: Array) -> tuple[Params, Array]:
        return {}, terms * (gradient[..., None] / total)

    return (lowest + xp.log(total / terms.shape[-1]) / q)[..., 0], pullback
