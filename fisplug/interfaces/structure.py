"""The parts that shape a model before it trains. They run once, on NumPy."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fisplug.arrays import HostArray
from fisplug.interfaces.component import Component

MAX_RULES = 100_000


@dataclass(frozen=True)
class ColumnStats:
    """Facts about each training column: float64 arrays of shape (D,)."""

    minimum: HostArray
    maximum: HostArray
    mean: HostArray
    deviation: HostArray
    """The population standard deviation."""


@dataclass(frozen=True)
class Sample:
    """The training data as the antecedents see it. Rows are copied only on request."""

    minimum: HostArray
    maximum: HostArray
    rows: Callable[[], HostArray]
    """Returns the scaled x, (N, D)."""


@dataclass(frozen=True)
class Scaling(Component):
    """The map from the user's units to the antecedents' x = (X - offset) / unit."""

    kind = "scaling"

    @abstractmethod
    def offset_and_unit(self, stats: ColumnStats) -> tuple[HostArray, HostArray]:
        """Two arrays of shape (D,). No column is constant."""


@dataclass(frozen=True)
class RuleBase(Component):
    """Which fuzzy set each rule takes from each feature."""

    kind = "rule_base"

    @abstractmethod
    def table(self, n_sets: int, n_features: int) -> HostArray:
        """Set indices, (R, D)."""


@dataclass(frozen=True)
class Initializer(Component):
    """Where the fuzzy sets start."""

    kind = "init"

    @abstractmethod
    def place(
        self, sample: Sample, n_sets: int, random: np.random.RandomState
    ) -> tuple[HostArray, HostArray]:
        """Centres and widths, each (S, D)."""
