"""The temperature that turns a classifier's outputs into probabilities."""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from fisplug.arrays import HostArray, softmax
from fisplug.backends.selection import HOST
from fisplug.tiles import long_axis_last
from fisplug.training.data import TrainingSet

SHARPNESS = (1e-2, 1e3)
"""The range searched for (the spread of the outputs) / T."""


class Evidence(NamedTuple):
    """A classifier's outputs on rows whose classes are known."""

    outputs: HostArray
    one_hot: HostArray
    counts: HostArray
    """How many rows each stands for."""
    held_out: bool
    """Whether each output comes from a fit that did not see its row."""

    @classmethod
    def of(
        cls, outputs: HostArray, data: TrainingSet, rows: HostArray, *, held_out: bool
    ) -> "Evidence":
        # A weight of 2 is two rows, but weights that were scaled down do not make the rows fewer.
        scale = 1.0 if data.given_weights is None else max(1.0, float(data.given_weights.mean()))
        counts = data.host_weights[rows] * scale
        outputs = long_axis_last(HOST.xp, outputs.astype(np.float64))
        return cls(outputs, data.host_targets[rows], counts, held_out)


def smoothed(evidence: Evidence) -> HostArray:
    """Platt's targets: a row's own class gets (n + 1) / (n + 2), for a class of n rows.

    Otherwise T would go to zero wherever no row is wrong, as on wide data. Held-out outputs show
    their own errors, so they get a quarter of that doubt.
    """
    one_hot = long_axis_last(HOST.xp, evidence.one_hot)
    doubt = one_hot @ (1 / (evidence.counts @ one_hot * (4 if evidence.held_out else 1) + 2))
    others = doubt[:, None] / (one_hot.shape[1] - 1)
    return np.asarray(one_hot * (1 - doubt[:, None] - others) + others)


def temperature(evidence: Evidence) -> float:
    """The T that minimises the cross-entropy of softmax(y / T) against the smoothed targets."""
    outputs = evidence.outputs - evidence.outputs.mean(axis=1, keepdims=True)
    weights = evidence.counts / evidence.counts.sum()
    spread = float(weights @ np.abs(outputs).mean(axis=1))
    if not spread > 0:
        return 1.0
    outputs /= spread
    wanted = weights @ (smoothed(evidence) * outputs).sum(axis=1)

    def slope(log_sharpness: float) -> float:
        shares = softmax(HOST.xp, outputs * math.exp(log_sharpness))
        return float(weights @ (shares * outputs).sum(axis=1) - wanted)

    low, high = map(math.log, SHARPNESS)
    if slope(low) >= 0:
        return spread / SHARPNESS[0]
    if slope(high) <= 0:
        return spread / SHARPNESS[1]
    return spread / math.exp(brentq(slope, low, high, xtol=1e-9))
