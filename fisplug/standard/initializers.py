"""Where fuzzy sets start. A width is in scaled units, and None takes it from the data."""

from dataclasses import dataclass
from typing import final

import numpy as np

from fisplug.arrays import HostArray
from fisplug.interfaces.component import parameter
from fisplug.interfaces.structure import Initializer, Sample
from fisplug.standard.memberships.gaussian import HALF_HEIGHT


@final
@dataclass(frozen=True)
class Grid(Initializer):
    """Centres evenly spaced from each feature's training minimum to its maximum.

    With width=None, neighbours cross at a membership of 1/2.
    """

    width: float | None = parameter(1.0, above=0, optional=True)

    def place(
        self, sample: Sample, n_sets: int, random: np.random.RandomState
    ) -> tuple[HostArray, HostArray]:
        positions = np.linspace(0, 1, n_sets) if n_sets > 1 else np.array([0.5])
        center = sample.minimum + positions[:, None] * (sample.maximum - sample.minimum)
        return center, np.full_like(center, self.width or _to_neighbours(sample, center))


@final
@dataclass(frozen=True)
class Quantiles(Initializer):
    """Centre i of S at each feature's quantile (i + 1/2) / S, or on a grid if two coincide.

    With width=None, neighbours cross at a membership of about 1/2.
    """

    width: float | None = parameter(1.0, above=0, optional=True)

    def place(
        self, sample: Sample, n_sets: int, random: np.random.RandomState
    ) -> tuple[HostArray, HostArray]:
        levels = (np.arange(n_sets) + 0.5) / n_sets
        center = np.quantile(sample.rows(), levels, axis=0, method="inverted_cdf")
        # Sets that start as one would get the same gradients, and never part.
        distinct = (np.diff(center, axis=0) > 0).all(axis=0)
        center = np.where(distinct, center, Grid().place(sample, n_sets, random)[0])
        return center, np.full_like(center, self.width or _to_neighbours(sample, center))


def _to_neighbours(sample: Sample, center: HostArray) -> HostArray:
    gaps = np.gradient(center, axis=0) if len(center) > 1 else sample.maximum - sample.minimum
    return np.asarray(gaps / (2 * HALF_HEIGHT))


@final
@dataclass(frozen=True)
class KMeans(Initializer):
    """Centres at the k-means clusters of the training rows.

    With width=None, each set is as wide as its feature's standard deviation.
    """

    width: float | None = parameter(1.0, above=0, optional=True)

    def place(
        self, sample: Sample, n_sets: int, random: np.random.RandomState
    ) -> tuple[HostArray, HostArray]:
        from sklearn import cluster
        from threadpoolctl import threadpool_limits

        rows = sample.rows()
        # With fewer distinct rows than sets, centres repeat. One column often rules that out.
        plenty = len(np.unique(rows[:, 0])) >= n_sets
        n_clusters = n_sets if plenty else min(n_sets, len(np.unique(rows, axis=0)))
        # Its threads add up in whichever order they finish, so a seed would not fix the result.
        with threadpool_limits(1, user_api="openmp"):
            found = cluster.KMeans(n_clusters, random_state=random, copy_x=False).fit(rows)
        center = np.resize(found.cluster_centers_, (n_sets, rows.shape[1]))
        return center, np.full_like(center, self.width or rows.std(axis=0))


@final
@dataclass(frozen=True)
class Samples(Initializer):
    """Centres at training rows, drawn from each class in proportion to its size.

    With width=None, each set is as wide as its feature's standard deviation.
    """

    width: float | None = parameter(1.0, above=0, optional=True)

    def place(
        self, sample: Sample, n_sets: int, random: np.random.RandomState
    ) -> tuple[HostArray, HostArray]:
        rows = sample.rows()
        order = random.permutation(len(rows))
        if sample.classes is not None:
            order = order[np.argsort(sample.classes[order], kind="stable")]
        # Even steps through the shuffled classes take each one's share, rounded up or down.
        steps = (2 * np.arange(n_sets) + 1) * len(rows) // (2 * n_sets)
        center = rows[np.sort(order[steps])]
        return center, np.full_like(center, self.width or rows.std(axis=0))
