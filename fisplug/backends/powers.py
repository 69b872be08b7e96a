"""Fast float64 powers for NumPy on processors without AVX-512.

There NumPy takes float64 logarithms and exponentials one value at a time, while its arithmetic
is vectorised. So x^p is split into node^p (1 + d)^p, where the node is x cut to its leading
bits: the first factor comes from a table and the second from a few terms of the binomial series.
That takes less than half the time of exp(p ln x), and is as accurate.
"""

from functools import cache, lru_cache

import numpy as np
from numpy.lib.introspect import opt_func_info

from fisplug.arrays import HostArray

KEPT_BITS = 13
DROPPED_BITS = np.finfo(np.float64).nmant - KEPT_BITS


def tabulated_power(base: HostArray, exponent: float, floor: float) -> HostArray | None:
    """max(base, floor)^exponent for a base of at most 1, or None where no time would be saved."""
    # Below these exponents the table grows large, and above them the series grows long.
    if base.dtype != np.float64 or base.size < 4096 or not 1 <= exponent <= 256 or _vectorised():
        return None
    first, table, series = _tabulate(exponent, floor)
    result = base.clip(floor, 1.0)
    flat = result.ravel("K")  # a view, since `result` is new and has no gaps
    nodes = flat.view(np.uint64) & np.uint64(2**64 - 2**DROPPED_BITS)
    excess = flat / nodes.view(np.float64)
    excess -= 1
    np.multiply(excess, series[-1], out=flat)
    for coefficient in series[-2::-1]:
        flat += coefficient
        flat *= excess
    flat += 1
    nodes >>= DROPPED_BITS
    nodes -= first
    # NaN has no node, but is already in the series.
    flat *= table.take(nodes.view(np.int64), mode="clip", out=excess)
    return result


@lru_cache(maxsize=4)
def _tabulate(exponent: float, floor: float) -> tuple[int, HostArray, list[float]]:
    first, last = (int(np.float64(end).view(np.uint64)) >> DROPPED_BITS for end in (floor, 1.0))
    nodes = np.arange(first, last + 1, dtype=np.uint64) << DROPPED_BITS
    series, following = [exponent], exponent * (exponent - 1) / 2
    while abs(following) * 2.0 ** (-KEPT_BITS * (len(series) + 1)) > np.finfo(np.float64).eps:
        series.append(following)
        following *= (exponent - len(series)) / (len(series) + 1)
    return first, nodes.view(np.float64) ** exponent, series


@cache
def _vectorised() -> bool:
    kernels = opt_func_info("^log$", "float64").get("log", {})
    return any(k["current"].startswith(("AVX512", "X86_V4")) for k in kernels.values())
