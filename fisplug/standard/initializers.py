import warnings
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
        from sklearn.exceptions import ConvergenceWarning

        rows = sample.rows()
        search = cluster.KMeans(min(n_sets, len(rows)), random_state=random, copy_x=False)
        # With fewer distinct rows than sets some centres repeat, which does no harm.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            center = np.resize(search.fit(rows).cluster_centers_, (n_sets, rows.shape[1]))
        return center, np.full_like(center, self.width)
