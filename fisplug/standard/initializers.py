"""Where fuzzy sets start. A width is in scaled units, and None takes it from the data."""

from dataclasses import dataclass
from functools import cache
from typing import Any, final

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
        rows, weights = _draw(sample, n_sets, random)
        center = np.quantile(rows, levels, axis=0, method="inverted_cdf", weights=weights)
        # Sets that start as one would get the same gradients, and never part.
        distinct = (np.diff(center, axis=0) > 0).all(axis=0)
        center = np.where(distinct, center, Grid().place(sample, n_sets, random)[0])
        return center, np.full_like(center, self.width or _to_neighbours(sample, center))


def _draw(
    sample: Sample, n_sets: int, random: np.random.RandomState
) -> tuple[HostArray, HostArray]:
    """As many rows as it takes to place the sets well, and their weights."""
    picked = sample.pick(max(10_000, 20 * n_sets), random)
    return sample.rows(picked), np.array(sample.weights[picked])


def _deviations(sample: Sample, rows: HostArray, weights: HostArray) -> HostArray:
    squares = (rows - np.average(rows, axis=0, weights=weights)) ** 2
    found = np.sqrt(np.average(squares, axis=0, weights=weights))
    # A column may be constant in the rows that were drawn.
    return np.asarray(np.maximum(found, 1e-3 * (sample.maximum - sample.minimum)))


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
        rows, weights = _draw(sample, n_sets, random)
        width = self.width or _deviations(sample, rows, weights)
        center = np.resize(_cluster_means(rows, weights, n_sets, random), (n_sets, rows.shape[1]))
        return center, np.full_like(center, width)


def _cluster_means(
    rows: HostArray, weights: HostArray, count: int, random: np.random.RandomState
) -> HostArray:
    """That many, unless there are fewer distinct rows."""
    from scipy import sparse
    from sklearn import cluster

    if len(np.unique(rows[:, 0])) < count:  # one column often shows that there are enough
        count = min(count, len({row.tobytes() for row in rows}))
    if count == 1:
        return np.asarray(weights @ rows / weights.sum())[None]
    # Exact ties are common, and rounding would settle them differently for each unit of X. So a
    # little seeded noise settles them, and the means are then taken without it.
    jittered = random.uniform(-1e-4, 1e-4, rows.shape)
    jittered *= np.ptp(rows, axis=0)
    jittered += rows
    # Its threads add up in whichever order they finish, so a seed would not fix the result.
    with _thread_pools().limit(limits=1, user_api="openmp"):
        # One trial for each seed: of several, two neighbours would tie despite the noise.
        seeds, _ = cluster.kmeans_plusplus(
            jittered, count, sample_weight=weights, random_state=random, n_local_trials=1
        )
        kmeans = cluster.KMeans(count, init=seeds, max_iter=30, random_state=random, copy_x=False)
        labels = kmeans.fit(jittered, sample_weight=weights).labels_
    members = sparse.csr_array((weights, (labels, np.arange(len(rows)))))[np.unique(labels)]
    return np.asarray(members @ rows / members.sum(axis=1)[:, None])


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@final
@dataclass(frozen=True)
class Samples(Initializer):
    """Centres at training rows, drawn from each class in proportion to its size.

    With width=None, each set is as wide as its feature's standard deviation. With `seeds_biases`,
    each rule's bias starts at its row's target.
    """

    width: float | None = parameter(1.0, above=0, optional=True)
    seeds_biases: bool = False

    def place(
        self, sample: Sample, n_sets: int, random: np.random.RandomState
    ) -> tuple[HostArray, HostArray]:
        picked = sample.pick(n_sets, random)
        center = np.resize(sample.rows(picked), (n_sets, len(sample.minimum)))
        width = self.width or _deviations(sample, *_draw(sample, n_sets, random))
        return center, np.full_like(center, width)
