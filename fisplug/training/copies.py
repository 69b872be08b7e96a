"""Turning copies of a row into a weight.

A copy would stand in for the row that is left out, so leave-one-out error would reward a model
for learning the rows by heart.
"""

import math
from dataclasses import replace

import numpy as np

from fisplug.arrays import Array, HostArray
from fisplug.interfaces.structure import ColumnStats
from fisplug.scaler import Scaler
from fisplug.tiles import Tiler
from fisplug.training.data import TrainingSet

FEWEST_ROWS = 30
MOST_VALUES = 8e6
"""Beyond this, the search for copies takes much memory, and the model is small for its rows."""


def without_copies(data: TrainingSet, stats: ColumnStats, tiler: Tiler) -> TrainingSet:
    if math.prod(data.X.shape) > MOST_VALUES:
        return data
    _, first, groups = np.unique(_fingerprints(data, stats, tiler), True, True)
    if not FEWEST_ROWS <= len(first) < len(data):
        return data
    distinct = data.subset(np.sort(first))
    # Rows of coarse columns repeat by chance. They all count, as new rows will repeat too.
    columns = np.c_[data.backend.to_numpy(distinct.X)[:, :200], distinct.host_targets[:, -1:]]
    if sum(map(_collision_entropy, columns.T)) < 1.5 * np.log(len(distinct)):
        return data
    return replace(
        distinct, given_weights=np.bincount(groups, data.given_weights)[np.argsort(first)] * 1.0
    )


def _fingerprints(data: TrainingSet, stats: ColumnStats, tiler: Tiler) -> HostArray:
    """A random mix of each row's values and targets."""
    backend, random = data.backend, np.random.default_rng(0)
    span = np.where(stats.deviation > 0, stats.maximum - stats.minimum, 1)
    mix = Scaler(stats.minimum, span * random.uniform(0.5, 1, len(span))).on(backend)

    def of_tile(rows: slice) -> Array:
        return backend.xp.sum(mix.exact(data.X[rows, :]), axis=1)

    of_x = backend.to_numpy(tiler.concat(of_tile, tiler.cut(len(data), 8 * len(span))))
    of_targets = (data.host_targets * random.random(data.host_targets.shape[1])).sum(axis=1)
    return np.asarray(of_x + 1j * of_targets)


def _collision_entropy(column: HostArray) -> float:
    """-ln of the chance that two rows agree in this column."""
    shares = np.unique(column, return_counts=True)[1] / len(column)
    return float(-np.log(shares @ shares))
