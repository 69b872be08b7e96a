from dataclasses import dataclass
from typing import final

import numpy as np

from fisplug.arrays import HostArray
from fisplug.interfaces.structure import ColumnStats, Scaling


@final
@dataclass(frozen=True)
class MinMaxScaling(Scaling):
    """The training rows span [0, 1]. New rows may fall outside."""

    def offset_and_unit(self, stats: ColumnStats) -> tuple[HostArray, HostArray]:
        return stats.minimum, stats.maximum - stats.minimum


@final
@dataclass(frozen=True)
class StandardScaling(Scaling):
    """The training rows have mean 0 and standard deviation 1."""

    def offset_and_unit(self, stats: ColumnStats) -> tuple[HostArray, HostArray]:
        return stats.mean, stats.deviation


@final
@dataclass(frozen=True)
class NoScaling(Scaling):
    """The user's own units."""

    def offset_and_unit(self, stats: ColumnStats) -> tuple[HostArray, HostArray]:
        return np.zeros_like(stats.mean), np.ones_like(stats.mean)
