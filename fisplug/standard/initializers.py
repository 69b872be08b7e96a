from dataclasses import dataclass
from typing import final

import numpy as np

from fisplug.arrays import HostArray
from fisplug.interfaces.component import parameter
from fisplug.interfaces.structure import Initializer, Sample


@final
@dataclass(frozen=True)
class Grid(Initializer):
    """Centres evenly spaced from each feature's training minimum to its maximum."""

    width: float = parameter(1.0, above=0)

    def place(
        self, sample: Sample, n_sets: int, random: np.random.RandomState
    ) -> tuple[HostArray, HostArray]:
        positions = np.linspace(0, 1, n_sets) if n_sets > 1 else np.array([0.5])
        center = sample.minimum + positions[:, None] * (sample.maximum - sample.minimum)
        return center, np.full_like(center, self.width)


@final
@dataclass(frozen=True)
class KMeans(Initializer):
    """Centres at the k-means clusters of the training rows."""

    width: float = parameter(1.0, above=0)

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
        return center, np.full_like(center, self.width)
