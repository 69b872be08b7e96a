"""Fast powers and exponentials for NumPy on processors without AVX-512.

There NumPy's logarithm and exponential cost ten to twenty-five times its arithmetic.
"""

from functools import cache, lru_cache
from itertools import count
from typing import Any

import numpy as np
from numpy.lib.introspect import opt_func_info

from fisplug.arrays import HostArray
from fisplug.backends.recording import as_one_call

KEPT_BITS = {"f": 15, "d": 13}
"""Of the mantissa, for float32 and float64."""
SPARSE_SHARE = {"f": 0.12, "d": 0.4}
"""Up to this share of the entries, picking them out is faster than the exponential of all."""


@as_one_call
def sparse_exp(exponents: HostArray, floor: float) -> HostArray:
    """exp(clip(exponents, floor, 0)). In a softmin, few of them are above the floor."""
    result = exponents.clip(floor, 0.0)
    if result.nbytes >= 2**15 and not _has_avx512():
        flat = result.ravel("K")  # a view, since `result` is new and has no gaps
        above = flat != floor
        if np.count_nonzero(above) < SPARSE_SHARE.get(flat.dtype.char, 0) * flat.size:
            places = above.nonzero()
            values = np.exp(flat[places])
            flat.fill(np.exp(flat.dtype.type(floor)))
            flat[places] = values
            return result
    np.exp(result, out=result)
    return result


def tabulated_power(base: HostArray, exponent: float, floor: float) -> HostArray | None:
    """clip(base, floor, 1)^exponent, or None where no time would be saved.

    x^p is split into node^p (1 + d)^p, where the node is x cut to its leading bits: the first
    factor comes from a table and the second from a few terms of the binomial series. The error is
    that of rounding x once, as it is for exp(p ln x).
    """
    # Below these exponents the table grows large, and above them the series grows long.
    suits = base.nbytes >= 2**15 and 1 <= exponent <= 256 and base.dtype.char in KEPT_BITS
    if not suits or _has_avx512():
        return None
    table = _table(base.dtype, exponent, floor)
    result = np.clip(base, floor, 1.0)
    flat = result.ravel("K")
    nodes = flat.view(table.bits) & table.mask
    flat /= nodes.view(base.dtype)
    flat -= 1
    series = flat + table.series[0]
    for coefficient in table.series[1:]:
        series *= flat
        series += coefficient
    nodes >>= table.dropped
    nodes -= table.first
    # NaN has no node, but is already in the series.
    np.take(table.powers, nodes.view(f"i{base.itemsize}"), mode="clip", out=flat)
    flat *= series
    return result


class _Table:
    def __init__(self, dtype: np.dtype[Any], exponent: float, floor: float) -> None:
        kept, limits = KEPT_BITS[dtype.char], np.finfo(dtype)
        self.bits, self.dropped = np.dtype(f"u{dtype.itemsize}"), limits.nmant - kept
        self.mask = 2**limits.bits - 2**self.dropped
        self.first, last = (np.array([floor, 1], dtype).view(self.bits) >> self.dropped).tolist()
        nodes = (np.arange(self.first, last + 1, dtype=self.bits) << self.dropped).view(dtype)
        binomials, negligible = [1.0, exponent], exponent * float(limits.eps) / 2
        for order in count(2):
            following = binomials[-1] * (exponent - order + 1) / order
            if abs(following) * 2.0 ** (-kept * order) <= negligible:
                break
            binomials.append(following)
        # The last coefficient moves into the table, which saves a pass over the array.
        self.series = [binomial / binomials[-1] for binomial in binomials[-2::-1]]
        self.powers = (binomials[-1] * nodes.astype(np.float64) ** exponent).astype(dtype)


_table = lru_cache(maxsize=16)(_Table)


@cache
def _has_avx512() -> bool:
    kernels = opt_func_info("^log$", "float64").get("log", {})
    return any(k["current"].startswith(("AVX512", "X86_V4")) for k in kernels.values())
