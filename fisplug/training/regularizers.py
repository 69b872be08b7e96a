"""What DropRule, uniform regularisation and batch normalisation do to a batch."""

import numpy as np

from fisplug.arrays import Array, HostArray, Namespace


def dropped_rules(shape: tuple[int, int], share: float, random: np.random.RandomState) -> HostArray:
    """-inf where a row loses a rule, and 0 elsewhere. A row that would lose all keeps all."""
    dropped = random.random_sample(shape) < share
    return np.where(dropped & ~dropped.all(axis=1, keepdims=True), -np.inf, 0.0)


def uniformity_slope(mean_weights: Array, strength: float, n_outputs: int) -> Array:
    """The gradient of strength sum_r (mean_n w_nr - 1/C)^2 by the mean weights."""
    return 2 * strength * (mean_weights - 1 / n_outputs)


def batch_normalized(xp: Namespace, z: Array) -> Array:
    """By the batch's own mean and variance. One row has none, and keeps the training set's."""
    if z.shape[0] == 1:
        return z
    centered = z - xp.mean(z, axis=0)
    return centered / xp.sqrt(xp.mean(centered * centered, axis=0) + 1e-5)
