from dataclasses import dataclass
from typing import final

from fisplug import Array, Namespace, PowerMean

LOG_LIMIT = 690.0
"""The article picks q so that mu^q stays below e^690, which float64 can hold."""
STEEPEST = 1000.0


@final
@dataclass(frozen=True)
class AdaSoftmin(PowerMean):
    """f = (mean_d mu_d^q)^(1/q), with q = ceil(690 / ln min_d mu_d) within [-1000, -1].

    q is set per row and rule, and is a constant in differentiation.
    """

    def exponent(self, xp: Namespace, log_degrees: Array, lowest: Array) -> Array:
        # Bounding the divisor, not the quotient, also covers ln mu = 0.
        return xp.ceil(LOG_LIMIT / xp.clip(lowest, -LOG_LIMIT, -LOG_LIMIT / (STEEPEST + 0.5)))
