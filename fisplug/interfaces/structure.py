"""The parts that shape a model before it trains. They run once, on NumPy."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, fields, replace

import numpy as np

from fisplug.arrays import HostArray
from fisplug.interfaces.component import Component
from fisplug.sampling import pick_rows

MAX_RULES = 100_000


@dataclass(frozen=True)
class ColumnStats:
    """Facts about each training column: float64 arrays of shape (D,)."""

    minimum: HostArray
    maximum: HostArray
    mean: HostArray
    deviation: HostArray
    """The population standard deviation."""

    def of(self, columns: HostArray) -> "ColumnStats":
        return ColumnStats(*(getattr(self, entry.name)[columns] for entry in fields(self)))


@dataclass(frozen=True)
class Sample:
    """The training data as the antecedents see it. Rows are copied only on request."""

    minimum: HostArray
    maximum: HostArray
    rows: Callable[[HostArray], HostArray]
    """From indices, as `pick` gives them, to the scaled x of those rows."""
    targets: HostArray
    """(N, C): one-hot, or standardised for regression."""
    weights: HostArray
    """(N,), with a mean of 1."""
    classes: HostArray | None = None
    """Each row's class, counted from 0; None in regression."""

    @property
    def n_rows(self) -> int:
        return len(self.weights)

    def pick(self, count: int, random: np.random.RandomState) -> HostArray:
        """The sorted indices of that many rows, or of all. Each class keeps its share."""
        return pick_rows(self.n_rows, count, self.classes, random)

    def subset(self, indices: HostArray) -> "Sample":
        """Those rows, read once and for all."""
        rows, classes = self.rows(indices), None if self.classes is None else self.classes[indices]
        return Sample(
            self.minimum,
            self.maximum,
            rows.__getitem__,
            self.targets[indices],
            self.weights[indices],
            classes,
        )

    def columns(self, indices: HostArray) -> "Sample":
        return replace(
            self,
            minimum=self.minimum[indices],
            maximum=self.maximum[indices],
            rows=lambda picked: self.rows(picked)[:, indices],
        )


@dataclass(frozen=True)
class Scaling(Component):
    """The map from the user's units to the antecedents' x = (X - offset) / unit."""

    kind = "scaling"

    @abstractmethod
    def offset_and_unit(self, stats: ColumnStats) -> tuple[HostArray, HostArray]:
        """Two arrays of shape (D,). No column is constant."""

    def relevance(self, sample: Sample, random: np.random.RandomState) -> HostArray | float:
        """Positive factors, (D,), by which to stretch the x of `offset_and_unit`."""
        return 1.0


@dataclass(frozen=True)
class Initializer(Component):
    """Where the fuzzy sets start."""

    kind = "init"

    @abstractmethod
    def place(
        self, sample: Sample, n_sets: int, random: np.random.RandomState
    ) -> tuple[HostArray, HostArray]:
        """Centres and widths, each (S, D)."""

    @property
    def seeds_biases(self) -> bool:
        """Whether a rule's bias starts at the target of the row nearest to its centre."""
        return False

    def place_in_heads(
        self, sample: Sample, heads: HostArray, n_sets: int, random: np.random.RandomState
    ) -> tuple[HostArray, HostArray]:
        """`place` for each of T groups of K features, one below the other: two (T S, K) arrays."""
        drawn = sample.subset(sample.pick(2000, random))
        placed = np.concatenate(
            [self.place(drawn.columns(head), n_sets, random) for head in heads], axis=1
        )
        return placed[0], placed[1]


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

    def rule_size(self, n_features: int) -> int | None:
        """K, if each rule sees only that many features. `heads` then says which."""
        return None

    def heads(self, n_features: int, random: np.random.RandomState) -> HostArray | None:
        """Groups of feature indices, (T, K). Each gets `n_sets` rules with sets of their own."""
        return None
