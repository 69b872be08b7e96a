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
    classes: HostArray | None = None
    """Each row's class, counted from 0; None in regression."""


@dataclass(frozen=True)
class Scaling(Component):
    """The map from the user's units to the antecedents' x = (X - offset) / unit."""

    kind = "scaling"

    @abstractmethod
    def offset_and_unit(self, stats: ColumnStats) -> tuple[HostArray, HostArray]:
        """Two arrays of shape (D,). No column is constant."""


@dataclass(frozen=True)
class Initializer(Component):
    """Where the fuzzy sets start."""

    kind = "init"

    @abstractmethod
    def place(
        self, sample: Sample, n_sets: int, random: np.random.RandomState
    ) -> tuple[HostArray, HostArray]:
        """Centres and widths, each (S, D)."""


@dataclass(frozen=True)
class RuleBase(Component):
    """Which fuzzy set each rule takes from each feature."""

    kind = "rule_base"

    @abstractmethod
    def table(self, n_sets: HostArray) -> HostArray:
        """Set indices, (R, D), given each feature's number of sets, (D,).

        -1 leaves a feature out of a rule, where it counts as a membership of 1.
        """

    def own_sets(self, n_sets: int, n_rows: int) -> tuple[int, Initializer] | None:
        """For rules that bring their sets with them: how many, and what places them."""
        return None
