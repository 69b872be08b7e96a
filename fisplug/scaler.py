"""Between the user's units and the model's. Values are centred in float64 before any cast."""

import math
from dataclasses import dataclass

import numpy as np

from fisplug.arrays import Array, HostArray, Namespace
from fisplug.interfaces.backend import Backend
from fisplug.interfaces.structure import ColumnStats
from fisplug.tiles import Tiler, long_axis_last


def reach(xp: Namespace, dtype: object) -> float:
    """The largest scaled value: its square must leave room for narrow widths and long sums."""
    return math.sqrt(xp.finfo(dtype).max) / 2**20


@dataclass(frozen=True)
class Scaler:
    """x = (X - offset) / unit, column by column. Both are float64."""

    offset: Array
    unit: Array

    def on(self, backend: Backend) -> "Scaler":
        return Scaler(backend.from_numpy(self.offset), backend.from_numpy(self.unit))

    def exact(self, rows: Array) -> Array:
        scaled = rows - self.offset
        scaled /= self.unit
        return scaled

    def apply(self, xp: Namespace, rows: Array, dtype: object) -> Array:
        limit = reach(xp, dtype)
        return xp.clip(xp.astype(self.exact(rows), dtype, copy=False), -limit, limit)

    def invert(self, scaled: Array) -> Array:
        return scaled * self.unit + self.offset


def column_stats(tiler: Tiler, table: Array, weights: HostArray | None = None) -> ColumnStats:
    """Of a finite (N, D) array, with no copy of it. The rows' weights have a mean of 1."""
    backend, xp = tiler.backend, tiler.backend.xp
    minimum, maximum = (
        backend.to_numpy(extreme(table, axis=0)).astype(np.float64) for extreme in (xp.min, xp.max)
    )
    # Moments are taken of values in [0, 1], where they neither overflow nor cancel.
    span = maximum - minimum
    to_unit = Scaler(minimum, np.where(span > 0, span, 1.0)).on(backend)

    def sums(rows: slice) -> Array:
        values = to_unit.exact(long_axis_last(xp, table[rows, :]))
        weighted = values if weights is None else values * backend.from_numpy(weights[rows, None])
        return xp.stack([xp.sum(weighted, axis=0), xp.vecdot(weighted, values, axis=-2)])

    n_rows, n_columns = table.shape
    mean, mean_square = backend.to_numpy(tiler.sum(sums, tiler.cut(n_rows, 8 * n_columns))) / n_rows
    deviation = np.sqrt(np.maximum(mean_square - mean * mean, 1e-18))
    return ColumnStats(minimum, maximum, minimum + span * mean, span * deviation)


def varying(stats: ColumnStats) -> HostArray:
    """Which columns vary by more than rounding, as 0.1 + 0.2 and 0.3 do not."""
    noise = 2 * np.finfo(np.float64).eps * np.maximum(stats.maximum, -stats.minimum)
    return stats.maximum - stats.minimum > noise
